"""Deliveries to receivers on loopback. Most tests have a service with no chores, and do them by hand."""

import json
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from standardwebhooks import Webhook

from claimgraph.graph.access.organizations import system
from claimgraph.graph.erasure import retention
from claimgraph.graph.notifications import projection, queue
from claimgraph.graph.notifications.channels import Result
from claimgraph.graph.notifications.courier import notify
from claimgraph.graph.outside.permissions import Outside
from claimgraph.graph.serving import ServedGraph
from tests.client import connected, data, refusal
from tests.clocks import from_now
from tests.evidence.acts import retract
from tests.notifications.attending import attempts, notifications, shake, tell
from tests.servers import new_owner, serving_as_process, serving_in_thread
from tests.stand_in import stand_in
from tests.streams import listening
from tests.waiting import eventually

SIGNING = "whsec_" + b64encode(b"a key that only tests use").decode()
ENDPOINTS = "/v1/notification-endpoints"


@pytest.fixture
def receiver():
    """Answers each path with the status under `statuses`, or else with 200."""
    with stand_in(lambda request: (server.statuses.get(request.path, 200), server.headers, b"")) as server:
        server.statuses, server.headers = {}, {}
        yield server


@pytest.fixture
def store(empty_store, receiver):
    issued = new_owner(empty_store)
    gateway = receiver.url.replace("http", "json") + "/gateway"
    secrets = {
        issued["org_id"]: {"signing": SIGNING, "gateway": gateway, "hidden": f"{receiver.url}/?token=t0k"}
    }
    return empty_store.model_copy(update={"secrets": secrets, "private_hosts": ["127.0.0.1"]}), issued


@pytest.fixture
def me(store, monkeypatch):
    """The owner. `me.round(seconds)` does the chore that much later."""

    async def no_chores(self):
        pass

    def round_(seconds=0):
        graph.now = graph.ledger._now = lambda: from_now(seconds=seconds)
        graph.perform(system(me.org_id), notify)

    monkeypatch.setattr(ServedGraph, "do_chores", no_chores)
    settings, issued = store
    with (
        serving_in_thread(settings) as url,
        connected(url, issued) as me,
        settings.open_graph() as graph,
    ):
        me.round, me.graph = round_, graph
        yield me


def webhook(client, receiver, path="/hook", **fields):
    usual = {"name": "Hook", "kind": "webhook", "url": receiver.url + path, "signing_secret": "signing"}
    return data(client.post(ENDPOINTS, usual | fields))["id"]


def states(client, *fields):
    return [tuple(each[name] for name in ("status", *fields)) for each in attempts(client)]


def test_a_webhook_is_signed_holds_no_text_and_is_accepted_but_not_read(me, receiver):
    endpoint = webhook(me, receiver)
    shake(me)
    me.round()
    (request,), (notification,) = receiver.requests, notifications(me)
    sent = Webhook(SIGNING).verify(request.body, dict(request.headers))
    assert (sent["type"], sent["data"]["notification_id"]) == ("run.context_shaken", notification["id"])
    assert not any(word in request.body for word in (b"kiln", b"firing", b"cracked"))
    assert states(me, "receipt", "attempts", "delivered_at") == [("accepted", "HTTP 200", 1, None)]
    assert notification["status"] == "unread"
    assert data(me.get(f"{ENDPOINTS}/{endpoint}"))["health"] == "healthy"


def test_tries_back_off_and_then_fall_back_to_a_gateway(me, receiver):
    receiver.statuses["/hook"] = 503
    data(me.post("/v1/notification-policy", most_attempts=3))
    gateway = data(me.post(ENDPOINTS, name="Chat", kind="apprise", url_secret="gateway", standby=True))
    webhook(me, receiver, fallback_id=gateway["id"])
    shake(me)
    for seconds in (0, 100, 200, 200):
        me.round(seconds)
    assert [request.path for request in receiver.requests] == ["/hook"] * 3 + ["/gateway"]
    assert len({request.headers["webhook-id"] for request in receiver.requests[:3]}) == 1
    assert json.loads(receiver.requests[-1].body)["title"] == notifications(me)[0]["title"]
    assert states(me, "attempts", "fallback_reason") == [("failed", 3, None), ("accepted", 1, "failed")]
    history = data(me.get(f"/v1/notification-attempts/{attempts(me)[0]['id']}/history"))["items"]
    waits = [
        datetime.fromisoformat(v["due_at"]) - datetime.fromisoformat(v["updated_at"]) for v in history[2:5:2]
    ]
    assert [wait.total_seconds() for wait in waits] == [2, 8]


