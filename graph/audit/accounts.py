"""Matches what is stored with what the events wrote, so that each digest is accounted for exactly once.

A store gives its versions in one order and its events in another. So the digests are sorted in a temporary
database, which spills to disk, and which holds ids and digests but no text.
"""

from collections import Counter
from itertools import groupby, pairwise
from operator import itemgetter
from typing import Any

import apsw

from claimgraph.graph.audit.faults import Faults
from claimgraph.graph.audit.ledger_tree import split
from claimgraph.graph.ledger import chain
from claimgraph.graph.store.protocol import Edge, EdgeVersion, Event, Version

SCHEMA = """
    CREATE TABLE owed (sequence, digest, subject);
    CREATE TABLE spans (id, began, ended, born);
    CREATE TABLE erasures (sequence, subject)"""

_ROWS_PER_INSERT = 5000
_NO_MORE = (float("inf"), b"", "")


def edge_name(edge: Edge) -> str:
    return f"{edge.source} -{edge.type}-> {edge.target}"


class Accounts:
    """Enter every version and edge, close the books, and then settle each event in order."""

    def __init__(self, db: apsw.Connection, faults: Faults) -> None:
        """`db` is a scratch database with the `SCHEMA`."""
        self.erased = 0
        self.last_erasure = 0
        self._db, self._faults = db, faults
        self._owed: list[tuple[int, bytes, str]] = []
        self._spans: list[tuple[str, int, int | None, int | None]] = []
        self._erasures: list[tuple[int, str]] = []

    def enter_version(self, version: Version) -> None:
        record, body, salt, began, born, ended = version
        self._enter(record.id, salt, chain.version_digest(salt, type(record).__name__, body), began)
        if ended is not None or born != began:
            self._spans.append((record.id, began, ended, born))

    def enter_edge(self, version: EdgeVersion) -> None:
        edge, salt, began, ended = version
        name = edge_name(edge)
        self._enter(name, salt, chain.link_digest(salt, edge), began)
        if ended is not None:
            self._owed.append((ended, chain.unlink_digest(edge), name))
            # This also keeps two lives of one edge from trading their endings.
            if ended <= began:
                self._faults.add(began, name, "ends before it begins")

    def close_books(self) -> None:
        self._flush()
        for record_id, spans in groupby(self._db.execute("SELECT * FROM spans ORDER BY 1, 2"), itemgetter(0)):
            self._check_history(record_id, [span[1:] for span in spans])
        self._erasing = self._db.execute("SELECT sequence, min(subject) FROM erasures GROUP BY 1 ORDER BY 1")
        self._next_erasure: Any = next(self._erasing, _NO_MORE)
        self._sorted = self._db.execute("SELECT * FROM owed ORDER BY sequence")
        self._next: Any = next(self._sorted, _NO_MORE)

    def settle(self, event: Event) -> None:
        if self._next[0] < event.sequence:
            self.settle_before(event.sequence)
        while self._next_erasure[0] <= event.sequence:
            # Else an edit could pass for an erasure, under an event that draws no attention.
            if not event.kind.endswith(".erased"):
                self._faults.add(
                    self._next_erasure[0],
                    self._next_erasure[1],
                    "was rewritten by an event that is not an erasure",
                )
            self._next_erasure = next(self._erasing, _NO_MORE)
        rows = []
        while self._next[0] == event.sequence:
            rows.append(self._next)
            self._next = next(self._sorted, _NO_MORE)
        if len(rows) == 1 and rows[0][1] == event.digests:
            return
        held = split(event.digests)
        if sorted(held) != sorted([row[1] for row in rows]):
            self._blame(event, Counter(held), rows)

    def settle_before(self, sequence: float) -> None:
        while self._next[0] < sequence:
            self._faults.add(self._next[0], self._next[2], "is stored, but the ledger has no such event")
            self._next = next(self._sorted, _NO_MORE)

    def _enter(self, subject: str, salt: bytes, digest: bytes, began: int) -> None:
        if len(salt) == chain.SALT_BYTES:
            self._owed.append((began, digest, subject))
        elif is_sound(salt, placed := chain.placements(salt, digest, began)):
            self._owed += [(sequence, each, subject) for sequence, each in placed]
            self._erasures += [(sequence, subject) for sequence, _ in placed[1:]]
            self.erased, self.last_erasure = self.erased + 1, max(self.last_erasure, placed[-1][0])
        else:
            self._faults.add(began, subject, "has a salt that no write or erasure gives")
        if len(self._owed) >= _ROWS_PER_INSERT:
            self._flush()

    def _flush(self) -> None:
        self._db.executemany("INSERT INTO owed VALUES (?, ?, ?)", self._owed)
        self._db.executemany("INSERT INTO spans VALUES (?, ?, ?, ?)", self._spans)
        self._db.executemany("INSERT INTO erasures VALUES (?, ?)", self._erasures)
        self._owed, self._spans, self._erasures = [], [], []

    def _check_history(self, record_id: str, spans: list[tuple[Any, ...]]) -> None:
        """Digests fix where each version began. From that follow where it ended and when it was born."""
        first = spans[0][0]
        if any(born != first for _, _, born in spans):
            self._faults.add(first, record_id, "was not born where its first stored version began")
        for (began, ended, _), (following, *_) in pairwise([*spans, (None,)]):
            if ended != following:
                self._faults.add(began, record_id, "has a version that does not end where the next begins")

    def _blame(self, event: Event, held: Counter[bytes], rows: list[Any]) -> None:
        strays = []
        for _, digest, subject in rows:
            held[digest] -= 1
            if held[digest] < 0:
                strays.append(subject)
        missing = (+held).total()
        for subject in strays:
            problem = (
                "is not as its event wrote it" if missing else "is stored, but its event did not write it"
            )
            self._faults.add(event.sequence, subject, problem)
        if missing > len(strays):
            problem = (
                f"has lost {missing - len(strays)} of the versions, links or unlinks of its {event.kind}"
            )
            self._faults.add(event.sequence, event.resource_id, problem)


def is_sound(salt: bytes, placed: list[tuple[int, bytes]]) -> bool:
    """Whether the salt is whole, with each erasure after what it erased. Else text could hide in it."""
    per_erasure = len(chain.erased_salt(b"", bytes(chain.DIGEST_BYTES), 0)) - chain.SALT_BYTES
    sequences = [sequence for sequence, _ in placed]
    return (
        len(salt) == chain.SALT_BYTES + per_erasure * (len(placed) - 1)
        and sequences == sorted(sequences)
        and sequences[-1] < 2**63
    )
