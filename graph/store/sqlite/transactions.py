"""Begins and ends transactions, and says what SQLite's failures mean."""

import time
from threading import Lock
from types import TracebackType
from typing import Any, Protocol

import apsw

from claimgraph.graph.errors import Conflict, Unavailable
from claimgraph.graph.store.patience import Impatient, Patience
from claimgraph.graph.store.protocol import Changes, Head, Overtaken
from claimgraph.graph.store.sqlite.session import SqliteSession

LOCK_TIMEOUT_SECONDS = 60
LOCK_POLL_SECONDS = 0.001
STEPS_BETWEEN_PATIENCE_CHECKS = 2000

_HEAD = "SELECT pk, sequence, hash, at, access_sequence FROM organizations WHERE id = ?"
_BEGIN_READ = f"BEGIN; {_HEAD}"
_BEGIN_WRITE = f"BEGIN IMMEDIATE; {_HEAD}"


class Connections(Protocol):
    def borrow(self) -> apsw.Connection: ...

    def give_back(self, db: apsw.Connection) -> None: ...


def wait_for_lock(attempts: int) -> bool:
    """Poll often: SQLite's own back-off would starve a server behind an import's run of commits."""
    time.sleep(LOCK_POLL_SECONDS)
    return attempts < LOCK_TIMEOUT_SECONDS / LOCK_POLL_SECONDS


class _LateLocking(SqliteSession):
    """Reads a snapshot, and takes the whole database's one write lock only for its first write."""

    def write(self, changes: Changes, head: Head) -> None:
        if self.db.txn_state() != apsw.SQLITE_TXN_WRITE:
            _, found = _begun(self.db, f"COMMIT; {_BEGIN_WRITE}", self._org_id)
            if found != self.head:
                raise Overtaken
        super().write(changes, head)


class Reading:
    def __init__(self, connections: Connections, org_id: str, patience: Patience | None) -> None:
        self._connections, self._org_id, self._patience = connections, org_id, patience

    def __enter__(self) -> SqliteSession:
        return self._open(_BEGIN_READ, SqliteSession)

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._close(error)

    def _open(self, begin: str, session: type[SqliteSession]) -> SqliteSession:
        try:
            db = self._db = self._connections.borrow()
        except apsw.Error as error:
            raise self._translated(error) from error
        try:
            db.set_busy_handler(None if self._patience else wait_for_lock)
            org, head = _begun(db, begin, self._org_id)
        except apsw.Error as error:
            self._close(error)
            raise
        if self._patience:
            db.set_progress_handler(self._patience.spent, STEPS_BETWEEN_PATIENCE_CHECKS)
        return session(db, self._org_id, org, head)

    def _close(self, error: BaseException | None) -> None:
        db = self._db
        try:
            db.set_progress_handler(None)
            if error is None:
                db.execute("COMMIT")
            elif db.in_transaction:
                db.execute("ROLLBACK")
        except apsw.Error as failure:
            error = failure
        finally:
            self._connections.give_back(db)
        if isinstance(error, apsw.Error):
            raise self._translated(error) from error

    def _translated(self, error: apsw.Error) -> Exception:
        if self._patience and isinstance(error, apsw.BusyError | apsw.InterruptError):
            return Impatient()
        if isinstance(error, apsw.ConstraintError) and "nodes.id" in str(error):
            return Conflict("A record with one of these ids already exists.")
        if isinstance(error, apsw.SQLError | apsw.ConstraintError | apsw.BindingsError):
            return RuntimeError(error)
        if isinstance(error, apsw.FullError):
            return Unavailable("The store's disk is full. Free some space, and try again.")
        return Unavailable(f"The store is unavailable: {error}")


class Writing(Reading):
    """A process's writers to one organization take turns, so that none of them overtakes a lengthy one."""

    def __init__(
        self, connections: Connections, org_id: str, patience: Patience | None, turn: Lock, *, lengthy: bool
    ) -> None:
        super().__init__(connections, org_id, patience)
        self._turn, self._lengthy = turn, lengthy

    def __enter__(self) -> SqliteSession:
        if not self._turn.acquire(timeout=0 if self._patience else LOCK_TIMEOUT_SECONDS):
            raise self._translated(apsw.BusyError("the organization is locked by another write"))
        try:
            if self._lengthy:
                return self._open(_BEGIN_READ, _LateLocking)
            return self._open(_BEGIN_WRITE, SqliteSession)
        except BaseException:
            self._turn.release()
            raise

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        try:
            self._close(error)
        finally:
            self._turn.release()


def _begun(db: apsw.Connection, begin: str, org_id: str) -> tuple[int | None, Head]:
    rows: list[Any] = db.execute(begin, (org_id,)).fetchall()
    org, *head = rows[0] if rows else (None,)
    return org, Head(*head)
