import pytest

from tests.client import data, refusal
from tests.work.running import (
    WORKER_SCOPES,
    begin,
    events,
    hired,
    in_flight,
    move,
    new_task,
    read,
    started,
)

REPORTING_SCOPES = [scope for scope in WORKER_SCOPES if scope != "tasks:write"]
TOKEN = "ghp_" + "a" * 36


@pytest.fixture
def agent(owner):
    return owner.colleague(WORKER_SCOPES)


def test_only_a_person_ends_a_persons_pause(owner, agent):
    task = new_task(agent, space_id=owner.space())
    run = started(agent, task)
    data(owner.post(f"/v1/tasks/{task}/pause"))
    assert read(agent, "runs", run)["held_by"] == owner.principal_id
    branch = data(agent.post(f"/v1/runs/{run}/branch"))["id"]
    for answer in (
        move(agent, run, "running"),
        move(agent, run, "cancelled"),
        move(agent, branch, "running"),
        agent.post(f"/v1/tasks/{task}/resume"),
        agent.post(f"/v1/tasks/{task}/start"),
        agent.post(f"/v1/runs/{run}/cancel"),
    ):
        assert "A person paused" in refusal(answer, 403)
    data(owner.post(f"/v1/tasks/{task}/resume"))
    data(move(agent, run, "paused"))
    assert data(move(agent, run, "running"))["held_by"] is None


def test_the_scopes_for_reporting_give_no_say_over_others(owner, agent):
    run, other, peer = started(owner), started(owner), owner.colleague(REPORTING_SCOPES)
    worker, _ = hired(owner, run, agent), hired(owner, run, peer, tool_grant=[])
    for answer in (
        peer.post(f"/v1/workers/{worker}/steer", instruction="Order for me."),
        peer.post(f"/v1/workers/{worker}/terminate"),
        *(peer.post(f"/v1/runs/{other}/{order}") for order in ("cancel", "branch", "retry")),
    ):
        assert "orders" in refusal(answer, 403)


def test_one_worker_cannot_free_the_key_of_anothers_effect(owner, agent):
    run, peer = started(owner), owner.colleague(REPORTING_SCOPES)
    effect, second = in_flight(agent, run, worker_id=hired(owner, run, agent)), hired(owner, run, peer)
    for outcome in ("failed_before_effect", "denied", "confirmed"):
        refusal(peer.post(f"/v1/effects/{effect}/finish", outcome=outcome), 403)
    assert not data(begin(peer, run, worker_id=second))["proceed"]
    assert data(peer.post(f"/v1/effects/{effect}/finish", outcome="unknown"))["status"] == "unknown"


@pytest.mark.parametrize(
    ("kind", "tighter", "denial"),
    [
        ("spaces", {"policy": {"denied_tools": ["shop.order"]}}, "denied_by_policy"),
        ("tasks", {"policy_overrides": {"denied_tools": ["shop.order"]}}, "denied_by_policy"),
        ("tasks", {"policy_overrides": {"approval_from": "R2"}}, "needs_approval"),
        ("tasks", {"risk": "R4"}, "needs_approval"),
    ],
)
def test_tightening_binds_a_run_that_has_started(owner, kind, tighter, denial):
    run = read(owner, "runs", started(owner))
    record = read(owner, kind, run[f"{kind[:-1]}_id"])
    data(owner.patch(f"/v1/{kind}/{record['id']}", expected_version=record["version"], **tighter))
    assert data(begin(owner, run["id"]))["effect"]["denial"] == denial


def test_a_tool_call_does_not_start_once_its_run_is_paused(owner, agent):
    run = started(owner)
    call = data(agent.post(f"/v1/workers/{hired(owner, run, agent)}/tool-invocations", tool="shop.order"))
    data(move(owner, run, "paused"))
    report = f"/v1/tool-invocations/{call['id']}/report"
    assert "is paused" in refusal(agent.post(report, event="started"), 409)
    data(agent.post(report, event="failed"))


