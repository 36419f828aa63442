"""Shorthand for the tests of approvals, artifacts and routing."""

from tests.client import data


def agent_of(owner, **fields):
    domains = ("approvals", "artifacts", "claims", "observations", "providers", "routing", "runs", "tasks")
    scopes = [f"{domain}:{verb}" for domain in domains for verb in ("read", "write")]
    return owner.colleague([*scopes, "events:read", "evidence:read", "evidence:write"], **fields)


def person_of(issuer, scopes=("approvals:read", "approvals:approve"), **fields):
    return issuer.colleague(scopes, principal_kind="human", **fields)


def task_in(client, space_id, **fields):
    usual = {"space_id": space_id, "title": "Restock", "goal": "There is clay."}
    return data(client.post("/v1/tasks", usual | fields))["id"]


def run_in(client, space_id, **fields):
    return data(client.post(f"/v1/tasks/{task_in(client, space_id, **fields)}/start"))["id"]


def events_about(client, record_id):
    events = data(client.get("/v1/events", limit=200))["events"]
    return [event for event in events if event["resource_id"] == record_id]


def kinds_about(client, record_id):
    return [event["kind"] for event in events_about(client, record_id)]
