"""Wherever a call takes an id, it also takes the answer that holds one."""

from collections.abc import Iterable

from claimgraph.graph.context.packs import Item, Pack
from claimgraph.graph.context.told import Telling
from claimgraph.graph.errors import Invalid
from claimgraph.graph.evidence.consolidation import MadeClaim
from claimgraph.graph.evidence.disputes import Dispute
from claimgraph.graph.evidence.endings import EndedClaim
from claimgraph.graph.evidence.nodes import NodeView
from claimgraph.graph.evidence.observations import Receipt
from claimgraph.graph.evidence.records import Claim
from claimgraph.graph.evidence.retractions import RetractionView
from claimgraph.graph.evidence.views import ClaimView, ObservationView
from claimgraph.graph.store.records import Record

ObservationRef = str | Receipt | ObservationView | NodeView
ClaimRef = str | MadeClaim | ClaimView | EndedClaim | Item | Dispute | NodeView
ContextRef = str | Pack | Telling | NodeView
RetractionRef = str | RetractionView
Ref = ObservationRef | ClaimRef | ContextRef | RetractionRef | Record
Evidence = ObservationRef | ClaimRef | Iterable[ObservationRef | ClaimRef]

_ID_FIELDS = ("id", "observation_id", "claim_id", "context_id", "retraction_id")


def id_of(record: object) -> str:
    if isinstance(record, str):
        return record
    for field in _ID_FIELDS:
        if isinstance(found := getattr(record, field, None), str):
            return found
    raise Invalid(f"A record or its id is needed, and this {type(record).__name__} has no id.")


def ids_of(records: Evidence) -> list[str]:
    """Of one record or several."""
    if isinstance(records, Iterable) and not isinstance(records, str):
        return list(map(id_of, records))
    return [id_of(records)]


def cited(supports: Evidence, contradicts: Evidence, qualifies: Evidence) -> list[dict[str, str]]:
    return [
        {"claim_id" if each.startswith(f"{Claim.prefix}_") else "observation_id": each, "relation": relation}
        for relation, evidence in {
            "supports": supports,
            "contradicts": contradicts,
            "qualifies": qualifies,
        }.items()
        for each in ids_of(evidence)
    ]
