"""A claim's history: each thing that happened to it, with who and why."""

from dataclasses import dataclass
from typing import Any, cast

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.events import visible_events
from claimgraph.graph.access.levels import Trust
from claimgraph.graph.access.paging import Page, slice_of
from claimgraph.graph.evidence.records import Belief, BeliefStatus, Claim, DisputeReason
from claimgraph.graph.store.protocol import EventSearch
from claimgraph.graph.store.reader import Reader


@dataclass(slots=True)
class Moment:
    """An event, and the claim as it left it."""

    event_id: str
    event: str
    at: str
    actor_id: str
    reason: str | None
    details: dict[str, Any]
    causation_id: str | None
    status: BeliefStatus
    trust: Trust
    dispute_reasons: list[DisputeReason]
    version: int


@dataclass(slots=True)
class History:
    claim_id: str
    history: list[Moment]
    cursor: str | None


def history_of(
    graph: Reader, caller: Caller, claim_id: str, page: Page, model: type[Belief] = Claim
) -> History:
    caller.fetch(graph, model, claim_id)
    shown, cursor = slice_of(graph.versions(claim_id), page.cursor, page.limit)
    events = visible_events(graph, caller, EventSearch(sequences=[version.began for version in shown]))
    moments = []
    for version, event in zip(shown, events, strict=True):
        claim = cast("Belief", version.record)
        # A recomputed standing carries the last act's reason along, but was not made for it.
        reason = None if event.kind == f"{claim.noun}.standing_changed" else claim.reason
        moments.append(
            Moment(
                event.id,
                event.kind,
                event.created_at,
                event.actor_id,
                reason,
                event.payload,
                event.causation_id,
                claim.status,
                claim.trust,
                claim.dispute_reasons or [],
                claim.version,
            )
        )
    return History(claim_id, moments, cursor)
