"""Where a belief's support comes from in the end, and what it cannot do without."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from claimgraph.graph.evidence.citations import Citation
from claimgraph.graph.evidence.records import Observation
from claimgraph.graph.evidence.standing import live_supports

Citations = Mapping[str, Sequence[Citation]]


class Origin(NamedTuple):
    """Two observations from one source are one witness."""

    type: str
    ref: str | None

    @classmethod
    def of(cls, observation: Observation) -> "Origin":
        return cls(observation.source_type, observation.source_ref)


def support_tree(belief_id: str, citations: Citations) -> dict[str, list[str | Origin]]:
    """What rests on what under a belief: a belief on its live supports, an observation on its origin."""
    rests_on: dict[str, list[str | Origin]] = {}
    waiting = [belief_id]
    while waiting:
        if (current := waiting.pop()) not in rests_on:
            supports = live_supports(citations.get(current, ()))
            rests_on[current] = [support.id for support in supports]
            for support in supports:
                if isinstance(support, Observation):
                    rests_on[support.id] = [Origin.of(support)]
                else:
                    waiting.append(support.id)
    return rests_on


def origins_of(belief_id: str, citations: Citations) -> dict[Origin, list[str]]:
    """Each origin, with the observations that came from it."""
    origins: dict[Origin, list[str]] = {}
    for record_id, bases in support_tree(belief_id, citations).items():
        for base in bases:
            if isinstance(base, Origin):
                origins.setdefault(base, []).append(record_id)
    return origins


def indispensable(belief_id: str, citations: Citations) -> list[str | Origin]:
    """What lies on every path of support from the world to this belief, nearest first."""
    import networkx  # Slow to load, and few commands need it.

    world = object()
    flow: networkx.DiGraph[object] = networkx.DiGraph()
    flow.add_node(world)
    for record_id, bases in support_tree(belief_id, citations).items():
        flow.add_edges_from((base, record_id) for base in bases)
        flow.add_edges_from((world, base) for base in bases if isinstance(base, Origin))
    dominators = networkx.immediate_dominators(flow, world)
    found = []
    node = dominators.get(belief_id)
    while isinstance(node, str | Origin):
        found.append(node)
        node = dominators[node]
    return found