def test_a_receiver_can_ask_for_time_or_say_that_it_is_gone(me, receiver):
    receiver.statuses, receiver.headers = {"/busy": 429, "/gone": 410}, {"retry-after": "900"}
    webhook(me, receiver, "/busy")
    webhook(me, receiver, "/gone")
    shake(me)
    me.round()
    me.round(600)
    assert states(me, "attempts") == [("queued", 1), ("failed", 1)]


def test_what_a_device_does_not_confirm_expires_and_falls_back(me, receiver):
    data(me.post(ENDPOINTS, name="Phone", kind="device", fallback_id=webhook(me, receiver, standby=True)))
    with listening(me, "/v1/notifications/stream") as stream:
        shake(me)
        shake(me)
        me.round()
        first = next(news["delivery_id"] for news in stream if news["kind"] == "notification.queued")
    data(me.post(f"/v1/notification-attempts/{first}/confirm"))
    assert receiver.requests == []
    me.round(86_401)
    me.round(86_401)
    assert states(me, "fallback_reason") == [("delivered", None), ("expired", None), ("accepted", "expired")]
    assert {each["status"] for each in notifications(me)} == {"unread"}


def test_a_notification_does_not_expire_while_it_waits_to_be_sent(me, receiver):
    def expired():
        swept = me.graph.perform(system(me.org_id), retention.apply, retention.Sweep())
        return swept.classes["notifications"].ids

    receiver.statuses["/hook"] = 503
    data(me.post("/v1/notification-policy", expire_seconds=604_800))
    data(me.patch("/v1/retention", days={"notifications": 1}))
    webhook(me, receiver)
    shake(me)
    me.round()
    me.round(2 * 86_400)
    assert expired() == []
    receiver.statuses.clear()
    me.round(3 * 86_400)
    assert states(me) == [("accepted",)]
    assert expired() == [each["id"] for each in notifications(me)]


def test_quiet_hours_hold_a_delivery_and_what_was_read_meanwhile_is_not_sent(me, receiver):
    start, end = (f"{datetime.now(UTC) + timedelta(hours=hours):%H:%M}" for hours in (-1, 1))
    hours = {"start": start, "end": end, "time_zone": "UTC"}
    data(me.post("/v1/notification-policy", quiet_hours=hours, expire_seconds=600))
    webhook(me, receiver)
    shake(me)
    shake(me)
    me.round()
    assert states(me, "held_for") == [("queued", "quiet_hours")] * 2
    data(me.post(f"/v1/notifications/{notifications(me)[0]['id']}/read"))
    me.round(3600)
    assert states(me, "suppression") == [("suppressed", "already_seen"), ("accepted", None)]
    assert len(receiver.requests) == 1


def test_of_several_senders_only_one_sends(me, receiver):
    webhook(me, receiver)
    for _ in range(3):
        shake(me)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(me.round, [0] * 4))
    me.round()
    assert sorted(r.headers["webhook-id"] for r in receiver.requests) == [each["id"] for each in attempts(me)]


def test_a_lease_that_its_holder_abandons_runs_out(me, receiver):
    webhook(me, receiver)
    shake(me)
    service = system(me.org_id)
    me.graph.perform(service, projection.catch_up)
    (taken,) = me.graph.write(service, queue.lease, [attempts(me)[0]["id"]])
    me.round()
    assert receiver.requests == []
    me.round(61)
    me.graph.write(service, queue.record, taken.delivery, Result(error="Too late.", final=True))
    assert states(me, "attempts") == [("accepted", 2)]


def test_an_endpoint_gets_nothing_before_it_is_authorized_or_after_its_key_is_revoked(me, receiver):
    agent = me.colleague(["notifications:read", "notifications:write", "context:compile"])
    endpoint = f"{ENDPOINTS}/{webhook(agent, receiver)}"
    assert "pending" in refusal(agent.post(f"{endpoint}/test"), 409)
    refusal(agent.post(f"{endpoint}/authorize"), 404)
    data(me.post(f"{endpoint}/authorize"))
    refusal(me.post(f"{endpoint}/test"), 404)
    data(agent.post(f"{endpoint}/test"))
    me.round()
    data(agent.post(f"{endpoint}/test"))
    data(me.delete(f"/v1/keys/{agent.key_id}"))
    me.round()
    assert [each["suppression"] for each in attempts(me, view="organization")] == [None, "key_inactive"]
    assert len(receiver.requests) == 1


