"""Shorthand for tasks and runs."""

from claimgraph.graph.access.organizations import system
from claimgraph.graph.work import recovery
from tests.client import data
from tests.clocks import ahead

WORKER_SCOPES = [
    f"{domain}:{verb}" for domain in ("tasks", "runs", "workers") for verb in ("read", "write")
] + ["events:read", "context:compile", "context:read", "observations:write"]


def new_task(who, **fields):
    usual = {"title": "Fire the kiln", "goal": "The pots are fired to cone 8."}
    space_id = fields.pop("space_id", None) or who.space()
    return data(who.post("/v1/tasks", space_id=space_id, **usual | fields))["id"]


def started(who, task=None, **fields):
    return data(who.post(f"/v1/tasks/{task or new_task(who)}/start", fields))["id"]


def move(who, run, to, **fields):
    return who.post(f"/v1/runs/{run}/transition", to=to, **fields)


def read(who, kind, record_id):
    return data(who.get(f"/v1/{kind}/{record_id}"))


def items(who, kind, **query):
    return data(who.get(f"/v1/{kind}", **query))["items"]


def begin(who, run, key=None, **fields):
    usual = {
        "intent": "Order clay",
        "capability": "shop.order",
        "target": "shop/clay",
        "risk": "R2",
        "idempotency_key": "clay-1",
        "request": {"kilos": 25},
    }
    return who.post(f"/v1/runs/{run}/effects", usual | fields, key=key)


def in_flight(who, run, **fields):
    cleared = data(begin(who, run, **fields))
    assert cleared["proceed"], cleared
    return cleared["effect"]["id"]


def reconcile(who, run, effect, outcome="confirmed", readback="The shop lists order 7."):
    finding = {"effect_id": effect, "outcome": outcome, "readback": readback}
    return who.post(f"/v1/runs/{run}/reconcile", effects=[finding])


def select(starter, run, agent, **fields):
    usual = {"worker_class": "buyer", "runtime_adapter": "script", "tool_grant": ["shop.order"]}
    return starter.post(f"/v1/runs/{run}/workers", usual | {"principal_id": agent.principal_id} | fields)


def hired(starter, run, agent, **fields):
    worker = data(select(starter, run, agent, **fields))["id"]
    data(agent.post(f"/v1/workers/{worker}/start", contract_versions=[1]))
    return worker


def events(who, **query):
    return data(who.get("/v1/events", limit=200, **query))["events"]


def notice_lapses(graph, who, seconds_later):
    ahead(graph, seconds=seconds_later).perform(system(who.org_id), recovery.notice_lapses)
