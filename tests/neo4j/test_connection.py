"""Opening Neo4j, failing to, and losing it. These tests have a server of their own, which they may kill."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest
import trustme

from claimgraph.graph.access.organizations import NewOrganization
from claimgraph.graph.errors import Invalid, Unavailable
from claimgraph.graph.store.protocol import SCHEMA_VERSION
from tests.client import Client, data, http_to, observation, refusal
from tests.faults.trials import Trial
from tests.neo4j.java import JavaServer
from tests.neo4j.servers import borrowed, connected, wipe
from tests.servers import new_owner, run_command, serving_in_thread
from tests.store.notes import Ledgered, add_notes

PATIENT_SECONDS = 10
"""A client's time-out. The driver's own retries would take thirty seconds."""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    home, authority = tmp_path_factory.mktemp("neo4j"), trustme.CA()
    issued = authority.issue_cert("127.0.0.1")
    authority.cert_pem.write_to_path(home / "authority.pem")
    issued.cert_chain_pems[0].write_to_path(home / "public.crt")
    issued.private_key_pem.write_to_path(home / "private.key")
    tls = {
        "server.bolt.tls_level": "OPTIONAL",
        "dbms.ssl.policy.bolt.enabled": "true",
        "dbms.ssl.policy.bolt.base_directory": home,
        "dbms.ssl.policy.bolt.client_auth": "NONE",
        "db.transaction.monitor.check.interval": "100ms",
    }
    with JavaServer(home, tls) as started:
        yield started


def given(server, scheme="bolt", **settings):
    changed = {f"neo4j_{name}": value for name, value in settings.items()}
    return server.settings.model_copy(update={"neo4j": f"{scheme}://{server.address}", **changed})


def complaint(settings):
    run = run_command(settings, "disputes")
    assert run.returncode == 1
    assert run.stderr.startswith("claimgraph: "), run.stderr
    assert "Traceback" not in run.stderr
    assert not settings.neo4j_password or settings.neo4j_password not in run.stderr
    return " ".join(run.stderr.split())


def test_several_who_start_on_an_empty_database_make_one_schema_and_one_organization(server, tmp_path):
    wipe(server.settings)
    with connected(server.settings) as session:
        for kind, kinds in (("CONSTRAINT", "CONSTRAINTS"), ("INDEX", "RANGE INDEXES")):
            for name in session.run(f"SHOW {kinds}").value("name"):
                session.run(f"DROP {kind} {name}").consume()
    (table := tmp_path / "table.csv").write_text(
        "claim,evidence,label\nIt rains,The street is wet,supports\n"
    )
    with ThreadPoolExecutor(3) as pool:
        runs = list(pool.map(lambda _: run_command(server.settings, "import", table), range(3)))
    assert [(run.returncode, run.stderr) for run in runs] == [(0, "")] * 3
    with connected(server.settings) as session:
        for label in ("ClaimgraphStore", "Ledger", "Organization", "Claim"):
            assert session.run(f"MATCH (n:{label}) RETURN count(n)").value() == [1], label


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"password": "not-the-password"}, "CLAIMGRAPH_NEO4J_PASSWORD"),
        ({"password": None}, "CLAIMGRAPH_NEO4J_PASSWORD"),
        ({"database": "glazes"}, "glazes"),
        ({"scheme": "neo4j", "database": "glazes"}, "glazes"),
        ({"scheme": "http"}, "SCHEME://HOST:PORT"),
        ({"scheme": "bolt+s"}, "certificate"),
        ({"scheme": "neo4j+s"}, "certificate"),
        ({"scheme": "bolt+s", "ca_file": "absent.pem"}, "absent.pem"),
        ({"scheme": "bolt+ssc", "ca_file": "absent.pem"}, "use +s"),
    ],
)
def test_a_wrong_setting_is_named(server, settings, said):
    assert said in complaint(given(server, **settings))


@pytest.mark.parametrize("uri", ["127.0.0.1:{}", "bolt://127.0.0.1:{}x", "bolt://[127.0.0.1:{}"])
def test_a_malformed_uri_is_refused(server, uri):
    with pytest.raises(Invalid, match="not valid"):
        server.settings.model_copy(update={"neo4j": uri.format(server.address.split(":")[1])}).open_store()


@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
def test_an_address_where_nothing_listens_is_named(server, scheme):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        uri = f"{scheme}://127.0.0.1:{silent.getsockname()[1]}"
        said = complaint(server.settings.model_copy(update={"neo4j": uri}))
    assert f"Cannot open Neo4j at {uri}" in said
    assert "refused" in said


@pytest.mark.parametrize("scheme", ["neo4j", "bolt+ssc", "neo4j+ssc", "bolt+s", "neo4j+s"])
def test_routing_and_tls_carry_reads_and_writes(server, scheme):
    ca_file = str(server.home / "authority.pem") if scheme.endswith("+s") else None
    with closing(given(server, scheme, ca_file=ca_file).open_store()) as store:
        org = Ledgered(store, f"org_{scheme}")
        with org.writing() as tx:
            notes = add_notes(tx, 1)
        assert org.notes() == notes


@pytest.mark.parametrize("scheme", ["bolt", "bolt+s"])
def test_a_certificate_from_another_authority_is_refused(server, tmp_path, scheme):
    trustme.CA().cert_pem.write_to_path(tmp_path / "other.pem")
    with pytest.raises(Unavailable, match="certificate"):
        given(server, scheme, ca_file=str(tmp_path / "other.pem")).open_store()


def test_a_store_from_a_newer_version_is_refused(server):
    server.settings.open_store().close()
    with connected(server.settings) as session:
        mark = "MATCH (s:ClaimgraphStore) SET s.schema_version = $version"
        session.run(mark, version=SCHEMA_VERSION + 1).consume()
        try:
            assert "newer claimgraph" in complaint(server.settings)
        finally:
            session.run(mark, version=SCHEMA_VERSION).consume()


def test_a_transaction_that_outlasts_its_time_limit_is_refused_and_leaves_nothing(server):
    with (
        closing(server.settings.open_store()) as patient,
        closing(given(server, timeout=0.3).open_store()) as hasty,
    ):
        with (
            patient.write("org_slow"),
            pytest.raises(Unavailable, match="time limit"),
            Ledgered(hasty, "org_slow").writing() as tx,
        ):
            add_notes(tx, 1)
        with pytest.raises(Unavailable, match="time limit"):
            hasty.query(
                "UNWIND range(1, 100000) AS a UNWIND range(1, 100000) AS b MATCH (n:Ledger) RETURN count(n)"
            )
        assert Ledgered(patient, "org_slow").notes() == []


def test_the_tests_remove_from_a_borrowed_server_only_what_they_made(server):
    def everything():
        with connected(server.settings) as session:
            return sorted(session.run("MATCH (n) RETURN elementId(n)").value())

    with server.settings.open_graph() as graph:
        graph.create_organization(NewOrganization(name="Theirs"))
        before = everything()
        with borrowed(server.settings):
            graph.create_organization(NewOrganization(name="Ours"))
            assert everything() != before
    assert everything() == before


def test_without_the_server_requests_get_503_until_it_returns(server, caplog):
    issued = new_owner(server.settings)
    with ExitStack() as stack:

        def serve(scheme):
            url = stack.enter_context(serving_in_thread(given(server, scheme)))
            return Client(stack.enter_context(http_to(url)), issued)

        direct, routed, idle = clients = [serve("bolt"), serve("neo4j"), serve("bolt")]
        with ThreadPoolExecutor(8) as pool:
            # Several connections in each pool, all of which will be dead.
            for client in clients:
                path = f"/v1/observations/{client.observe()}"
                list(pool.map(lambda _, client=client, path=path: data(client.get(path)), range(32)))
        server.kill()
        try:
            for client in (direct, routed):
                hurried = {"timeout": PATIENT_SECONDS}
                for _ in range(3):
                    refusal(client.request("GET", path, **hurried), 503)
                    refusal(client.request("POST", "/v1/observations", json=observation(), **hurried), 503)
                    refusal(client.request("GET", "/readyz", **hurried), 503)
                data(client.get("/healthz"))
        finally:
            server.start()
        for client in (idle, direct, routed):
            data(client.get(path))
            client.observe()
            assert data(client.get("/readyz"))["ready"]
        # Once for each service that noticed, however many requests failed. The idle one's chores may have.
        outages = caplog.messages.count("The store is unavailable (ServiceUnavailable).")
        assert 2 <= outages <= 3
        assert caplog.messages.count("The store answers again.") == outages


def test_a_kill_of_the_server_under_load_loses_and_repeats_nothing(server):
    wipe(server.settings)
    with Trial(server.settings, seed=1) as trial:
        trial.kill_neo4j(server)
