"""Every route is described, both for programs and for people."""

import subprocess
import sys

from jsonschema import Draft202012Validator

from claimgraph.api.routes import ROUTES
from claimgraph.api.wire import examples
from claimgraph.graph.access.scopes import SCOPES
from tests.wire.samples import description, operations


def test_the_description_builds_without_warnings():
    # In a process of its own, since the warnings come only from models that nothing has used yet.
    script = """from claimgraph.api.routes import ROUTES
from claimgraph.api.wire.description import describe
describe(ROUTES)"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stderr == b""


def test_the_description_has_every_route_with_its_scope(http):
    served = http.get("/openapi.json").json()
    for route in ROUTES:
        operation = served["paths"][route.path][route.method.lower()]
        scopes = operation.get("x-scopes", [])
        assert (operation["operationId"], " or ".join(scopes) or None) == (route.name, route.scope)
        assert set(scopes) <= SCOPES
        assert operation.get("x-scope") == next(iter(scopes), None)


def test_every_operation_has_a_summary_its_scope_and_its_errors():
    for operation in operations():
        spec = operation.spec
        assert len(spec["summary"].split()) > 1, f"{operation}: its handler needs a docstring"
        assert "Scope: " in spec["description"]
        assert all(f"`{scope}`" in spec["description"] for scope in spec.get("x-scopes", ()))
        assert ("401" in spec["responses"]) == ("security" in spec)
        for status, response in spec["responses"].items():
            if "$ref" in response:
                assert response["$ref"].rpartition("/")[2] in description()["components"]["responses"]
            else:
                assert all(each["schema"] for each in response["content"].values()), (operation, status)


def test_every_example_fits_its_schema():
    """`test_isolation` also sends the requests. `python -m tests.wire.answers` renews the answers."""
    components = description()["components"]
    holders = list(components["responses"].values())
    for operation in operations():
        holders += [operation.spec.get("requestBody", {}), *operation.spec["responses"].values()]
    shown = [each for holder in holders for each in holder.get("content", {}).values() if "example" in each]
    assert len(shown) > len(examples.BODIES)
    for each in shown:
        Draft202012Validator(each["schema"] | {"components": components}).validate(each["example"])
    assert examples.BODIES.keys() | examples.QUERIES.keys() <= {route.name for route in ROUTES}
