import pytest

from claimgraph.graph.access.records import Organization
from tests.store.notes import Ledgered


@pytest.fixture
def org(graph):
    return Ledgered(graph.store, Organization.new_id())
