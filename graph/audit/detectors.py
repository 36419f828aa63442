"""Each kind of finding, and how it is found in time linear in the graph."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import orjson

from claimgraph.graph.audit.outline import Outline
from claimgraph.graph.evidence.citations import ALREADY_FALLEN, ECHOES, RETRIEVED_INTO, SUPPLIED_TO
from claimgraph.graph.evidence.records import COMPUTED, Belief
from claimgraph.graph.runs.records import Run
from claimgraph.graph.store.filters import Filter
from claimgraph.graph.store.protocol import EventSearch, Walk
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.work.records import Effect

Kind = Literal["unknown_effect", "acted_on_fallen", "old_dispute", "stale_source", "echo", "single_origin"]


class Lead(NamedTuple):
    record_id: str
    related: Sequence[str] = ()


class Survey:
    """What several kinds of finding need is read once."""

    def __init__(self, graph: Reader, sight: Filter, chosen: Filter, long_ago: str) -> None:
        """A dispute is old if it has been open since `long_ago`."""
        self.graph, self.sight, self.chosen, self.long_ago = graph, sight, chosen, long_ago

    @cached_property
    def outline(self) -> Outline:
        return Outline(self.graph, self.sight, self.chosen)


def _unknown_effects(survey: Survey) -> Iterator[Lead]:
    effects = list(survey.graph.scan(Effect, where=survey.chosen.where(status="unknown")))
    runs = survey.graph.get_many(Run, {effect.run_id for effect in effects})
    for effect in effects:
        run = runs.get(effect.run_id)
        yield Lead(effect.id, [run.id] if run and survey.sight.admits(run) else [])


def _runs_on_fallen(survey: Survey) -> Iterator[Lead]:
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
            yield Lead(run.id, sorted(given))


def _old_disputes(survey: Survey) -> Iterator[Lead]:
    graph = survey.graph
    disputed = [each for each, belief in survey.outline.beliefs.items() if belief.status == "disputed"]
    then = graph.sequence_at(survey.long_ago) or 0
    old = {each.id for each in graph.get_many(Belief, disputed, then).values() if each.disputed}
    if old:
        # A dispute that ended and began again is as young as its second beginning.
        since = EventSearch(then, where=survey.chosen.where(status="disputed"), about=old)
        for event, _ in graph.events(since):
            facts = orjson.loads(event.payload or "{}")
            if facts.get("after", facts).get("status", "disputed") != "disputed":
                old.discard(event.resource_id)
    return (Lead(belief_id) for belief_id in old)


def _stale_sources(survey: Survey) -> Iterator[Lead]:
    beliefs, citing = survey.outline.beliefs, defaultdict(list)
    for source_id, source, belief_id, _ in survey.outline.live_supports:
        if source.stale and belief_id in beliefs and beliefs[belief_id].live:
            citing[source_id].append(belief_id)
    return (Lead(source_id, sorted(found)) for source_id, found in citing.items())


def _echoes(survey: Survey) -> Iterator[Lead]:
    outline, echoes = survey.outline, defaultdict(list)
    for source_id, source, belief_id, _ in outline.citations[ECHOES]:
        if source.live and outline.records[belief_id].status in COMPUTED:
            echoes[belief_id].append(source_id)
    return (Lead(belief_id, sorted(found)) for belief_id, found in echoes.items())


def _single_origins(survey: Survey) -> Iterator[Lead]:
    return (Lead(claim_id, (witness,)) for claim_id, witness in survey.outline.sole_witnesses.items())


DETECTORS: dict[Kind, Callable[[Survey], Iterator[Lead]]] = {
    "unknown_effect": _unknown_effects,
    "acted_on_fallen": _runs_on_fallen,
    "old_dispute": _old_disputes,
    "stale_source": _stale_sources,
    "echo": _echoes,
    "single_origin": _single_origins,
}
