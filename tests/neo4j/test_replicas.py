"""Two API processes on one Neo4j behave as one."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from claimgraph.graph.access.organizations import NewOrganization
from claimgraph.graph.ledger import chain
from claimgraph.graph.store.protocol import EventSearch
from tests.client import Client, data, http_to, observation, refusal
from tests.servers import new_owner_in, serving_as_process

CLIENTS, ROUNDS = 32, 3


@pytest.fixture(scope="module")
def connections(shared_store, graph):
    # On an empty store, a server would make an organization that nobody removes.
    graph.create_organization(NewOrganization(name="Test"))
    with (
        serving_as_process(shared_store) as first,
        serving_as_process(shared_store) as second,
        http_to(first.url) as one,
        http_to(second.url) as other,
    ):
        yield one, other


@pytest.fixture
def doors(graph, connections):
    """The owner of a new organization, at each process."""
    issued = new_owner_in(graph)
    return [Client(http, issued) for http in connections]


def all_at_once(doors, act):
    start = Barrier(CLIENTS)

    def run(n):
        start.wait()
        return act(doors[n % 2], n)

    with ThreadPoolExecutor(CLIENTS) as pool:
        return list(pool.map(run, range(CLIENTS)))


def ledger(graph, org_id):
    """Its events, once they are seen to make one chain without gaps."""
    with graph.store.read(org_id) as session:
        events, head = [event for event, _ in session.events(EventSearch())], session.head
    assert [event.sequence for event in events] == list(range(1, head.sequence + 1))
    hashes = [chain.genesis_hash(org_id), *map(chain.event_hash, events)]
    assert hashes == [*(event.previous for event in events), head.hash]
    return Counter(event.kind for event in events)


def test_a_race_has_one_winner(graph, doors):
    source = doors[0].observe()
    replacements = [doors[1].claim(source, statement=f"Cone {n}") for n in range(CLIENTS)]
    for race in range(ROUNDS):
        path = f"/v1/claims/{doors[0].claim(source, statement=f'Old {race}')}"

        def supersede(client, n, path=path):
            return client.post(f"{path}/supersede", superseded_by=replacements[n], expected_version=1)

        statuses = [answer.status_code for answer in all_at_once(doors, supersede)]
        assert Counter(statuses) == {200: 1, 409: CLIENTS - 1}
        assert {data(door.get(path))["superseded_by"] for door in doors} == {
            replacements[statuses.index(200)]
        }
    assert ledger(graph, doors[0].org_id)["claim.superseded"] == ROUNDS


def test_an_idempotency_key_makes_one_record(graph, doors):
    def send(client, _):
        return [client.post("/v1/observations", observation(), key=f"reading-{n}") for n in range(ROUNDS)]

    for answers in zip(*all_at_once(doors, send), strict=True):
        assert Counter(answer.status_code for answer in answers) == {201: 1, 200: CLIENTS - 1}
        assert len({data(answer)["observation_id"] for answer in answers}) == 1
    assert len(data(doors[1].get("/v1/observations"))["observations"]) == ROUNDS
    assert ledger(graph, doors[0].org_id)["observation.appended"] == ROUNDS


def test_a_write_through_one_is_seen_at_once_through_the_other(graph, doors):
    def relay(client, n):
        other = doors[(n + 1) % 2]
        for _ in range(ROUNDS):
            claim = other.claim(source := client.observe())
            (support,) = data(client.get(f"/v1/claims/{claim}/evidence"))["evidence"]["supporting"]
            assert support["observation_id"] == source
            data(client.post(f"/v1/claims/{claim}/revoke", expected_version=1))
            assert other.standing(claim)[0] == "revoked"

    all_at_once(doors, relay)
    kinds = ledger(graph, doors[0].org_id)
    assert kinds["claim.materialized"] == kinds["claim.revoked"] == CLIENTS * ROUNDS


def test_a_key_revoked_through_one_fails_at_once_at_the_other(doors):
    agent = doors[0].colleague()
    data(agent.get("/v1/principal"))
    data(doors[1].delete(f"/v1/keys/{agent.key_id}"))
    refusal(agent.get("/v1/principal"), 401)
