"""A reason is often an error message, pasted whole, so none is stored with its credentials."""

import pytest

from tests.client import data
from tests.work.asking import agent_of
from tests.work.running import events, items, new_task, read

SAID, KEPT = "It refused password=hunter2 twice.", "It refused password=[redacted] twice."


def assert_redacted(client, path, answer, times=1):
    record_id = path.rpartition("/")[2]
    assert data(answer)["reason"] == data(client.get(path))["reason"] == KEPT
    assert len(events(client, kind="security.secret_redacted", resource_id=record_id)) == times
    assert "hunter2" not in client.get(f"{path}/history").text
    data(client.get("/v1/notifications"))


def test_the_reason_for_editing_a_task_is_redacted(owner):
    path = f"/v1/tasks/{new_task(owner)}"
    edit = {"expected_version": 1, "title": "Fire it again", "reason": SAID}
    assert_redacted(owner, path, owner.request("PATCH", path, json=edit))


def test_the_reason_for_a_plan_is_redacted_in_the_plan_and_in_its_task(owner):
    path = f"/v1/tasks/{new_task(owner)}"
    plan = owner.post(f"{path}/plan", steps=[{"key": "load", "title": "Load it"}], reason=SAID)
    assert_redacted(owner, path, plan)
    assert read(owner, "plans", data(plan)["id"])["reason"] == KEPT


def asked_about_a_claim(owner):
    agent = agent_of(owner)
    claim = agent.claim(agent.observe())
    asked = agent.post("/v1/approvals/claims", claim_id=claim, consequence="It goes in the handbook.")
    return claim, f"/v1/approvals/{data(asked)['id']}"


def test_the_reason_for_a_rejection_is_redacted(owner):
    _, path = asked_about_a_claim(owner)
    assert_redacted(owner, path, owner.post(f"{path}/decide", decision="reject", reason=SAID))


def test_the_reasons_for_an_approval_and_its_end_are_redacted_wherever_they_are_copied(owner):
    claim, path = asked_about_a_claim(owner)
    assert_redacted(owner, path, approved := owner.post(f"{path}/decide", decision="approve", reason=SAID))
    said = read(owner, "observations", data(approved)["grant"]["observation_id"])
    assert said["content"] == f"Approved {claim}: {KEPT}"
    assert_redacted(owner, path, owner.post(f"{path}/revoke", reason=SAID), times=2)
    history = owner.get(f"/v1/claims/{claim}/history").text
    assert (KEPT in history, "hunter2" in history) == (True, False)


def test_a_reason_that_redaction_lengthens_still_fits_its_claim(owner):
    _, path = asked_about_a_claim(owner)
    decided = data(owner.post(f"{path}/decide", decision="approve", reason="token=a " * 500))
    assert decided["reason"] == ("token=[redacted] " * 500)[:4000]


def test_the_reasons_for_acts_on_an_artifact_are_redacted(owner):
    path = f"/v1/artifacts/{data(owner.post('/v1/artifacts', name='firing.csv'))['id']}"
    edit = {"expected_version": 1, "name": "log.csv", "reason": SAID}
    assert_redacted(owner, path, owner.request("PATCH", path, json=edit))
    data(owner.request("POST", f"{path}/content", content=b"8,410"))
    for times, act in enumerate(("verify", "archive", "restore"), 2):
        assert_redacted(owner, path, owner.post(f"{path}/{act}", reason=SAID), times)


def test_the_reason_for_revoking_an_endpoint_is_redacted(owner):
    endpoint = data(owner.post("/v1/notification-endpoints", kind="device", name="Phone"))["id"]
    path = f"/v1/notification-endpoints/{endpoint}"
    assert_redacted(owner, path, owner.post(f"{path}/revoke", reason=SAID))


@pytest.mark.parametrize("act", ["read", "dismiss"])
def test_the_reason_for_marking_a_notification_is_redacted(owner, act):
    asked_about_a_claim(owner)
    (notification,) = items(owner, "notifications")
    path = f"/v1/notifications/{notification['id']}"
    assert_redacted(owner, path, owner.post(f"{path}/{act}", reason=SAID))


def test_the_reasons_for_acts_on_providers_and_routes_are_redacted(owner):
    host = data(owner.post("/v1/providers", name="hosted", base_url="https://models.invalid/v1"))["id"]
    route = data(owner.post("/v1/routing/routes", name="fast", provider_id=host, model="fast-1"))["id"]
    for path, edit in (
        (f"/v1/routing/routes/{route}", {"model": "fast-2"}),
        (f"/v1/providers/{host}", {"name": "far"}),
    ):
        assert_redacted(
            owner, path, owner.request("PATCH", path, json=edit | {"expected_version": 1, "reason": SAID})
        )
        assert_redacted(owner, path, owner.post(f"{path}/archive", reason=SAID), times=2)
