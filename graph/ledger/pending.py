"""A transaction's writes that have not reached the engine, and which reads they would change."""

from collections.abc import Collection, Sequence
from typing import Any

from claimgraph.graph.store.filters import ANYTHING
from claimgraph.graph.store.protocol import Changes, Edge, EdgeVersion, Search, Subgraph, Version, Walk
from claimgraph.graph.store.records import EVERY, Record


class Pending:
    """Its answers err towards "yes": what was taken back may still be counted as touched."""

    def __init__(self) -> None:
        self.changes = Changes()
        self._ids: set[str] = set()
        self._entries: set[tuple[str, str]] = set()
        self._changed: dict[str, Record] = {}
        self._changed_labels: set[str] = set()
        self._edge_types: set[str] = set()

    def add(self, version: Version) -> None:
        record = version.record
        self.changes.added.append(version)
        self._ids.add(record.id)
        self._entries.add((EVERY, ""))
        for index in record.indexed:
            self._entries.add((index, getattr(record, index)))

    def change(self, version: Version) -> None:
        record = version.record
        self.changes.changed.append(version)
        self._ids.add(record.id)
        self._changed[record.id] = record
        self._changed_labels.add(type(record).__name__)

    def rewrite(self, version: Version) -> None:
        self.changes.rewritten.append(version)
        self._ids.add(version.record.id)

    def delete(self, records: Sequence[Record]) -> None:
        self.changes.deleted += records
        self._ids.update(record.id for record in records)

    def link(self, versions: Sequence[EdgeVersion]) -> None:
        self.changes.linked += versions
        for version in versions:
            self._edge_types.add(version.edge.type)

    def unlink(self, edges: Sequence[Edge], sequence: int) -> None:
        self.changes.unlinked += [(edge, sequence) for edge in edges]
        self._edge_types.update(edge.type for edge in edges)

    def touches(self, ids: Collection[str]) -> bool:
        return not self._ids.isdisjoint(ids)

    def alters(self, search: Search) -> bool:
        return (
            search.label in self._changed_labels
            or self._erases()
            or not self._entries.isdisjoint([(search.by, value) for value in search.values])
        )

    def redirects(self, walk: Walk) -> bool:
        """Whether the walk might reach other nodes or edges. If not, `lay_over` brings it up to date."""
        return (
            walk.where != ANYTHING
            or walk.known_at is not None
            or self._erases()
            or bool(self.changes.rewritten_edges)
            or not self._edge_types.isdisjoint(walk.types)
            or not self._ids.intersection(walk.start) <= self._changed.keys()
        )

    def lay_over(self, found: Subgraph) -> Subgraph:
        for record_id in self._changed.keys() & found.nodes.keys():
            found.nodes[record_id] = self._changed[record_id]
        return found

    def sizes(self) -> list[int]:
        return list(map(len, self._lists()))

    def cut_back(self, sizes: Sequence[int]) -> None:
        for rows, size in zip(self._lists(), sizes, strict=True):
            del rows[size:]
        self._changed = {version.record.id: version.record for version in self.changes.changed}

    def _erases(self) -> bool:
        return bool(self.changes.rewritten or self.changes.deleted)

    def _lists(self) -> tuple[list[Any], ...]:
        held = self.changes
        return (
            held.added,
            held.changed,
            held.unlinked,
            held.linked,
            held.rewritten,
            held.rewritten_edges,
            held.deleted,
            held.events,
        )
