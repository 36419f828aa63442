from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import pytest

from claimgraph.graph.access import events
from claimgraph.graph.evidence.records import Observation
from tests.client import data, observation, refusal
from tests.streams import listening


def page(client, **query):
    return data(client.get("/v1/events", **query))


def repeat(tx, caller, record_id, times, kind="observation.noted", visibility="user-detail"):
    record = tx.get(Observation, record_id)
    for _ in range(times):
        tx.emit(kind, record, {"filler": "x" * 1000}, visibility=visibility)


def test_a_stream_that_keeps_reconnecting_during_writes_has_no_gap_or_repeat(owner):
    def write():
        for _ in range(10):
            data(owner.post("/v1/observations/batch", observations=[observation()] * 30))

    seen, last = [], None
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write)
        for _ in range(6):
            with listening(owner, last_event_id=last) as stream:
                seen += islice(stream, 50)
            last = seen[-1]["sse"]["id"]
        writing.result()
    first = page(owner, limit=200)
    listed = first["events"] + page(owner, limit=200, cursor=first["cursor"])["events"]
    assert seen == [event | {"sse": {"id": event["id"]}} for event in listed]


def test_last_event_id_outranks_the_cursor_and_latest_skips_the_past(owner):
    ids = [owner.observe() for _ in range(3)]
    a, b, _ = (event["id"] for event in page(owner)["events"])
    with listening(owner, cursor=a) as one, listening(owner, cursor=a, last_event_id=b) as other:
        assert [next(one)["resource_id"], next(other)["resource_id"]] == ids[1:]
    with listening(owner, cursor="latest") as stream:
        new = owner.observe()
        assert next(stream)["resource_id"] == new


def test_a_stream_shows_writes_made_elsewhere_and_only_what_its_key_can_see(owner, graph, operator):
    with listening(owner.colleague()) as stream:
        owner.observe(visibility="private")
        shared = owner.observe()
        graph.write(operator, repeat, shared, 1)
        assert [(e["kind"], e["resource_id"]) for e in islice(stream, 2)] == [
            ("observation.appended", shared),
            ("observation.noted", shared),
        ]


def test_a_stream_ends_when_its_key_is_revoked(owner):
    reader = owner.colleague()
    with listening(reader) as stream:
        data(owner.delete(f"/v1/keys/{reader.key_id}"))
        owner.observe()
        assert [(m["sse"], m["code"]) for m in stream] == [({"event": "refused"}, "UNAUTHENTICATED")]


@pytest.mark.parametrize("cursor", ["evt_1", "seq_99999", "seq_-1", "latest!"])
def test_a_stream_is_refused_before_it_starts(owner, cursor):
    assert '"cursor"' in refusal(owner.get("/v1/events/stream", cursor=cursor), 400)
    assert "Last-Event-ID" in refusal(
        owner.request("GET", "/v1/events/stream", {"last-event-id": cursor}), 400
    )
    assert "events:read" in refusal(owner.colleague(["claims:read"]).get("/v1/events/stream"), 403)


def test_each_class_is_served_and_internal_events_only_to_auditors(owner, graph, operator):
    source = owner.observe()
    classes = ["user-summary", "user-detail", "operator", "sensitive-redacted", "internal"]
    for each in classes:
        graph.write(operator, repeat, source, 1, "test.classed", each)
    with listening(owner, kind_prefix="test.", view="organization") as stream:
        shown = [(e["visibility"], e["redaction"]["applied"]) for e in islice(stream, 5)]
    assert shown == [(each, each == "sensitive-redacted") for each in classes]
    assert [e["visibility"] for e in page(owner, kind_prefix="test.")["events"]] == classes[:4]
    assert page(owner, visibility="internal")["events"] == []


def test_events_are_filtered_by_run_resource_and_prefix(owner):
    other = owner.colleague()
    other.observe(run_id="firing")
    inside = owner.observe(run_id="firing")
    claim = owner.claim(inside)
    (started,) = page(owner, kind="run.started")["events"]
    run = started["resource_id"]
    assert [e["resource_id"] for e in page(owner, run_id=run)["events"]] == [run, inside]
    assert [e["kind"] for e in page(owner, resource_id=claim)["events"]] == ["claim.materialized"]
    assert [e["resource_id"] for e in page(owner, kind_prefix="claim.")["events"]] == [claim]
    assert page(other, resource_id=run)["events"] == []


def test_a_filtered_poll_does_not_go_over_the_same_events_twice(owner, graph, operator):
    source = owner.observe()
    graph.write(operator, repeat, source, 4100)
    empty = page(owner, kind_prefix="claim.")
    assert empty["events"] == []
    assert (
        graph.read(operator, lambda r, caller: r.head.sequence - events.position(r, caller, empty["cursor"]))
        == 0
    )
    claims = [owner.claim(source, statement=each) for each in "ab"]
    for cursor in (None, empty["cursor"]):
        first = page(owner, kind_prefix="claim.", limit=1, cursor=cursor)
        rest = page(owner, kind_prefix="claim.", cursor=first["cursor"])
        assert [e["resource_id"] for e in first["events"] + rest["events"]] == claims
