"""What an auditor should look at. Finding it takes time linear in the graph."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from operator import itemgetter
from typing import Annotated, Literal, NamedTuple

import orjson
from pydantic import Field

from claimgraph.graph import clock
from claimgraph.graph.access.caller import Caller, View
from claimgraph.graph.access.paging import PageSize
from claimgraph.graph.audit.outline import Outline
from claimgraph.graph.errors import Invalid
from claimgraph.graph.evidence.citations import ALREADY_FALLEN, ECHOES, RETRIEVED_INTO, SUPPLIED_TO
from claimgraph.graph.evidence.nodes import NodeView
from claimgraph.graph.evidence.records import COMPUTED, Belief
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
    record_id: str
    related: Sequence[str] = ()


class Leads(NamedTuple):
    """Every finding, as ids. Any page of them can be read later, as it stood at `sequence`."""

    by_kind: dict[Kind, list[_Lead]]
    sequence: int

    @property
    def size(self) -> int:
        return sum(1 + len(lead.related) for found in self.by_kind.values() for lead in found)


def findings(graph: Reader, caller: Caller, query: FindingQuery, now: str) -> Findings:
    """The most urgent kind comes first, and within a kind records are in the order of their ids."""
    _place_of(query.cursor)
    return page_of_leads(graph, caller, query, find_leads(graph, caller, query, now))


def find_leads(graph: Reader, caller: Caller, query: FindingQuery, now: str) -> Leads:
    survey = _Survey(graph, caller, query, now)
    asked = (kind for kind in _DETECTORS if query.kind in (None, kind))
    return Leads(
        {kind: sorted(_DETECTORS[kind](survey), key=itemgetter(0)) for kind in asked}, graph.head.sequence
    )


def page_of_leads(graph: Reader, caller: Caller, query: FindingQuery, leads: Leads) -> Findings:
    """`leads` must have been found with this caller's sight."""
    last_kind, last_id = _place_of(query.cursor)
    chosen: list[tuple[Kind, _Lead]] = []
    for place, kind in enumerate(_DETECTORS):
        if place >= last_kind and query.kind in (None, kind):
            found = leads.by_kind[kind]
            start = bisect_right(found, last_id, key=itemgetter(0)) if place == last_kind else 0
            chosen += ((kind, lead) for lead in found[start : start + query.limit + 1])
    shown = chosen[: query.limit]
    ids = {each for _, lead in shown for each in (lead.record_id, *lead.related[:MOST_RELATED])}
    nodes = {each.id: NodeView.of(each) for each in graph.get_many(Record, ids, leads.sequence).values()}
    page = [
        Finding(kind, nodes[record_id], [nodes[each] for each in related[:MOST_RELATED]], len(related))
        for kind, (record_id, related) in shown
    ]
    cursor = f"{page[-1].kind}.{page[-1].record.id}" if len(chosen) > len(page) else None
    return Findings(page, {kind: len(found) for kind, found in leads.by_kind.items()}, cursor, caller.view)


def _place_of(cursor: str | None) -> tuple[int, str]:
    if not cursor:
        return -1, ""
    named, _, record_id = cursor.partition(".")
    if named not in _DETECTORS or not record_id:
        raise Invalid.field("cursor", "is not one that this list gave")
    return list(_DETECTORS).index(named), record_id


class _Survey:
    """What several kinds of finding need is read once."""

    def __init__(self, graph: Reader, caller: Caller, query: FindingQuery, now: str) -> None:
        self.graph, self.sight = graph, caller.sight
        self.chosen = caller.sight.where(subject_id=query.subject_id, project_id=query.space_id)
        self.long_ago = clock.shifted(now, timedelta(days=-query.dispute_days))

    @cached_property
    def outline(self) -> Outline:
        return Outline(self.graph, self.sight, self.chosen)


def _unknown_effects(survey: _Survey) -> Iterator[_Lead]:
    effects = list(survey.graph.scan(Effect, where=survey.chosen.where(status="unknown")))
    runs = survey.graph.get_many(Run, {effect.run_id for effect in effects})
    for effect in effects:
        run = runs.get(effect.run_id)
        yield _Lead(effect.id, [run.id] if run and survey.sight.admits(run) else [])


def _runs_on_fallen(survey: _Survey) -> Iterator[_Lead]:
    fallen = [belief_id for belief_id, belief in survey.outline.beliefs.items() if not belief.live]
    ever_given = {edge.source for edge in survey.graph.links(fallen, (RETRIEVED_INTO,), "downstream")}
    told = Walk(ever_given, (RETRIEVED_INTO, SUPPLIED_TO), "downstream", 2, None, survey.sight)
    nodes, _, edges = survey.graph.walk(told)
    sources = defaultdict(list)
    for edge in edges:
        if edge.properties != ALREADY_FALLEN:
            sources[edge.target].append(edge.source)
    for run in (node for node in nodes.values() if isinstance(node, Run)):
        if given := {belief_id for manifest_id in sources[run.id] for belief_id in sources[manifest_id]}:
            yield _Lead(run.id, sorted(given))


def _old_disputes(survey: _Survey) -> Iterator[_Lead]:
    graph = survey.graph
    disputed = [each for each, belief in survey.outline.beliefs.items() if belief.status == "disputed"]
    then = graph.sequence_at(survey.long_ago) or 0
    old = {each.id for each in graph.get_many(Belief, disputed, then).values() if each.disputed}
    if old:
        # A dispute that ended and began again is as young as its second beginning.
        for event, _ in graph.events(EventSearch(then, where=survey.chosen.where(status="disputed"))):
            facts = orjson.loads(event.payload or "{}")
            if facts.get("after", facts).get("status", "disputed") != "disputed":
                old.discard(event.resource_id)
    return (_Lead(belief_id) for belief_id in old)


def _stale_sources(survey: _Survey) -> Iterator[_Lead]:
    beliefs, citing = survey.outline.beliefs, defaultdict(list)
    for source_id, source, belief_id in survey.outline.live_supports():
        if source.stale and belief_id in beliefs and beliefs[belief_id].live:
            citing[source_id].append(belief_id)
    return (_Lead(source_id, sorted(found)) for source_id, found in citing.items())


def _echoes(survey: _Survey) -> Iterator[_Lead]:
    outline, echoes = survey.outline, defaultdict(list)
    for source_id, _, belief_id, _ in outline.edges[ECHOES]:
        if outline.records[source_id].live and outline.records[belief_id].status in COMPUTED:
            echoes[belief_id].append(source_id)
    return (_Lead(belief_id, sorted(found)) for belief_id, found in echoes.items())


def _single_origins(survey: _Survey) -> Iterator[_Lead]:
    return (_Lead(claim_id, (witness,)) for claim_id, witness in survey.outline.sole_witnesses.items())


_DETECTORS: dict[Kind, Callable[[_Survey], Iterator[_Lead]]] = {
    "unknown_effect": _unknown_effects,
    "acted_on_fallen": _runs_on_fallen,
    "old_dispute": _old_disputes,
    "stale_source": _stale_sources,
    "echo": _echoes,
    "single_origin": _single_origins,
}
