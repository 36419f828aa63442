"""Holds an organization's store against its ledger, and its ledger against signed checkpoints."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from math import inf

import apsw

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.audit import sqlite_columns
from claimgraph.graph.audit.accounts import SCHEMA, Accounts
from claimgraph.graph.audit.checkpoints import Checkpoint
from claimgraph.graph.audit.faults import Fault, Faults
from claimgraph.graph.audit.ledger_tree import every_event, leaf
from claimgraph.graph.audit.merkle import GrowingTree
from claimgraph.graph.audit.neo4j_properties import IndexProperties
from claimgraph.graph.audit.sqlite_columns import IndexEntries
from claimgraph.graph.audit.standings import Standings
from claimgraph.graph.errors import Forbidden, Invalid
from claimgraph.graph.evidence.records import Belief, belief_types
from claimgraph.graph.ledger import chain
from claimgraph.graph.scratch import scratch_database
from claimgraph.graph.store.protocol import Event, Session, Store, Version
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.store.sqlite.session import SqliteSession

Progress = Callable[[int, int], None]

BATCH = 1000


@dataclass(slots=True)
class Verification:
    org_id: str
    head_hash: str
    checkpoints: list[Checkpoint]
    """Those that it was held against. With none, the history rests on the operator's word."""
    intact: bool = False
    events: int = 0
    versions: int = 0
    edges: int = 0
    standings: int = 0
    erased: int = 0
    """Versions and edges whose text is gone. The ledger shows only that they were written."""
    last_erasure: int | None = None
    fault_count: int = 0
    faults: list[Fault] = field(default_factory=list)
    """The earliest."""


def verify_for(store: Store, caller: Caller) -> Verification:
    """It counts and names records of the whole organization, so the caller must be able to see them all."""
    if caller.view != "organization":
        raise Forbidden("Verification reads the whole organization, so it needs view=organization.")
    if caller.confinement:
        raise Forbidden("Verification reads the whole organization, and this key is confined to a part.")
    return verify(store, caller.org_id)


def verify(
    store: Store,
    org_id: str,
    checkpoints: Sequence[Checkpoint] = (),
    public_key: bytes | None = None,
    progress: Progress = lambda done, total: None,
) -> Verification:
    """Reads in one session, so what is written meanwhile is neither seen nor held up."""
    with scratch_database(sqlite_columns.SCHEMA) as db:
        return _verify(store, org_id, checkpoints, public_key, progress, IndexEntries(db, [org_id]))


def verify_each(
    store: Store,
    org_ids: Sequence[str],
    checkpoints: Sequence[Checkpoint],
    public_key: bytes | None,
    watching: Callable[[str], AbstractContextManager[Progress]],
) -> list[Verification]:
    """Each organization against its own checkpoints, without a pass over the whole store for each."""
    found = []
    with scratch_database(sqlite_columns.SCHEMA) as db:
        entries = IndexEntries(db, org_ids)
        for org_id in org_ids:
            with watching(org_id) as progress:
                own = [each for each in checkpoints if each.org_id == org_id]
                found.append(_verify(store, org_id, own, public_key, progress, entries))
    return found


def _verify(
    store: Store,
    org_id: str,
    checkpoints: Sequence[Checkpoint],
    public_key: bytes | None,
    progress: Progress,
    entries: IndexEntries,
) -> Verification:
    for checkpoint in checkpoints:
        if checkpoint.org_id != org_id:
            raise Invalid(f"The {_name(checkpoint)} is of {checkpoint.org_id}, and not of {org_id}.")
        if public_key is None or not checkpoint.is_signed_by(public_key):
            raise Invalid(f"The {_name(checkpoint)} was altered, or was not signed with this key.")
    faults = Faults()
    with store.read(org_id) as session, scratch_database(SCHEMA) as db:
        accounts = Accounts(db, faults)
        found = Verification(org_id, session.head.hash.hex(), sorted(checkpoints, key=lambda c: c.size))
        check = _Check(store, session, found, accounts, faults, progress)
        try:
            check.records(entries)
            check.ledger()
        except (KeyError, ValueError, apsw.SQLError) as error:
            # The library's message would quote the record's text.
            problem = f"holds something that cannot be read ({type(error).__name__}), so checking stopped"
            faults.add(None, org_id, problem)
    found.erased, found.last_erasure = accounts.erased, accounts.last_erasure or None
    found.intact, found.fault_count, found.faults = not faults.count, faults.count, faults.earliest
    return found


