"""Sources, ranked by what rests on them and by how they have fared, in time linear in the graph."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from heapq import nsmallest
from itertools import chain

import orjson

from claimgraph.graph.access.caller import Caller, View
from claimgraph.graph.access.paging import PageSize
from claimgraph.graph.audit.outline import Outline
from claimgraph.graph.evidence.citations import CONTRADICTS, SUPPORTS
from claimgraph.graph.evidence.nodes import NodeView
from claimgraph.graph.evidence.origins import Origin
from claimgraph.graph.evidence.records import Claim
from claimgraph.graph.evidence.views import SourceView
from claimgraph.graph.inputs import Identifier, Instant, Query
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
    return _Ranking(graph, caller, query).critical_sources()


def track_records(graph: Reader, caller: Caller, query: SourceQuery) -> TrackRecords:
    """The source with the most retracted observations and contradicted claims comes first."""
    return _Ranking(graph, caller, query).track_records()


def both_rankings(graph: Reader, caller: Caller, query: SourceQuery) -> tuple[CriticalSources, TrackRecords]:
    """For little more than the cost of one."""
    ranking = _Ranking(graph, caller, query)
    return ranking.critical_sources(), ranking.track_records()


class _Ranking:
    def __init__(self, graph: Reader, caller: Caller, query: SourceQuery) -> None:
        self._graph, self._view, self._limit = graph, caller.view, query.limit
        self._known_at = graph.sequence_at(query.known_at)
        chosen = caller.sight.where(subject_id=query.subject_id, project_id=query.space_id)
        self._outline = Outline(graph, caller.sight, chosen, self._known_at)

    def critical_sources(self) -> CriticalSources:
        outline, resting = self._outline, defaultdict[Origin, list[str]](list)
        for claim_id, witness in outline.sole_witnesses.items():
            if origin := outline.records[witness].origin:
                resting[origin].append(claim_id)
        first = nsmallest(self._limit, resting, key=lambda origin: (-len(resting[origin]), _by_name(origin)))
        examples = {origin: resting[origin][:MOST_EXAMPLES] for origin in first}
        claims = self._graph.get_many(Claim, list(chain(*examples.values())), self._known_at)
        sources = [
            CriticalSource(SourceView(*origin), len(resting[origin]), [NodeView.of(claims[i]) for i in ids])
            for origin, ids in examples.items()
        ]
        live = sum(claim.live for claim in outline.claims.values())
        return CriticalSources(sources, len(resting), live, self._view)

    def track_records(self) -> TrackRecords:
        outline = self._outline
        seen, opposed = dict(outline.observations), set[str]()
        backed, cited_against, dismissed = (defaultdict[Origin, set[str]](set) for _ in range(3))
        for relation, citations in outline.citations.items():
            for source_id, source, claim_id, properties in citations:
                if claim_id not in outline.claims:
                    continue
                set_aside = properties and "dismissed_by" in orjson.loads(properties)
                if relation == CONTRADICTS and source.live and not set_aside:
                    opposed.add(claim_id)
                if origin := source.origin:
                    seen[source_id] = source
                    if relation == SUPPORTS and not source.approves:
                        backed[origin].add(claim_id)
                    elif relation == CONTRADICTS and not source.approves:
                        cited_against[origin].add(claim_id)
                        if set_aside:
                            dismissed[origin].add(claim_id)

        observations, retracted = Counter[Origin](), Counter[Origin]()
        for each, count in Counter(seen.values()).items():
            if each.origin and not each.approves:
                observations[each.origin] += count
                retracted[each.origin] += count * each.retracted
        contradicted = Counter({origin: len(claims & opposed) for origin, claims in backed.items()})
        first = nsmallest(
            self._limit,
            observations,
            key=lambda origin: (-retracted[origin] - contradicted[origin], _by_name(origin)),
        )
        sources = [
            TrackRecord(
                SourceView(*origin),
                observations[origin],
                retracted[origin],
                len(backed[origin]),
                contradicted[origin],
                len(cited_against[origin]),
                len(dismissed[origin]),
            )
            for origin in first
        ]
        return TrackRecords(sources, len(observations), self._view)


def _by_name(origin: Origin) -> tuple[str, str]:
    return origin.ref or "", origin.type
