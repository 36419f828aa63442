from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from uuid import uuid4

import pytest

from claimgraph.graph import clock
from claimgraph.graph.access import keys
from claimgraph.graph.access.organizations import NewOrganization, system
from claimgraph.graph.chores import CHORES
from claimgraph.graph.errors import Conflict, Forbidden
from claimgraph.graph.runs.naming import named_run
from claimgraph.graph.service import ClaimGraph
from claimgraph.graph.work.approvals import deciding, grants, requests
from claimgraph.graph.work.approvals.grants import require_approval
from claimgraph.graph.work.approvals.records import Approval
from tests.client import data, refusal
from tests.work.asking import agent_of, events_about, kinds_about, person_of, run_in
from tests.work.running import new_task

ORDER = {"capability": "email.send", "target": "clay@example.com", "risk": "R3"}


@pytest.fixture
def agent(owner):
    return agent_of(owner)


@pytest.fixture
def run(agent, space):
    return run_in(agent, space)


def asking(client, run, **fields):
    return client.post("/v1/approvals", **ORDER | {"run_id": run, "consequence": "Buys stoneware."} | fields)


def ask(client, run, **fields):
    return data(asking(client, run, **fields), 201)["id"]


def decide(client, approval, decision="approve", **fields):
    return client.post(f"/v1/approvals/{approval}/decide", decision=decision, **fields)


def attempt(client, run, **fields):
    """The approval under which an effect started, or why it did not."""
    sent = ORDER | {"intent": "Order clay.", "idempotency_key": uuid4().hex} | fields
    effect = data(client.post(f"/v1/runs/{run}/effects", sent))["effect"]
    return effect["denial"] or effect["approval_id"]


def test_risk_from_r3_needs_approval_unless_the_space_moves_the_line(owner, agent, run):
    assert [attempt(agent, run, risk=risk) for risk in ("R2", "R3")] == [None, "needs_approval"]
    lax = run_in(agent, space := owner.space(policy={"approval_from": "R5"}))
    assert attempt(agent, lax, risk="R4") is None
    data(owner.patch(f"/v1/spaces/{space}", expected_version=1, policy={"approval_from": "R1"}))
    assert attempt(agent, lax, risk="R1") == "needs_approval"


def test_a_grant_for_once_covers_exactly_what_was_asked_and_is_used_up(owner, agent, run):
    approval = ask(agent, run)
    assert attempt(agent, run) == "needs_approval"
    assert data(decide(owner, approval))["decided_by"] == owner.principal_id
    for other in ({"capability": "email.delete"}, {"target": "glaze@example.com"}, {"risk": "R4"}):
        assert attempt(agent, run, **other) == "needs_approval"
    assert [attempt(agent, run), attempt(agent, run)] == [approval, "needs_approval"]
    assert kinds_about(agent, approval) == ["approval.requested", "approval.approved", "approval.used"]
    assert {event["run_id"] for event in events_about(agent, approval)} == {run}
    assert not any(word in str(events_about(agent, approval)) for word in ("clay", "email", "stoneware"))


@pytest.mark.parametrize(("scope", "reach"), [("run", 1), ("space", 2), ("global", 3)])
def test_a_lasting_grant_reaches_as_far_as_its_scope(owner, agent, space, run, scope, reach):
    data(decide(owner, approval := ask(agent, run, scope=scope, target="*")))
    runs = [run, run_in(agent, space), run_in(agent, owner.space())]
    assert [attempt(agent, each) for each in runs] == [approval] * reach + ["needs_approval"] * (3 - reach)
    other = agent_of(owner)
    assert attempt(other, run_in(other, space)) == "needs_approval"
    data(owner.post(f"/v1/approvals/{approval}/revoke"))
    assert attempt(agent, run) == "needs_approval"


def test_a_grant_for_a_step_covers_no_other(owner, agent, space):
    task = new_task(agent, space_id=space)
    data(agent.post(f"/v1/tasks/{task}/plan", steps=[{"key": key, "title": key} for key in "ab"]))
    run = data(agent.post(f"/v1/tasks/{task}/start"))["id"]
    first, second = [step["id"] for step in data(agent.get("/v1/steps", run_id=run))["items"]]
    for step in (first, second):
        data(agent.post(f"/v1/steps/{step}/transition", to="started"))
    assert "step_id" in refusal(asking(agent, run, scope="step"), 400)
    data(decide(owner, approval := ask(agent, run, scope="step", step_id=first)))
    found = [attempt(agent, run, step_id=step) for step in (first, first, second, None)]
    assert found == [approval, approval, "needs_approval", "needs_approval"]


def test_a_decider_can_narrow_a_grant_and_only_a_manager_gives_a_wide_one(owner, agent, run):
    person, approval = person_of(owner), ask(agent, run, scope="global")
    refusal(decide(person, approval), 403)
    refusal(decide(person, approval, scope="space"), 403)
    assert data(decide(person, approval, scope="run"))["grant"]["scope"] == "run"
    assert "wider" in refusal(decide(owner, ask(agent, run), scope="run"), 400)


