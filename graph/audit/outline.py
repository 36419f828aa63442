"""The shape of the evidence, without its text. Questions about a whole organization need no more."""

from collections import defaultdict
from functools import cache, cached_property
from typing import NamedTuple, cast

from claimgraph.graph.evidence.citations import RELATIONS, SUPPORTS
from claimgraph.graph.evidence.origins import Origin
from claimgraph.graph.evidence.records import LIVE, Belief, Claim, Observation, belief_types
from claimgraph.graph.store.filters import Filter
from claimgraph.graph.store.protocol import Edge, Walk
from claimgraph.graph.store.reader import LARGEST_SKIM_PAGE, Reader

_OBSERVED = ("source_type", "source_ref", "retractions", "purged", "stale", "approved_as")


class Sketch(NamedTuple):
    """What the outline knows of a record. Records that are alike share one."""

    live: bool
    status: str | None = None
    """Only of a belief. The rest are only of an observation."""
    origin: Origin | None = None
    retracted: bool = False
    stale: bool = False
    approves: bool = False


Cited = tuple[str, Sketch, str, str | None]
"""A source's id and sketch, the belief that cites it, and the properties of their edge."""


def _of_belief(status: str) -> Sketch:
    return Sketch(status in LIVE, status)


def _of_observation(
    source_type: str, ref: str | None, retracted: bool, purged: object, stale: object, approves: object
) -> Sketch:
    live = not (retracted or purged)
    return Sketch(live, None, Origin(source_type, ref), retracted, bool(stale), bool(approves))


class Outline:
    """The `chosen` beliefs and observations, and whatever else in `sight` those beliefs rest on."""

    def __init__(self, graph: Reader, sight: Filter, chosen: Filter, known_at: int | None = None) -> None:
        self.citations: dict[str, list[Cited]] = {relation: [] for relation in RELATIONS}
        """By type, in no order."""
        of_belief, of_observation = cache(_of_belief), cache(_of_observation)

        by_type = {
            model: {
                belief_id: of_belief(status)
                for belief_id, status in graph.skim(model, ("status",), chosen, known_at)
            }
            for model in belief_types()
        }
        self.claims = by_type[Claim]
        """The chosen ones, oldest first."""
        self.beliefs = {belief_id: each for found in by_type.values() for belief_id, each in found.items()}
        """The chosen ones."""
        self.observations = {
            record_id: of_observation(source_type, ref, bool(retractions), purged, stale, approves)
            for record_id, source_type, ref, retractions, purged, stale, approves in graph.skim(
                Observation, _OBSERVED, chosen, known_at
            )
        }
        """The chosen ones."""
        self.records = self.observations | self.beliefs
        """Those, and the ones that they rest on."""

        ids, from_elsewhere = list(self.beliefs), list[Edge]()
        for start in range(0, len(ids), LARGEST_SKIM_PAGE):
            edges = graph.links(ids[start : start + LARGEST_SKIM_PAGE], RELATIONS, "upstream", known_at)
            from_elsewhere += self._cite(edges)
        elsewhere = {edge.source for edge in from_elsewhere}
        beyond = graph.walk(Walk(elsewhere, (SUPPORTS,), "upstream", None, None, sight, known_at))
        for record in beyond.nodes.values():
            if isinstance(record, Observation):
                source_type, ref, retractions, *marks = (getattr(record, name) for name in _OBSERVED)
                self.records[record.id] = of_observation(source_type, ref, bool(retractions), *marks)
            else:
                self.records[record.id] = of_belief(cast("Belief", record).status)
        self._cite([*from_elsewhere, *(edge for edge in beyond.edges if edge.target not in self.beliefs)])

    def _cite(self, edges: list[Edge]) -> list[Edge]:
        """Keep those whose sources are in the outline, and give the others."""
        sketch_of, unknown = self.records.get, []
        for edge in edges:
            source_id, relation, belief_id, properties = edge
            if source := sketch_of(source_id):
                self.citations[relation].append((source_id, source, belief_id, properties))
            else:
                unknown.append(edge)
        return unknown

    @cached_property
    def live_supports(self) -> list[Cited]:
        """An approval keeps no belief alive."""
        return [each for each in self.citations[SUPPORTS] if each[1].live and not each[1].approves]

    @cached_property
    def sole_witnesses(self) -> dict[str, str]:
        """The live claims whose every path of support begins at one origin, each with an observation from it.

        This is the top of the dominator tree, without the rest, which can take quadratic time. A belief goes
        from no origin to one and then to several, so each edge is followed twice at most.
        """
        records, dependants = self.records, defaultdict[str, list[str]](list)
        witnesses: dict[str, str | None] = {}  # None stands for several origins.
        for source_id, source, belief_id, _ in self.live_supports:
            if source.origin is None:
                dependants[source_id].append(belief_id)
            elif (known := witnesses.setdefault(belief_id, source_id)) and known != source_id:
                alike = records[known].origin == source.origin
                witnesses[belief_id] = max(known, source_id) if alike else None

        waiting = sorted(dependants.keys() & witnesses.keys())
        while waiting:
            witness = witnesses[current := waiting.pop()]
            for belief_id in sorted(dependants.get(current, ())):
                if belief_id not in witnesses:
                    witnesses[belief_id] = witness
                    waiting.append(belief_id)
                elif (known := witnesses[belief_id]) and (
                    witness is None or records[witness].origin != records[known].origin
                ):
                    witnesses[belief_id] = None
                    waiting.append(belief_id)
        return {
            claim_id: witness
            for claim_id, claim in self.claims.items()
            if claim.live and (witness := witnesses.get(claim_id))
        }
