"""Whether the store is well, and telling each organization when that changes."""

import shutil
from dataclasses import dataclass
from typing import Literal

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.organizations import system
from claimgraph.graph.access.records import Organization
from claimgraph.graph.errors import Unavailable
from claimgraph.graph.ledger import chain
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.service import ClaimGraph
from claimgraph.graph.store.protocol import EventSearch, Store
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.store.sqlite.engine import SqliteStore
from claimgraph.graph.system.records import AnnouncedHealth, Problem

LEAST_FREE_BYTES = 100 * 2**20


@dataclass(slots=True)
class SystemHealth:
    status: Literal["ok", "degraded", "unavailable"]
    problems: list[Problem]
    broken_ledgers: list[str]
    """The organizations whose ledger does not end where its head says."""


def free_bytes(store: Store) -> int | None:
    """Neo4j's disk is not ours to see."""
    return shutil.disk_usage(store.path.parent).free if isinstance(store, SqliteStore) else None


class HealthWatch:
    def __init__(self, graph: ClaimGraph) -> None:
        self._graph = graph
        self._outage_began: str | None = None
        self._told_of_outage: set[str] = set()

    def check(self) -> SystemHealth:
        try:
            return self._check_each_organization()
        except (Unavailable, OSError):
            # Nothing can be written now, so an outage is announced when it is over.
            self._outage_began = self._outage_began or self._graph.now()
            return SystemHealth("unavailable", ["store_unavailable"], [])

    def _check_each_organization(self) -> SystemHealth:
        graph, free, broken = self._graph, free_bytes(self._graph.store), []
        shared: list[Problem] = ["disk_low"] if free is not None and free < LEAST_FREE_BYTES else []
        for org_id in graph.store.organizations():
            announced, found = graph.read(system(org_id), _examine, shared)
            outage = None if org_id in self._told_of_outage else self._outage_began
            if outage or found.problems != (announced.problems if announced else []):
                graph.write(system(org_id), _announce, shared, outage)
                if outage:
                    self._told_of_outage.add(org_id)
            if found.broken_sequence is not None:
                broken.append(org_id)
        self._outage_began, self._told_of_outage = None, set()
        problems: list[Problem] = [*shared, "ledger_broken"] if broken else shared
        return SystemHealth("degraded" if problems else "ok", problems, broken)


def _examine(
    graph: Reader, _: Caller, shared: list[Problem]
) -> tuple[AnnouncedHealth | None, AnnouncedHealth]:
    announced = graph.get(AnnouncedHealth, record_id := AnnouncedHealth.id_for(graph.org_id))
    suspects = [announced.broken_sequence] if announced and announced.broken_sequence else []
    broken_sequence = next(
        (each for each in [*suspects, graph.head.sequence] if not _chained(graph, each)), None
    )
    problems: list[Problem] = shared if broken_sequence is None else [*shared, "ledger_broken"]
    return announced, AnnouncedHealth(id=record_id, problems=problems, broken_sequence=broken_sequence)


def _chained(graph: Reader, sequence: int) -> bool:
    """Whether an event is there, and is the one that the next event, or else the head, names."""
    events = {e.sequence: e for e, _ in graph.events(EventSearch(sequences=[sequence, sequence + 1]))}
    named = events[sequence + 1].previous if sequence + 1 in events else graph.head.hash
    return not sequence or (sequence in events and chain.event_hash(events[sequence]) == named)


def _announce(tx: Transaction, caller: Caller, shared: list[Problem], outage_began: str | None) -> None:
    announced, found = _examine(tx, caller, shared)
    before = announced.problems if announced else []
    organization = tx.get(Organization, tx.org_id)
    if organization is None or (found.problems == before and not outage_began):
        return
    change: dict[str, object] = {"before": before, "after": found.problems}
    if outage_began:
        change |= {"before": [*before, "store_unavailable"], "unavailable_since": outage_began}
    event = tx.emit("system.health_changed", organization, change, visibility="operator")
    if found.broken_sequence is not None and "ledger_broken" not in before:
        damage = {"problem": "ledger_broken", "sequence": found.broken_sequence}
        tx.emit("system.recovery_required", organization, damage, cause=event, visibility="operator")
    tx.keep(found, replacing=announced)
