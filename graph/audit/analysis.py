"""Sources, ranked by what rests on them and by how they have fared, in time linear in the graph."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from heapq import nsmallest

from claimgraph.graph.access.caller import Caller, View
from claimgraph.graph.access.paging import PageSize
from claimgraph.graph.evidence.citations import CONTRADICTS, SUPPORTS, citations_in, with_sources
from claimgraph.graph.evidence.nodes import NodeView
from claimgraph.graph.evidence.origins import Origin, sole_witnesses
from claimgraph.graph.evidence.records import LIVE, NOT_AN_APPROVAL, Claim, Observation
from claimgraph.graph.evidence.standing import live_contradictions
from claimgraph.graph.evidence.views import SourceView
from claimgraph.graph.inputs import Identifier, Instant, Query
from claimgraph.graph.store.protocol import Walk
from claimgraph.graph.store.reader import Reader

MOST_EXAMPLES = 5


class SourceQuery(Query):
    subject_id: Identifier | None = None
    space_id: Identifier | None = None
    known_at: Instant | None = None
    limit: PageSize = 20


@dataclass(slots=True)
class CriticalSource:
    source: SourceView
    claims: int
    """The live claims that cannot stand without it, at any distance."""
    examples: list[NodeView]


@dataclass(slots=True)
class CriticalSources:
    sources: list[CriticalSource]
    total: int
    live_claims: int
    view: View


@dataclass(slots=True)
class TrackRecord:
    source: SourceView
    observations: int
    retracted: int
    """Of its observations."""
    supports: int
    """The claims that cite it as a support, whatever has become of them."""
    contradicted: int
    """Of those, the ones with a live contradiction that nobody has dismissed."""
    contradicts: int
    """The claims that it is cited against."""
    overruled: int
    """Of those, the ones where a resolution dismissed it."""


@dataclass(slots=True)
class TrackRecords:
    sources: list[TrackRecord]
    total: int
    view: View


def critical_sources(graph: Reader, caller: Caller, query: SourceQuery) -> CriticalSources:
    """The source that most claims cannot stand without comes first."""
    known_at = graph.sequence_at(query.known_at)
    chosen = caller.sight.where(subject_id=query.subject_id, project_id=query.space_id, status=LIVE)
    claims = {claim.id: claim for claim in graph.find(Claim, where=chosen, known_at=known_at)}
    behind = graph.walk(Walk(claims, (SUPPORTS,), "upstream", None, None, caller.sight, known_at))
    sole = sole_witnesses(citations_in(behind))
    resting: defaultdict[Origin, list[Claim]] = defaultdict(list)
    for claim in claims.values():
        if witness := sole.get(claim.id):
            resting[Origin.of(witness)].append(claim)
    first = nsmallest(query.limit, resting, key=lambda origin: (-len(resting[origin]), _by_name(origin)))
    sources = [
        CriticalSource(
            SourceView(*origin), len(resting[origin]), list(map(NodeView.of, resting[origin][:MOST_EXAMPLES]))
        )
        for origin in first
    ]
    return CriticalSources(sources, len(resting), len(claims), caller.view)


def track_records(graph: Reader, caller: Caller, query: SourceQuery) -> TrackRecords:
    """The source with the most retracted observations and contradicted claims comes first."""
    known_at = graph.sequence_at(query.known_at)
    chosen = caller.sight.where(subject_id=query.subject_id, project_id=query.space_id)
    claim_ids = [claim.id for claim in graph.find(Claim, where=chosen, known_at=known_at)]
    cited = with_sources(graph, claim_ids, caller.sight, known_at)
    records = [*graph.find(Observation, where=chosen, known_at=known_at), *cited.nodes.values()]
    seen = {
        each.id: each for each in records if isinstance(each, Observation) and NOT_AN_APPROVAL.admits(each)
    }
    origins = {observation.id: Origin.of(observation) for observation in seen.values()}

    observations = Counter(origins.values())
    retracted = Counter(origins[each.id] for each in seen.values() if each.retractions)
    supports, contradicted, contradicts, overruled = (Counter[Origin]() for _ in range(4))
    citations = citations_in(cited)
    for claim_id in claim_ids:
        direct = [
            (origins[each.source.id], each) for each in citations[claim_id] if each.source.id in origins
        ]
        backing = {origin for origin, each in direct if each.edge.type == SUPPORTS}
        supports.update(backing)
        if live_contradictions(citations[claim_id]):
            contradicted.update(backing)
        contradicts.update({origin for origin, each in direct if each.edge.type == CONTRADICTS})
        overruled.update({origin for origin, each in direct if each.dismissed})

    first = nsmallest(
        query.limit,
        observations,
        key=lambda origin: (-retracted[origin] - contradicted[origin], _by_name(origin)),
    )
    tallies = (observations, retracted, supports, contradicted, contradicts, overruled)
    sources = [TrackRecord(SourceView(*origin), *(tally[origin] for tally in tallies)) for origin in first]
    return TrackRecords(sources, len(observations), caller.view)


def _by_name(origin: Origin) -> tuple[str, str]:
    return origin.ref or "", origin.type
