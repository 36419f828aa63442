"""`secure_delete` zeroes old bytes in new pages. This puts those pages in the file, and empties the log."""

import time

import apsw

from claimgraph.graph.errors import Unavailable

WRITERS_WAIT_MILLISECONDS = 100
PAUSE_SECONDS = 0.1


def scrub(db: apsw.Connection, timeout_seconds: float) -> None:
    # Writers wait while a checkpoint does, so a long read is waited out in short turns.
    db.set_busy_timeout(WRITERS_WAIT_MILLISECONDS)
    deadline = time.monotonic() + timeout_seconds
    while True:
        try:
            db.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)
            return
        except apsw.BusyError:
            if time.monotonic() > deadline:
                raise Unavailable(
                    "The text is erased from the graph, but a long read, such as a backup, still keeps it "
                    "in the store's files. Repeat the request when that has ended."
                ) from None
            time.sleep(PAUSE_SECONDS)
