"""Boxes in columns, by Sugiyama's method: break cycles, layer, order to reduce crossings, then align."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

Link = tuple[int, int]

GAP = 14
SWEEPS = 2
LONGEST_ROUTED = 12
"""A link across more columns gets no lane and passes behind boxes, which keeps the work linear."""
FURTHEST_SOURCE = 3
"""Sources line up on the left, unless that is more than this many columns from their first use."""


class Spot(NamedTuple):
    column: int
    middle: float


class Layout(NamedTuple):
    boxes: list[Spot]
    lanes: dict[Link, list[Spot]]
    """The gaps between boxes through which each link passes, from its source to its target."""
    height: float


def lay_out(heights: Sequence[float], links: Collection[Link], backward: Collection[Link] = ()) -> Layout:
    """Boxes are numbered by their place in `heights`. Links that are `backward` should lead to the left."""
    onward = [
        (target, source) if (source, target) in backward else (source, target) for source, target in links
    ]
    column, sizes = _columns(len(heights), onward), list(heights)
    before: defaultdict[int, list[int]] = defaultdict(list)
    after: defaultdict[int, list[int]] = defaultdict(list)
    lanes: dict[Link, range] = {}
    for source, target in links:
        left, right = sorted((source, target), key=column.__getitem__)
        crossed = range(column[left] + 1, column[right])
        if len(crossed) > LONGEST_ROUTED:
            lanes[source, target] = range(0)
            continue
        # A lane is a box of no height in each column that the link crosses.
        lane = range(len(column), len(column) + len(crossed))
        column += crossed
        sizes += [0] * len(crossed)
        lanes[source, target] = lane if left == source else lane[::-1]
        for near, far in pairwise([left, *lane, right]):
            after[near].append(far)
            before[far].append(near)

    columns: list[list[int]] = [[] for _ in range(max(column, default=-1) + 1)]
    for box, number in enumerate(column):
        columns[number].append(box)
    middle = [0.0] * len(column)
    for boxes in columns:
        _settle(boxes, dict.fromkeys(boxes, 0.0), sizes, middle)
    for sweep, neighbours in [(columns[::-1], after), (columns, before)] * SWEEPS:
        for boxes in sweep:
            wanted = {
                box: sum(middle[other] for other in others) / len(others)
                if (others := neighbours[box] or before[box] or after[box])
                else middle[box]
                for box in boxes
            }
            boxes.sort(key=wanted.__getitem__)
            _settle(boxes, wanted, sizes, middle)

    top = min((y - size / 2 for y, size in zip(middle, sizes, strict=True)), default=0)
    spots = [Spot(number, y - top) for number, y in zip(column, middle, strict=True)]
    return Layout(
        spots[: len(heights)],
        {link: [spots[box] for box in lane] for link, lane in lanes.items()},
        max((spot.middle + size / 2 for spot, size in zip(spots, sizes, strict=True)), default=0),
    )


def _columns(count: int, links: Collection[Link]) -> list[int]:
    import networkx  # Slow to load, and few commands need it.

    graph: networkx.DiGraph[int] = networkx.DiGraph()
    graph.add_nodes_from(range(count))
    graph.add_edges_from(links)
    # A link that closes a cycle leads to a box that the search leaves later, and is turned round.
    roots_first = sorted(graph, key=lambda box: bool(graph.pred[box]))
    networkx.add_star(graph, [-1, *roots_first])
    left_at = {box: turn for turn, box in enumerate(networkx.dfs_postorder_nodes(graph, -1))}
    graph.remove_nodes_from([-1])
    closing = [(source, target) for source, target in links if left_at[source] < left_at[target]]
    graph.remove_edges_from(closing)
    graph.add_edges_from((target, source) for source, target in closing)

    column = [0] * count
    for number, generation in enumerate(networkx.topological_generations(graph)):
        for box in generation:
            column[box] = number
    for box in [box for box in graph if not column[box]]:
        if (first_use := min((column[user] for user in graph[box]), default=0)) > FURTHEST_SOURCE:
            column[box] = first_use - 1
    return column


def _settle(boxes: list[int], wanted: dict[int, float], sizes: list[float], middle: list[float]) -> None:
    """Put a column's boxes, in order, as near as they can be to where they want to be without touching.

    Boxes that would collide move as one stack, to the mean of their wishes (pooling adjacent violators).
    """
    offsets = list(accumulate(((sizes[a] + sizes[b]) / 2 + GAP for a, b in pairwise(boxes)), initial=0.0))
    stacks: list[tuple[float, int]] = []
    for box, offset in zip(boxes, offsets, strict=False):
        total, count = wanted[box] - offset, 1
        while stacks and stacks[-1][0] / stacks[-1][1] > total / count:
            above = stacks.pop()
            total, count = total + above[0], count + above[1]
        stacks.append((total, count))
    shifts = (total / count for total, count in stacks for _ in range(count))
    for box, offset, shift in zip(boxes, offsets, shifts, strict=False):
        middle[box] = offset + shift
