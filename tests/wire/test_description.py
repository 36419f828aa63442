"""Every route is described, both for programs and for people."""

import re
import subprocess
import sys
from pathlib import Path

from claimgraph.api.routes import ROUTES
from claimgraph.graph.access.scopes import SCOPES

DOCS = Path(__file__).parents[2] / "docs"


def unnamed(path):
    return re.sub("{.*?}", "{}", path)


def test_every_route_is_mentioned_in_the_docs():
    text = "\n".join(page.read_text("utf-8") for page in DOCS.glob("*.md"))
    mentioned = {(method, unnamed(path)) for method, path in re.findall(r"([A-Z]+) (/[\w/{}-]+)", text)}
    assert [f"{r.method} {r.path}" for r in ROUTES if (r.method, unnamed(r.path)) not in mentioned] == []


def test_the_description_builds_without_warnings():
    # In a process of its own, since the warnings come only from models that nothing has used yet.
    script = "from claimgraph.api.app import ROUTES, describe; describe(ROUTES)"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stderr == b""


def test_the_description_has_every_route_with_its_scope(http):
    served = http.get("/openapi.json").json()
    for route in ROUTES:
        operation = served["paths"][route.path][route.method.lower()]
        scopes = operation.get("x-scopes", [])
        assert (operation["operationId"], " or ".join(scopes) or None) == (route.name, route.scope)
        assert set(scopes) <= SCOPES
        assert operation.get("x-scope") == next(iter(scopes), None)
