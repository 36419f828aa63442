"""Partial indexes, which leave out most of what is written and so cost nearly nothing.

They are no part of the schema's version: every query is right without them, and SQLite keeps them up
whichever claimgraph writes.
"""

from contextlib import suppress

import apsw

BULK_KINDS = ("claim.imported", "claim.materialized", "observation.appended", "observation.imported")
"""Each is only ever the event at which its record is born, so `nodes.born` finds it."""
NOT_BULK = " AND ".join(f"kind <> '{kind}'" for kind in BULK_KINDS)
"""A query can use the indexes only if it says exactly this. To change it, give them new names.

`NOT IN` would have SQLite build a table of the kinds for each event that it inserts.
"""

_INDEXES = {
    "events_by_record": f"events (org, resource_id, sequence) WHERE {NOT_BULK}",
    "events_without_bulk": f"events (org, sequence) WHERE {NOT_BULK}",
    "nodes_of_later_organizations": "nodes (org) WHERE org > 1",
}


def every_node_of(org: int | None) -> str:
    """Chooses the nodes `n` of `:org`. The first is often the only one, so for that a scan will do."""
    return "n.org = :org AND n.org > 1" if org and org > 1 else "n.org = :org"


def add_missing(db: apsw.Connection) -> None:
    """A store that cannot be written just now gets them later, and a damaged one must open for `verify`."""
    present = {name for (name,) in db.execute("SELECT name FROM sqlite_schema")}
    with suppress(apsw.Error):
        for name, covering in _INDEXES.items():
            if name not in present:
                db.execute(f"CREATE INDEX IF NOT EXISTS {name} ON {covering}")
