"""Writes docs/routes.md from the routes' own declarations: `python -m tests.manual.routes`."""

from collections import defaultdict
from inspect import getdoc
from pathlib import Path

from claimgraph.api.routes import ROUTES

PAGE = Path(__file__).parents[2] / "docs" / "routes.md"
OPENING = """# Routes

Every operation of [the HTTP API](api.md). `GET /openapi.json` has their fields, answers and errors, and
[the client](client.md) calls any of them by its name. `python -m tests.manual.routes` writes this page.
"""


def _row(route):
    if route.scope:
        needs = " or ".join(f"`{scope}`" for scope in route.scope.split(" or "))
    else:
        needs = "Nothing" if route.public else "The operator's token" if route.operator else "Any key"
    summary = " ".join(getdoc(route.handler).split("\n\n")[0].split()).replace("|", "\\|")
    return f"| `{route.name}` | `{route.method} {route.path}` | {needs} | {summary} |\n"


def written():
    families = defaultdict(list)
    for route in ROUTES:
        families[route.family].append(_row(route))
    heading = "\n## {}\n\n| Operation | Route | Needs | Does |\n|---|---|---|---|\n"
    return OPENING + "".join(heading.format(name) + "".join(families[name]) for name in sorted(families))


if __name__ == "__main__":
    PAGE.write_text(written(), "utf-8")
