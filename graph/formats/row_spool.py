"""A table's rows, set aside on disk so that they can be read back a claim at a time.

Rows are encrypted under a key that only this process has. So however it ends, the blocks that it leaves
on the disk hold no text that an erasure would miss.
"""

import marshal
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from hashlib import blake2b
from itertools import count, groupby
from operator import itemgetter

import apsw
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from claimgraph.graph.formats.evidence_table import EvidenceRow
from claimgraph.graph.scratch import scratch_database

_NONCE_BYTES = 12
_SCHEMA = """
    CREATE TABLE rows (place INTEGER PRIMARY KEY, claim, sealed);
    CREATE TABLE turns (place);
    CREATE TABLE skipped (number, sealed)"""
_TAKE_TURNS = """
    INSERT INTO turns SELECT place FROM rows ORDER BY min(place) OVER (PARTITION BY claim), place"""
_IN_TURN = "SELECT claim, sealed FROM turns CROSS JOIN rows USING (place) ORDER BY turns.rowid"


class RowSpool:
    def __init__(self, db: apsw.Connection, rows: Iterable[EvidenceRow]) -> None:
        self._db, self._cipher, self._nonces = db, AESGCM(os.urandom(32)), count()
        key = os.urandom(16)
        db.executemany(
            "INSERT INTO rows VALUES (NULL, ?, ?)",
            (
                (blake2b(row.claim.encode(), digest_size=16, key=key).digest(), self._seal(row))
                for row in rows
            ),
        )
        db.execute(_TAKE_TURNS)
        self._size = db.changes()

    def __len__(self) -> int:
        return self._size

    def by_claim(self) -> Iterator[list[EvidenceRow]]:
        """Each claim's rows in the table's order, and the claims in the order of their first rows."""
        for _, rows in groupby(self._db.execute(_IN_TURN), itemgetter(0)):
            yield [self._open(sealed) for _, sealed in rows]

    def skip(self, rows: Iterable[EvidenceRow]) -> None:
        self._db.executemany("INSERT INTO skipped VALUES (?, ?)", ((r.number, self._seal(r)) for r in rows))

    def skipped(self) -> Iterator[EvidenceRow]:
        for (sealed,) in self._db.execute("SELECT sealed FROM skipped ORDER BY number, rowid"):
            yield self._open(sealed)

    def _seal(self, row: EvidenceRow) -> bytes:
        nonce = next(self._nonces).to_bytes(_NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, marshal.dumps(tuple(row)), None)

    def _open(self, sealed: bytes) -> EvidenceRow:
        plain = self._cipher.decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], None)
        return EvidenceRow._make(marshal.loads(plain))


@contextmanager
def spooled(rows: Iterable[EvidenceRow]) -> Iterator[RowSpool]:
    """Takes every row before it gives any, so a bad one is met before anything is stored."""
    with scratch_database(_SCHEMA) as db:
        yield RowSpool(db, rows)
