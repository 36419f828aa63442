from dataclasses import asdict

import pytest
from starlette.testclient import TestClient

from claimgraph.api.app import Service
from claimgraph.api.wire.operations import OperatorSettings
from claimgraph.graph.access.organizations import NewOrganization
from tests.client import Client
from tests.system.operating import TOKEN, operator_of


@pytest.fixture
def service(empty_store, tmp_path):
    return Service(empty_store.open_graph(), OperatorSettings(TOKEN, tmp_path / "backups"))


@pytest.fixture
def admin(service):
    """Whoever holds the operator's token."""
    with TestClient(service) as http:
        yield operator_of(http)


@pytest.fixture
def tenant(service, admin):
    return Client(admin.http, asdict(service.graph.graph.create_organization(NewOrganization(name="Studio"))))
