"""Whatever a caller can make large, or make wait, has a limit."""

import asyncio
import json
import socket
import threading
from contextlib import ExitStack

import pytest

from claimgraph.api.wire import streaming
from claimgraph.api.wire.connection import LARGEST_HEAD
from claimgraph.graph import serving
from claimgraph.graph.errors import Busy
from claimgraph.graph.ledger import queue
from tests.client import observation, refusal
from tests.faults.sockets import having_sent, request
from tests.streams import listening
from tests.waiting import eventually
from tests.wire.samples import operations, parts

pytestmark = pytest.mark.sqlite_only


def is_bounded(schema):
    if schema.keys() & {"enum", "const", "x-largest-json"}:
        return True
    match schema.get("type"):
        case "string":
            return "maxLength" in schema
        case "array":
            return "maxItems" in schema
        case "object":
            closed = schema.get("additionalProperties") is False
            return (
                closed
                or "maxProperties" in schema
                or bool(schema.get("propertyNames", {}).keys() & {"enum", "$ref"})
            )
        case kind:
            return kind is not None


def test_every_string_list_and_map_in_every_input_is_bounded():
    unbounded = []
    for operation in operations():
        inputs = {name: each["schema"] for name, each in operation.query.items()}
        inputs |= {"body": operation.json_body["schema"]} if operation.json_body else {}
        for keys, schema in parts({"properties": inputs, "type": "object", "additionalProperties": False}):
            # A Space's document may be as large as the Space. Over HTTP, the body's limit holds it.
            if not (is_bounded(schema) or keys[:2] == ("body", "document")):
                unbounded.append((operation, keys))
    assert unbounded == []


def exchange(http, *pieces):
    """The status and the error code for these bytes."""
    with socket.create_connection((http.base_url.host, http.base_url.port), timeout=60) as connection:
        connection.sendall(b"".join(pieces))
        answer = connection.makefile("rb")
        status = int(answer.readline().split()[1])
        headers = dict(line.rstrip().split(b": ", 1) for line in iter(answer.readline, b"\r\n"))
        return status, json.loads(answer.read(int(headers[b"content-length"]))).get("error", {}).get("code")


@pytest.mark.parametrize("start", [b"GET /healthz?", b"GET /healthz HTTP/1.1\r\nx: "], ids=["URL", "header"])
def test_a_head_that_never_ends_is_refused_at_the_limit(http, start):
    assert exchange(http, start.ljust(LARGEST_HEAD + 1, b"a")) == (431, "HEADERS_TOO_LARGE")


def test_a_whole_head_is_measured_apart_from_its_body(http, owner):
    start = b"GET /healthz HTTP/1.1\r\nx: "
    assert exchange(http, start, b"a" * (LARGEST_HEAD - 100), b"\r\n\r\n") == (200, None)
    assert exchange(http, start, b"a" * LARGEST_HEAD, b"\r\n\r\n")[0] == 431
    batch = [observation(content="a" * 30_000)] * 10
    assert owner.post("/v1/observations/batch", observations=batch).status_code == 201


def test_what_is_not_http_gets_the_usual_error(http):
    assert exchange(http, b"Hello?\r\n\r\n") == (400, "VALIDATION_ERROR")


def test_a_key_can_hold_only_so_many_streams(owner, monkeypatch):
    monkeypatch.setattr(streaming, "MOST_STREAMS_OF_A_KEY", 2)
    with ExitStack() as held:
        for client in (owner, owner, owner.colleague()):
            held.enter_context(listening(client))
        refused = owner.get("/v1/notifications/stream")
        assert "2 streams" in refusal(refused, 503)
        assert refused.headers["retry-after"] == "1"

    def there_is_room():
        with owner.http.stream("GET", refused.url, headers=refused.request.headers) as again:
            return again.status_code == 200

    eventually(there_is_room)


def test_writes_past_the_queues_length_are_refused_and_never_run(
    shared_store, operator, stranger, monkeypatch
):
    monkeypatch.setattr(queue, "MOST_WAITING", 3)
    ran = set()

    async def crowd():
        served = serving.ServedGraph(shared_store.open_graph())
        callers = [operator] * 5 + [served.graph.operator(stranger.org_id)]
        writes = (served.write(who, lambda tx, caller, n: ran.add(n), n) for n, who in enumerate(callers))
        outcomes = await asyncio.gather(*writes, return_exceptions=True)
        await served.write(operator, lambda tx, caller: ran.add("later"))
        await served.close()
        return [isinstance(each, Busy) for each in outcomes]

    assert asyncio.run(crowd()) == [False, False, False, True, True, False]
    assert ran == {0, 1, 2, 5, "later"}


@pytest.mark.parametrize("pool", ["reads", "errands"])
def test_slow_work_past_the_backlog_is_refused_at_once(shared_store, operator, monkeypatch, pool):
    monkeypatch.setattr(serving, "MOST_WAITING", 2)
    released = threading.Event()

    async def crowd():
        served = serving.ServedGraph(shared_store.open_graph())

        def slow():
            if pool == "reads":
                return served.in_thread(released.wait, 60)
            return served.perform(operator, lambda errand: released.wait(60))

        # One at a time, since an errand begins with a read that may need a thread too.
        tasks = []
        for _ in range(serving.THREADS + 3):
            tasks.append(asyncio.create_task(slow()))
            await asyncio.sleep(0)
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        released.set()
        outcomes = await asyncio.gather(*tasks, return_exceptions=True)
        await slow()
        await served.close()
        return sum(isinstance(each, Busy) for each in outcomes)

    assert asyncio.run(crowd()) == 1


def test_a_stream_ends_with_its_connection_although_a_request_waits_behind_it(owner, monkeypatch):
    monkeypatch.setattr(streaming, "MOST_STREAMS_OF_A_KEY", 1)
    monkeypatch.setattr(streaming.Stream, "DEFAULT_PING_INTERVAL", 3600)  # A ping would fail, and so end it.
    with having_sent(owner, request(owner, "/v1/events/stream") + request(owner, "/healthz")) as raw:
        assert raw.recv(12, socket.MSG_WAITALL) == b"HTTP/1.1 200"

    def there_is_room():
        with having_sent(owner, request(owner, "/v1/events/stream")) as again:
            return again.recv(12, socket.MSG_WAITALL) == b"HTTP/1.1 200"

    eventually(there_is_room)
