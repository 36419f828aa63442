import pytest

from tests.client import cited, data, refusal
from tests.work.running import WORKER_SCOPES, items, move, new_task, read, started

LOAD = {"key": "load", "title": "Load the kiln"}
FIRE = {
    "key": "fire",
    "title": "Fire it",
    "depends_on": ["load"],
    "acceptance_criteria": [{"key": "cone", "description": "Cone 8 is down.", "check": {"cone": 8}}],
}


def planned(who, *steps, task=None):
    task = task or new_task(who)
    data(who.post(f"/v1/tasks/{task}/plan", steps=list(steps)))
    return task


def states(who, run):
    return {step["key"]: step["status"] for step in items(who, "steps", run_id=run)}


def step_to(who, run, key, to, **fields):
    [step] = [each["id"] for each in items(who, "steps", run_id=run) if each["key"] == key]
    return who.post(f"/v1/steps/{step}/transition", to=to, **fields)


def complete(who, run, key, **fields):
    data(step_to(who, run, key, "started"))
    data(step_to(who, run, key, "completed", **fields))


@pytest.mark.parametrize(
    ("steps", "problem"),
    [
        ([LOAD | {"depends_on": ["fire"]}, FIRE], "must not form a cycle"),
        ([LOAD | {"depends_on": ["load"]}], "load -> load"),
        ([FIRE], '"load", which is not a step'),
        ([LOAD, LOAD], "more than once"),
        ([], "at least 1"),
    ],
)
def test_an_unsound_plan_is_refused(owner, steps, problem):
    assert problem in refusal(owner.post(f"/v1/tasks/{new_task(owner)}/plan", steps=steps), 400)


def test_steps_wait_for_their_dependencies_and_need_evidence(owner):
    run = started(owner, planned(owner, LOAD, FIRE))
    assert states(owner, run) == {"load": "ready", "fire": "pending"}
    assert 'waits for "load"' in refusal(step_to(owner, run, "fire", "started"), 409)
    complete(owner, run, "load")
    assert states(owner, run) == {"load": "completed", "fire": "ready"}

    data(move(owner, run, "verifying"))
    assert '"fire" is not completed' in refusal(move(owner, run, "completed"), 409)
    data(move(owner, run, "running"))
    data(step_to(owner, run, "fire", "started"))
    assert '"cone"' in refusal(step_to(owner, run, "fire", "completed"), 400)
    done = data(step_to(owner, run, "fire", "completed", evidence={"cone": "It is flat."}))
    assert done["evidence"] == {"cone": "It is flat."}
    data(move(owner, run, "verifying"))
    data(move(owner, run, "completed"))


def test_a_branch_goes_on_and_a_retry_starts_afresh(owner):
    task = planned(owner, LOAD, FIRE)
    first = started(owner, task)
    complete(owner, first, "load")
    data(owner.post(f"/v1/runs/{first}/checkpoint", state={"page_token": "p7"}))
    data(move(owner, first, "failed"))

    data(owner.post(f"/v1/runs/{first}/branch"))
    branch = started(owner, task)
    data(owner.post(f"/v1/runs/{branch}/checkpoint", state="later"))
    assert states(owner, branch) == {"load": "completed", "fire": "ready"}
    assert data(owner.get(f"/v1/runs/{branch}/inputs"))["checkpoint"]["state"] == {"page_token": "p7"}
    data(owner.post(f"/v1/runs/{branch}/cancel"))

    assert data(owner.post(f"/v1/runs/{first}/retry"))["checkpoint"] is None
    assert states(owner, started(owner, task)) == {"load": "ready", "fire": "pending"}
    assert states(owner, first) == {"load": "completed", "fire": "ready"}


def test_a_branch_redoes_what_rests_on_a_step_that_was_replanned(owner):
    task = planned(owner, LOAD, FIRE)
    first = started(owner, task)
    complete(owner, first, "load")
    complete(owner, first, "fire", evidence={"cone": "Flat."})
    planned(owner, LOAD | {"title": "Load it tighter"}, FIRE, task=task)
    data(owner.post(f"/v1/runs/{first}/branch"))
    assert states(owner, started(owner, task)) == {"load": "ready", "fire": "pending"}


