"""Reads that see whole commits, on a server that has no snapshots and applies each commit piece by piece.

A statement reads the graph as of a head, so it ignores whatever a later commit adds. But one that runs while
a record or an edge is being replaced can see half of each version, or neither. So each is checked afterwards:

- A session's bookmark names the server's last commit, and its next statement waits until all of that commit
  is applied. If the bookmark has not moved, nothing was committed meanwhile.
- If it has, the head says whether anything in this organization was replaced. If so the statement runs
  again, and in the end under the organization's lock.
"""

from collections.abc import Sequence
from contextlib import closing
from typing import Any
from zlib import crc32

import neo4j
from neo4j.exceptions import DatabaseError, Neo4jError

from claimgraph.cypher import statement
from claimgraph.graph.store.protocol import Head

TRIES_WITHOUT_THE_LOCK = 3
_MET_SOMETHING_DELETED = (
    "Neo.TransientError.Transaction.Outdated",
    "Neo.ClientError.Statement.EntityNotFound",
)


def checksum(head: Head) -> int:
    """Stored with the head, which no earlier statement can vouch for."""
    return crc32(repr(tuple(head)).encode())


def head_in(rows: Sequence[Sequence[Any]]) -> Head:
    return Head(*rows[0][:4]) if rows and rows[0][0] is not None else Head()


class SteadyReads:
    def __init__(self, session: neo4j.Session, org_id: str, timeout: float) -> None:
        self._session, self._org, self._timeout = session, {"org": org_id}, timeout
        self._rewrites: int | None = None

    def head(self) -> Head:
        text = statement("store/read_head")
        for _ in range(TRIES_WITHOUT_THE_LOCK):
            if (rows := self._try(text, self._org)) == []:
                return Head()
            if rows and rows[0][4] == checksum(head := head_in(rows)):
                self._rewrites = rows[0][5]
                return head
        rows = self._run_locked(text, self._org)
        self._rewrites = rows[0][5]
        return head_in(rows)

    def run(self, text: str, parameters: dict[str, Any]) -> list[Any]:
        for _ in range(TRIES_WITHOUT_THE_LOCK):
            bookmarks, rewrites = self._session.last_bookmarks().raw_values, self._rewrites
            rows = self._try(text, parameters)
            if rows is None or self._session.last_bookmarks().raw_values != bookmarks:
                self.head()
            if rows is not None and self._rewrites == rewrites:
                return rows
        return self._run_locked(text, parameters)

    def _try(self, text: str, parameters: dict[str, Any]) -> list[Any] | None:
        try:
            return self._session.run(neo4j.Query(text, timeout=self._timeout), parameters).values()
        except Neo4jError as error:
            if isinstance(error, DatabaseError) or error.code in _MET_SOMETHING_DELETED:
                return None
            raise

    def _run_locked(self, text: str, parameters: dict[str, Any]) -> list[Any]:
        with closing(self._session.begin_transaction(timeout=self._timeout)) as tx:
            tx.run(statement("store/lock_head"), self._org).consume()
            return tx.run(text, parameters).values()
