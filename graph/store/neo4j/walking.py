"""Walks, as traversals that each go as many hops as is safe.

Neo4j searches from each start separately, and cannot stop at a limit and still give the oldest first. So a
wide frontier goes one hop, and a narrow one sixteen times further each time: a chain 5,000 deep takes five
round trips, and no shape costs more than a constant times its nodes and edges. A stride that overshoots a
walk's limit is not sent, and the walk goes on in shorter ones.
"""

from collections import defaultdict
from collections.abc import Callable, Collection
from typing import Any

from claimgraph.cypher import statement
from claimgraph.graph.store.neo4j.properties import FORMERLY, edge_properties, filter_parameter, read_record
from claimgraph.graph.store.protocol import Direction, Edge, Subgraph, Walk
from claimgraph.graph.store.records import Record

NO_LIMIT = 2**31 - 1
WIDE = 32
GROWTH = 16
FURTHEST = GROWTH**3
SURPLUS = 3


def pattern(types: Collection[str], direction: Direction) -> dict[str, str]:
    tail, tip = ("<-", "-") if direction == "upstream" else ("-", "->")
    return {"types": "|".join([*sorted(types), FORMERLY]), "tail": tail, "tip": tip}


class _Fetched:
    """The part of the graph that the server has sent so far."""

    def __init__(self, ask: Callable[..., Any], walk: Walk) -> None:
        self._ask, self._walk = ask, walk
        self.records: dict[str, tuple[Record, int]] = {}
        self.onward: defaultdict[str, dict[Edge, str]] = defaultdict(dict)

    def extend(
        self, frontier: Collection[str], hops: int, kept: Collection[str], *, with_frontier: bool = False
    ) -> bool:
        """False, with nothing taken, if several hops reach far more than the walk's limit."""
        walk, upstream = self._walk, self._walk.direction == "upstream"
        # Of a hub's neighbours, the walk can use only those it has `kept`, and the oldest `limit` others.
        most = NO_LIMIT if walk.limit is None else len(kept) + walk.limit * (1 if hops == 1 else SURPLUS)
        rows = self._ask(
            statement("store/walk", hops_before_last=str(hops - 1), **pattern(walk.types, walk.direction)),
            frontier=list(frontier),
            with_frontier=with_frontier,
            types=list(walk.types),
            where=filter_parameter(walk.where),
            kept=[] if walk.limit is None else list(kept),
            limit=most,
        )
        if hops > 1 and len(rows) == most:
            return False
        for labels, pairs, edges in rows:
            record, born = read_record(labels, pairs)
            self.records[record.id] = record, born
            for near, kind, properties in edges:
                source, target = (record.id, near) if upstream else (near, record.id)
                self.onward[near][Edge(source, kind, target, edge_properties(dict(properties)))] = record.id
        return True


def traverse(ask: Callable[..., Any], walk: Walk) -> Subgraph:
    fetched, found = _Fetched(ask, walk), Subgraph({}, {}, [])
    level = set(walk.start)
    fetched.extend(level, 1, level, with_frontier=True)
    depth, fetched_depth, hops, furthest = 0, 1, 1, FURTHEST
    expanded: list[str] = []
    while True:
        frontier = sorted(level & fetched.records.keys(), key=lambda each: (fetched.records[each][1], each))
        if walk.limit is not None:
            del frontier[walk.limit - len(found.nodes) :]
        for record_id in frontier:
            found.nodes[record_id], found.depths[record_id] = fetched.records[record_id][0], depth
        if not frontier or depth == walk.depth:
            break
        if depth == fetched_depth:
            hops = (
                1 if len(frontier) > WIDE or len(found.nodes) == walk.limit else min(hops * GROWTH, furthest)
            )
            if walk.depth is not None:
                # A power of two, since each number of hops is another statement to plan.
                hops = min(hops, 1 << (walk.depth - depth - 1).bit_length())
            while not fetched.extend(frontier, hops, found.nodes):
                hops = furthest = max(hops // GROWTH, 1)
            fetched_depth += hops
        expanded += frontier
        level = {far for near in frontier for far in fetched.onward[near].values() if far not in found.nodes}
        depth += 1
    found.edges.extend(
        edge for near in expanded for edge, far in fetched.onward[near].items() if far in found.nodes
    )
    return found
