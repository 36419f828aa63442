from concurrent.futures import ThreadPoolExecutor

import pytest

from claimgraph.graph.access.organizations import system
from claimgraph.graph.evidence import staleness
from claimgraph.graph.evidence.records import Observation
from claimgraph.graph.notifications import projection
from claimgraph.graph.notifications.courier import notify
from claimgraph.graph.runs.records import Run
from tests.client import cited, data, refusal
from tests.evidence.acts import retract
from tests.heads import head_of
from tests.notifications.attending import notifications, shake, tell
from tests.streams import listening
from tests.work.asking import run_in
from tests.work.running import move, started


def kinds(client, **query):
    return [e["kind"] for e in data(client.get("/v1/events", kind_prefix="notification.", **query))["events"]]


def ask(client, run_id, **fields):
    usual = {"capability": "kiln.fire", "target": "kiln-2", "risk": "R3", "consequence": "It gets hot."}
    return data(client.post("/v1/approvals", usual | {"run_id": run_id} | fields))["id"]


@pytest.mark.parametrize("step", [1000, 1])
def test_one_retraction_is_one_notification_for_each_run_that_was_told(owner, monkeypatch, step):
    monkeypatch.setattr(projection, "EVENTS_PER_STEP", step)
    agent, source = owner.colleague(), owner.observe()
    claims = {owner.claim(source, statement=s) for s in ("The kiln reaches cone 8.", "The kiln door sticks.")}
    for run in ("bisque", "bisque", "glaze"):
        tell(agent, run)
    data(retract(owner, source))
    told = notifications(agent)
    assert [(n["notification_class"], n["count"], set(n["related_ids"])) for n in told] == [
        ("monitoring", 2, claims)
    ] * 2
    assert len({n["run_id"] for n in told}) == 2
    assert notifications(agent) == told
    assert notifications(owner) == []
    refusal(owner.get(f"/v1/notifications/{told[0]['id']}"), 404)


def test_a_dispute_is_told_only_to_runs_that_were_given_the_claim_before_it(owner):
    claim = owner.claim(owner.observe())
    early, late = owner.colleague(), owner.colleague()
    tell(early)
    data(owner.post(f"/v1/claims/{claim}/sources", sources=cited(contradicts=[owner.observe("It did not.")])))
    assert tell(late)["items"]
    assert [len(notifications(each)) for each in (early, late)] == [1, 0]
    data(owner.post(f"/v1/claims/{claim}/revoke", expected_version=1))
    assert [len(notifications(each)) for each in (early, late)] == [2, 1]


def test_going_stale_is_told_and_turning_fresh_is_not(owner, graph, operator):
    def flag(tx, caller, stale):
        found = tx.get(Observation, source)
        staleness.set_stale(tx, [found], tx.emit("observation.checked", found), stale=stale)

    claim = owner.claim(source := owner.observe())
    tell(owner)
    graph.write(operator, flag, True)
    graph.write(operator, flag, False)
    assert [n["related_ids"] for n in notifications(owner)] == [[claim]]


def test_nobody_is_told_of_a_record_that_they_can_no_longer_see(owner):
    agent = owner.colleague()
    team = {"workspace_id": owner.workspace("Glaze", owner, agent), "visibility": "team"}
    sources = [owner.observe(text, **team) for text in "ab"]
    for source, statement in zip(sources, ("The kiln reaches cone 8.", "The kiln door sticks."), strict=True):
        owner.claim(source, statement=statement, **team)
    tell(agent)
    data(retract(owner, sources[0]))
    (told,) = notifications(agent)
    owner.remove_member(team["workspace_id"], agent)
    data(retract(owner, sources[1]))
    assert notifications(agent) == []
    refusal(agent.get(f"/v1/notifications/{told['id']}"), 404)
    assert len(notifications(owner, view="organization")) == 1


def test_many_at_once_make_each_notification_once(owner, graph):
    for n in range(5):
        shake(owner, f"run {n}")
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: graph.perform(system(owner.org_id), projection.catch_up), range(6)))
    assert kinds(owner) == ["notification.created"] * 5


def test_without_runs_or_approvals_the_ledger_is_left_alone(owner, graph):
    owner.claim(source := owner.observe())
    data(retract(owner, source))
    head = head_of(graph, owner.org_id)
    graph.perform(system(owner.org_id), notify)
    assert notifications(owner) == []
    assert head_of(graph, owner.org_id) == head


def test_a_request_goes_to_the_people_who_can_decide_it_and_is_settled_by_the_decision(owner):
    agent, second = owner.colleague(), owner.colleague(principal_kind="human")
    bystander = owner.colleague(["notifications:read"], principal_kind="human")
    approval = ask(agent, started(agent))
    assert [len(notifications(each)) for each in (owner, second, bystander, agent)] == [1, 1, 0, 0]
    data(owner.post(f"/v1/approvals/{approval}/decide", decision="approve"))
    (mine,), (theirs,), (answer,) = map(notifications, (owner, second, agent))
    assert (mine["status"], theirs["status"], bool(theirs["settled_at"])) == ("acted", "unread", True)
    assert (answer["template"], answer["notification_class"]) == ("approval.approved", "outcome")
    assert data(second.get(theirs["link"]))["id"] == approval
    assert kinds(second) == ["notification.created", "notification.updated"]


