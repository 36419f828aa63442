"""What SQLite keeps beside each body. No digest covers it, yet it decides which records a read finds."""

from collections.abc import Collection, Iterator
from math import inf

import apsw

from claimgraph.graph.audit.faults import Faults
from claimgraph.graph.store.protocol import Version
from claimgraph.graph.store.records import index_keys
from claimgraph.graph.store.sqlite.clauses import array
from claimgraph.graph.store.sqlite.indexes import every_node_of
from claimgraph.graph.store.sqlite.session import SqliteSession

SCHEMA = "CREATE TABLE entries (org INTEGER, node INTEGER, keys TEXT, PRIMARY KEY (org, node)) WITHOUT ROWID"

_ENTRIES = """
    SELECT (SELECT org FROM nodes WHERE pk = node), node, group_concat(hex(key), ' ') FROM index_entries
    WHERE +node IN (SELECT pk FROM nodes WHERE org IN (
        SELECT pk FROM organizations WHERE id IN (SELECT value FROM json_each(?))
    )) GROUP BY node"""
_ENTRY = "SELECT 1 FROM index_entries WHERE key = ? AND node = ?"


class IndexEntries:
    """Each node's keys. Finding any takes a pass over them all, so one copy serves every organization."""

    def __init__(self, scratch: apsw.Connection, org_ids: Collection[str]) -> None:
        self._scratch, self._uncopied = scratch, org_ids

    def of(self, session: SqliteSession) -> Iterator[tuple[int, str]]:
        if self._uncopied:
            entries = session.db.execute(_ENTRIES, (array(self._uncopied),))
            self._scratch.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", entries)
            self._uncopied = ()
        query = "SELECT node, keys FROM entries WHERE org = ? ORDER BY node"
        return self._scratch.execute(query, (session.org,))


def checked_versions(
    session: SqliteSession, org_id: str, entries: IndexEntries, faults: Faults
) -> Iterator[Version]:
    """`all_versions`, each held against its row on the way."""
    mine, org = every_node_of(session.org), {"org": session.org}
    misfiled = f"""SELECT p.began, n.id FROM nodes n CROSS JOIN past_versions p ON p.node = n.pk
        WHERE {mine} AND iif(json_valid(p.body), p.body ->> 'id', NULL) IS NOT n.id"""
    for began, record_id in session.db.execute(misfiled, org):
        faults.add(began, record_id, "has a past version that is not its own")
    versions, last_born = session.all_versions(), 0
    copied, node, keys = entries.of(session), -inf, ""
    for pk, record_id, began in session.db.execute(
        f"SELECT pk, id, began FROM nodes n WHERE {mine} ORDER BY pk", org
    ):
        while node < pk:
            node, keys = next(copied, (inf, ""))
        try:
            version = next(versions)
        except (KeyError, ValueError):
            faults.add(began, record_id, "cannot be read as the type that it is stored as")
            raise
        record, born = version.record, version.born or 0
        if record.id != record_id:
            faults.add(began, record.id, f"is stored under another id, {record_id}")
        if record.ledgered:
            if not _is_indexed(session, pk, keys if node == pk else "", index_keys(org_id, record).values()):
                faults.add(began, record.id, "is not indexed as its fields say")
            if born < last_born:
                faults.add(began, record.id, "is listed after a record that was made later")
            last_born = born
        yield version
    yield from versions


def _is_indexed(session: SqliteSession, pk: int, copied: str, due: Collection[bytes]) -> bool:
    """The node may have been written since the copy was made, so the store has the last word."""
    if copied == " ".join([key.hex() for key in sorted(due)]).upper():
        return True
    suspects = {*due, *map(bytes.fromhex, copied.split(" "))}
    return {key for key in suspects if session.db.execute(_ENTRY, (key, pk)).get} == set(due)
