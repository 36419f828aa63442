from contextlib import ExitStack

import pytest

from claimgraph.graph.agents.connection import SCOPES
from tests.mcp_server.agents import over_http


@pytest.fixture
def connect(http):
    """Opens a connection to the shared service with a client's key."""
    with ExitStack() as stack:
        yield lambda client, query="", mode="auto": stack.enter_context(
            over_http(f"{http.base_url.join('/mcp')}{query}", client.secret, mode)
        )


@pytest.fixture
def key(owner):
    return owner.colleague([*SCOPES, "observations:read"], "asserted")


@pytest.fixture
def agent(connect, key):
    return connect(key)