def test_a_request_does_not_go_to_someone_who_only_reads_its_workspace(owner):
    agent, reader = owner.colleague(), owner.colleague(principal_kind="human")
    workspace = owner.workspace("Glaze", owner, agent)
    owner.add_member(workspace, reader, "reader")
    approval = ask(agent, run_in(agent, owner.space(visibility="team", workspace_id=workspace)))
    refusal(reader.post(f"/v1/approvals/{approval}/decide", decision="approve"), 404)
    assert [len(notifications(each)) for each in (owner, reader)] == [1, 0]


def test_a_private_request_goes_to_its_approver_and_does_not_name_the_run(owner):
    other = owner.colleague(principal_kind="human")
    approval = ask(owner.colleague(), "firing")
    assert [(n["resource_id"], n["run_id"]) for n in notifications(owner)] == [(approval, None)]
    assert notifications(other) == []


@pytest.mark.parametrize(
    ("to", "fields", "expected"),
    [
        ("waiting_user", {}, "action_required"),
        ("failed", {}, "outcome"),
        ("failed", {"outcome": "budget_exceeded"}, "security_or_budget"),
    ],
)
def test_a_run_that_stops_tells_its_owner(owner, to, fields, expected):
    data(move(owner, run := started(owner), to, **fields))
    (told,) = notifications(owner)
    assert (told["notification_class"], told["run_id"]) == (expected, run)
    assert data(owner.get(told["link"]))["task_id"] == told["task_id"]
    assert notifications(owner, notification_class=expected, space_id=told["space_id"]) == [told]


def test_more_of_the_same_joins_a_notification_until_it_is_read(owner, graph, operator):
    def finish_steps(tx, caller):
        for _ in range(2):
            tx.emit("step.completed", tx.get(Run, run))

    run = started(owner)
    for _ in range(2):
        graph.write(operator, finish_steps)
        (first,) = notifications(owner)
    data(owner.post(f"/v1/notifications/{first['id']}/read"))
    graph.write(operator, finish_steps)
    assert [(n["notification_class"], n["count"]) for n in notifications(owner)] == [
        ("progress", 4),
        ("progress", 2),
    ]
    assert "notification.grouped" in kinds(owner)


def test_news_from_outside_runs_begins_when_a_policy_is_set(owner, graph, operator):
    def conflict(tx, caller):
        tx.emit("source.conflicted", tx.get(Observation, source))

    source = owner.observe()
    graph.write(operator, conflict)
    data(owner.post("/v1/notification-policy"))
    graph.write(operator, conflict)
    assert [n["count"] for n in notifications(owner)] == [1]


def test_a_muted_class_is_kept_as_suppressed_under_the_policy_of_its_day(owner):
    data(owner.post("/v1/notification-policy", muted=["monitoring"]))
    shake(owner)
    (muted,) = notifications(owner, status="suppressed")
    data(owner.post("/v1/notification-policy"))
    shake(owner)
    assert [n["policy"]["muted"] for n in notifications(owner)] == [["monitoring"], []]
    assert kinds(owner, resource_id=muted["id"]) == ["notification.suppressed"]
    assert "muted[0]" in refusal(owner.post("/v1/notification-policy", muted=["action_required"]), 400)


def test_a_subscriber_follows_a_notification_through_its_life(owner):
    with listening(owner, "/v1/notifications/stream") as stream:
        shake(owner)
        news = next(stream)
        path = f"/v1/notifications/{news['notification']['id']}"
        verbs = ("display", "read", "read", "dismiss", "act", "archive")
        moved = [data(owner.post(f"{path}/{verb}"))["status"] for verb in verbs]
        assert moved == ["unread", "read", "read", "dismissed", "acted", "archived"]
        heard = [news["kind"], *(next(stream)["kind"] for _ in range(5))]
    assert heard == [
        f"notification.{k}" for k in ("created", "displayed", "read", "dismissed", "acted", "archived")
    ]


def test_only_those_who_could_decide_a_request_are_told_of_it(owner):
    requester = owner.colleague(["*"], principal_kind="human")
    puppet, modest = (
        each.colleague(["*"], principal_kind="human", max_trust="asserted") for each in (requester, owner)
    )
    action = ask(requester, started(requester))
    claim = owner.claim(owner.observe(visibility="organization"))
    lift = data(requester.post("/v1/approvals/claims", claim_id=claim, consequence="It is taught."))["id"]
    for person, told in ((owner, {action, lift}), (modest, {action}), (puppet, set()), (requester, set())):
        assert {each["resource_id"] for each in notifications(person)} == told


@pytest.mark.parametrize("halt", ["blocked", "failed"])
def test_a_step_that_halts_tells_the_owner_holds_back_the_next_and_can_start_again(owner, halt):
    task = data(owner.post("/v1/tasks", space_id=owner.space(), title="Fire", goal="It is fired."))["id"]
    plan = [{"key": "load", "title": "Load"}, {"key": "fire", "title": "Fire", "depends_on": ["load"]}]
    data(owner.post(f"/v1/tasks/{task}/plan", steps=plan))
    run = data(owner.post(f"/v1/tasks/{task}/start"))["id"]
    step = {each["key"]: each["id"] for each in data(owner.get("/v1/steps", run_id=run))["items"]}
    for to in ("started", halt):
        data(owner.post(f"/v1/steps/{step['load']}/transition", to=to))
    [told] = notifications(owner, notification_class="progress")
    assert (told["template"], told["resource_id"], told["run_id"]) == (f"step.{halt}", step["load"], run)
    assert "waits for" in refusal(owner.post(f"/v1/steps/{step['fire']}/transition", to="started"), 409)
    assert data(owner.post(f"/v1/steps/{step['load']}/transition", to="started"))["status"] == "started"