def test_a_run_gives_back_its_inputs_whatever_has_changed_since(owner):
    space = owner.space(policy={"denied_tools": ["rm"]})
    pack = {"entries": [{"role": "purpose", "text": "Fire pots."}]}
    data(owner.post(f"/v1/spaces/{space}/context-pack", pack))
    source = owner.observe(project_id=space)
    claim = owner.claim(source, project_id=space)
    task = new_task(owner, space_id=space, policy_overrides={"approval_from": "R1", "denied_tools": ["mail"]})
    run = started(owner, planned(owner, LOAD, task=task))
    given = data(owner.post("/v1/context/compile", space_id=space, task="kiln", max_tokens=2000, run_id=run))
    before = data(owner.get(f"/v1/runs/{run}/inputs"))

    planned(owner, LOAD, FIRE, task=task)
    data(
        owner.patch(
            f"/v1/tasks/{task}", expected_version=read(owner, "tasks", task)["version"], goal="Other."
        )
    )
    data(
        owner.patch(
            f"/v1/spaces/{space}", expected_version=read(owner, "spaces", space)["version"], policy={}
        )
    )
    data(owner.post(f"/v1/spaces/{space}/context-pack", entries=[]))
    data(owner.post("/v1/retractions", observation_ids=[source], reason="Miscalibrated."))

    after = data(owner.get(f"/v1/runs/{run}/inputs"))
    [manifest] = after.pop("manifests")
    assert after | {"manifests": None} == before | {"manifests": None}
    assert after["policy"] == {
        "most_sensitive_context": "sensitive",
        "approval_from": "R1",
        "denied_tools": ["rm", "mail"],
    }
    assert (after["plan"]["revision"], after["context_pack"]["entries"]) == (1, pack["entries"])
    assert after["task"]["goal"] == "The pots are fired to cone 8."
    assert manifest["items"] == given["items"]
    assert [change["id"] for change in manifest["changes"]] == [claim]


def test_a_task_cannot_loosen_its_spaces_policy(owner):
    asked = {"space_id": owner.space(), "title": "A", "goal": "B"}
    for loose in ({"approval_from": "R5"}, {"most_sensitive_context": "restricted"}):
        assert "can only tighten" in refusal(
            owner.post("/v1/tasks", asked | {"policy_overrides": loose}), 400
        )
    task, agent = new_task(owner, risk="R4"), owner.colleague(WORKER_SCOPES)
    refusal(agent.patch(f"/v1/tasks/{task}", expected_version=1, risk="R0"), 403)
    assert data(agent.patch(f"/v1/tasks/{task}", expected_version=1, priority="high"))["priority"] == "high"


def test_a_task_from_a_session_is_no_wider_than_it(owner):
    space = owner.space()
    session = data(owner.post("/v1/sessions", space_id=space, title="Plans", visibility="private"))["id"]
    task = new_task(owner, space_id=space, origin_session_id=session)
    assert [
        (each["id"], each["visibility"]) for each in items(owner, "tasks", origin_session_id=session)
    ] == [(task, "private")]


def test_a_stricter_task_keeps_sensitive_beliefs_from_its_run(owner):
    space = owner.space()
    sources = cited(supports=[owner.observe(project_id=space, subject_id=space)])
    secret = {"category": "lesson", "statement": "The kiln's code is 4.", "sensitivity": "sensitive"}
    memory = data(owner.post("/v1/memories", space_id=space, sources=sources, **secret))["id"]
    data(owner.post(f"/v1/memories/{memory}/accept"))
    for overrides, expected in (({}, 1), ({"most_sensitive_context": "normal"}, 0)):
        run = started(owner, new_task(owner, space_id=space, policy_overrides=overrides))
        given = data(
            owner.post("/v1/context/compile", space_id=space, task="kiln", max_tokens=2000, run_id=run)
        )
        assert len(given["items"]) == expected
