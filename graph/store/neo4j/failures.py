"""The driver's errors as refusals. Its own messages name hosts and may quote data, so only codes pass."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

from neo4j.exceptions import ConstraintError, DriverError, IncompleteCommit, Neo4jError

from claimgraph.graph.errors import Conflict, Unavailable
from claimgraph.graph.store.neo4j.properties import Unreadable

OUR_FAULT = "Neo.ClientError.Statement."

log = logging.getLogger("claimgraph")


@contextmanager
def translating() -> Iterator[None]:
    try:
        yield
    except ConstraintError as error:
        raise Conflict("A record with one of these ids already exists.") from error
    except IncompleteCommit as error:
        raise Unavailable(
            "The store did not confirm the write, which may or may not have been stored. "
            "Sending it again with the same Idempotency-Key is safe."
        ) from error
    except (DriverError, Neo4jError) as error:
        code = (error.code if isinstance(error, Neo4jError) else None) or type(error).__name__
        if code.startswith(OUR_FAULT) and not code.endswith("EntityNotFound"):
            raise
        # A transaction that runs out of time while it waits for a lock reports only the lock.
        if "TransactionTimedOut" in code or code.endswith("LockClientStopped"):
            raise Unavailable(
                "The store took longer than its time limit, and nothing was changed."
            ) from error
        raise Unavailable(f"The store is unavailable ({code}).") from error


class Outages:
    """Logs a failure once, however many requests meet it, and logs its end."""

    def __init__(self) -> None:
        self._logged: set[str] = set()
        self._lock = Lock()

    @contextmanager
    def watching(self) -> Iterator[None]:
        try:
            with translating():
                yield
        except Unreadable:
            raise  # The store itself answers.
        except Unavailable as error:
            with self._lock:
                if error.message not in self._logged:
                    self._logged.add(error.message)
                    log.warning(error.message)
            raise
        with self._lock:
            if self._logged:
                self._logged.clear()
                log.warning("The store answers again.")
