"""Connects to Neo4j, and runs transactions on it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

import neo4j
from neo4j.exceptions import AuthError, ConfigurationError, Neo4jError, ServiceUnavailable, SessionExpired

from claimgraph.cypher import statement
from claimgraph.graph.errors import Invalid, Unavailable
from claimgraph.graph.store.neo4j import schema
from claimgraph.graph.store.neo4j.failures import Outages, translating
from claimgraph.graph.store.neo4j.isolation import SteadyReads, head_in
from claimgraph.graph.store.neo4j.session import Neo4jSession
from claimgraph.graph.store.patience import Impatient, Patience

T = TypeVar("T")

CONNECT_SECONDS = 2


@dataclass(frozen=True)
class Connection:
    uri: str
    user: str
    password: str | None = field(repr=False)
    database: str
    timeout: float
    """Seconds that one transaction may take."""
    ca_file: str | None = None


class Neo4jStore:
    """Reads go to the cluster's leader, as writes do. So a write through one process is seen through every
    other, with no bookmarks to pass between them."""

    engine = "neo4j"

    def __init__(self, connection: Connection) -> None:
        self._connection, self._outages = connection, Outages()
        self._driver = _driver(connection)
        try:
            with translating():
                self._driver.verify_connectivity()
                schema.prepare(self._run_managed, connection.uri)
        except Unavailable as error:
            self.close()
            # Only the operator opens a store, so here the cause can be given in full.
            cause = error.__cause__
            if cause is None:
                raise
            said = cause.message if isinstance(cause, Neo4jError) else str(cause).splitlines()[0]
            if isinstance(cause, AuthError):
                said += " Set CLAIMGRAPH_NEO4J_USER and CLAIMGRAPH_NEO4J_PASSWORD."
            raise Unavailable(f"Cannot open Neo4j at {connection.uri}: {said}") from cause

    @contextmanager
    def read(self, org_id: str, patience: Patience | None = None) -> Iterator[Neo4jSession]:
        if patience:
            raise Impatient
        with self._session() as session:
            reads = SteadyReads(session, org_id, self._connection.timeout)
            yield Neo4jSession(reads.run, org_id, _on_a_live_connection(reads.head))

    @contextmanager
    def write(self, org_id: str, patience: Patience | None = None) -> Iterator[Neo4jSession]:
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
        return [org_id for (org_id,) in self.query(statement("store/organizations"))]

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
        # The driver retries these, which settles two processes creating one index at once.
        return self._driver.execute_query(text, parameters, database_=self._connection.database).records


def _driver(connection: Connection) -> neo4j.Driver:
    options: dict[str, Any] = {}
    uri = connection.uri
    if connection.ca_file:
        # The driver takes a certificate authority only with a scheme that does not itself ask for TLS.
        uri = uri.replace("+s://", "://", 1)
        options = {"encrypted": True, "trusted_certificates": neo4j.TrustCustomCAs(connection.ca_file)}
    try:
        return neo4j.GraphDatabase.driver(
            uri,
            auth=None if connection.password is None else (connection.user, connection.password),
            connection_timeout=CONNECT_SECONDS,
            connection_acquisition_timeout=CONNECT_SECONDS * 2,
            notifications_min_severity="OFF",
            telemetry_disabled=True,
            **options,
        )
    except (ConfigurationError, ValueError, OSError) as error:
        raise Invalid(f"The Neo4j settings are not valid: {error}") from None


def _on_a_live_connection(first_statement: Callable[[], T]) -> T:
    """After the server restarts, the pool's connections are dead. The first failure clears them all."""
    try:
        return first_statement()
    except (ServiceUnavailable, SessionExpired):
        return first_statement()
