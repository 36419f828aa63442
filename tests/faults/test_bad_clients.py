"""Clients that hang up, dawdle or never read. The limits are lowered, so that a test soon meets them."""

import socket
import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from claimgraph.api.settings import Settings
from tests.client import data, observation
from tests.faults.forks import serving
from tests.faults.sockets import (
    LARGE_ANSWER,
    connected,
    having_sent,
    not_reading,
    refuses,
    request,
    store_a_large_answer,
    store_a_long_stream,
    the_rest,
    wait_until,
)
from tests.servers import new_owner
from tests.streams import listening

HASTY = {"SECONDS_PER_CHECK": 0.3}
PATIENT = {"SECONDS_PER_CHECK": 3600}


@pytest.fixture(scope="module")
def stocked(tmp_path_factory):
    """A store, and the key of an organization that has a large answer and many events."""
    store = Settings(data=tmp_path_factory.mktemp("stocked"))
    owner = new_owner(store)
    with serving(store) as server, connected(server, owner) as client:
        store_a_large_answer(client)
    with store.open_graph() as graph:
        store_a_long_stream(graph, owner["org_id"])
    return store, owner


@pytest.fixture
def served(stocked):
    store, owner = stocked

    with ExitStack() as stack:

        def serve(**limits):
            constants = {f"api.wire.pacing.{name}": value for name, value in limits.items()}
            server = stack.enter_context(serving(store, constants))
            client = stack.enter_context(connected(server, owner))
            client.server = server
            return client

        yield serve


def open_sockets(client):
    if not (files := Path(f"/proc/{client.server.process.pid}/fd")).is_dir():
        pytest.skip("needs /proc, to count the server's sockets")
    return sum(each.is_socket() for each in files.iterdir())


@contextmanager
def all_let_go(client):
    """Afterwards, the server comes to hold no more sockets than it did before."""
    data(client.request("GET", "/healthz", {"connection": "close"}))
    before = open_sockets(client)
    yield
    wait_until(lambda: open_sockets(client) <= before)


def about(client, subject):
    return data(client.get("/v1/observations", subject_id=subject))["observations"]


@pytest.mark.parametrize("reset", [False, True])
def test_a_request_that_is_cut_short_stores_nothing_and_a_whole_one_at_most_once(served, reset):
    client, subject = served(**PATIENT), f"cut-{reset}"
    sent = request(client, "/v1/observations", observation(subject_id=subject), idempotency_key=subject)

    def hang_up_after(length):
        with having_sent(client, sent[:length]) as raw:
            raw.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", reset, 0))

    with all_let_go(client):
        for length in range(len(sent) - 1, 0, -7):
            hang_up_after(length)
    assert about(client, subject) == []
    for _ in range(10):
        hang_up_after(len(sent))
    data(client.post("/v1/observations", observation(subject_id=subject), key=subject))
    assert len(about(client, subject)) == 1


def test_hanging_up_in_mid_answer_leaves_nothing_open(served):
    client = served(**PATIENT)
    with all_let_go(client):
        for path in (LARGE_ANSWER, "/v1/events/stream") * 2:
            not_reading(client, path).close()


@pytest.mark.parametrize("stage", ["silence", "headers", "body", "body that was refused", "second request"])
def test_a_request_that_is_never_finished_is_dropped(served, stage):
    client = served(**HASTY)
    endless = b"GET /healthz HTTP/1.1\r\nslow: "
    sent = {
        "silence": b"",
        "headers": endless,
        "body": request(client, "/v1/observations", {}, content_length=500_000),
        "body that was refused": request(client, "/v1/nothing", {}, content_length=500_000),
        "second request": request(client, "/healthz") + endless,
    }[stage]
    with having_sent(client, sent) as raw:
        if sent:
            wait_until(lambda: refuses(raw))
        assert b"HTTP/1.1 400" not in the_rest(raw)


@pytest.mark.parametrize("path", [LARGE_ANSWER, "/v1/events/stream"])
def test_a_client_that_never_reads_is_dropped(served, path):
    client = served(**HASTY)
    with ExitStack() as deaf, all_let_go(client):
        deaf.enter_context(not_reading(client, path))


def test_waiting_for_the_server_or_for_events_is_not_held_against_a_client(served, stocked):
    client = served(SECONDS_PER_CHECK=1)
    client.observe()
    with listening(client, cursor="latest") as stream, stocked[0].open_graph() as graph:
        with ThreadPoolExecutor(1) as pool, graph.store.write(client.org_id):
            writing = pool.submit(client.observe)
            # An idle client goes at its first check, so the others meet at least two meanwhile.
            for _ in range(3):
                with having_sent(client) as idle:
                    the_rest(idle)
        assert next(stream)["resource_id"] == writing.result()


def test_requests_cannot_be_piled_up_behind_an_answer_that_is_not_read(served):
    client = served(**PATIENT)
    small = request(client, "/healthz")
    with having_sent(client, small * 20 + request(client, "/healthz", connection="close")) as raw:
        assert the_rest(raw).count(b"HTTP/1.1 200") == 21
    with having_sent(client) as raw:
        assert any(refuses(raw, small * 1000) for _ in range(1000))


def test_a_crowd_of_idle_connections_gives_way_to_callers(served):
    client = served(MOST_CONNECTIONS=10, **PATIENT)
    with listening(client, cursor="latest") as stream, ExitStack() as stack:
        crowd = [stack.enter_context(having_sent(client)) for _ in range(50)]
        assert client.observe() == next(stream)["resource_id"]
        wait_until(lambda: sum(refuses(raw, b"\r\n") for raw in crowd) >= 41)


def test_unread_answers_give_way_to_newer_ones(served):
    client = served(MOST_UNREAD_BYTES=1_000_000, **PATIENT)
    with not_reading(client, LARGE_ANSWER) as older:
        older.recv(1000, socket.MSG_WAITALL)
        with not_reading(client, LARGE_ANSWER) as newer:
            assert the_rest(newer).endswith(b"}}")
        assert not the_rest(older).endswith(b"}}")