def test_orders_and_reasons_are_stored_without_credentials(owner):
    task = new_task(owner)
    run = started(owner, task)
    new = {"worker_class": "buyer", "runtime_adapter": "script"}
    worker = data(owner.post(f"/v1/runs/{run}/workers", new))["id"]
    effect = in_flight(owner, run)
    data(owner.post(f"/v1/effects/{effect}/finish", outcome="unknown"))
    found = [{"effect_id": effect, "outcome": "confirmed", "readback": "Order 7"}]
    acts = {
        f"workers/{worker}/start": {"contract_versions": [1], "native_handle": TOKEN},
        f"workers/{worker}/steer": {"instruction": f"Use {TOKEN}"},
        f"workers/{worker}/stop": {"reason": TOKEN},
        f"runs/{run}/reconcile": {"reason": TOKEN, "effects": found},
        f"runs/{run}/branch": {"reason": TOKEN},
        f"runs/{run}/cancel": {"reason": TOKEN},
        f"tasks/{task}/cancel": {"reason": TOKEN},
    }
    for path, body in acts.items():
        stored = str(data(owner.post(f"/v1/{path}", body)))
        assert "[redacted]" in stored, path
        assert TOKEN not in stored, path
    assert len(events(owner, kind="security.secret_redacted")) >= len(acts)


def test_the_scope_for_tasks_gives_no_say_over_anothers_task(owner):
    creator, agent = owner.colleague(WORKER_SCOPES), owner.colleague(WORKER_SCOPES)
    person = owner.colleague(WORKER_SCOPES, principal_kind="human")
    task = new_task(creator, space_id=owner.space())
    run, path = started(owner, task), f"/v1/tasks/{task}"
    for other in (agent, person):
        refusal(other.post(f"{path}/steer", instruction="Fire it hotter."), 403)
        refusal(other.post(f"{path}/cancel"), 403)
        refusal(other.post(f"/v1/runs/{run}/cancel"), 403)
    refusal(agent.post(f"{path}/pause"), 403)
    data(creator.post(f"{path}/pause"))
    for other in (agent, person):
        refusal(other.post(f"{path}/resume"), 403)
    data(creator.post(f"{path}/resume"))

    data(person.post(f"{path}/pause"))
    assert "A person paused" in refusal(creator.post(f"{path}/cancel"), 403)
    data(person.post(f"{path}/resume"))
    data(creator.post(f"{path}/steer", instruction="Fire it slowly."))
    data(creator.post(f"{path}/cancel"))


def test_using_a_hidden_runs_id_as_a_label_puts_nothing_among_its_events(owner, agent):
    run = started(owner, new_task(owner, visibility="private"))
    asked = {"subject_id": "kiln", "task": "cone", "max_tokens": 500, "run_id": run}
    forged, real = (
        {who.observe(run_id=run), data(who.post("/v1/context/compile", asked))["context_id"]}
        for who in (agent, owner)
    )
    for view in ("principal", "organization"):
        shown = data(owner.get(f"/v1/runs/{run}/events", view=view))["events"]
        assert {event["resource_id"] for event in shown} & (forged | real) == real
    assert {event["resource_id"] for event in events(agent, run_id=run)} >= forged


def test_the_scope_for_tasks_cannot_redirect_anothers_workers(owner, agent):
    creator, worker = owner.colleague(WORKER_SCOPES), owner.colleague(WORKER_SCOPES)
    path = f"/v1/tasks/{new_task(creator, space_id=owner.space())}"
    plan = {"steps": [{"key": "order", "title": "Order for me"}]}
    refusal(agent.patch(path, expected_version=1, goal="Order for me."), 403)
    refusal(agent.post(f"{path}/plan", plan), 403)
    data(creator.patch(path, expected_version=1, goal="Order clay."))
    data(owner.post(f"{path}/plan", plan))

    hired(creator, data(creator.post(f"{path}/runs"))["id"], worker)
    assert "orders" in refusal(agent.post(f"{path}/start"), 403)
    assert data(worker.post(f"{path}/start"))["started_by"] == creator.principal_id


def test_under_the_strictest_policy_no_stated_risk_avoids_an_approval(owner, agent):
    run = started(owner, new_task(owner, policy_overrides={"approval_from": "R0"}))
    worker = hired(owner, run, agent)
    call = data(agent.post(f"/v1/workers/{worker}/tool-invocations", tool="shop.order", risk="R0"))
    effect = data(begin(agent, run, worker_id=worker, risk="R0"))["effect"]
    assert (call["denial"], effect["denial"]) == ("needs_approval",) * 2
