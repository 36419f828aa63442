"""The protocol's reads, as SQL."""

from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import apsw
import orjson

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
from claimgraph.graph.store.records import Record, decode, index_key
from claimgraph.graph.store.sqlite.clauses import array, body, condition, limit
from claimgraph.graph.store.sqlite.indexes import BULK_KINDS, NOT_BULK, every_node_of
from claimgraph.graph.store.sqlite.walking import breadth_first
from claimgraph.graph.store.sqlite.writing import apply, save_head

_EVENT_COLUMNS = ", ".join(f"e.{name}" for name in Event._fields)
_SEQUENCES_ABOUT = f"""SELECT sequence FROM events WHERE org = :org AND sequence > :after AND {NOT_BULK}
    AND resource_id IN (SELECT value FROM json_each(:resource_id))
    UNION ALL SELECT born FROM json_each(:resource_id) j CROSS JOIN nodes ON nodes.id = j.value"""
_CURRENT_VERSIONS = "SELECT n.label, n.body, n.salt, n.began, n.born, NULL FROM nodes n"
_PAST_VERSIONS = """SELECT n.label, p.body, p.salt, p.began, n.born, p.ended
    FROM nodes n CROSS JOIN past_versions p ON p.node = n.pk"""


class SqliteSession:
    page_size = 200  # So few are still in the processor's cache at each pass over them.

    def __init__(self, db: apsw.Connection, org_id: str, org: int | None, head: Head) -> None:
        self.db, self.head = db, head
        self._org_id, self.org = org_id, org

    def get(self, ids: Collection[str], known_at: int | None = None) -> list[Record]:
        rows = self.db.execute(
            f"""SELECT n.label, {body(known_at)} FROM json_each(:ids) j CROSS JOIN nodes n ON n.id = j.value
                WHERE n.org = :org""",
            {"ids": array(ids), "org": self.org, "known_at": known_at},
        )
        return [decode(label, text) for label, text in rows if text]

    def find(self, search: Search) -> list[Record]:
        matches, parameters = self._matching(search, search.limit)
        query = f"SELECT {body(search.known_at)} {matches} ORDER BY i.node LIMIT :limit"
        return [decode(search.label, text) for (text,) in self.db.execute(query, parameters)]

    def skim(self, search: Search, fields: Sequence[str]) -> list[list[Any]]:
        matches, parameters = self._matching(search, search.limit)
        paths = ", ".join(f"'$.{name}'" for name in ("id", *fields))
        # As one value, so that SQLite does the work in a single call, during which other threads run.
        query = f"""SELECT group_concat(fields, ',' ORDER BY node) FROM (
            SELECT i.node, json_extract({body(search.known_at)}, {paths}) AS fields {matches}
            ORDER BY i.node LIMIT :limit)"""
        rows: list[list[Any]] = orjson.loads(f"[{self.db.execute(query, parameters).get or ''}]")
        return rows

    def count(self, search: Search) -> int:
        matches, parameters = self._matching(search)
        total: int = self.db.execute(f"SELECT count(*) {matches}", parameters).get
        return total

    def tally(self, search: Search, field: str) -> dict[str, int]:
        matches, parameters = self._matching(search)
        value = f"{body(search.known_at)} ->> :field"
        query = f"SELECT {value} AS value, count(*) {matches} GROUP BY value HAVING value IS NOT NULL"
        return dict(self.db.execute(query, {"field": field, **parameters}))

    def walk(self, walk: Walk) -> Subgraph:
        return breadth_first(self.db, self.org, walk)

    def links(
        self, ids: Collection[str], types: Collection[str], direction: Direction, known_at: int | None = None
    ) -> list[Edge]:
        near, far = ("target", "source") if direction == "upstream" else ("source", "target")
        begun = "" if known_at is None else "AND e.began <= :known_at"
        rows = self.db.execute(
            f"""SELECT json_group_array(json_array(source.id, e.type, target.id, e.properties))
                FROM json_each(:ids) j
                CROSS JOIN nodes {near} ON {near}.id = j.value CROSS JOIN edges e ON e.{near} = {near}.pk
                CROSS JOIN nodes {far} ON {far}.pk = e.{far}
                WHERE {near}.org = :org AND (e.ended IS NULL OR e.ended > :known_at) {begun}
                AND +e.type IN (SELECT value FROM json_each(:types))""",
            {"ids": array(set(ids)), "org": self.org, "types": array(types), "known_at": known_at},
        )
        return list(map(Edge._make, orjson.loads(rows.get)))

    def versions(self, *ids: str) -> list[Version]:
        mine = "WHERE n.org = :org AND n.id IN (SELECT value FROM json_each(:ids))"
        query = f"{_PAST_VERSIONS} {mine} UNION ALL {_CURRENT_VERSIONS} {mine} ORDER BY 4"
        return list(self._versions(query, ids=array(ids)))

    def edge_versions(self, ids: Collection[str]) -> list[EdgeVersion]:
        query = " UNION ".join(
            f"""SELECT source.id, e.type, target.id, e.properties, e.salt, e.began, e.ended
                FROM json_each(:ids) j
                CROSS JOIN nodes {near} ON {near}.id = j.value CROSS JOIN edges e ON e.{near} = {near}.pk
                CROSS JOIN nodes {far} ON {far}.pk = e.{far} WHERE {near}.org = :org"""
            for near, far in (("source", "target"), ("target", "source"))
        )
        rows = self.db.execute(query, {"ids": array(ids), "org": self.org})
        return [EdgeVersion(Edge._make(row[:4]), *row[4:]) for row in rows]

    def events(self, search: EventSearch) -> list[tuple[Event, Record | None]]:
        admitted, allowed = condition(search.where, "n.body")
        wanted, parameters = _events_wanted(search)
        rows = self.db.execute(
            f"""SELECT n.label, n.body, {_EVENT_COLUMNS} FROM events e
                LEFT JOIN nodes n ON n.id = e.resource_id AND n.org = e.org
                WHERE e.org = :org AND {wanted} AND {admitted} ORDER BY e.sequence LIMIT :limit""",
            {"org": self.org, "limit": limit(search.limit), **parameters, **allowed},
        )
        return [(Event._make(row[2:]), decode(row[0], row[1]) if row[0] else None) for row in rows]

    def ledger(self, after: int, limit: int) -> list[Event]:
        query = f"""SELECT {_EVENT_COLUMNS} FROM events e
            WHERE org = ? AND sequence > ? ORDER BY sequence LIMIT ?"""
        return list(map(Event._make, self.db.execute(query, (self.org, after, limit))))

    def sequence_at(self, instant: str) -> int:
        def time_of(sequence: int) -> str:
            query = "SELECT at FROM events WHERE org = ? AND sequence = ?"
            return str(self.db.execute(query, (self.org, sequence)).get)

        # Times never go back along a ledger, so they need no index of their own.
        return bisect_right(range(1, self.head.sequence + 1), instant, key=time_of)

    def all_versions(self) -> Iterator[Version]:
        for versions in (_CURRENT_VERSIONS, _PAST_VERSIONS):
            yield from self._versions(f"{versions} WHERE {every_node_of(self.org)} ORDER BY n.pk")

    def all_edges(self) -> Iterator[EdgeVersion]:
        rows = self.db.execute(
            f"""SELECT s.id, e.type, n.id, e.properties, e.salt, e.began, e.ended FROM nodes n
                CROSS JOIN edges e ON e.target = n.pk CROSS JOIN nodes s ON s.pk = e.source
                WHERE {every_node_of(self.org)}""",
            {"org": self.org},
        )
        return (EdgeVersion(Edge._make(row[:4]), *row[4:]) for row in rows)

    def write(self, changes: Changes, head: Head) -> None:
        self.org = save_head(self.db, self._org_id, head)
        self.head = head
        apply(self.db, self._org_id, self.org, changes)

    def _matching(self, search: Search, first: int | None = None) -> tuple[str, dict[str, Any]]:
        keys = [index_key(self._org_id, search.label, search.by, value) for value in search.values]
        admitted, allowed = condition(search.where, body(search.known_at))
        one = len(keys) == 1
        listed = f"""i.key {"= :keys" if one else "IN (SELECT unhex(value) FROM json_each(:keys))"}
            {"AND i.node > (SELECT pk FROM nodes WHERE id = :after)" if search.after else ""}"""
        born = "" if search.known_at is None else "AND n.born <= :known_at"
        wanted = f"n.org = :org {born} AND {admitted}"
        if one or first is None:
            matches = f"FROM index_entries i CROSS JOIN nodes n ON n.pk = i.node WHERE {listed} AND {wanted}"
        else:
            # SQLite leaves a key whose entries are past the page only if it joins nothing to them.
            matches = f"""FROM (SELECT node FROM index_entries i WHERE {listed}
                AND (SELECT {wanted} FROM nodes n WHERE n.pk = i.node) ORDER BY node LIMIT :limit) i
                CROSS JOIN nodes n ON n.pk = i.node"""
        return matches, {
            "keys": keys[0] if one else array([key.hex() for key in keys]),
            "org": self.org,
            "after": search.after,
            "limit": limit(search.limit),
            "known_at": search.known_at,
            **allowed,
        }

    def _versions(self, query: str, **parameters: str) -> Iterator[Version]:
        for label, text, *rest in self.db.execute(query, {"org": self.org, **parameters}):
            yield Version(decode(label, text), text, *rest)


def _events_wanted(search: EventSearch) -> tuple[str, dict[str, Any]]:
    """What a search asks of the events `e` themselves, in terms that lead SQLite to the right index."""
    lists = {
        "sequence": search.sequences,
        "kind": search.kinds,
        "visibility": search.visibilities,
        "resource_id": search.about,
    }
    chosen = {name: array(values) for name, values in lists.items() if values is not None}
    terms = [
        "e.sequence > :after",
        *(f"e.{name} IN (SELECT value FROM json_each(:{name}))" for name in chosen),
    ]
    if search.through is not None:
        terms.append("e.sequence <= :through")
    if search.kind_prefix:
        terms.append("instr(e.kind, :prefix) = 1")
    bulk = [kind for kind in search.kinds or BULK_KINDS if kind in BULK_KINDS]
    if search.about is not None:
        terms.append(f"e.sequence IN ({_SEQUENCES_ABOUT})")
    elif search.sequences is None and not any(kind.startswith(search.kind_prefix) for kind in bulk):
        terms.append(NOT_BULK)
    bounds = {"after": search.after, "through": search.through, "prefix": search.kind_prefix}
    return " AND ".join(terms), chosen | bounds
