"""Behaviour tests share one running service. Each gets an organization of its own."""

from contextlib import nullcontext
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from claimgraph.api.settings import Settings
from claimgraph.graph.audit.signing import KEY_FILE_NAME
from tests.cli.installed import CommandLine
from tests.client import Client, http_to
from tests.neo4j import servers as neo4j_servers
from tests.servers import new_owner_in, root_of, serving_in_thread

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

NEO4J_TESTS = Path(__file__).with_name("neo4j")
STORE_FIXTURES = {"shared_store", "empty_store", "empty_neo4j"}


def pytest_addoption(parser):
    parser.addoption("--engine", choices=["sqlite", "neo4j"], default="sqlite", help="see docs/testing.md")


def pytest_configure(config):
    config.addinivalue_line("markers", "sqlite_only: uses a store fixture, but is not run on Neo4j")


def pytest_collection_modifyitems(config, items):
    """A test that opens no store runs once, with SQLite."""

    def wanted(item):
        needs_neo4j = NEO4J_TESTS in item.path.parents
        if config.getoption("engine") == "sqlite":
            return not needs_neo4j
        uses_store = not STORE_FIXTURES.isdisjoint(item.fixturenames)
        return needs_neo4j or (uses_store and not item.get_closest_marker("sqlite_only"))

    config.hook.pytest_deselected(items=[item for item in items if not wanted(item)])
    items[:] = filter(wanted, items)


@pytest.fixture(scope="session")
def engine(pytestconfig):
    return pytestconfig.getoption("engine")


@pytest.fixture(scope="session")
def shared_store(engine, tmp_path_factory):
    """The settings of the store that most tests share."""
    folder = tmp_path_factory.mktemp("store")
    roots = [str(tmp_path_factory.mktemp("roots") / "{org}")]
    with neo4j_servers.shared(folder) if engine == "neo4j" else nullcontext(Settings(data=folder)) as store:
        yield store.model_copy(update={"roots": roots, "signing_key": folder / KEY_FILE_NAME})


@pytest.fixture
def empty_store(engine, tmp_path, request):
    """The settings of a store that holds nothing, for a test that needs a whole one."""
    return request.getfixturevalue("empty_neo4j") if engine == "neo4j" else Settings(data=tmp_path / "store")


@pytest.fixture(scope="session")
def private_neo4j(engine, tmp_path_factory):
    if engine != "neo4j":
        pytest.skip("needs --engine neo4j")
    with neo4j_servers.throwaway(folder := tmp_path_factory.mktemp("private")) as store:
        yield store.model_copy(update={"signing_key": folder / KEY_FILE_NAME})


@pytest.fixture
def empty_neo4j(private_neo4j):
    """For a test of both engines at once. On Neo4j, `empty_store` is this same database."""
    neo4j_servers.wipe(private_neo4j)
    return private_neo4j


@pytest.fixture(scope="session")
def graph(shared_store):
    """The shared store, opened apart from the service, as the command line would."""
    with shared_store.open_graph() as opened:
        yield opened


@pytest.fixture(scope="session")
def http(shared_store):
    with (
        serving_in_thread(shared_store) as url,
        http_to(url) as http,
    ):
        yield http


@pytest.fixture
def new_organization(graph, http):
    return lambda: Client(http, new_owner_in(graph))


@pytest.fixture
def owner(new_organization):
    return new_organization()


@pytest.fixture
def stranger(new_organization):
    """The owner of another organization."""
    return new_organization()


@pytest.fixture
def notes(shared_store, owner):
    """An empty folder under the owner's root. Requests name it as "notes", or by its whole path."""
    folder = root_of(shared_store, owner.org_id) / "notes"
    folder.mkdir(parents=True)
    return folder


@pytest.fixture
def space(owner):
    return owner.space()


@pytest.fixture
def owners_store(shared_store, owner):
    """The settings with which a command acts in the owner's organization."""
    return shared_store.model_copy(update={"org": owner.org_id})


@pytest.fixture
def cli(owners_store):
    return CommandLine(owners_store)


@pytest.fixture
def operator(graph, owner):
    """The caller that the command line would be in the owner's organization."""
    return graph.operator(owner.org_id)


@pytest.fixture(scope="session")
def real_data():
    """Public data sets, which their licences keep out of this repository."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the public data sets in ../shared/data")
    return folder
