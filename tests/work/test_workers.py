import pytest

from tests.client import data, refusal
from tests.work.running import (
    WORKER_SCOPES,
    begin,
    events,
    hired,
    in_flight,
    items,
    move,
    new_task,
    read,
    select,
    started,
)


@pytest.fixture
def agent(owner):
    return owner.colleague(WORKER_SCOPES)


def invoke(who, worker, tool="shop.order", **fields):
    return who.post(f"/v1/workers/{worker}/tool-invocations", tool=tool, **fields)


def test_a_worker_negotiates_its_contract(owner, agent):
    worker = data(select(owner, started(owner), agent))["id"]
    assert "must be running" in refusal(invoke(agent, worker), 409)
    unspoken = agent.post(f"/v1/workers/{worker}/start", contract_versions=[7])
    assert "no contract version" in refusal(unspoken, 409)
    refusal(owner.post(f"/v1/workers/{worker}/start", contract_versions=[1]), 403)
    begun = data(agent.post(f"/v1/workers/{worker}/start", contract_versions=[7, 1], native_handle="pid 4"))
    assert (begun["status"], begun["contract_version"], begun["native_handle"]) == ("running", 1, "pid 4")


def test_a_tool_call_is_recorded_without_its_credentials(owner, agent):
    worker = hired(owner, started(owner), agent)
    call = data(invoke(agent, worker, arguments={"kilos": 25, "api_key": "hunter2"}))["id"]
    for event, fields in (
        ("started", {}),
        ("progress", {"progress": "Half"}),
        ("completed", {"result": "token=hunter2"}),
    ):
        data(agent.post(f"/v1/tool-invocations/{call}/report", event=event, **fields))
    stored = read(owner, "tool-invocations", call)
    assert (stored["arguments"], stored["result"]) == (
        {"api_key": "[redacted]", "kilos": 25},
        "token=[redacted]",
    )
    assert [event["kind"] for event in data(owner.get(f"/v1/workers/{worker}/events"))["events"]] == [
        "worker.selected",
        "worker.started",
        "worker.tool.requested",
        "security.secret_redacted",
        "worker.tool.started",
        "worker.tool.progress",
        "worker.tool.completed",
        "security.secret_redacted",
    ]


@pytest.mark.parametrize(
    ("asked", "denial"),
    [
        ({"tool": "shell"}, "outside_grant"),
        ({"tool": "mail"}, "denied_by_policy"),
        ({"target": "shopping/clay"}, "outside_scope"),
        ({"target": "shop/../bank"}, "outside_scope"),
        ({"target": "shop/clay", "risk": "R4"}, "needs_approval"),
    ],
)
def test_a_denied_tool_is_logged_and_cannot_be_reported_on(owner, agent, asked, denial):
    run = started(owner, new_task(owner, policy_overrides={"denied_tools": ["mail"]}))
    worker = hired(owner, run, agent, tool_grant=["shop.order", "mail"], resource_scope=["shop"])
    assert data(invoke(agent, worker, target="shop/clay"))["status"] == "requested"
    call = data(invoke(agent, worker, **asked))
    assert (call["status"], call["denial"]) == ("denied", denial)
    [event] = events(owner, kind="security.policy_denied")
    assert (event["resource_id"], event["run_id"], event["payload"]) == (call["id"], run, {"denial": denial})
    refusal(agent.post(f"/v1/tool-invocations/{call['id']}/report", event="completed"), 409)


def test_a_worker_cannot_get_around_its_grant(owner, agent):
    run = started(owner)
    worker = hired(owner, run, agent, tool_grant=["read"])
    refusal(select(agent, run, agent, tool_grant=["shop.order"]), 403)
    assert "worker_id" in refusal(begin(agent, run), 400)
    assert data(begin(agent, run, worker_id=worker))["effect"]["denial"] == "outside_grant"


def test_a_worker_must_be_able_to_reach_its_run(owner, agent):
    assert "private" in refusal(
        select(owner, started(owner, new_task(owner, visibility="private")), agent), 400
    )
    space = owner.space(visibility="team", workspace_id=owner.workspace("Potters", owner))
    assert "workspace" in refusal(select(owner, started(owner, new_task(owner, space_id=space)), agent), 400)


def test_steering_reaches_a_worker_as_an_event_that_names_the_words(owner, agent):
    task = new_task(owner)
    run = started(owner, task)
    worker = hired(owner, run, agent)
    data(owner.post(f"/v1/tasks/{task}/steer", instruction="Use porcelain."))
    data(owner.post(f"/v1/workers/{worker}/steer", instruction="Ten kilos only."))
    heard = data(agent.get(f"/v1/workers/{worker}/events", kind="worker.steered"))["events"]
    words = [read(agent, "steering", event["payload"]["steering_id"])["instruction"] for event in heard]
    assert words == ["Use porcelain.", "Ten kilos only."]
    of_run = agent.get(f"/v1/runs/{run}/events")
    assert {event["run_id"] for event in data(of_run)["events"]} == {run}
    assert "porcelain" not in of_run.text


def test_termination_stops_a_worker_and_leaves_its_effect_unknown(owner, agent):
    run = started(owner)
    worker = hired(owner, run, agent)
    call, effect = data(invoke(agent, worker))["id"], in_flight(agent, run, worker_id=worker)
    data(owner.post(f"/v1/workers/{worker}/terminate", reason="It is looping."))
    [event] = events(agent, kind="worker.stopped")
    assert (event["resource_id"], event["payload"]["status"]) == (worker, "terminated")
    assert read(agent, "workers", worker)["reason"] == "It is looping."
    assert read(owner, "tool-invocations", call)["status"] == "failed"
    assert read(owner, "runs", run)["status"] == read(owner, "effects", effect)["status"] == "unknown"
    assert "terminated" in refusal(invoke(agent, worker), 409)


def test_workers_pause_and_end_with_their_run(owner, agent):
    run = started(owner)
    worker = hired(owner, run, agent)
    data(move(owner, run, "paused"))
    for answer in (invoke(agent, worker), begin(agent, run, worker_id=worker)):
        assert "is paused" in refusal(answer, 409)
    data(owner.post(f"/v1/runs/{run}/cancel"))
    assert [each["status"] for each in items(owner, "workers", run_id=run)] == ["terminated"]


def test_a_worker_with_no_usable_route_cannot_start(owner, agent):
    worker = data(select(owner, started(owner), agent, route="nowhere"))
    assert (worker["status"], worker["route"]) == ("stopped", None)
    assert len(events(owner, kind="route.exhausted")) == 1
    refusal(agent.post(f"/v1/workers/{worker['id']}/start", contract_versions=[1]), 409)


def test_a_worker_gains_nothing_by_starting_or_branching_its_run(owner, agent):
    run = data(owner.post(f"/v1/tasks/{new_task(owner)}/runs"))["id"]
    hired(owner, run, agent, tool_grant=[])
    data(move(agent, run, "ready"))
    data(move(agent, run, "running"))
    refusal(select(agent, run, agent), 403)
    refusal(begin(agent, run), 400)
    refusal(agent.post(f"/v1/runs/{run}/branch"), 403)
    branch = data(owner.post(f"/v1/runs/{run}/branch"))
    refusal(move(agent, branch["id"], "running"), 403)
