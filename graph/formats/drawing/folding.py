"""Which records get a box of their own, and which share one."""

from collections import defaultdict, deque
from collections.abc import Collection, Sequence
from typing import NamedTuple

from claimgraph.graph.evidence.nodes import EdgeView, NodeView

MOST_UNFOLDED = 8
CROWD = 12
MOST_UNFOLDED_IN_A_CROWD = 2
"""A record with many neighbours of several kinds is a hub too."""


class Box(NamedTuple):
    records: list[NodeView]
    """All of one type and status."""
    hub: str | None = None
    """For a fold, the record whose expansion opens it."""

    @property
    def name(self) -> str:
        """A record's id, or what to expand to open this fold and no other."""
        return f"{self.hub}.{self.records[0].id}" if self.hub else self.records[0].id


class Arrow(NamedTuple):
    source: int
    target: int
    relation: str
    dismissed: bool


def fold(
    nodes: Sequence[NodeView], edges: Sequence[EdgeView], focus: str | None, expanded: Collection[str]
) -> tuple[list[Box], list[Arrow]]:
    """Work outwards from the focus, so that what lies beyond a fold is folded in its turn."""
    records, opened = {node.id: node for node in nodes}, set(expanded)
    hubs = opened | {name.rpartition(".")[0] for name in opened}
    edges = [edge for edge in edges if edge.source in records and edge.target in records]
    around: defaultdict[str, list[tuple[str, EdgeView]]] = defaultdict(list)
    for edge in edges:
        around[edge.source].append((edge.target, edge))
        around[edge.target].append((edge.source, edge))

    boxes: list[Box] = []
    place: dict[str, int] = {}
    waiting: deque[Box] = deque()

    def add(box: Box) -> None:
        place.update((record.id, len(boxes)) for record in box.records)
        boxes.append(box)
        waiting.append(box)

    for start in sorted(records.values(), key=lambda node: (node.id != focus, -len(around[node.id]))):
        if start.id not in place:
            add(Box([start]))
        while waiting:
            box = waiting.popleft()
            hub = box.hub or box.records[0].id
            alike: defaultdict[object, dict[str, NodeView]] = defaultdict(dict)
            for record in box.records:
                for other_id, edge in around[record.id]:
                    other, upstream = records[other_id], other_id == edge.source
                    likeness = (upstream, edge.type, edge.dismissed, other.type, other.status, other.stale)
                    alike[other_id if other_id in hubs else likeness][other_id] = other
            unplaced = {other_id for group in alike.values() for other_id in group if other_id not in place}
            most = MOST_UNFOLDED_IN_A_CROWD if len(unplaced) > CROWD else MOST_UNFOLDED
            for group in alike.values():
                new = [other for other in group.values() if other.id not in place]
                if len(new) > most and opened.isdisjoint((hub, Box(new, hub).name)):
                    add(Box(new, hub))
                else:
                    for other in new:
                        add(Box([other]))

    arrows = (Arrow(place[edge.source], place[edge.target], edge.type, edge.dismissed) for edge in edges)
    return boxes, [arrow for arrow in dict.fromkeys(arrows) if arrow.source != arrow.target]
