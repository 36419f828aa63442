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
    return list(map(id_of, _one_or_several(records)))


def cited(supports: Evidence, contradicts: Evidence, qualifies: Evidence) -> list[dict[str, str]]:
    by_relation = {"supports": supports, "contradicts": contradicts, "qualifies": qualifies}
    return [
        {"claim_id" if _is_claim(each) else "observation_id": id_of(each), "relation": relation}
        for relation, evidence in by_relation.items()
        for each in _one_or_several(evidence)
    ]


def _one_or_several(records: Evidence) -> Iterable[object]:
    return records if isinstance(records, Iterable) and not isinstance(records, str) else [records]


def _is_claim(record: object) -> bool:
    """An imported record keeps any id, so a prefix is trusted only when there is nothing else to go by."""
    if isinstance(record, str):
        return record.startswith(f"{Claim.prefix}_")
    return record.type == Claim.noun if isinstance(record, NodeView) else hasattr(record, "claim_id")
