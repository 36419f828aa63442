"""Connects to Neo4j, and runs transactions on it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import neo4j
from neo4j.exceptions import ServiceUnavailable, SessionExpired

from claimgraph.cypher import statement
from claimgraph.graph.errors import Unavailable
from claimgraph.graph.store.migrations import Plan
from claimgraph.graph.store.neo4j import schema
from claimgraph.graph.store.neo4j.connection import Connection
from claimgraph.graph.store.neo4j.failures import Outages, translating
from claimgraph.graph.store.neo4j.isolation import SteadyReads, head_in
from claimgraph.graph.store.neo4j.session import Neo4jSession
from claimgraph.graph.store.patience import Impatient, Patience

__all__ = ["Connection", "Neo4jStore"]

T = TypeVar("T")


class Neo4jStore:
    """Reads go to the cluster's leader, as writes do. So a write through one process is seen through every
    other, with no bookmarks to pass between them."""

    engine = "neo4j"

    def __init__(self, connection: Connection, *, outdated: bool = False) -> None:
        self._connection, self._outages = connection, Outages()
        self._driver = connection.driver()
        try:
            with translating():
                self._driver.verify_connectivity()
                schema.prepare(self._run_managed, connection.uri, outdated=outdated)
        except Unavailable as error:
            self.close()
            if error.__cause__ is None:
                raise
            raise Unavailable(connection.explain(error.__cause__)) from error.__cause__

    @contextmanager
    def read(self, org_id: str, patience: Patience | None = None) -> Iterator[Neo4jSession]:
        if patience:
            raise Impatient
        with self._session() as session:
            reads = SteadyReads(session, org_id, self._connection.timeout)
            yield Neo4jSession(reads.run, org_id, _on_a_live_connection(reads.head))

    @contextmanager
    def write(
        self, org_id: str, patience: Patience | None = None, *, lengthy: bool = False
    ) -> Iterator[Neo4jSession]:
        """Each organization has a lock of its own here, so a lengthy session is like any other."""
        if patience:
            raise Impatient
        with self._session() as session:
            tx: neo4j.Transaction

            def run(text: str, parameters: dict[str, Any]) -> list[Any]:
                return tx.run(text, parameters).values()

            def lock() -> list[Any]:
                nonlocal tx
                tx = session.begin_transaction(timeout=self._connection.timeout)
                return run(statement("store/lock_head"), {"org": org_id})

            # If the block raises, closing the session rolls the transaction back.
            yield Neo4jSession(run, org_id, head_in(_on_a_live_connection(lock)))
            tx.commit()

    def organizations(self) -> list[str]:
        return list(self.sequences())

    def sequences(self) -> dict[str, int]:
        return {row[0]: row[1] for row in self.query(statement("store/organizations"))}

    def locate(self, record_id: str) -> str | None:
        rows = self.query(statement("store/locate"), id=record_id)
        return str(rows[0][0]) if rows else None

    def clear(self, last: str) -> None:
        # Heads go first, since removing one waits for whoever is writing under it.
        ours = {"Ledger": "access_sequence", "LedgerEvent": "digests", "PastVersion": "_salt"}
        steps = [*((*each, "") for each in ours.items()), ("Record", "_salt", last), ("Record", "_salt", "")]
        for label, own, spared in steps:
            while self.query(statement("store/clear", label=label), property=own, spared=spared)[0][0]:
                pass

    def scrub(self) -> None:
        """A client cannot reach the server's logs and free space. docs/erasure.md tells its operator how."""

    def migrate(self, plan: Plan) -> None:
        # The plan takes a backup, for which no time limit would be right.
        with self._session() as session, session.begin_transaction(timeout=0) as tx:
            version, indexes = tx.run(statement("schema/lock")).values()[0]
            for migration in plan(version):
                for text in migration.neo4j:
                    tx.run(text).consume()
                tx.run(statement("schema/save"), version=migration.version, indexes=indexes).consume()

    def query(self, text: str, /, **parameters: object) -> list[neo4j.Record]:
        """Run one of the statements in `cypher/`, outside any organization's session."""
        with self._session() as session:
            query = neo4j.Query(text, timeout=self._connection.timeout)
            return _on_a_live_connection(lambda: list(session.run(query, parameters)))

    def close(self) -> None:
        self._driver.close()

    @contextmanager
    def _session(self) -> Iterator[neo4j.Session]:
        database = self._connection.database
        with self._outages.watching(), self._driver.session(database=database, fetch_size=-1) as session:
            yield session

    def _run_managed(self, text: str, /, **parameters: object) -> list[Any]:
        # Two processes that create one index at once may deadlock, which the driver retries.
        return self._driver.execute_query(text, parameters, database_=self._connection.database).records


def _on_a_live_connection(first_statement: Callable[[], T]) -> T:
    """After the server restarts, the pool's connections are dead. The first failure clears them all."""
    try:
        return first_statement()
    except (ServiceUnavailable, SessionExpired):
        return first_statement()
