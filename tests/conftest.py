"""Behaviour tests share one running service. Each gets an organization of its own."""

from dataclasses import asdict
from pathlib import Path

import httpx
import pytest
from hypothesis import HealthCheck, settings

from claimgraph.api.settings import Settings
from claimgraph.graph.access.organizations import NewOrganization
from tests.client import Client
from tests.servers import serving_in_thread

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_store(tmp_path_factory):
    """The settings of the store that most tests share."""
    return Settings(data=tmp_path_factory.mktemp("store"))


@pytest.fixture
def empty_store(tmp_path):
    """The settings of a store that holds nothing, for a test that needs a whole one."""
    return Settings(data=tmp_path / "store")


@pytest.fixture(scope="session")
def graph(shared_store):
    """The shared store, opened apart from the service, as the command line would."""
    with shared_store.open_graph() as opened:
        yield opened


@pytest.fixture(scope="session")
def http(shared_store):
    with (
        serving_in_thread(shared_store) as url,
        httpx.Client(base_url=url, timeout=120, trust_env=False) as http,
    ):
        yield http


@pytest.fixture
def new_organization(graph, http):
    return lambda: Client(http, asdict(graph.create_organization(NewOrganization(name="Test"))))


@pytest.fixture
def owner(new_organization):
    return new_organization()


@pytest.fixture
def stranger(new_organization):
    """The owner of another organization."""
    return new_organization()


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
