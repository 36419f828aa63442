"""The protocol's writes, as SQL."""

from collections.abc import Collection

import apsw

from claimgraph.graph.store.protocol import Changes, Head, Version
from claimgraph.graph.store.records import Record, decode, index_key, index_keys
from claimgraph.graph.store.sqlite.clauses import array

_PK = "(SELECT pk FROM nodes WHERE id = ?)"
_ADD_INDEX_ENTRY = "INSERT INTO index_entries VALUES (?, ?)"
_DROP_INDEX_ENTRY = "DELETE FROM index_entries WHERE key = ? AND node = ?"


def save_head(db: apsw.Connection, org_id: str, head: Head) -> int:
    org: int = db.execute(
        """INSERT INTO organizations (id, sequence, hash, at, access_sequence) VALUES (?1, ?2, ?3, ?4, ?5)
           ON CONFLICT (id) DO UPDATE SET (sequence, hash, at, access_sequence) = (?2, ?3, ?4, ?5)
           RETURNING pk""",
        (org_id, *head),
    ).get
    return org


def apply(db: apsw.Connection, org_id: str, org: int, changes: Changes) -> None:
    if changes.added:
        _add(db, org_id, org, changes.added)
    if changes.changed:
        _change(db, org_id, org, changes.changed)
    if changes.past:
        db.executemany(
            f"INSERT INTO past_versions VALUES ({_PK}, ?, ?, ?, ?)",
            [(past.record.id, past.began, past.ended, past.salt, past.body) for past in changes.past],
        )
    if changes.unlinked:
        db.executemany(
            f"""UPDATE edges SET ended = ?
                WHERE target = {_PK} AND source = {_PK} AND type = ? AND ended IS NULL""",
            [(ended, edge.target, edge.source, edge.type) for edge, ended in changes.unlinked],
        )
    if changes.linked:
        db.executemany(
            f"INSERT INTO edges VALUES ({_PK}, {_PK}, ?, ?, ?, ?, ?)",
            [
                (target, source, kind, began, ended, salt, properties)
                for (source, kind, target, properties), salt, began, ended in changes.linked
            ],
        )
    if changes.rewritten:
        _change(db, org_id, org, [each for each in changes.rewritten if each.ended is None], in_place=True)
        db.executemany(
            f"UPDATE past_versions SET salt = ?, body = ? WHERE node = {_PK} AND began = ?",
            [(each.salt, each.body, each.record.id, each.began) for each in changes.rewritten if each.ended],
        )
    if changes.rewritten_edges:
        db.executemany(
            f"""UPDATE edges SET salt = ?, properties = ?
                WHERE target = {_PK} AND source = {_PK} AND type = ? AND began = ?""",
            [
                (salt, properties, target, source, kind, began)
                for (source, kind, target, properties), salt, began, _ in changes.rewritten_edges
            ],
        )
    if changes.deleted:
        _delete(db, org_id, org, changes.deleted)
    if changes.events:
        db.executemany(
            "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [(org, *event) for event in changes.events],
        )


def _add(db: apsw.Connection, org_id: str, org: int, versions: list[Version]) -> None:
    first = db.execute("SELECT coalesce(max(pk), 0) + 1 FROM nodes").get
    nodes, entries = [], []
    oldest_first = sorted(versions, key=lambda version: (version.born, version.record.id))
    for pk, (record, body, salt, began, born, _) in enumerate(oldest_first, first):
        nodes.append((pk, org, record.id, type(record).__name__, born, began, salt, body))
        for key in index_keys(org_id, record).values():
            entries.append((key, pk))
    db.executemany("INSERT INTO nodes VALUES (?, ?, ?, ?, ?, ?, ?, ?)", nodes)
    db.executemany(_ADD_INDEX_ENTRY, entries)


def _change(
    db: apsw.Connection, org_id: str, org: int, versions: list[Version], *, in_place: bool = False
) -> None:
    stored = _stored(db, org, [version.record.id for version in versions])
    ended, nodes = [], []
    dropped: list[tuple[bytes, int]] = []
    entered: list[tuple[bytes, int]] = []
    for record, body, salt, began, _, _ in versions:
        pk, old = stored[record.id]
        for index in record.indexed:
            if (before := getattr(old, index)) != (after := getattr(record, index)):
                for value, entries in ((before, dropped), (after, entered)):
                    if value is not None:
                        entries.append((index_key(org_id, type(record).__name__, index, value), pk))
        nodes.append((began, salt, body, pk))
        if record.ledgered and not in_place:
            ended.append((began, pk))
    db.executemany("INSERT INTO past_versions SELECT pk, began, ?, salt, body FROM nodes WHERE pk = ?", ended)
    db.executemany("UPDATE nodes SET began = ?, salt = ?, body = ? WHERE pk = ?", nodes)
    db.executemany(_DROP_INDEX_ENTRY, dropped)
    db.executemany(_ADD_INDEX_ENTRY, entered)


def _delete(db: apsw.Connection, org_id: str, org: int, records: list[Record]) -> None:
    stored = _stored(db, org, [record.id for record in records]).values()
    entries = [(key, pk) for pk, record in stored for key in index_keys(org_id, record).values()]
    db.executemany(_DROP_INDEX_ENTRY, entries)
    for rows in ("edges WHERE source", "edges WHERE target", "past_versions WHERE node", "nodes WHERE pk"):
        db.executemany(f"DELETE FROM {rows} = ?", [(pk,) for pk, _ in stored])


def _stored(db: apsw.Connection, org: int, ids: Collection[str]) -> dict[str, tuple[int, Record]]:
    rows = db.execute(
        """SELECT n.id, n.pk, n.label, n.body FROM json_each(?) j CROSS JOIN nodes n ON n.id = j.value
           WHERE n.org = ?""",
        (array(ids), org),
    )
    return {record_id: (pk, decode(label, body)) for record_id, pk, label, body in rows}
