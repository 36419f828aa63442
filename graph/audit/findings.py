"""What an auditor should look at. Each kind takes a fixed number of reads, and time linear in the graph."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from itertools import islice
from typing import Annotated, Literal, NamedTuple

import orjson
from pydantic import Field

from claimgraph.graph import clock
from claimgraph.graph.access.caller import Caller, View
from claimgraph.graph.access.paging import PageSize
from claimgraph.graph.errors import Invalid
from claimgraph.graph.evidence.citations import (
    ECHOES,
    RETRIEVED_INTO,
    SUPPLIED_TO,
    SUPPORTS,
    Citation,
    citations_in,
)
from claimgraph.graph.evidence.nodes import NodeView
from claimgraph.graph.evidence.origins import sole_witnesses
from claimgraph.graph.evidence.records import COMPUTED, Belief, Claim, Observation, belief_types
from claimgraph.graph.evidence.standing import live_supports
from claimgraph.graph.inputs import Identifier, Query
from claimgraph.graph.runs.records import Run
from claimgraph.graph.store.protocol import EventSearch, Walk
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.store.records import Record
from claimgraph.graph.work.records import Effect

Kind = Literal["unknown_effect", "acted_on_fallen", "old_dispute", "stale_source", "echo", "single_origin"]

MOST_RELATED = 20


class FindingQuery(Query):
    kind: Kind | None = None
    subject_id: Identifier | None = None
    space_id: Identifier | None = None
    dispute_days: Annotated[int, Field(ge=0, le=36_500)] = Field(
        30, description="A dispute is old once it has been open for this many days."
    )
    limit: PageSize = 100
    cursor: str | None = Field(None, max_length=240)


@dataclass(slots=True)
class Finding:
    kind: Kind
    record: NodeView
    related: list[NodeView]
    """The first few of the records that make it a finding."""
    related_count: int


@dataclass(slots=True)
class Findings:
    findings: list[Finding]
    counts: dict[Kind, int]
    """Of each kind that was asked for, over all pages."""
    cursor: str | None
    view: View


class _Lead(NamedTuple):
    record: Record
    related: Sequence[Record] = ()


def findings(graph: Reader, caller: Caller, query: FindingQuery, now: str) -> Findings:
    """The most urgent kind comes first, and within a kind records are in the order of their ids."""
    kinds, after = list(_DETECTORS), (-1, "")
    if query.cursor:
        named, _, record_id = query.cursor.partition(".")
        if named not in _DETECTORS or not record_id:
            raise Invalid.field("cursor", "is not one that this list gave")
        after = kinds.index(named), record_id

    survey = _Survey(graph, caller, query, now)
    leads = {kind: list(_DETECTORS[kind](survey)) for kind in kinds if query.kind in (None, kind)}
    remaining = (
        (kind, lead)
        for kind, found in leads.items()
        for lead in sorted(found, key=lambda each: each.record.id)
        if (kinds.index(kind), lead.record.id) > after
    )
    page = [
        Finding(
            kind, NodeView.of(record), [NodeView.of(each) for each in related[:MOST_RELATED]], len(related)
        )
        for kind, (record, related) in islice(remaining, query.limit)
    ]
    cursor = f"{page[-1].kind}.{page[-1].record.id}" if next(remaining, None) else None
    return Findings(page, {kind: len(found) for kind, found in leads.items()}, cursor, caller.view)


class _Survey:
    """What several kinds of finding need is read once."""

    def __init__(self, graph: Reader, caller: Caller, query: FindingQuery, now: str) -> None:
        self.graph, self.sight = graph, caller.sight
        self.chosen = caller.sight.where(subject_id=query.subject_id, project_id=query.space_id)
        self.long_ago = clock.shifted(now, timedelta(days=-query.dispute_days))

    @cached_property
    def beliefs(self) -> dict[str, Belief]:
        return {
            each.id: each for model in belief_types() for each in self.graph.scan(model, where=self.chosen)
        }

    @cached_property
    def live(self) -> list[str]:
        return [belief.id for belief in self.beliefs.values() if belief.live]

    @cached_property
    def supports(self) -> defaultdict[str, list[Citation]]:
        return citations_in(self.graph.walk(Walk(self.live, (SUPPORTS,), "upstream", where=self.sight)))


def _unknown_effects(survey: _Survey) -> Iterator[_Lead]:
    effects = list(survey.graph.scan(Effect, where=survey.chosen.where(status="unknown")))
    runs = survey.graph.get_many(Run, {effect.run_id for effect in effects})
    for effect in effects:
        run = runs.get(effect.run_id)
        yield _Lead(effect, [run] if run and survey.sight.admits(run) else [])


def _runs_on_fallen(survey: _Survey) -> Iterator[_Lead]:
    # Only live beliefs are given, so one that is not live now fell afterwards.
    fallen = [belief.id for belief in survey.beliefs.values() if not belief.live]
    told = Walk(fallen, (RETRIEVED_INTO, SUPPLIED_TO), "downstream", 2, None, survey.sight)
    nodes, _, edges = survey.graph.walk(told)
    sources = defaultdict(list)
    for edge in edges:
        sources[edge.target].append(edge.source)
    for run in nodes.values():
        if isinstance(run, Run):
            given = {belief_id for manifest_id in sources[run.id] for belief_id in sources[manifest_id]}
            yield _Lead(run, [nodes[belief_id] for belief_id in sorted(given)])


def _old_disputes(survey: _Survey) -> Iterator[_Lead]:
    graph = survey.graph
    disputed = [belief.id for belief in survey.beliefs.values() if belief.disputed]
    then = graph.sequence_at(survey.long_ago) or 0
    old = {each.id for each in graph.get_many(Belief, disputed, then).values() if each.disputed}
    if old:
        # A dispute that ended and began again is as young as its second beginning.
        for event, _ in graph.events(EventSearch(then, where=survey.chosen.where(status="disputed"))):
            facts = orjson.loads(event.payload or "{}")
            if facts.get("after", facts).get("status", "disputed") != "disputed":
                old.discard(event.resource_id)
    return (_Lead(survey.beliefs[belief_id]) for belief_id in old)


def _stale_sources(survey: _Survey) -> Iterator[_Lead]:
    stale: dict[str, tuple[Observation, list[Belief]]] = {}
    for belief_id in survey.live:
        for support in live_supports(survey.supports.get(belief_id, ())):
            if support.stale and isinstance(support, Observation):
                stale.setdefault(support.id, (support, []))[1].append(survey.beliefs[belief_id])
    return (_Lead(*each) for each in stale.values())


def _echoes(survey: _Survey) -> Iterator[_Lead]:
    standing = [belief.id for belief in survey.beliefs.values() if belief.status in COMPUTED]
    cited = survey.graph.walk(Walk(standing, (ECHOES,), "upstream", 1, None, survey.sight))
    for belief_id, citations in citations_in(cited).items():
        if echoes := [source for source, _ in citations if source.live]:
            yield _Lead(survey.beliefs[belief_id], echoes)


def _single_origins(survey: _Survey) -> Iterator[_Lead]:
    sole = sole_witnesses(survey.supports)
    for belief_id in survey.live:
        if isinstance(claim := survey.beliefs[belief_id], Claim) and belief_id in sole:
            yield _Lead(claim, [sole[belief_id]])


_DETECTORS: dict[Kind, Callable[[_Survey], Iterator[_Lead]]] = {
    "unknown_effect": _unknown_effects,
    "acted_on_fallen": _runs_on_fallen,
    "old_dispute": _old_disputes,
    "stale_source": _stale_sources,
    "echo": _echoes,
    "single_origin": _single_origins,
}
