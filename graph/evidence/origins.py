"""Where a belief's support comes from in the end, and what it cannot do without."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from graphlib import TopologicalSorter
from typing import NamedTuple, cast

from pyroaring import BitMap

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


class OriginSets:
    """The origins of many beliefs at once. Compressed sets keep both a long chain and a wide hub cheap."""

    def __init__(self, citations: Citations) -> None:
        places: dict[Origin, int] = {}
        supports = {belief_id: live_supports(cited) for belief_id, cited in citations.items()}
        order = {belief_id: [s.id for s in each if s.id in supports] for belief_id, each in supports.items()}
        self._held: defaultdict[str, BitMap] = defaultdict(BitMap)
        for belief_id in TopologicalSorter(order).static_order():
            held = self._held[belief_id]
            for support in supports[belief_id]:
                if isinstance(support, Observation):
                    held.add(places.setdefault(Origin.of(support), len(places)))
                else:
                    held |= self._held[support.id]
            held.run_optimize()
        self._origins = list(places)

    def count(self, belief_id: str) -> int:
        return len(self._held[belief_id])

    def some(self, belief_id: str, most: int) -> list[Origin]:
        held = self._held[belief_id]
        found = [self._origins[held[-n]] for n in range(1, min(most, len(held)) + 1)]
        return sorted(found, key=lambda origin: (origin.ref or "", origin.type))


def indispensable(belief_id: str, citations: Citations) -> list[str | Origin]:
    """What lies on every path of support from the world to this belief, nearest first.

    With bases before what rests on them, those are the places that no support reaches past. That takes one
    pass, where a whole dominator tree can take quadratic time.
    """
    rests_on = cast("dict[str | Origin, list[str | Origin]]", support_tree(belief_id, citations))
    place: dict[str | Origin, int] = {}
    lowest_base = []
    for node in TopologicalSorter(rests_on).static_order():
        bases = [place[base] for base in rests_on.get(node, ()) if base in place]
        if bases or isinstance(node, Origin):
            place[node] = len(place)
            lowest_base.append(min(bases, default=-1))
    found, reached = [], len(place)
    for node, at in reversed(place.items()):
        if at == reached:
            found.append(node)
        reached = min(reached, lowest_base[at])
    return found
