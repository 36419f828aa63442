"""What an analyst sees: labels, native properties, and plain patterns that match only the present."""

from datetime import UTC, datetime

import pytest

from tests.client import cited, data
from tests.neo4j.servers import connected


@pytest.fixture
def cypher(shared_store, owner):
    with connected(shared_store) as session:
        yield lambda text, **given: session.run(text, org=owner.org_id, **given).values()


def test_records_have_their_own_labels_and_native_properties(owner, cypher):
    source = owner.observe(occurred_at="2026-03-04T07:06:07+02:00")
    claim = owner.claim(source, attribute="cone", value=8, confidence=0.5)
    ((labels, occurred_at, stored),) = cypher(
        "MATCH (o:Observation)-[:SUPPORTS]->(c:Claim {org_id: $org}) RETURN labels(o), o.occurred_at, c"
    )
    assert set(labels) == {"Observation", "Record"}
    assert occurred_at.to_native() == datetime(2026, 3, 4, 5, 6, 7, tzinfo=UTC)
    assert [repr(stored[name]) for name in ("id", "value", "confidence", "version", "valid_to")] == [
        repr(value) for value in (claim, 8, 0.5, 1, None)
    ]
    assert cypher(
        """MATCH (c:Claim {org_id: $org}), (e:LedgerEvent {org_id: $org, resource_id: c.id})
           RETURN valueType(c.created_at), c.created_at = e.at"""
    ) == [["ZONED DATETIME NOT NULL", True]]


def test_a_plain_pattern_matches_only_the_current_graph(owner, cypher):
    kept, withdrawn, against = (owner.observe(ref=ref) for ref in ("log", "survey", "letter"))
    claim = owner.claim(kept, withdrawn, contradicts=[against])
    mistakes = cited(supports=[withdrawn], contradicts=[against])
    data(owner.post(f"/v1/claims/{claim}/sources/withdraw", sources=mistakes, reason="A slip."))

    assert cypher("MATCH (c:Claim {org_id: $org}) RETURN c.status, c.dispute_reasons") == [["active", None]]
    sources = "MATCH (o:Observation)-[r:SUPPORTS|CONTRADICTS]->(:Claim {org_id: $org}) RETURN o.id, type(r)"
    assert cypher(sources) == [[kept, "SUPPORTS"]]
    former = "MATCH (o)-[r:FORMERLY]->(:Claim {org_id: $org}) RETURN o.id, r._type ORDER BY o.id"
    assert cypher(former) == [[withdrawn, "SUPPORTS"], [against, "CONTRADICTS"]]
    past = "MATCH (:Claim {org_id: $org})-[:HAD_VERSION]->(v) RETURN DISTINCT labels(v), v.status"
    assert cypher(past) == [[["PastVersion"], "disputed"]]
