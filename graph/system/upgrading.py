"""Bringing an older store up to date: a backup, then every pending migration in one transaction."""

import logging
from pathlib import Path

from claimgraph.graph import clock
from claimgraph.graph.errors import Unavailable
from claimgraph.graph.formats.backup.saving import back_up
from claimgraph.graph.ledger.restore_marker import unfinished_restore
from claimgraph.graph.service import ClaimGraph
from claimgraph.graph.store.migrations import MIGRATIONS, Migration
from claimgraph.graph.store.protocol import Store
from claimgraph.graph.system.backups import dated_name, prepared, unwatched

log = logging.getLogger("claimgraph")


def upgrade(store: Store, backups: Path) -> None:
    saved: list[Path] = []

    def plan(version: int) -> list[Migration]:
        # Another process may have got here first.
        pending = [migration for migration in MIGRATIONS if migration.version > version]
        if pending and store.organizations() and not unfinished_restore(store):
            path = prepared(backups) / dated_name(f"schema-{version}", clock.now())
            back_up(ClaimGraph(store), path, unwatched, schema_version=version)
            saved.append(path)
        return pending

    try:
        store.migrate(plan)
    except Exception as error:
        kept = f" A backup is at {saved[0]}." if saved else ""
        raise Unavailable(
            f"The store could not be migrated, and is as it was.{kept} The cause: {error}"
        ) from error
    if saved:
        log.warning(f"The store was migrated. A backup from before is at {saved[0]}.")