def test_news_of_claims_that_its_recipient_can_no_longer_see_is_not_sent(me, receiver):
    agent = me.colleague()
    webhook(agent, receiver)
    team = {"workspace_id": me.workspace("Glaze", me, agent), "visibility": "team"}
    me.claim(source := me.observe(**team), **team)
    tell(agent)
    data(retract(me, source))
    assert len(notifications(agent)) == 1
    me.remove_member(team["workspace_id"], agent)
    me.round()
    assert (states(agent, "suppression"), receiver.requests) == ([("suppressed", "out_of_sight")], [])


def test_a_revoked_endpoint_does_not_get_what_was_queued(me, receiver):
    endpoint = webhook(me, receiver)
    data(me.post(f"{ENDPOINTS}/{endpoint}/test"))
    data(me.post(f"{ENDPOINTS}/{endpoint}/revoke"))
    me.round()
    assert (states(me, "suppression"), receiver.requests) == ([("suppressed", "endpoint_revoked")], [])


def test_a_host_that_is_no_longer_listed_is_not_called_and_its_secret_url_is_not_stored(me, receiver):
    data(me.post(f"{ENDPOINTS}/{webhook(me, receiver, url=None, url_secret='hidden')}/test"))
    me.graph.outside = Outside(secrets=me.graph.outside.secrets)
    me.round()
    (attempt,) = attempts(me)
    assert (attempt["status"], receiver.requests) == ("failed", [])
    assert "CLAIMGRAPH_PRIVATE_HOSTS" in attempt["error"]
    assert "t0k" not in me.get(ENDPOINTS).text + json.dumps(attempt)


def test_an_endpoint_that_could_never_work_is_refused_by_name(me, receiver):
    hook = {"name": "Hook", "kind": "webhook", "url": receiver.url, "signing_secret": "signing"}
    for wrong, field in [
        ({"signing_secret": None}, "signing_secret"),
        ({"signing_secret": "absent"}, "signing_secret"),
        ({"signing_secret": "gateway"}, "signing_secret"),
        ({"url": None}, "url"),
        ({"url": f"{receiver.url}/?token=abc"}, "url_secret"),
        ({"kind": "device"}, "url"),
        ({"kind": "apprise", "signing_secret": None, "url_secret": "gateway"}, "url"),
        ({"kind": "apprise", "url": None, "signing_secret": None, "url_secret": "signing"}, "url_secret"),
    ]:
        message = refusal(me.post(ENDPOINTS, hook | wrong), 400)
        assert f'"{field}"' in message
        assert SIGNING not in message


def test_a_killed_server_loses_no_queued_notification(store, receiver):
    settings, issued = store
    receiver.statuses["/hook"] = 503
    with serving_as_process(settings) as server, connected(server.url, issued) as me:
        webhook(me, receiver)
        shake(me, "tried")
        eventually(lambda: attempts(me)[0]["error"])
        shake(me, "only in the ledger")
        server.kill()
        server.wait()
    receiver.statuses.clear()
    receiver.requests.clear()
    with serving_as_process(settings) as server, connected(server.url, issued) as me:
        eventually(lambda: len(receiver.requests) == 2)
        eventually(lambda: states(me) == [("accepted",)] * 2)
        sent = [
            Webhook(SIGNING).verify(r.body, dict(r.headers))["data"]["notification_id"]
            for r in receiver.requests
        ]
        assert sorted(sent) == [each["id"] for each in notifications(me)]


def test_an_endpoint_is_not_told_what_a_sensitive_notification_is_about(me, receiver):
    webhook(me, receiver, "/plain")
    webhook(me, receiver, "/cleared", most_sensitive="restricted")
    data(me.post("/v1/notification-policy", deliver=["informational"]))
    artifact = data(me.post("/v1/artifacts", name="Log", space_id=me.space(), sensitivity="restricted"))
    data(me.request("POST", f"/v1/artifacts/{artifact['id']}/content", content=b"Cone 8"))
    me.round()
    named = {request.path: artifact["id"].encode() in request.body for request in receiver.requests}
    assert named == {"/plain": False, "/cleared": True}