class _Check:
    def __init__(
        self,
        store: Store,
        session: Session,
        found: Verification,
        accounts: Accounts,
        faults: Faults,
        progress: Progress,
    ) -> None:
        self._session, self._found, self._accounts, self._faults = session, found, accounts, faults
        self._progress, self._head = progress, session.head
        self._neo4j = IndexProperties(store, found.org_id, faults) if store.engine == "neo4j" else None

    def records(self, entries: IndexEntries) -> None:
        session, found, accounts = self._session, self._found, self._accounts
        standings, believed = Standings(Reader(found.org_id, session), self._faults), set(belief_types())
        beliefs: list[tuple[Belief, int]] = []
        last_access = 0
        for version in self._versions(entries):
            record = version.record
            if not record.ledgered:
                continue
            accounts.enter_version(version)
            found.versions += 1
            if record.governs_access:
                last_access = max(last_access, version.began)
            if version.ended is not None:
                continue
            if type(record) in believed and isinstance(record, Belief):
                beliefs.append((record, version.began))
                found.standings += 1
            if len(beliefs) == BATCH:
                standings.check(beliefs)
                beliefs.clear()
            if found.versions % BATCH == 0:
                self._report(0, version.born or 0)
        standings.check(beliefs)
        if last_access != self._head.access_sequence:
            self._faults.add(None, "the head", "does not mark the last change to keys and roles")
        for edge in session.all_edges():
            accounts.enter_edge(edge)
            found.edges += 1
        accounts.close_books()

    def ledger(self) -> None:
        found, faults, tree = self._found, self._faults, GrowingTree()
        waiting = found.checkpoints[::-1]
        sequence, previous, at = 0, chain.genesis_hash(found.org_id), ""
        for event in self._events():
            if event.sequence != sequence + 1:
                faults.add(sequence + 1, f"event {sequence + 1}", "is missing")
            elif event.previous != previous:
                problem = "does not follow from what is before it: one of the two was changed"
                faults.add(event.sequence, f"event {event.sequence}", problem)
            if event.at < at:
                faults.add(event.sequence, f"event {event.sequence}", "is dated before the event before it")
            sequence, previous, at = event.sequence, chain.event_hash(event), event.at
            self._accounts.settle(event)
            found.events += 1
            if sequence % BATCH == 0 or sequence == self._head.sequence:
                self._report(1, sequence)
            if waiting:
                tree.add(leaf(sequence, at, previous, event.digests))
            while waiting and waiting[-1].size == found.events:
                if (checkpoint := waiting.pop()).root != tree.root.hex():
                    problem = f"signs another history: its {checkpoint.size:,} events have been rewritten"
                    faults.add(checkpoint.size, f"the {_name(checkpoint)}", problem)
        self._accounts.settle_before(inf)
        if self._head[:3] != (sequence, previous if sequence else b"", at):
            faults.add(sequence, "the head", f"is not that of the last event, which is number {sequence}")
        for checkpoint in waiting:
            problem = f"signs {checkpoint.size:,} events, but the ledger was cut short to {found.events:,}"
            faults.add(found.events + 1, f"the {_name(checkpoint)}", problem)
        if not found.events and not waiting:
            faults.add(None, found.org_id, "has no events")

    def _versions(self, entries: IndexEntries) -> Iterator[Version]:
        """Each is also held against what its engine keeps beside it."""
        if isinstance(self._session, SqliteSession):
            return sqlite_columns.checked_versions(self._session, self._found.org_id, entries, self._faults)
        versions = self._session.all_versions()
        return self._neo4j.checked(versions) if self._neo4j else versions

    def _events(self) -> Iterator[Event]:
        events = every_event(self._session)
        return self._neo4j.timed(events) if self._neo4j else events

    def _report(self, trip: int, sequence: int) -> None:
        """Progress is two trips along the ledger: one by the records' births, and one by the events."""
        length = self._head.sequence
        self._progress(trip * length + min(sequence, length), 2 * length)


def _name(checkpoint: Checkpoint) -> str:
    return f"checkpoint of {checkpoint.signed_at}"
