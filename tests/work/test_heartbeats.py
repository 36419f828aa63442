from claimgraph.graph.work import pulses
from tests.client import data, refusal
from tests.clocks import ahead
from tests.work.running import events, in_flight, items, move, notice_lapses, read, reconcile, started


def test_heartbeats_add_usage_and_leave_version_and_history_alone(owner):
    run = started(owner)
    before = read(owner, "runs", run)
    for _ in range(20):
        data(owner.post(f"/v1/runs/{run}/heartbeat", usage={"input_tokens": 5, "cost_micros": 2}))
    spent = {"input_tokens": 100, "output_tokens": 0, "cost_micros": 40}
    [now] = items(owner, "runs")
    assert (now["usage"], now["version"]) == (spent, before["version"])
    assert now["heartbeat_at"] > before["heartbeat_at"]
    assert len(items(owner, f"runs/{run}/history")) == before["version"]
    assert len(events(owner, kind="worker.heartbeat")) == 1

    data(owner.post(f"/v1/runs/{run}/checkpoint", state=1))
    data(move(owner, run, "failed", expected_version=before["version"]))
    assert read(owner, "runs", run)["usage"] == spent
    refusal(owner.post(f"/v1/runs/{run}/heartbeat"), 409)


def test_a_silent_run_is_interrupted_and_resumes_only_once_reconciled(owner, graph):
    run, patient, paused = started(owner), started(owner, heartbeat_seconds=3600), started(owner)
    data(move(owner, paused, "paused"))
    notice_lapses(graph, owner, 600)
    statuses = {each["id"]: each["status"] for each in items(owner, "runs")}
    assert statuses == {run: "interrupted", patient: "running", paused: "paused"}
    assert data(owner.post(f"/v1/runs/{run}/heartbeat"))["status"] == "interrupted"
    for _ in range(2):
        assert "Reconcile it" in refusal(move(owner, run, "running"), 409)
        data(owner.post(f"/v1/runs/{run}/reconcile"))
        data(move(owner, run, "running"))
        data(move(owner, run, "interrupted"))


def test_a_run_that_falls_silent_in_mid_effect_is_unknown(owner, graph):
    run = started(owner)
    first, second = in_flight(owner, run), in_flight(owner, run, idempotency_key="clay-2")
    notice_lapses(graph, owner, 600)
    assert read(owner, "runs", run)["status"] == read(owner, "effects", first)["outcome"] == "unknown"
    assert data(reconcile(owner, run, first))["reconciled_at"] is None
    assert second in refusal(move(owner, run, "running"), 409)
    data(reconcile(owner, run, second))
    data(move(owner, run, "running"))


def test_a_heartbeat_puts_off_the_lapse(owner, graph, operator):
    run = started(owner, heartbeat_seconds=1000)
    later = ahead(graph, seconds=900)
    later.write(operator, pulses.beat, run, pulses.Heartbeat())
    notice_lapses(graph, owner, 1500)
    assert read(owner, "runs", run)["status"] == "running"
    notice_lapses(graph, owner, 2500)
    assert read(owner, "runs", run)["status"] == "interrupted"


def test_a_run_that_falls_silent_while_verifying_is_interrupted(owner, graph):
    run = started(owner)
    data(move(owner, run, "verifying"))
    notice_lapses(graph, owner, 600)
    assert read(owner, "runs", run)["status"] == "interrupted"
