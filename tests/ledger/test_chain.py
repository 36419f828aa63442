"""The ledger, recomputed here from its format and not with the code that wrote it."""

import json
from collections import defaultdict
from hashlib import sha256

import pytest

from claimgraph.graph.store.protocol import EventSearch
from tests.client import data

TEXT = "celadon"


def digest(*parts):
    return sha256(b"".join(parts)).digest()


def compact(fields):
    return json.dumps(fields, separators=(",", ":"), ensure_ascii=False).encode()


@pytest.fixture
def session(graph, owner):
    """A ledger with every kind of event, where each text that a user can choose holds `TEXT`."""
    owner.colleague(data_target_type="subject", data_target_id=TEXT)
    data(owner.post("/v1/keys", label=TEXT, scopes=["*"]))
    project_id = owner.project(TEXT)
    place = {"subject_id": TEXT, "project_id": project_id, "workspace_id": owner.workspace(TEXT, owner)}
    source = dict.fromkeys(["type", "ref", "id"], TEXT)
    evidence = owner.observe(TEXT, source=source, agent_id=TEXT, metadata={TEXT: TEXT}, **place)
    a, b = (owner.claim(evidence, statement=TEXT + n, observer_id=TEXT, **place) for n in "ab")
    for claim, action, version in [(a, "supersede", 1), (b, "expire", 1), (b, "revoke", 2)]:
        decision = {"expected_version": version, "reason": TEXT, "superseded_by": b}
        data(owner.post(f"/v1/claims/{claim}/{action}", decision, key=TEXT + action))
    owner.get(f"/v1/claims/{TEXT}", view="organization")
    with graph.store.read(owner.org_id) as session:
        yield session


def test_each_event_holds_the_hash_of_the_one_before(session, owner):
    previous = digest(owner.org_id.encode())
    for sequence, (event, _) in enumerate(session.events(EventSearch()), 1):
        assert (event.sequence, event.previous) == (sequence, previous)
        previous = digest(previous, compact(event[:-2]), event.digests)
    assert session.head[:2] == (sequence, previous)


def test_each_event_holds_a_salted_digest_of_every_version_that_it_wrote(session):
    versions = [version for version in session.all_versions() if version.record.ledgered]
    edges = list(session.all_edges())
    written = defaultdict(set)
    for version in versions:
        label = type(version.record).__name__
        written[version.began].add(digest(version.salt, label.encode(), version.body.encode()))
    for edge in edges:
        written[edge.began].add(digest(edge.salt, compact(edge.edge)))
    assert written == {
        event.sequence: {event.digests[n : n + 32] for n in range(0, len(event.digests), 32)}
        for event, _ in session.events(EventSearch())
        if event.digests
    }
    assert len({each.salt for each in versions + edges}) == len(versions + edges)


def test_no_event_holds_a_users_text(session):
    events = [event for event, _ in session.events(EventSearch())]
    assert {"claim.revoked", "audit.viewed"} <= {event.kind for event in events}
    assert TEXT not in repr(events)
