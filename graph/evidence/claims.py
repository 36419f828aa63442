"""Reading claims: one, a list, or one with its evidence."""

from dataclasses import dataclass
from typing import Self

from pydantic import Field

from claimgraph.graph.access.caller import Caller, View
from claimgraph.graph.access.levels import Trust
from claimgraph.graph.access.paging import Page, page_of
from claimgraph.graph.errors import OutOfReach
from claimgraph.graph.evidence.citations import ECHOES, RELATIONS, Remarks, remarks_on, with_sources
from claimgraph.graph.evidence.records import Claim, ClaimKind, Observation, Status
from claimgraph.graph.evidence.views import INSTRUCTIONS, ClaimView, ObservationView, stored_metadata
from claimgraph.graph.inputs import Identifier, Instant, Query
from claimgraph.graph.store.filters import Filter
from claimgraph.graph.store.reader import Reader


class AsOf(Query):
    at: Instant | None = Field(None, description="Consider only claims that were true at this time.")
    known_at: Instant | None = Field(None, description="Answer as the graph stood at this time.")


class ClaimQuery(Page, AsOf):
    subject_id: Identifier | None = None
    project_id: Identifier | None = None
    status: Status | None = None
    kind: ClaimKind | None = None
    trust: Trust | None = None
    attribute: Identifier | None = None

    def narrowing(self, sight: Filter) -> Filter:
        return sight.where(
            **self.model_dump(include={"subject_id", "project_id", "status", "kind", "trust", "attribute"})
        )


@dataclass(slots=True)
class ClaimList:
    claims: list[ClaimView]
    cursor: str | None


@dataclass(slots=True)
class Dismissal:
    actor_id: str | None
    reason: str | None
    dismissed_at: str | None

    @classmethod
    def among(cls, remarks: Remarks) -> Self | None:
        if "dismissed_by" not in remarks:
            return None
        return cls(remarks["dismissed_by"], remarks.get("dismissed_because"), remarks.get("dismissed_at"))


@dataclass(slots=True)
class CitedObservation(ObservationView):
    dismissed: Dismissal | None = None
    echo: bool = False


@dataclass(slots=True)
class CitedClaim(ClaimView):
    dismissed: Dismissal | None = None
    echo: bool = False


@dataclass(slots=True)
class Sides:
    supporting: list[CitedObservation | CitedClaim]
    contradicting: list[CitedObservation | CitedClaim]
    qualifying: list[CitedObservation | CitedClaim]


@dataclass(slots=True)
class ClaimEvidence:
    claim: ClaimView
    evidence: Sides
    view: View
    instructions: str = INSTRUCTIONS


def get_claim(graph: Reader, caller: Caller, claim_id: str, when: AsOf) -> ClaimView:
    claim = caller.fetch(graph, Claim, claim_id, graph.sequence_at(when.known_at))
    if when.at and not claim.valid_at(when.at):
        raise OutOfReach
    return ClaimView.of(claim)


def list_claims(graph: Reader, caller: Caller, query: ClaimQuery) -> ClaimList:
    at = query.at
    by_status = query.status not in (None, "active") and query.known_at is None
    found, cursor = page_of(
        graph,
        Claim,
        query,
        caller.sight,
        by=("unusual_status", query.status) if by_status else ("subject_id", query.subject_id),
        known_at=graph.sequence_at(query.known_at),
        keep=(lambda claim: claim.valid_at(at)) if at else None,
        where=query.narrowing(caller.sight),
    )
    return ClaimList([ClaimView.of(claim) for claim in found], cursor)


def evidence(graph: Reader, caller: Caller, claim_id: str, when: AsOf) -> ClaimEvidence:
    """Works in any status. Sources that the caller cannot see are left out without trace."""
    nodes, _, edges = with_sources(graph, (claim_id,), caller.sight, graph.sequence_at(when.known_at))
    if not isinstance(claim := nodes.get(claim_id), Claim):
        raise OutOfReach
    sides: dict[str, list[CitedObservation | CitedClaim]] = {relation: [] for relation in RELATIONS.values()}
    entry: CitedObservation | CitedClaim
    for edge in edges:
        if isinstance(source := nodes[edge.source], Observation):
            entry = CitedObservation.of(source)
        elif isinstance(source, Claim) and (when.at is None or source.valid_at(when.at)):
            entry = CitedClaim.of(source)
        else:
            continue
        if edge.properties:
            remarks = remarks_on(edge)
            entry.dismissed = Dismissal.among(remarks)
            if noted := stored_metadata(remarks.get("metadata")):
                entry.metadata = (entry.metadata or {}) | noted
        entry.echo = edge.type == ECHOES
        sides[RELATIONS[edge.type]].append(entry)
    for side in sides.values():
        side.sort(key=_arrival)
    return ClaimEvidence(ClaimView.of(claim), Sides(*sides.values()), caller.view)


def _arrival(entry: CitedObservation | CitedClaim) -> tuple[str, str]:
    if isinstance(entry, CitedObservation):
        return entry.ingested_at, entry.observation_id
    return entry.created_at, entry.claim_id
