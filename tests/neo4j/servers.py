"""Where the tests' Neo4j comes from, and how it is left as it was found."""

import os
import secrets
from contextlib import closing, contextmanager

import neo4j
import pytest

from claimgraph.api.settings import Settings
from claimgraph.graph.access.records import Organization
from tests.neo4j.java import VERSION, JavaServer

DELETE = "CALL (n) { DETACH DELETE n } IN TRANSACTIONS OF 5000 ROWS"


@contextmanager
def connected(settings):
    """A driver's session, as an analyst would have."""
    auth = settings.neo4j_password and (settings.neo4j_user, settings.neo4j_password)
    with (
        neo4j.GraphDatabase.driver(settings.neo4j, auth=auth, notifications_min_severity="OFF") as driver,
        driver.session(database=settings.neo4j_database) as session,
    ):
        yield session


def wipe(settings):
    """Only for a server that `throwaway` gave. Indexes stay, since they are slow to build."""
    with connected(settings) as session:
        session.run(f"MATCH (n) {DELETE}").consume()


def shared(folder):
    return borrowed(_from_environment(os.environ)) if os.environ.get("NEO4J_URI") else throwaway(folder)


@contextmanager
def borrowed(settings):
    """Somebody's own server. Afterwards, removes the organizations whose ids this process made."""
    made, new_id = [], Organization.new_id

    def noted():
        made.append(org_id := new_id())
        return org_id

    with pytest.MonkeyPatch.context() as patch, connected(settings) as session:
        session.run("RETURN 1").consume()
        patch.setattr(Organization, "new_id", staticmethod(noted))
        try:
            yield settings
        finally:
            ours = "MATCH (n:Record|PastVersion|LedgerEvent|Ledger) WHERE n.org_id IN $made"
            session.run(f"{ours} {DELETE}", made=made).consume()


@contextmanager
def throwaway(folder):
    if not _docker_answers():
        with JavaServer(folder) as server:
            yield server.settings
        return
    from testcontainers.neo4j import Neo4jContainer

    container = Neo4jContainer(f"neo4j:{VERSION}", password=secrets.token_hex(16))
    with container.with_env("NEO4J_dbms_usage__report_enabled", "false"):
        yield _from_environment(
            {"NEO4J_URI": container.get_connection_url(), "NEO4J_PASSWORD": container.password}
        )


def _from_environment(variables):
    return Settings(
        data=None,
        neo4j=variables["NEO4J_URI"],
        neo4j_user=variables.get("NEO4J_USER") or "neo4j",
        neo4j_password=variables.get("NEO4J_PASSWORD") or None,
        neo4j_database=variables.get("NEO4J_DATABASE") or "neo4j",
    )


def _docker_answers():
    import docker

    try:
        with closing(docker.from_env(timeout=5)) as client:
            return client.ping()
    except (docker.errors.DockerException, OSError):
        return False
