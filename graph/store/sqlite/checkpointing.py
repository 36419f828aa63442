"""Moves the write-ahead log into the database on another thread, so that no commit waits for that."""

from collections.abc import Callable
from contextlib import closing, suppress
from threading import Lock, Thread

import apsw

PAGES_BETWEEN_CHECKPOINTS = 2000
LONGEST_LOG_PAGES = 8000
"""The log starts over only once all of it is moved, which steady writers would never let happen."""
READERS_WAIT_MILLISECONDS = 100


class Checkpointer:
    """A checkpoint that fails loses nothing, since the log is durable. A later commit starts another."""

    def __init__(self, connect: Callable[[], apsw.Connection]) -> None:
        self._connect, self._working, self._last_pages = connect, Lock(), 0
        self._last_restart_pages = 0

    def after_commit(self, db: apsw.Connection, _database: str, log_pages: int) -> int:
        if log_pages < self._last_pages:
            self._last_pages = 0
        if log_pages < self._last_restart_pages:
            self._last_restart_pages = 0
        if log_pages >= 2 * max(LONGEST_LOG_PAGES, self._last_restart_pages):
            self._last_restart_pages = log_pages
            self._restart()
        elif log_pages >= LONGEST_LOG_PAGES:
            # If the thread is at work, what it leaves is less for the next commit to move.
            with suppress(apsw.Error):
                db.wal_checkpoint()
        elif log_pages - self._last_pages >= PAGES_BETWEEN_CHECKPOINTS and self._working.acquire(False):
            self._last_pages = log_pages
            try:
                Thread(target=self._checkpoint, name="checkpoint").start()
            except RuntimeError:
                # No thread is to be had. Raising here would report a commit that succeeded as failed.
                self._working.release()
        return apsw.SQLITE_OK

    def wait(self) -> None:
        with self._working:
            pass

    def _restart(self) -> None:
        """Reads that always overlap keep the log from starting over, unless a writer waits for a gap.

        A long read outlasts the wait, so it is tried again only when the log has doubled.
        """
        with suppress(apsw.Error), closing(self._connect()) as db:
            db.set_busy_timeout(READERS_WAIT_MILLISECONDS)
            db.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_RESTART)

    def _checkpoint(self) -> None:
        try:
            with suppress(apsw.Error), closing(self._connect()) as db:
                db.wal_checkpoint()
        finally:
            self._working.release()
