"""The keywords that a type checker is told of are those that the routes take."""

from typing import get_args, get_type_hints

import pytest

from claimgraph.api.client import Client, asking, auditing, contexts, writing
from claimgraph.api.client.operations import named
from claimgraph.api.client.provenance import Provenance
from claimgraph.graph.evidence.consolidation import NewClaim
from claimgraph.graph.formats.titen.lines import PageType

MODELS = {
    "observe": writing.OBSERVE.model,
    "claim": NewClaim,
    **{
        call: getattr(module, call.upper()).model
        for module, calls in {
            writing: "cite withdraw resolve supersede revoke expire retract undo",
            asking: "get_claim claims observations disputes explain evidence lineage impact",
            contexts: "compile feedback told",
            auditing: "events",
        }.items()
        for call in calls.split()
    },
    "what_if": asking.BRIEF.model,
    "follow": auditing.STREAM.model,
    "bundle": named("audit.bundle").model,
    "export": named("transfer.export").model,
}
UNDER_ANOTHER_NAME = {"sources", "outcome", "superseded_by", "observation_ids", "claim_id", "type"}


@pytest.mark.parametrize("call", MODELS)
def test_a_calls_keywords_are_the_rest_of_its_routes_fields(call):
    arguments = get_type_hints(
        getattr(Client, call), localns={"Provenance": Provenance, "PageType": PageType}
    )
    (keywords,) = get_args(arguments["fields"])
    assert (
        set(get_type_hints(keywords))
        == MODELS[call].model_fields.keys() - arguments.keys() - UNDER_ANOTHER_NAME
    )
