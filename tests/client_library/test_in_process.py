import asyncio
import gc
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from claimgraph.api.client import AsyncClient, Client, Forbidden, Invalid, NotFound, Unauthenticated
from tests.client import data
from tests.client_library.records import claim, observe


@pytest.fixture
def local(shared_store, owner):
    with Client.open(shared_store, org=owner.org_id) as client:
        yield client


def test_a_folder_needs_no_server_or_socket_and_keeps_what_it_is_given(tmp_path, monkeypatch):
    for act in ("bind", "connect"):
        monkeypatch.setattr(socket.socket, act, lambda *_: pytest.fail("A socket was used."))
    with Client.open(tmp_path / "new") as client:
        made = claim(client, supports=observe(client))
    with Client.open(str(tmp_path / "new")) as client:
        assert client.compile("kiln", subject_id="kiln").items[0].claim_id == made.claim_id
    with pytest.raises(RuntimeError, match="closed"):
        observe(client)


def test_what_is_not_a_store_is_refused_and_none_is_made(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(NotFound, match="no store"):
        Client.open("misspelt", key="key")
    for place in ("", "neo4j://localhost"):
        with pytest.raises(Invalid, match="data folder"):
            Client.open(place)
    assert list(tmp_path.iterdir()) == []


def test_it_and_a_server_on_the_same_store_see_each_others_writes(local, owner):
    assert local.compile("kiln", subject_id="kiln").items == []
    with ThreadPoolExecutor(4) as threads:
        seen = list(
            threads.map(lambda n: observe(local).observation_id if n % 2 else owner.observe(), range(20))
        )
    made = owner.claim(*seen)
    assert [item.claim_id for item in local.compile("kiln", subject_id="kiln").items] == [made]
    local.revoke(made, reason="Wrong.")
    assert owner.standing(made)[0] == "revoked"


def test_the_owner_sees_a_team_that_it_joins_later(local, owner):
    colleague = owner.colleague()
    team = owner.workspace("Glazes", colleague)
    shared = colleague.observe(visibility="team", workspace_id=team)
    assert list(local.observations()) == []
    owner.add_member(team, owner)
    assert [each.observation_id for each in local.observations()] == [shared]


def test_a_key_has_only_its_own_rights(make, shared_store, owner):
    reader = owner.colleague(scopes=["claims:read"])
    client = make(lambda kind: kind.open(shared_store, key=reader.secret))
    assert list(client.claims()) == []
    with pytest.raises(Forbidden, match="observations:write"):
        observe(client)
    with pytest.raises(Unauthenticated):
        client.call("system.health")
    data(owner.delete(f"/v1/keys/{reader.key_id}"))
    with pytest.raises(Unauthenticated):
        list(client.claims())


def test_blocking_calls_work_inside_a_running_loop(shared_store, url, owner):
    async def cell():
        for client in (Client.open(shared_store, org=owner.org_id), Client(url, key=owner.secret)):
            with client:
                seen = observe(client).observation_id
                assert next(client.follow(resource_id=seen)).resource_id == seen
                assert seen in [each.observation_id for each in client.observations()]
                await asyncio.sleep(0)

    asyncio.run(cell())


def test_closing_finishes_the_calls_in_flight_and_ends_the_streams(shared_store, owner):
    async def main():
        async def read_on():
            async for _ in client.follow():
                begun.set()

        client, begun = AsyncClient.open(shared_store, org=owner.org_id), asyncio.Event()
        await observe(client)
        reading = asyncio.create_task(read_on())
        await begun.wait()
        writes = [asyncio.create_task(observe(client)) for _ in range(20)]
        await asyncio.sleep(0)
        await client.close()
        with pytest.raises(RuntimeError, match="closed"):
            await reading
        return await asyncio.gather(*writes)

    assert len(asyncio.run(main())) + 1 == len(data(owner.get("/v1/observations"))["observations"]) == 21


def test_a_client_that_is_dropped_lets_go_of_its_store(tmp_path):
    client = Client.open(tmp_path)
    observe(client)
    stopped = client._session.link._host.stopped
    del client
    gc.collect()
    assert stopped.exception(timeout=60) is None
