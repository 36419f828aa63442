"""The protocol's operations, as calls of the statements in `cypher/store`."""

import logging
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from heapq import merge
from typing import Any

from claimgraph.cypher import statement
from claimgraph.graph.store.neo4j import writing
from claimgraph.graph.store.neo4j.properties import (
    edge_properties,
    ended_by,
    filter_parameter,
    index_property,
    read_instant,
    read_record,
    read_version,
)
from claimgraph.graph.store.neo4j.walking import NO_LIMIT, pattern, traverse
from claimgraph.graph.store.protocol import (
    Changes,
    Direction,
    Edge,
    EdgeVersion,
    Event,
    EventSearch,
    Head,
    Search,
    Subgraph,
    Version,
    Walk,
)
from claimgraph.graph.store.records import EVERY, RECORD_TYPES, Record, index_key, is_instant

Run = Callable[[str, dict[str, Any]], list[Any]]

_DRIVER_LOG = logging.getLogger("neo4j.io")


class _SpeltOnlyIfLogged(dict[str, Any]):
    """The driver spells parameters out for its debug log even when that is off, which slows an import."""

    def __repr__(self) -> str:
        return super().__repr__() if _DRIVER_LOG.isEnabledFor(logging.DEBUG) else "..."


class Neo4jSession:
    page_size = 1000  # Each page is a round trip.

    def __init__(self, run: Run, org_id: str, head: Head) -> None:
        self.head, self._run, self._org_id = head, run, org_id

    def get(self, ids: Collection[str], known_at: int | None = None) -> list[Record]:
        return self._records(statement("store/get"), known_at, ids=list(ids))

    def find(self, search: Search) -> list[Record]:
        text = statement("store/find", index=index_property(search.by))
        page = {"after": search.after or "", "limit": _at_most(search.limit)}
        return self._records(text, search.known_at, **page, **self._matching(search))

    def skim(self, search: Search, fields: Sequence[str]) -> list[list[Any]]:
        text = statement("store/skim", index=index_property(search.by))
        page = {"after": search.after or "", "limit": _at_most(search.limit)}
        rows = list(self._ask(text, search.known_at, fields=list(fields), **page, **self._matching(search)))
        for column in (n for n, name in enumerate(fields, 1) if is_instant(name)):
            for row in rows:
                row[column] = row[column] and read_instant(row[column])
        return rows

    def count(self, search: Search) -> int:
        text = statement("store/count", index=index_property(search.by))
        return int(self._ask(text, search.known_at, **self._matching(search)))

    def tally(self, search: Search, field: str) -> dict[str, int]:
        text = statement("store/tally", index=index_property(search.by))
        return dict(self._ask(text, search.known_at, field=field, **self._matching(search)))

    def walk(self, walk: Walk) -> Subgraph:
        return traverse(partial(self._ask, known_at=walk.known_at), walk)

    def links(
        self, ids: Collection[str], types: Collection[str], direction: Direction, known_at: int | None = None
    ) -> list[Edge]:
        text = statement("store/links", **pattern(types, direction))
        rows = self._ask(text, known_at, ids=list(set(ids)), types=list(types))
        return [Edge(source, kind, target, edge_properties(dict(own))) for source, kind, target, own in rows]

    def versions(self, *ids: str) -> list[Version]:
        rows = self._ask(statement("store/versions"), ids=list(set(ids)))
        return [read_version(labels, pairs, self.head.sequence) for labels, pairs in rows]

    def edge_versions(self, ids: Collection[str]) -> list[EdgeVersion]:
        rows = self._ask(statement("store/edge_versions"), ids=list(set(ids)))
        return [self._edge_version(*row) for row in rows]

    def events(self, search: EventSearch) -> list[tuple[Event, Record | None]]:
        lists = {name: getattr(search, name) for name in ("sequences", "kinds", "visibilities", "about")}
        way = "about" if search.about is not None else "after" if search.sequences is None else "at"
        rows = self._ask(
            statement(f"store/events_{way}"),
            known_at=None,
            after=search.after,
            through=self.head.sequence if search.through is None else min(search.through, self.head.sequence),
            kind_prefix=search.kind_prefix,
            limit=_at_most(search.limit),
            where=filter_parameter(search.where),
            **{name: None if values is None else list(set(values)) for name, values in lists.items()},
        )
        return [
            (_event(*fields), read_record(labels, pairs)[0] if pairs else None)
            for labels, pairs, fields in rows
        ]

    def ledger(self, after: int, limit: int) -> list[Event]:
        return [_event(*fields) for fields in self._ask(statement("store/ledger"), after=after, limit=limit)]

    def sequence_at(self, instant: str) -> int:
        return min(int(self._ask(statement("store/sequence_at"), instant=instant) or 0), self.head.sequence)

    def all_versions(self) -> Iterator[Version]:
        known_at = self.head.sequence

        def current(row: list[Any]) -> Version:
            return read_version(row[2], row[3], known_at)

        by_type = [map(current, self._dump("store/dump_current", label)) for label in RECORD_TYPES]
        yield from merge(*by_type, key=lambda version: (version.born, version.record.id))
        for label in RECORD_TYPES:
            for _, _, labels, versions in self._dump("store/dump_past", label):
                yield from (read_version(labels, pairs, known_at) for pairs in versions)

    def all_edges(self) -> Iterator[EdgeVersion]:
        for label in RECORD_TYPES:
            for _, target, edges in self._dump("store/dump_edges", label):
                yield from (self._edge_version(source, kind, target, own) for source, kind, own in edges)

    def write(self, changes: Changes, head: Head) -> None:
        self.head = head
        for text, parameters in writing.statements(self._org_id, changes, head):
            self._send(text, parameters)

    def _ask(self, text: str, known_at: int | None = None, **parameters: object) -> Any:
        """A statement's one value. Rows are collected on the server, since the driver is slow with many."""
        known_at = self.head.sequence if known_at is None else min(known_at, self.head.sequence)
        rows = self._send(text, {"known_at": known_at, **parameters})
        return rows[0][0] if rows else None

    def _send(self, text: str, parameters: dict[str, Any]) -> list[Any]:
        # Neo4j plans a statement again for each mix of its lists' sizes, unless they are inside a map.
        lists = {name: value for name, value in parameters.items() if isinstance(value, list | None)}
        others = {name: value for name, value in parameters.items() if name not in lists}
        return self._run(text, {"org": self._org_id, "lists": _SpeltOnlyIfLogged(lists), **others})

    def _records(self, text: str, known_at: int | None, **parameters: object) -> list[Record]:
        return [read_record(*row)[0] for row in self._ask(text, known_at, **parameters)]

    def _edge_version(self, source: str, kind: str, target: str, own: dict[str, Any]) -> EdgeVersion:
        edge = Edge(source, own.get("_type", kind), target, edge_properties(own))
        return EdgeVersion(edge, own["_salt"], own["_began"], ended_by(own, self.head.sequence))

    def _matching(self, search: Search) -> dict[str, Any]:
        keys = {index_key(self._org_id, search.label, search.by, value).hex() for value in search.values}
        return {"keys": list(keys), "where": filter_parameter(search.where)}

    def _dump(self, name: str, label: str) -> Iterator[list[Any]]:
        """Pages through the records of one type. Each row starts with the record's `born` and id."""
        page = {"key": index_key(self._org_id, label, EVERY, "").hex(), "after_born": -1, "after": ""}
        while rows := self._ask(statement(name), None, limit=self.page_size, **page):
            yield from rows
            page["after_born"], page["after"] = rows[-1][:2]


def _event(sequence: int, at: str, *rest: Any) -> Event:
    return Event(sequence, read_instant(at), *rest)


def _at_most(limit: int | None) -> int:
    return NO_LIMIT if limit is None else limit