def test_only_a_person_who_is_independent_of_the_requester_decides(owner, space):
    requester = person_of(owner, ["*"])
    approval = ask(requester, run_in(requester, space))
    puppet = person_of(requester, ["*"])
    borrowed = person_of(requester, principal_id=owner.principal_id)
    for decider in (requester, puppet, person_of(puppet), borrowed, owner.colleague()):
        refusal(decide(decider, approval), 403)
    refusal(decide(person_of(owner, ["approvals:write"]), approval), 403)
    assert data(decide(owner, approval, "reject", reason="Too much."))["status"] == "rejected"


def test_of_many_deciders_one_wins(owner, agent, run):
    approval, people = ask(agent, run), [person_of(owner) for _ in range(6)]
    with ThreadPoolExecutor(6) as pool:
        answers = pool.map(decide, people, [approval] * 6, ["approve", "reject"] * 3)
        assert sorted(answer.status_code for answer in answers) == [200, *[409] * 5]
    assert len(kinds_about(owner, approval)) == 2


def test_a_retry_asks_once_and_decides_once(owner, agent, run):
    first, again = (data(asking(agent, run, key="ask")) for _ in range(2))
    assert first == again
    assert data(decide(owner, first["id"], key="yes")) == data(decide(owner, first["id"], key="yes"))


def test_a_private_runs_request_goes_to_one_person(owner, agent, stranger):
    bystander, named = person_of(owner), person_of(owner)
    usual, chosen = ask(agent, "my-label"), ask(agent, "my-label", approver_id=named.principal_id)
    for reader, seen in [(owner, [usual]), (named, [chosen]), (bystander, []), (agent, [usual, chosen])]:
        assert [each["id"] for each in data(reader.get("/v1/approvals", status="pending"))["items"]] == seen
    for outsider in (bystander, stranger):
        refusal(outsider.get(f"/v1/approvals/{usual}"), 404)
        refusal(decide(outsider, usual), 404)
    approved = data(decide(owner, usual))
    assert approved["space_id"] is None
    refusal(owner.get(f"/v1/runs/{approved['run_id']}"), 404)
    assert "approver_id" in refusal(asking(agent, "my-label", approver_id=agent.principal_id), 400)


def test_only_a_runs_principals_ask_and_only_deciders_revoke_for_others(owner, agent, run):
    other, approval = agent_of(owner), ask(agent, run)
    refusal(asking(other, run), 404)
    refusal(other.post(f"/v1/approvals/{approval}/revoke"), 403)
    assert data(agent.post(f"/v1/approvals/{approval}/revoke"))["status"] == "revoked"
    refusal(decide(owner, approval), 409)


def test_expiry_holds_before_the_chore_announces_it(empty_store):
    now = [clock.now()]
    with ClaimGraph(empty_store.open_store(), lambda: now[0]) as graph:
        person = graph.keyring.look_up(graph.create_organization(NewOrganization(name="Test")).api_key)
        key = graph.write(person, keys.issue, keys.NewKey(label="agent", scopes=["*"]))
        agent, yes = graph.keyring.look_up(key.api_key), deciding.Verdict(decision="approve")
        new = requests.NewApproval(run_id="label", consequence="Buys.", scope="run", **ORDER)
        granted, waiting = (graph.write(agent, requests.request, new).id for _ in range(2))
        graph.write(person, deciding.decide, granted, yes)

        def act(tx, caller):
            return require_approval(tx, caller, named_run(tx, caller, "label"), **ORDER)

        def statuses_after_the_chore():
            graph.perform(system(person.org_id), grants.expire_lapsed)
            return [each.status for each in graph.read(agent, lambda reader, _: reader.find(Approval))]

        assert statuses_after_the_chore() == ["approved", "pending"]
        assert graph.write(agent, act) == granted
        now[0] = clock.shifted(now[0], timedelta(days=31))
        with pytest.raises(Forbidden):
            graph.write(agent, act)
        with pytest.raises(Conflict, match="expired"):
            graph.write(person, deciding.decide, waiting, yes)
        assert statuses_after_the_chore() == ["expired", "expired"]
    assert grants.expire_lapsed in [chore.work for chore in CHORES]


def test_a_request_that_nobody_could_decide_is_refused(owner, space):
    person_of(owner)
    for run in (run_in(owner, space), "my-label"):
        assert "have it ask" in refusal(asking(owner, run), 409)


def test_a_request_is_as_risky_as_its_task_so_that_its_grant_is_of_use(owner, agent, space):
    run = run_in(agent, space, risk="R4")
    approved = data(decide(owner, ask(agent, run)))
    assert (approved["risk"], attempt(agent, run)) == ("R4", approved["id"])


def test_a_request_expires_with_its_run(owner, agent, run):
    approval = ask(agent, run, scope="global")
    data(agent.post(f"/v1/runs/{run}/cancel"))
    assert "expired" in refusal(decide(owner, approval), 409)


def test_a_request_keeps_no_credential_and_its_grant_still_covers_only_its_target(owner, agent, run):
    target = "https://shop.example/order?token=hunter2"
    approved = data(decide(owner, ask(agent, run, target=target, consequence=target, previews=[target])))
    assert "hunter2" not in str(approved)
    for other in (target + "3", approved["target"]):
        assert attempt(agent, run, target=other) == "needs_approval"
    assert attempt(agent, run, target=target) == approved["id"]
