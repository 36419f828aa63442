"""Someone with the Neo4j database in hand changes what no digest covers."""

import pytest

from claimgraph.graph.audit.verification import verify
from claimgraph.graph.errors import Unavailable
from tests.audit.story import tell_story
from tests.neo4j.servers import connected

CLAIM = "MATCH (n:Record {id: $claim})"
LAST_EVENT = "MATCH (h:Ledger {org_id: $org}), (n:LedgerEvent {org_id: $org, sequence: h.sequence})"
SCHEMES = {
    "hidden from a list": f"{CLAIM} REMOVE n._by_subject_id",
    "moved to another list": f"{CLAIM} SET n._by_shelf = n._by_subject_id",
    "slipped into a list": f"{CLAIM} SET n._by_project_id = n._by_subject_id",
    "hidden from known_at": f"{LAST_EVENT} REMOVE n._last_at",
    "backdated for known_at": f"{LAST_EVENT} SET n._last_at = '2001-01-01T00:00:00.000Z'",
}


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_changed_index_property_is_caught(shared_store, graph, owner, scheme):
    claim = tell_story(owner).claim
    assert verify(graph.store, owner.org_id).faults == []
    with connected(shared_store) as session:
        session.run(SCHEMES[scheme], org=owner.org_id, claim=claim).consume()
    (fault,) = verify(graph.store, owner.org_id).faults
    assert fault.subject == (claim if SCHEMES[scheme].startswith(CLAIM) else f"event {fault.sequence}")
    assert "is not indexed" in fault.problem


@pytest.mark.parametrize("damage", ["REMOVE n:Claim", "REMOVE n.visibility", "SET n.valid_from = 'soon'"])
def test_a_record_that_cannot_be_read_is_named_and_never_passed_over(shared_store, graph, owner, damage):
    claim = owner.claim(owner.observe())
    with connected(shared_store) as session:
        session.run(f"{CLAIM} {damage}", claim=claim).consume()
    try:
        assert claim in {fault.subject for fault in verify(graph.store, owner.org_id).faults}
        with graph.store.read(owner.org_id) as stored, pytest.raises(Unavailable, match=claim):
            list(stored.all_versions())  # As a backup does.
    finally:
        with connected(shared_store) as session:
            session.run(f"{CLAIM} DETACH DELETE n", claim=claim).consume()
