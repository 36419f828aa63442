"""Clients that hang up, dawdle or never read. The limits are lowered, so that a test soon meets them."""

import math
import socket
import struct
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from claimgraph.api.settings import Settings
from claimgraph.api.wire.pacing import LEAST_BYTES_PER_CHECK
from tests.client import connected, data, observation
from tests.faults.forks import serving
from tests.faults.sockets import (
    LARGE_ANSWER,
    having_sent,
    not_reading,
    refuses,
    request,
    store_a_large_answer,
    store_a_long_stream,
    the_rest,
)
from tests.servers import new_owner
from tests.streams import listening
from tests.waiting import eventually

LENIENT = {"SECONDS_PER_CHECK": 0.05, "LEAST_BYTES_PER_CHECK": -math.inf}
"""Nobody is dropped for being slow until the test has its clients in place, however busy the machine is."""
STRICT = {"api.wire.pacing.LEAST_BYTES_PER_CHECK": LEAST_BYTES_PER_CHECK}


@pytest.fixture(scope="module")
def stocked(tmp_path_factory):
    """A store, and the key of an organization that has a large answer and many events."""
    store = Settings(data=tmp_path_factory.mktemp("stocked"))
    owner = new_owner(store)
    with serving(store) as server, connected(server.url, owner) as client:
        store_a_large_answer(client)
    with store.open_graph() as graph:
        store_a_long_stream(graph, owner["org_id"])
    return store, owner


@pytest.fixture
def served(stocked):
    store, owner = stocked

    with ExitStack() as stack:

        def serve(**limits):
            constants = {f"api.wire.pacing.{name}": value for name, value in (LENIENT | limits).items()}
            server = stack.enter_context(serving(store, constants, later=STRICT))
            client = stack.enter_context(connected(server.url, owner))
            client.server = server
            return client

        yield serve


def round_trip(client):
    with having_sent(client, request(client, "/healthz", connection="close")) as raw:
        assert the_rest(raw).startswith(b"HTTP/1.1 200")


def open_sockets(client):
    if not (files := Path(f"/proc/{client.server.process.pid}/fd")).is_dir():
        pytest.skip("needs /proc, to count the server's sockets")
    return sum(each.is_socket() for each in files.iterdir())


@contextmanager
def all_let_go(client):
    """Afterwards, the server comes to hold no more sockets than it did before."""
    round_trip(client)
    before = open_sockets(client)
    yield
    eventually(lambda: open_sockets(client) <= before)


def grow_strict(client):
    """Only once the server has read what was sent before."""
    round_trip(client)
    client.server.change_constants()


def about(client, subject):
    return data(client.get("/v1/observations", subject_id=subject))["observations"]


@pytest.mark.parametrize("reset", [False, True])
def test_a_request_that_is_cut_short_stores_nothing_and_a_whole_one_at_most_once(served, reset):
    client, subject = served(), f"cut-{reset}"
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
    client = served()
    with all_let_go(client):
        for path in (LARGE_ANSWER, "/v1/events/stream") * 2:
            not_reading(client, path).close()


@pytest.mark.parametrize("stage", ["silence", "headers", "body", "body that was refused", "second request"])
def test_a_request_that_is_never_finished_is_dropped(served, stage):
    client = served()
    endless = b"GET /healthz HTTP/1.1\r\nslow: "
    sent = {
        "silence": b"",
        "headers": endless,
        "body": request(client, "/v1/observations", {}, content_length=500_000),
        "body that was refused": request(client, "/v1/nothing", {}, content_length=500_000),
        "second request": request(client, "/healthz") + endless,
    }[stage]
    with having_sent(client, sent) as raw:
        grow_strict(client)
        if sent:
            eventually(lambda: refuses(raw))
        assert b"HTTP/1.1 400" not in the_rest(raw)


@pytest.mark.parametrize("path", [LARGE_ANSWER, "/v1/events/stream"])
def test_a_client_that_never_reads_is_dropped(served, path):
    client = served()
    with ExitStack() as deaf, all_let_go(client):
        deaf.enter_context(not_reading(client, path))
        grow_strict(client)


def test_waiting_for_the_server_or_for_events_is_not_held_against_a_client(served, stocked):
    client = served()
    write = request(client, "/v1/observations", observation(), connection="close")
    with listening(client, cursor="latest") as stream, stocked[0].open_graph() as graph, ExitStack() as stack:
        with graph.store.write(client.org_id):
            writing = stack.enter_context(having_sent(client, write))
            grow_strict(client)
            # An idle client goes at its first check, so the others meet at least two meanwhile.
            for _ in range(3):
                the_rest(stack.enter_context(having_sent(client)))
        assert next(stream)["resource_id"].encode() in the_rest(writing)


def test_requests_cannot_be_piled_up_behind_an_answer_that_is_not_read(served):
    client = served()
    small = request(client, "/healthz")
    with having_sent(client, small * 20 + request(client, "/healthz", connection="close")) as raw:
        assert the_rest(raw).count(b"HTTP/1.1 200") == 21
    with having_sent(client) as raw:
        assert any(refuses(raw, small * 1000) for _ in range(1000))


def test_a_crowd_of_idle_connections_gives_way_to_callers(served):
    client = served(MOST_CONNECTIONS=10)
    with listening(client, cursor="latest") as stream, ExitStack() as stack:
        crowd = [stack.enter_context(having_sent(client)) for _ in range(50)]
        assert client.observe() == next(stream)["resource_id"]
        eventually(lambda: sum(refuses(raw, b"\r\n") for raw in crowd) >= 41)


def test_unread_answers_give_way_to_newer_ones(served):
    client = served(MOST_UNREAD_BYTES=1_000_000)
    with not_reading(client, LARGE_ANSWER) as older:
        older.recv(1000, socket.MSG_WAITALL)
        with not_reading(client, LARGE_ANSWER) as newer:
            # An answer that is read as fast as it is written never waits, and so displaces nothing.
            newer.recv(1000, socket.MSG_WAITALL)
            round_trip(client)
            assert the_rest(newer).endswith(b"}}")
        assert not the_rest(older).endswith(b"}}")
