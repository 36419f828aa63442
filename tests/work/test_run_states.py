from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.client import data, refusal
from tests.work.running import WORKER_SCOPES, begin, events, items, move, new_task, read, select, started

ALLOWED = {
    "draft": "ready cancelled",
    "ready": "running cancelled",
    "running": "waiting_dependency waiting_user paused verifying interrupted unknown failed cancelled",
    "waiting_dependency": "running cancelled",
    "waiting_user": "running cancelled",
    "paused": "running cancelled",
    "interrupted": "running cancelled",
    "unknown": "running cancelled",
    "verifying": "completed running failed cancelled",
    "completed": "",
    "failed": "",
    "cancelled": "",
}
PATHS = {
    "draft": [],
    "ready": ["ready"],
    "running": ["ready", "running"],
    "completed": ["ready", "running", "verifying", "completed"],
}


def run_in(who, space, state):
    run = data(who.post(f"/v1/tasks/{new_task(who, space_id=space)}/runs"))["id"]
    for to in PATHS.get(state, ["ready", "running", state]):
        data(move(who, run, to))
    if state in ("interrupted", "unknown"):
        data(who.post(f"/v1/runs/{run}/reconcile"))
    return run


@pytest.mark.parametrize("state", ALLOWED)
def test_every_pair_of_states_is_allowed_or_refused(owner, state):
    space = owner.space()
    for to in ALLOWED:
        run = run_in(owner, space, state)
        if to in ALLOWED[state].split():
            assert data(move(owner, run, to))["status"] == to
        else:
            assert f"is {state}, and cannot become {to}" in refusal(move(owner, run, to), 409)
            assert read(owner, "runs", run)["status"] == state


def test_a_task_follows_its_run(owner):
    task = new_task(owner)
    run, seen = started(owner, task), []
    for to in ("paused", "running", "waiting_user", "running", "verifying", "completed"):
        data(move(owner, run, to))
        seen.append(read(owner, "tasks", task)["status"])
    assert seen == ["paused", "running", "blocked", "running", "running", "completed"]
    assert read(owner, "runs", run)["outcome"] == "succeeded"
    kinds = {event["kind"] for event in events(owner)}
    assert kinds >= {"task.created", "task.updated", "task.blocked", "task.completed"}
    assert kinds >= {"run.started", "run.paused", "run.resumed", "run.completed"}
    assert "is completed" in refusal(owner.post(f"/v1/tasks/{task}/start"), 409)


def test_a_task_outlives_a_failed_run(owner):
    task = new_task(owner)
    first = started(owner, task, heartbeat_seconds=900)
    refusal(owner.post(f"/v1/runs/{first}/retry"), 409)
    assert data(move(owner, first, "failed", outcome="budget_exceeded"))["outcome"] == "budget_exceeded"
    assert read(owner, "tasks", task)["status"] == "ready"

    second = data(owner.post(f"/v1/runs/{first}/retry"))
    assert [second[name] for name in ("retry_of", "attempt", "status", "heartbeat_seconds")] == [
        first,
        2,
        "ready",
        900,
    ]
    refusal(owner.post(f"/v1/runs/{first}/retry"), 409)
    assert started(owner, task) == second["id"] == read(owner, "tasks", task)["current_run_id"]
    assert [run["status"] for run in items(owner, "runs", task_id=task)] == ["failed", "running"]


def test_orders_to_a_task_reach_all_its_runs(owner):
    task = new_task(owner)
    data(owner.post(f"/v1/runs/{started(owner, task)}/branch"))
    started(owner, task)
    for order, status in (("pause", "paused"), ("resume", "running"), ("cancel", "cancelled")):
        assert data(owner.post(f"/v1/tasks/{task}/{order}"))["status"] == status
        assert [run["status"] for run in items(owner, "runs", task_id=task)] == [status, status]
    assert "cancelled" in refusal(owner.post(f"/v1/tasks/{task}/start"), 409)


def test_a_task_is_running_while_any_branch_is(owner):
    task = new_task(owner)
    parent = started(owner, task)
    data(owner.post(f"/v1/runs/{parent}/branch"))
    data(move(owner, started(owner, task), "failed"))
    shown = read(owner, "tasks", task)
    assert (shown["status"], shown["current_run_id"]) == ("running", parent)


def test_of_those_who_take_a_task_at_once_one_wins(owner):
    task, agents = new_task(owner), [owner.colleague(WORKER_SCOPES) for _ in range(6)]
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda agent: agent.post(f"/v1/tasks/{task}/start"), agents))
    assert sorted(answer.status_code for answer in answers) == [201, *[409] * 5]
    assert len(items(owner, "runs", task_id=task)) == 1


def test_of_two_endings_at_once_one_wins(owner):
    run = started(owner)
    data(move(owner, run, "verifying"))
    with ThreadPoolExecutor(2) as pool:
        answers = list(pool.map(lambda to: move(owner, run, to), ["completed", "failed"]))
    assert sorted(answer.status_code for answer in answers) == [200, 409]


def test_only_a_runs_principals_name_it_or_report_for_it(owner):
    run, agent = started(owner), owner.colleague(WORKER_SCOPES)
    asked = {"subject_id": "kiln", "task": "kiln", "max_tokens": 500, "run_id": run}
    refusal(agent.post("/v1/context/compile", asked), 404)
    for answer in (move(agent, run, "failed"), agent.post(f"/v1/runs/{run}/heartbeat"), begin(agent, run)):
        assert "starter and its workers" in refusal(answer, 403)

    worker = data(select(owner, run, agent))["id"]
    context = data(agent.post("/v1/context/compile", asked))["context_id"]
    told = data(owner.get("/v1/context", run_id=run, view="organization"))["contexts"]
    assert [each["context_id"] for each in told] == [context]
    data(owner.post(f"/v1/workers/{worker}/terminate"))
    refusal(agent.post("/v1/context/compile", asked), 404)


def test_hidden_and_foreign_work_looks_absent(owner, stranger):
    task = new_task(owner, visibility="private")
    plan = data(owner.post(f"/v1/tasks/{task}/plan", steps=[{"key": "a", "title": "Load"}]))["id"]
    run = started(owner, task)
    worker, effect = data(select(owner, run, owner))["id"], data(begin(owner, run))["effect"]["id"]
    step = items(owner, "steps", run_id=run)[0]["id"]
    records = {"tasks": task, "plans": plan, "runs": run, "workers": worker, "effects": effect, "steps": step}
    acts = [f"tasks/{task}/{verb}" for verb in ("start", "runs", "pause", "resume", "cancel")]
    acts += [f"runs/{run}/{verb}" for verb in ("cancel", "heartbeat", "reconcile", "retry", "branch")]
    acts += [f"workers/{worker}/{verb}" for verb in ("stop", "terminate")]
    reads = [f"runs/{run}/inputs", f"runs/{run}/events", f"workers/{worker}/events"]
    for outsider in (stranger, owner.colleague()):
        for path in reads + [f"{kind}/{record_id}" for kind, record_id in records.items()]:
            refusal(outsider.get(f"/v1/{path}"), 404)
        for path in acts:
            refusal(outsider.post(f"/v1/{path}"), 404)
        refusal(begin(outsider, run), 404)
        refusal(outsider.post(f"/v1/effects/{effect}/finish", outcome="confirmed"), 404)
        assert not any(items(outsider, kind) for kind in records)
        assert not [event for event in events(outsider) if event["run_id"]]
