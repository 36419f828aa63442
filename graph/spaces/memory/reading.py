"""Finding memories, and how often each was given to someone."""

from dataclasses import dataclass

from claimgraph.graph.access.caller import Caller, View
from claimgraph.graph.context.index import SearchIndex
from claimgraph.graph.context.records import Manifest
from claimgraph.graph.errors import OutOfReach
from claimgraph.graph.evidence.citations import RETRIEVED_INTO
from claimgraph.graph.inputs import Identifier, Name
from claimgraph.graph.managed.reading import Listing
from claimgraph.graph.spaces.memory.records import Layer, Memory
from claimgraph.graph.spaces.querying import CuratedQuery, matching
from claimgraph.graph.store.protocol import Walk
from claimgraph.graph.store.reader import Reader


class MemoryQuery(CuratedQuery):
    layer: Layer | None = None
    category: Name | None = None
    source_ref: Identifier | None = None


@dataclass(slots=True)
class Retrievals:
    memory_id: str
    count: int
    first_retrieved_at: str | None
    last_retrieved_at: str | None
    last_context_id: str | None
    view: View


def query(graph: Reader, caller: Caller, index: SearchIndex, asked: MemoryQuery) -> Listing[Memory]:
    return matching(graph, caller, index, Memory, asked)


def retrievals(graph: Reader, caller: Caller, memory_id: str) -> Retrievals:
    """Counted on request, since a stored total would tell of contexts that the caller cannot see."""
    nodes = graph.walk(Walk([memory_id], (RETRIEVED_INTO,), "downstream", 1, None, caller.sight)).nodes
    if not isinstance(nodes.get(memory_id), Memory):
        raise OutOfReach
    given = sorted((node.created_at, node.id) for node in nodes.values() if isinstance(node, Manifest))
    if not given:
        return Retrievals(memory_id, 0, None, None, None, caller.view)
    return Retrievals(memory_id, len(given), given[0][0], *given[-1], caller.view)
