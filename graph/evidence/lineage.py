"""Lineage is one walk against the arrows, and impact is one walk along them, whatever lies on the way."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Annotated, Literal

from pydantic import Field

from claimgraph.graph.access.caller import Caller, View
from claimgraph.graph.access.records import Owned
from claimgraph.graph.errors import Invalid, OutOfReach
from claimgraph.graph.evidence.citations import PRODUCED, RELATIONS, RETRIEVED_INTO, SUPPLIED_TO, YIELDED
from claimgraph.graph.evidence.claims import AsOf
from claimgraph.graph.evidence.nodes import EdgeView, NodeView
from claimgraph.graph.evidence.records import Belief
from claimgraph.graph.inputs import Identifier, Instant, Query
from claimgraph.graph.store.protocol import Direction, Subgraph, Walk
from claimgraph.graph.store.reader import Reader

ATTACHED_TO = "ATTACHED_TO"
PROVENANCE = (YIELDED, ATTACHED_TO, *RELATIONS, RETRIEVED_INTO, SUPPLIED_TO, PRODUCED)
"""The edges that lead from what was there first to what came of it."""

LARGEST_WALK = 100_000
WalkBound = Annotated[int, Field(ge=1, le=LARGEST_WALK)]


class WalkQuery(AsOf):
    depth: WalkBound | None = Field(None, description="The most hops. By default, only `limit` bounds them.")
    limit: WalkBound = Field(1000, description="The most nodes in one answer.")
    cursor: Identifier | None = None


class PathQuery(Query):
    to: Identifier
    limit: WalkBound = Field(20_000, description="The most records to consider behind each end.")
    known_at: Instant | None = None


@dataclass(slots=True)
class Reached:
    nodes: list[NodeView]
    """Nearest first. The start is the first node of the first page."""
    edges: list[EdgeView]
    """Each comes with the later of its two nodes."""
    truncated: bool
    cursor: str | None
    """If `limit` cut the walk: continues it, on the graph as it stood for the first page."""
    frontier: list[str]
    """If `depth` cut the walk: the nodes from which it would go on."""
    view: View


@dataclass(slots=True)
class Path:
    connection: Literal["downstream", "upstream", "shared_source"] | None
    """Where the far end lies, as seen from the near one. Null if no path was found."""
    nodes: list[NodeView]
    edges: list[EdgeView]
    truncated: bool
    view: View


def lineage(graph: Reader, caller: Caller, record_id: str, query: WalkQuery) -> Reached:
    return _page(graph, caller, record_id, "upstream", query)


def impact(graph: Reader, caller: Caller, record_id: str, query: WalkQuery) -> Reached:
    return _page(graph, caller, record_id, "downstream", query)


def path(graph: Reader, caller: Caller, record_id: str, query: PathQuery) -> Path:
    """The shortest way between two records: along the arrows, against them, or by a shared source."""
    known_at = graph.sequence_at(query.known_at)
    near, far = (
        walk_from(graph, caller, end, "upstream", query.limit + 1, known_at) for end in (record_id, query.to)
    )
    truncated = max(len(near.nodes), len(far.nodes)) > query.limit
    shared = near.nodes.keys() & far.nodes.keys()
    if not shared:
        return Path(None, [], [], truncated, caller.view)
    ends = [end for end in (record_id, query.to) if end in shared]
    turn = min(ends or sorted(shared), key=lambda node: near.depths[node] + far.depths[node])
    back, on = _descent(near, turn), _descent(far, turn)
    records, edges = near.nodes | far.nodes, {(e.source, e.target): e for e in sorted(near.edges + far.edges)}
    return Path(
        "downstream" if turn == record_id else "upstream" if turn == query.to else "shared_source",
        [NodeView.of(records[node]) for node in [*reversed(back), *on[1:]]],
        [EdgeView.of(edges[hop]) for hop in [*reversed(list(pairwise(back))), *pairwise(on)]],
        truncated,
        caller.view,
    )


def walk_from(
    graph: Reader,
    caller: Caller,
    record_id: str,
    direction: Direction,
    limit: int | None,
    known_at: int | None,
    depth: int | None = None,
) -> Subgraph:
    found = graph.walk(Walk([record_id], PROVENANCE, direction, depth, limit, caller.sight, known_at))
    if not isinstance(found.nodes.get(record_id), Owned):
        raise OutOfReach
    return found


def _page(graph: Reader, caller: Caller, record_id: str, direction: Direction, query: WalkQuery) -> Reached:
    start, known_at = 0, graph.sequence_at(query.known_at)
    if query.cursor:
        if not (parsed := re.fullmatch(r"([0-9]{1,9})\.([0-9]{1,15})", query.cursor)):
            raise Invalid.field("cursor", "is not one that this walk gave")
        start, known_at = int(parsed[1]), int(parsed[2])
    end = start + query.limit
    # One node and one hop more than was asked show whether anything was cut.
    beyond = query.depth and query.depth + 1
    found = walk_from(graph, caller, record_id, direction, None if query.at else end + 1, known_at, beyond)
    if len(found.nodes) > end and query.depth and max(found.depths.values()) > query.depth and not query.at:
        # The last page names the whole frontier, so it needs all of the next hop.
        found = walk_from(graph, caller, record_id, direction, None, known_at, beyond)
    if query.at:
        found = _true_at(found, direction, query.at)

    within = [node for node, depth in found.depths.items() if query.depth is None or depth <= query.depth]
    place = {node: n for n, node in enumerate(islice(within, end))}
    edges, frontier = [], set()
    for edge in sorted(found.edges):
        if edge.source in place and edge.target in place:
            if place[edge.source] >= start or place[edge.target] >= start:
                edges.append(EdgeView.of(edge))
        elif (
            len(within) <= end and (near := edge.target if direction == "upstream" else edge.source) in place
        ):
            frontier.add(near)
    pinned = graph.head.sequence if known_at is None else known_at
    return Reached(
        [NodeView.of(found.nodes[node]) for node in within[start:end]],
        edges,
        len(found.nodes) > len(place),
        f"{end}.{pinned}" if len(within) > end else None,
        sorted(frontier),
        caller.view,
    )


def _true_at(found: Subgraph, direction: Direction, at: str) -> Subgraph:
    """Leave out the claims that were not true then, and whatever is reached only through them."""
    onward = defaultdict(list)
    for source, _, target, _ in found.edges:
        near, far = (target, source) if direction == "upstream" else (source, target)
        if not isinstance(record := found.nodes[far], Belief) or record.valid_at(at):
            onward[near].append(far)
    order = list(islice(found.nodes, 1))
    depths = dict.fromkeys(order, 0)
    for near in order:
        for far in sorted(onward[near]):
            if far not in depths:
                depths[far] = depths[near] + 1
                order.append(far)
    edges = [edge for edge in found.edges if edge.source in depths and edge.target in depths]
    return Subgraph({node: found.nodes[node] for node in order}, depths, edges)


def _descent(upstream: Subgraph, source: str) -> list[str]:
    """The shortest way from a source down to where an upstream walk began."""
    depths = upstream.depths
    nearer = {e.source: e.target for e in sorted(upstream.edges) if depths[e.target] < depths[e.source]}
    way = [source]
    while depths[way[-1]]:
        way.append(nearer[way[-1]])
    return way
