"""What a command writes through. Every change is made by an event."""

from collections.abc import Collection, Mapping, Sequence
from os import urandom
from typing import Literal

import orjson

from claimgraph.graph.ledger import chain
from claimgraph.graph.ledger.chain import SALT_BYTES
from claimgraph.graph.ledger.pending import Pending
from claimgraph.graph.store.patience import Impatient, Patience
from claimgraph.graph.store.protocol import (
    Edge,
    EdgeVersion,
    Event,
    Head,
    Search,
    Session,
    Subgraph,
    Version,
    Walk,
)
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.store.records import Record, encode

EventClass = Literal["user-summary", "user-detail", "operator", "sensitive-redacted", "internal"]
Payload = Mapping[str, object]
Redacted = tuple[Version, Record] | tuple[EdgeVersion, Edge]
"""A stored version, and what is to be left of it."""


class Transaction(Reader):
    """Several commands run in one transaction, one after another.

    Writes wait in memory, and reach the engine at the end or when a read needs them. So a commit is a few
    statements however many commands share it, and a refused command can usually be taken back for free.
    """

    actor_id: str
    notes: dict[str, object]
    """Facts about how the command went, apart from its result."""
    dry_run: bool
    """Set by a command that wants its result and none of its writes."""
    recognized: bool
    """The command found its own work already done, whatever its idempotency key says."""

    def __init__(self, org_id: str, session: Session, now: str, patience: Patience | None) -> None:
        super().__init__(org_id, session, patience)
        # The clock may step back, but `known_at` needs times that never do.
        self.now, self.wall_time = max(now, self.head.at), now
        self._committed = self.head
        self._pending = Pending()

    def emit(
        self,
        kind: str,
        about: Record,
        payload: Payload | None = None,
        *,
        add: Sequence[Record] = (),
        change: Sequence[Record] = (),
        link: Sequence[Edge] = (),
        unlink: Sequence[Edge] = (),
        erase: Sequence[Redacted] = (),
        cause: Event | None = None,
        visibility: EventClass = "user-summary",
    ) -> Event:
        """Append an event about a record, and make its changes. The payload must hold no user's text."""
        if self.patience and self.patience.spent():
            raise Impatient
        relinking = unlink and (self._pending.changes.linked or self._pending.changes.rewritten_edges)
        if relinking or (change and self._pending.touches([r.id for r in change])):
            self.flush()
        head, pending = self.head, self._pending
        sequence, access_sequence = head.sequence + 1, head.access_sequence
        digests = b""
        for records, hold, born in ((add, pending.add, sequence), (change, pending.change, None)):
            for record in records:
                body, salt = encode(record), urandom(SALT_BYTES)
                hold(Version(record, body, salt, sequence, born))
                digests += chain.version_digest(salt, type(record).__name__, body)
                if record.governs_access:
                    access_sequence = sequence
        if unlink:
            pending.unlink(unlink, sequence)
            digests += b"".join(map(chain.unlink_digest, unlink))
        if link:
            linked = [EdgeVersion(edge, urandom(SALT_BYTES), sequence) for edge in link]
            pending.link(linked)
            digests += b"".join([chain.link_digest(version.salt, version.edge) for version in linked])
        if erase:
            digests += b"".join([self._rewrite(stored, left, sequence) for stored, left in erase])
        event = Event(
            sequence,
            self.now,
            kind,
            self.actor_id,
            about.noun,
            about.id,
            visibility,
            orjson.dumps(payload).decode() if payload else None,
            cause.id if cause else None,
            (cause.correlation_id or cause.id) if cause else None,
            digests,
            head.hash or chain.genesis_hash(self.org_id),
        )
        pending.changes.events.append(event)
        self.head = Head(sequence, chain.event_hash(event), self.now, access_sequence)
        return event

    def add(
        self,
        kind: str,
        record: Record,
        payload: Payload | None = None,
        *,
        link: Sequence[Edge] = (),
        visibility: EventClass = "user-summary",
    ) -> Event:
        return self.emit(kind, record, payload, add=(record,), link=link, visibility=visibility)

    def change(
        self,
        kind: str,
        record: Record,
        payload: Payload | None = None,
        *,
        cause: Event | None = None,
        visibility: EventClass = "user-summary",
    ) -> Event:
        return self.emit(kind, record, payload, change=(record,), cause=cause, visibility=visibility)

    def keep(self, record: Record, *, replacing: Record | None) -> None:
        """Store bookkeeping that is not ledgered."""
        if self._pending.touches([record.id]):
            self.flush()
        hold = self._pending.change if replacing else self._pending.add
        hold(Version(record, encode(record), b"", began=0, born=self.head.sequence))

    def discard(self, records: Sequence[Record]) -> None:
        """Remove bookkeeping that is not ledgered."""
        self._pending.delete(records)

    def walk(self, walk: Walk) -> Subgraph:
        if not walk.start or self._pending.redirects(walk):
            return super().walk(walk)
        return self._pending.lay_over(self._session.walk(walk))

    def begin_command(self, actor_id: str) -> None:
        self.actor_id, self.notes = actor_id, {}
        self.dry_run = self.recognized = False
        self._head_before, self._sizes_before = self.head, self._pending.sizes()
        self._command_reached_engine = False
        if self.patience:
            self.patience.renew()

    @property
    def changed_access(self) -> bool:
        return self.head.access_sequence != self._committed.access_sequence

    @property
    def wrote(self) -> bool:
        return self.head.sequence > self._head_before.sequence

    def undo_command(self) -> bool:
        """Take back the running command. False if that now needs the whole transaction rolled back."""
        self._pending.cut_back(self._sizes_before)
        self.head = self._head_before
        return not self._command_reached_engine

    def flush(self) -> None:
        sizes = self._pending.sizes()
        if any(sizes):
            self._session.write(self._pending.changes, self.head)
            self._command_reached_engine |= sizes != self._sizes_before
            self._pending = Pending()
            self._sizes_before = self._pending.sizes()

    def _current(self, ids: Collection[str] | None = None, search: Search | None = None) -> Session:
        if ids is not None:
            needed = self._pending.touches(ids)
        else:
            needed = search is None or self._pending.alters(search)
        if needed:
            self.flush()
        return self._session

    def _rewrite(self, stored: Version | EdgeVersion, left: Record | Edge, sequence: int) -> bytes:
        """Put what is left of a version in its place, and give the digest of that."""
        if isinstance(stored, Version) and isinstance(left, Record):
            label, body = type(left).__name__, encode(left)
            digest = chain.version_digest(stored.salt, label, stored.body)
            salt = chain.erased_salt(stored.salt, digest, sequence)
            self._pending.rewrite(stored._replace(record=left, body=body, salt=salt))
            return chain.version_digest(salt, label, body)
        if isinstance(stored, EdgeVersion) and isinstance(left, Edge):
            salt = chain.erased_salt(stored.salt, chain.link_digest(stored.salt, stored.edge), sequence)
            self._pending.changes.rewritten_edges.append(stored._replace(edge=left, salt=salt))
            return chain.link_digest(salt, left)
        raise TypeError("A record takes the place of a record, and an edge that of an edge.")
