"""A service that may call models, and models that are stand-ins on loopback."""

import asyncio
from contextlib import ExitStack
from dataclasses import replace

import pytest
from starlette.testclient import TestClient

from claimgraph.api.app import Service
from tests.extraction.models import Model
from tests.stand_in import stand_in


@pytest.fixture(scope="module")
def served(shared_store):
    return shared_store.model_copy(update={"extraction": True, "private_hosts": ["127.0.0.1"]}).open_graph()


@pytest.fixture(scope="module")
def http(served):
    service = Service(served)
    # It may call loopback, so it must not deliver other tests' notifications.
    service.graph.do_chores = lambda: asyncio.sleep(0)
    with TestClient(service, follow_redirects=False) as client:
        yield client


@pytest.fixture
def configure(served, monkeypatch):
    return lambda **settings: monkeypatch.setattr(served, "outside", replace(served.outside, **settings))


@pytest.fixture
def new_model(owner):
    """Each is the owner's next fallback."""
    with ExitStack() as servers:

        def start(name, **provider):
            model = Model()
            model.join(owner, servers.enter_context(stand_in(model.serve)), name, **provider)
            return model

        yield start


@pytest.fixture
def model(new_model):
    return new_model("small")
