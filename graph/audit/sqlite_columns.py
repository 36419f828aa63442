"""What SQLite keeps beside each body. No digest covers it, yet it decides which records a read finds."""

from collections.abc import Iterator

from claimgraph.graph.audit.faults import Faults
from claimgraph.graph.store.protocol import Version
from claimgraph.graph.store.records import index_keys
from claimgraph.graph.store.sqlite.session import SqliteSession

_MINE = "n.org = (SELECT pk FROM organizations WHERE id = :org)"
_NODES = f"""
    WITH entries AS MATERIALIZED (
        SELECT node, group_concat(hex(key), '') AS keys FROM index_entries
        WHERE +node IN (SELECT pk FROM nodes n WHERE {_MINE}) GROUP BY node
    )
    SELECT n.id, n.began, unhex(keys) FROM nodes n LEFT JOIN entries ON node = n.pk
    WHERE {_MINE} ORDER BY n.pk"""
_MISFILED = f"""
    SELECT p.began, n.id FROM past_versions p JOIN nodes n ON n.pk = p.node
    WHERE {_MINE} AND iif(json_valid(p.body), p.body ->> 'id', NULL) IS NOT n.id"""


def checked_versions(session: SqliteSession, org_id: str, faults: Faults) -> Iterator[Version]:
    """`all_versions`, each held against its row on the way."""
    for began, record_id in session.db.execute(_MISFILED, {"org": org_id}):
        faults.add(began, record_id, "has a past version that is not its own")
    versions, last_born = session.all_versions(), 0
    for record_id, began, keys in session.db.execute(_NODES, {"org": org_id}):
        try:
            version = next(versions)
        except (KeyError, ValueError):
            faults.add(began, record_id, "cannot be read as the type that it is stored as")
            raise
        record, born = version.record, version.born or 0
        if record.id != record_id:
            faults.add(began, record.id, f"is stored under another id, {record_id}")
        if record.ledgered:
            if not _same_keys(keys or b"", sorted(index_keys(org_id, record).values())):
                faults.add(began, record.id, "is not indexed as its fields say")
            if born < last_born:
                faults.add(began, record.id, "is listed after a record that was made later")
            last_born = born
        yield version
    yield from versions


def _same_keys(stored: bytes, due: list[bytes]) -> bool:
    """SQLite joins them in order as a rule, but does not promise to."""
    size = len(due[0])
    return stored == b"".join(due) or sorted(stored[n : n + size] for n in range(0, len(stored), size)) == due
