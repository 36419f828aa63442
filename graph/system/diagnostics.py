"""Facts for whoever must find out what is wrong. They hold ids and numbers, and no organization's text."""

import os
import platform
from dataclasses import dataclass
from importlib.metadata import version

from claimgraph.graph.store.protocol import SCHEMA_VERSION, Store
from claimgraph.graph.store.sqlite.engine import SqliteStore
from claimgraph.graph.system.health import free_bytes


@dataclass(slots=True)
class LedgerHead:
    org_id: str
    sequence: int
    hash: str
    last_event_at: str


@dataclass(slots=True)
class Diagnostics:
    revision: str
    python: str
    process_id: int
    engine: str
    schema_version: int
    store_bytes: int | None
    free_bytes: int | None
    """This and `store_bytes` are null on Neo4j."""
    ledgers: list[LedgerHead]


def diagnose(store: Store) -> Diagnostics:
    return Diagnostics(
        version("claimgraph"),
        platform.python_version(),
        os.getpid(),
        store.engine,
        SCHEMA_VERSION,
        _store_bytes(store),
        free_bytes(store),
        [_head(store, org_id) for org_id in store.organizations()],
    )


def _head(store: Store, org_id: str) -> LedgerHead:
    with store.read(org_id) as session:
        return LedgerHead(org_id, session.head.sequence, session.head.hash.hex(), session.head.at)


def _store_bytes(store: Store) -> int | None:
    if not isinstance(store, SqliteStore):
        return None
    return sum(file.stat().st_size for file in store.path.parent.glob(f"{store.path.name}*"))
