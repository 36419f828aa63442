"""Moves the write-ahead log into the database on another thread, so that no commit waits for that."""

from collections.abc import Callable
from contextlib import closing, suppress
from threading import Lock, Thread

import apsw

PAGES_BETWEEN_CHECKPOINTS = 2000
LONGEST_LOG_PAGES = 8000
"""The log starts over only once all of it is moved, which steady writers would never let happen."""


class Checkpointer:
    """A checkpoint that fails loses nothing, since the log is durable. A later commit starts another."""

    def __init__(self, connect: Callable[[], apsw.Connection]) -> None:
        self._connect, self._working, self._last_pages = connect, Lock(), 0

    def after_commit(self, db: apsw.Connection, _database: str, log_pages: int) -> int:
        if log_pages < self._last_pages:
            self._last_pages = 0
        if log_pages >= LONGEST_LOG_PAGES:
            # If the thread is at work, what it leaves is less for the next commit to move.
            with suppress(apsw.Error):
                db.wal_checkpoint()
        elif log_pages - self._last_pages >= PAGES_BETWEEN_CHECKPOINTS and self._working.acquire(False):
            self._last_pages = log_pages
            Thread(target=self._checkpoint, name="checkpoint").start()
        return apsw.SQLITE_OK

    def wait(self) -> None:
        with self._working:
            pass

    def _checkpoint(self) -> None:
        try:
            with suppress(apsw.Error), closing(self._connect()) as db:
                db.wal_checkpoint()
        finally:
            self._working.release()
