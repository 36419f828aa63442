import json
import re
import socket
import threading
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from itertools import islice

import pytest

from claimgraph.api.client import Refusal, Unauthenticated, Unavailable, Unreachable, remote
from tests.client import data
from tests.client_library.proxy import at_once, breaking, within
from tests.client_library.records import observe, readings
from tests.stand_in import stand_in

HEALTHY = 200, {}, b'{"data": {"status": "ok", "runtime": "python", "revision": "1"}}'


def failing(status, code, **headers):
    body = json.dumps({"error": {"code": code, "message": "Not now."}}).encode()
    return status, {name.replace("_", "-"): value for name, value in headers.items()}, body


def stored(owner):
    return [each["observation_id"] for each in data(owner.get("/v1/observations"))["observations"]]


@pytest.fixture
def waits(monkeypatch):
    async def sleep(self, seconds):
        waits.append(seconds)

    waits = []
    for link in (remote.BlockingRemote, remote.AwaitedRemote):
        monkeypatch.setattr(link, "sleep", sleep)
    return waits


def test_a_write_whose_reply_is_dropped_happens_once(make, url, owner):
    with breaking(url, at_once, within(b'"observation_id"')) as proxy:
        client = make(lambda kind: kind(proxy.url, key=owner.secret))
        receipt = observe(client)
        assert (proxy.broken, stored(owner)) == (2, [receipt.observation_id])
        observe(client)
    *attempts, next_write = re.findall(rb"idempotency-key: (\w+)", proxy.sent)
    assert attempts == [attempts[0]] * 3
    assert (next_write != attempts[0], len(stored(owner))) == (True, 2)


def test_a_write_that_was_given_up_can_be_repeated_with_its_key(make, url, owner, waits):
    with breaking(url, at_once, at_once) as proxy:
        client = make(lambda kind: kind(proxy.url, key=owner.secret, retries=1))
        with pytest.raises(Unreachable) as raised:
            observe(client)
        assert raised.value.details["sent"]
        again = observe(client.using(idempotency_key=raised.value.details["idempotency_key"]))
    assert stored(owner) == [again.observation_id]


def test_the_stream_resumes_with_no_loss_or_repeat(make, url, owner, waits):
    written = [each.observation_id for each in readings(make(lambda kind: kind(url, key=owner.secret)), 12)]
    cuts = [at_once, within(b'"resource_id"', 3), *[at_once] * 6, within(b"id: ", 4), within(b"}\n", 2)]
    with breaking(url, *cuts) as proxy:
        events = make(lambda kind: kind(proxy.url, key=owner.secret)).follow(kind="observation.appended")
        assert [event.resource_id for event in islice(events, 12)] == written
        latest = owner.observe()
        assert (next(events).resource_id, proxy.broken) == (latest, len(cuts))


def test_a_stream_from_now_keeps_its_place_if_it_drops_before_any_event(make, url, owner, monkeypatch):
    async def meanwhile(self, seconds):
        missed.append(owner.observe())

    missed = []
    owner.observe()
    for link in (remote.BlockingRemote, remote.AwaitedRemote):
        monkeypatch.setattr(link, "sleep", meanwhile)
    with breaking(url, within(b"\n\n\r\n")) as proxy:
        events = make(lambda kind: kind(proxy.url, key=owner.secret)).follow(cursor="latest")
        assert [next(events).resource_id] == missed


def test_a_stream_ends_when_its_key_is_revoked(make, url, owner):
    reader = owner.colleague()
    events = make(lambda kind: kind(url, key=reader.secret)).follow()
    owner.observe()
    next(events)
    data(owner.delete(f"/v1/keys/{reader.key_id}"))
    with pytest.raises(Unauthenticated):
        list(events)


def test_waits_grow_and_honour_retry_after(make, waits, monkeypatch):
    monkeypatch.setattr("random.uniform", max)  # Each wait is drawn from a range, whose top grows.
    soon = format_datetime(datetime.now(UTC) + timedelta(seconds=55), usegmt=True)
    answers = [
        (502, {}, b"<html>"),
        failing(429, "SLOW", retry_after="20"),
        failing(503, "X", retry_after=soon),
    ]
    answers += [failing(504, "X", retry_after="soon"), HEALTHY]
    with stand_in(lambda _: answers.pop(0)) as server:
        assert make(lambda kind: kind(server.url, key="key")).call("health.live").status == "ok"
    first, asked_in_seconds, asked_by_date, last = waits
    assert (first, asked_in_seconds, last) == (0.5, 20 + 1, 4)
    assert 2 < asked_by_date <= 55 + 2


@pytest.mark.parametrize(
    ("answer", "kind", "attempts"),
    [
        (failing(503, "UNAVAILABLE"), Unavailable, 5),
        (failing(503, "UNAVAILABLE", retry_after="3600"), Unavailable, 1),
        (failing(500, "INTERNAL"), Refusal, 1),
        (failing(402, "FROM_A_NEWER_SERVER"), Refusal, 1),
    ],
)
def test_only_what_may_soon_pass_is_tried_again(make, waits, answer, kind, attempts):
    with stand_in(lambda _: answer) as server, pytest.raises(Refusal, match="Not now") as raised:
        observe(make(lambda kind: kind(server.url, key="key")))
    assert (type(raised.value), len(server.requests)) == (kind, attempts)
    assert raised.value.code == json.loads(answer[2])["error"]["code"]


def test_a_write_that_takes_no_idempotency_key_is_sent_once(make, waits):
    with stand_in(lambda _: (504, {}, b"")) as server, pytest.raises(Unreachable):
        make(lambda kind: kind(server.url, key="token")).call("system.backup")
    assert len(server.requests) == 1


def test_a_silent_server_times_out(make):
    done = threading.Event()
    with stand_in(lambda _: done.wait(60) and HEALTHY) as server:
        with pytest.raises(Unreachable, match="ReadTimeout"):
            make(lambda kind: kind(server.url, key="key", retries=0)).using(timeout=0.3).call("health.live")
        done.set()


def test_a_server_that_is_not_there_is_named_and_was_sent_nothing(make, waits):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        client = make(lambda kind: kind(url, key="key"))
        for attempt in (lambda: observe(client), lambda: next(client.follow())):
            with pytest.raises(Unreachable, match=url) as raised:
                attempt()
            assert not raised.value.details["sent"]
    assert len(waits) == 8
