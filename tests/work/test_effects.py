from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.client import data, refusal
from tests.work.running import (
    WORKER_SCOPES,
    begin,
    events,
    in_flight,
    items,
    move,
    new_task,
    notice_lapses,
    read,
    reconcile,
    started,
)


def finish(who, effect, outcome, **fields):
    return who.post(f"/v1/effects/{effect}/finish", outcome=outcome, **fields)


def test_the_ledger_keeps_what_was_meant_and_what_came_of_it(owner):
    run = started(owner)
    effect = in_flight(owner, run, precondition={"open_orders": 0})
    assert read(owner, "effects", effect)["outcome"] is None
    assert "no outcome yet" in refusal(move(owner, run, "verifying"), 409)
    done = data(finish(owner, effect, "confirmed", receipt="order-7", readback={"open_orders": 1}))
    kept = ("intent", "target", "idempotency_key", "precondition", "receipt", "readback", "outcome")
    assert [done[name] for name in kept] == [
        "Order clay", "shop/clay", "clay-1", {"open_orders": 0}, "order-7", {"open_orders": 1}, "confirmed"
    ]  # fmt: skip
    assert done["started_at"] <= done["finished_at"]
    refusal(finish(owner, effect, "failed_before_effect"), 409)
    edges = data(owner.get(f"/v1/nodes/{effect}/lineage"))["edges"]
    assert [(edge["source"], edge["type"]) for edge in edges] == [(run, "produced")]


def test_a_key_starts_an_effect_once_however_many_ask_at_once(owner):
    run = started(owner)
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda _: data(begin(owner, run)), range(8)))
    assert sum(answer["proceed"] for answer in answers) == 1
    assert len(items(owner, "effects", run_id=run)) == 1


def test_a_replayed_request_is_not_cleared_again(owner):
    run = started(owner)
    first, again = (data(begin(owner, run, key="same")) for _ in range(2))
    assert (first["proceed"], again["proceed"], again["effect"]["id"]) == (True, False, first["effect"]["id"])


def test_a_key_holds_across_the_runs_of_a_task(owner):
    task = new_task(owner)
    first = started(owner, task)
    effect = in_flight(owner, first, request={"a": 1, "b": 2})
    data(finish(owner, effect, "confirmed", receipt="order-7"))
    data(move(owner, first, "failed"))
    second = started(owner, task)
    again = data(begin(owner, second, request={"b": 2, "a": 1}))
    assert (again["proceed"], again["effect"]["id"], again["effect"]["receipt"]) == (False, effect, "order-7")
    assert "different effect" in refusal(begin(owner, second, request={"a": 2}), 409)


@pytest.mark.parametrize("outcome", ["denied", "failed_before_effect"])
def test_what_never_happened_can_be_tried_again(owner, outcome):
    run = started(owner)
    data(finish(owner, in_flight(owner, run), outcome))
    assert read(owner, "effects", in_flight(owner, run))["attempt"] == 2


def test_an_unknown_effect_blocks_everything_until_it_is_read_back(owner):
    task = new_task(owner)
    run = started(owner, task)
    effect = in_flight(owner, run)
    data(finish(owner, effect, "unknown", error="The connection dropped."))
    assert read(owner, "runs", run)["status"] == "unknown"
    blocked = [f"runs/{run}/cancel", f"runs/{run}/branch", f"runs/{run}/reconcile"]
    blocked += [f"tasks/{task}/cancel", f"tasks/{task}/resume"]
    answers = [
        begin(owner, run),
        finish(owner, effect, "confirmed"),
        *(owner.post(f"/v1/{p}") for p in blocked),
    ]
    for answer in answers:
        assert f"Nobody knows whether {effect} happened" in refusal(answer, 409)
    for nothing in (None, " ", {}):
        assert "readback" in refusal(reconcile(owner, run, effect, readback=nothing), 400)
    refusal(reconcile(owner.colleague(WORKER_SCOPES), run, effect), 403)

    data(reconcile(owner, run, effect, "failed_before_effect", "The shop lists no order."))
    assert data(owner.post(f"/v1/tasks/{task}/resume"))["status"] == "running"
    assert in_flight(owner, run) != effect


@pytest.mark.parametrize("ending", ["failed", "cancelled"])
def test_ending_a_run_in_mid_effect_blocks_its_retry(owner, ending):
    task = new_task(owner)
    run = started(owner, task)
    effect = in_flight(owner, run)
    data(move(owner, run, ending))
    for path in (f"runs/{run}/retry", f"tasks/{task}/start"):
        assert effect in refusal(owner.post(f"/v1/{path}"), 409)
    data(reconcile(owner, run, effect))
    assert not data(begin(owner, started(owner, task)))["proceed"]


def test_a_risky_effect_without_approval_is_denied_on_the_record(owner):
    run = started(owner, new_task(owner, risk="R3"))
    answer = data(begin(owner, run, risk="R0"))
    effect = answer["effect"]
    assert (answer["proceed"], effect["outcome"], effect["denial"]) == (False, "denied", "needs_approval")
    assert [event["resource_id"] for event in events(owner, kind="security.policy_denied")] == [effect["id"]]


def test_credentials_are_not_stored_with_an_effect(owner):
    run = started(owner)
    effect = in_flight(
        owner, run, target="https://ann:hunter2@shop.example/clay", request={"password": "hunter2"}
    )
    data(finish(owner, effect, "confirmed", receipt={"order": 7, "access_token": "hunter2"}))
    assert "hunter2" not in owner.get(f"/v1/effects/{effect}/history").text
    assert read(owner, "effects", effect)["receipt"]["order"] == 7
    assert len(events(owner, kind="security.secret_redacted")) == 2


def test_a_light_run_has_effects_and_never_lapses(owner, graph):
    owner.observe(run_id="nightly")
    [run] = items(owner, "runs", label="nightly")
    effect = in_flight(owner, run["id"])
    notice_lapses(graph, owner, 10**7)
    assert read(owner, "runs", run["id"])["status"] == "running"
    assert read(owner, "effects", effect)["space_id"] is run["space_id"] is run["task_id"] is None
