"""Restoring: into an empty store, in bounded commits, under a marker that keeps others out until the end."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from secrets import token_hex

from claimgraph.graph.errors import Conflict, Invalid
from claimgraph.graph.formats.backup.archive import Archive, Contents, Progress
from claimgraph.graph.formats.backup.entries import Entry, OrganizationHead
from claimgraph.graph.ledger.restore_marker import MARKER_ID, UnfinishedRestore, unfinished_restore
from claimgraph.graph.store.protocol import Changes, EdgeVersion, Event, Head, Session, Store, Version
from claimgraph.graph.store.records import encode

ENTRIES_PER_COMMIT = 5000
BYTES_PER_COMMIT = 8 * 2**20


def require_vacant(store: Store) -> UnfinishedRestore | None:
    """The store must hold nothing but what an unfinished restore left. Gives that restore's marker."""
    # In this order, a restore that ends meanwhile is seen as data.
    held = set(store.organizations())
    earlier = unfinished_restore(store)
    if others := held.difference(earlier.org_ids if earlier else ()):
        raise Conflict(
            f"This store already holds data (the organization {min(others)}), and a restore never merges or "
            "overwrites. Restore into a new folder or an empty database, before a server first starts on it."
        )
    return earlier


def restore(store: Store, archive: Archive, checked: Contents, progress: Progress) -> None:
    """Load an archive, given what `Archive.check` found in it."""
    attempt = token_hex(16)
    if earlier := require_vacant(store):
        _start_afresh(store, earlier, attempt)
    marker = UnfinishedRestore(
        id=MARKER_ID, attempt=attempt, org_ids=[each.org_id for each in checked.organizations]
    )
    with store.write(marker.org_ids[0]) as session:
        if store.organizations():
            raise Conflict("Another process has started to write to this store.")
        session.write(Changes(added=[_stored(marker)]), Head())

    loaded = Contents(checked.created_at)
    for organization, changes in _commits(archive.entries(progress), loaded):
        with _holding(store, organization.org_id, marker) as session:
            session.write(changes, organization.head)
    if loaded != checked:
        raise Invalid(f"{archive.path} changed while it was being restored.")
    with _holding(store, marker.org_ids[0], marker) as session:
        session.write(Changes(deleted=[marker]), session.head)


def _start_afresh(store: Store, earlier: UnfinishedRestore, attempt: str) -> None:
    # The earlier restore may still be running. It stops when it finds that the marker is not its own.
    with _holding(store, earlier.org_ids[0], earlier) as session:
        session.write(Changes(changed=[_stored(earlier.but(attempt=attempt))]), session.head)
    store.clear(last=MARKER_ID)


@contextmanager
def _holding(store: Store, org_id: str, marker: UnfinishedRestore) -> Iterator[Session]:
    with store.write(org_id) as session:
        if unfinished_restore(store) != marker:
            raise Conflict("Another restore into this store has taken over.")
        yield session


def _stored(marker: UnfinishedRestore) -> Version:
    return Version(marker, encode(marker), salt=b"", began=0, born=0)


def _commits(entries: Iterable[Entry], loaded: Contents) -> Iterator[tuple[OrganizationHead, Changes]]:
    organization, changes, count, size = None, Changes(), 0, 0
    for entry in entries:
        loaded.count(entry)
        if isinstance(entry, OrganizationHead) or count >= ENTRIES_PER_COMMIT or size >= BYTES_PER_COMMIT:
            if organization:
                yield organization, changes
            changes, count, size = Changes(), 0, 0
        count += 1
        if isinstance(entry, Version):
            (changes.added if entry.ended is None else changes.past).append(entry)
            size += len(entry.body)
        elif isinstance(entry, EdgeVersion):
            changes.linked.append(entry)
            size += len(entry.edge.properties or "")
        elif isinstance(entry, Event):
            changes.events.append(entry)
            size += len(entry.digests) + len(entry.payload or "")
        else:
            organization = entry
    if organization:
        yield organization, changes
