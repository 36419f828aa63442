from dataclasses import replace
from importlib import import_module
from pkgutil import iter_modules

import pytest

from claimgraph.api import client as library
from claimgraph.api.client import Invalid, NotFound
from claimgraph.api.client.auditing import STREAM
from claimgraph.api.client.operations import Operation, named
from claimgraph.api.routes import ROUTES
from claimgraph.graph.evidence.views import ClaimView
from claimgraph.graph.managed.records import Space
from claimgraph.graph.spaces.spaces import NewSpace
from tests.client_library.records import claim, observe


def test_each_declared_operation_is_the_routes_own():
    served = {(route.method, route.path): named(route.name) for route in ROUTES}
    modules = [import_module(each.name) for each in iter_modules(library.__path__, f"{library.__name__}.")]
    declared = {each for module in modules for each in vars(module).values() if isinstance(each, Operation)}
    assert len(declared) > 20
    # A route does not declare the type of its stream's messages.
    declared = declared - {STREAM} | {replace(STREAM, answer=dict)}
    assert {each for each in declared if each != served[each.method, each.path]} == set()


def test_every_route_can_be_called_by_name():
    """The client sends one model, and keeps `returns` for itself."""
    for route in ROUTES:
        assert not (route.query and route.body and route.body is not bytes), route.name
        assert "returns" not in named(route.name).model.model_fields, route.name


def test_an_operation_takes_fields_or_its_model_and_gives_its_view(client):
    studio = client.call("spaces.create", NewSpace(name="Studio", type="area"), returns=Space)
    renamed = client.call("spaces.update", studio, expected_version=1, name="Workshop")
    assert (type(renamed), renamed.name, renamed.space_id) == (Space, "Workshop", studio.id)
    assert list(client.each("spaces.list", returns=Space)) == [renamed]
    assert [each.name for each in client.each("spaces.history", studio.id, limit=1)] == ["Studio"]


def test_files_streams_and_options_in_the_url_are_reached_by_name(client):
    made = claim(client, supports=(seen := observe(client)))
    assert client.call("analysis.subgraph", lineage_of=made.claim_id, format="svg").startswith(b"<svg")
    assert next(client.each("events.stream", resource_id=made.claim_id))["resource_id"] == made.claim_id
    client.call("observations.purge", seen, dry_run=True)
    assert [each.status for each in client.each("claims.list", returns=ClaimView)] == ["active"]


def test_a_mistake_is_named_before_anything_is_sent(client):
    new = {"name": "Studio", "type": "area"}
    for mistake, kind, message in [
        (lambda: client.call("space.create", **new), NotFound, "nearest are: spaces.create"),
        (lambda: client.call("spaces.create", **new, returns=ClaimView), Invalid, "gives .*Space"),
        (lambda: client.call("spaces.create", "extra", **new), Invalid, "takes 0 id"),
        (lambda: client.call("spaces.get"), Invalid, "takes 1 id"),
        (lambda: client.call("spaces.get", "due"), NotFound, "record was not found"),
        (lambda: client.call("events.stream"), Invalid, "Use each"),
        (lambda: list(client.each("spaces.create", **new)), Invalid, "Use call"),
    ]:
        with pytest.raises(kind, match=message):
            mistake()
    assert list(client.each("spaces.list")) == []
