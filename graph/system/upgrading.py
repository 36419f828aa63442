"""Bringing an older store up to date: a backup, then every pending migration in one transaction."""

import logging
from pathlib import Path

from claimgraph.graph import clock
from claimgraph.graph.errors import Unavailable
from claimgraph.graph.formats.backup.archive import Contents
from claimgraph.graph.formats.backup.saving import back_up
from claimgraph.graph.ledger.restore_marker import unfinished_restore
from claimgraph.graph.service import ClaimGraph
from claimgraph.graph.store.migrations import MIGRATIONS, Migration
from claimgraph.graph.store.protocol import Store
from claimgraph.graph.system.backups import dated_name, note_backup, prepared, unwatched

log = logging.getLogger("claimgraph")


def upgrade(store: Store, backups: Path) -> None:
    saved: dict[Path, Contents] = {}

    def plan(version: int) -> list[Migration]:
        # Another process may have got here first.
        pending = [migration for migration in MIGRATIONS if migration.version > version]
        if pending and store.organizations() and not unfinished_restore(store):
            path = prepared(backups) / dated_name(f"schema-{version}", clock.now())
            saved[path] = back_up(ClaimGraph(store), path, unwatched, schema_version=version)
        return pending

    try:
        store.migrate(plan)
    except Exception as error:
        kept = "".join(f" A backup is at {path}." for path in saved)
        raise Unavailable(
            f"The store could not be migrated, and is as it was.{kept} The cause: {error}"
        ) from error
    for path, contents in saved.items():
        note_backup(ClaimGraph(store), path, contents)
        log.warning(f"The store was migrated. A backup from before is at {path}.")
