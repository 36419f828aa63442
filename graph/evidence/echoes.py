"""An agent that repeats what it was told has not confirmed it."""

from collections.abc import Sequence
from typing import TypeGuard

from claimgraph.graph.evidence.citations import ECHOES, PRODUCED, RETRIEVED_INTO, SUPPLIED_TO, SUPPORTS
from claimgraph.graph.evidence.records import Belief, Evidence, Observation
from claimgraph.graph.store.protocol import Edge, Walk
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.store.records import Record

FROM_THE_WORLD = ("tool_result", "imported_source")
"""Never an echo. Callers choose an observation's kind, so this takes them at their word."""


def with_echoes_marked(
    graph: Reader, belief_id: str, edges: Sequence[Edge], cited: Sequence[Evidence]
) -> list[Edge]:
    """New links to a belief, with each support that is an echo, or rests on one, given that type instead.

    A belief that is only now being made has been given to nobody, so only later links need this.
    """
    supports = {edge.source for edge in edges if edge.type == SUPPORTS}
    doubtful = [
        each.id for each in cited if each.id in supports and (isinstance(each, Belief) or _hearsay(each))
    ]
    resting = graph.walk(Walk([belief_id] if doubtful else [], (SUPPORTS,), "downstream")).nodes
    telling = {edge.target for edge in graph.links(resting, (RETRIEVED_INTO,), "downstream")}
    behind = graph.walk(Walk(doubtful if telling else [], (SUPPORTS,), "upstream")).nodes.values()
    repeating = _repeating(graph, {each.id: each for each in behind if _hearsay(each)}, telling)
    tainted = graph.walk(Walk(repeating, (SUPPORTS,), "downstream")).nodes
    return [e._replace(type=ECHOES) if e.type == SUPPORTS and e.source in tainted else e for e in edges]


def _hearsay(record: Record) -> TypeGuard[Observation]:
    return isinstance(record, Observation) and record.run_id is not None and record.kind not in FROM_THE_WORLD


def _repeating(graph: Reader, suspects: dict[str, Observation], telling: set[str]) -> set[str]:
    """Those that a run produced after it was supplied with one of these manifests."""
    produced = graph.links(suspects, (PRODUCED,), "upstream")
    supplies = graph.links({edge.source for edge in produced}, (SUPPLIED_TO,), "upstream")
    manifests = graph.get_many(Record, telling.intersection(edge.source for edge in supplies))
    first_told: dict[str, tuple[str, str]] = {}
    for manifest_id, _, run_id, _ in supplies:
        if manifest := manifests.get(manifest_id):
            told = _moment(vars(manifest)["created_at"], manifest_id)
            first_told[run_id] = min(told, first_told.get(run_id, told))
    return {
        observation_id
        for run_id, _, observation_id, _ in produced
        if run_id in first_told
        and first_told[run_id] < _moment(suspects[observation_id].ingested_at, observation_id)
    }


def _moment(at: str, record_id: str) -> tuple[str, str]:
    """Ids begin with a finer time, which orders two records of one millisecond."""
    return at, record_id.partition("_")[2]
