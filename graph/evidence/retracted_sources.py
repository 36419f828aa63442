"""A retracted source stays retracted for what arrives from it later."""

from collections.abc import Iterable

from claimgraph.graph.access.levels import outranks
from claimgraph.graph.evidence.citations import RETRACTS
from claimgraph.graph.evidence.records import Observation, RetractedSource, Retraction
from claimgraph.graph.store.filters import Filter
from claimgraph.graph.store.protocol import Edge
from claimgraph.graph.store.reader import Reader

FEW_SOURCES = 200


def in_force(graph: Reader, source_refs: Iterable[str | None]) -> list[Retraction]:
    refs = {ref for ref in source_refs if ref}
    # An import names far more sources than most organizations have ever retracted.
    if len(refs) > FEW_SOURCES and len(every := graph.find(RetractedSource, limit=FEW_SOURCES)) < FEW_SOURCES:
        blocks = [block for block in every if block.blocked_ref in refs]
    else:
        blocks = graph.find(RetractedSource, "blocked_ref", refs)
    found = graph.get_many(Retraction, {block.retraction_id for block in blocks})
    return [found[retraction_id] for retraction_id in sorted(found)]


def covers(retraction: Retraction, observation: Observation) -> bool:
    """Only what its author could have retracted by name, so that a weak key cannot silence a strong one."""
    own = observation.actor_id == retraction.actor_id
    return (
        observation.source_ref in (retraction.source_refs or ())
        and Filter(retraction.reach).admits(observation)
        and (own or not outranks(observation.trust, retraction.ceiling))
    )


def marked(observation: Observation, retraction: Retraction) -> Observation:
    return observation.but(retractions=[*(observation.retractions or ()), retraction.mark])


def is_marked(observation: Observation, retraction: Retraction) -> bool:
    return any(mark.retraction_id == retraction.id for mark in observation.retractions or ())


class RetractedSources:
    def __init__(self, graph: Reader, arriving: Iterable[Observation]) -> None:
        self._retractions = in_force(graph, [observation.source_ref for observation in arriving])

    def apply_to(self, observation: Observation) -> tuple[Observation, list[Edge]]:
        links = []
        for retraction in self._retractions:
            if covers(retraction, observation) and not is_marked(observation, retraction):
                observation = marked(observation, retraction)
                links.append(Edge(retraction.id, RETRACTS, observation.id))
        return observation, links
