"""Shorthand for the tests of approvals, artifacts and routing."""

from tests.work.running import events, new_task, started


def agent_of(owner, **fields):
    domains = ("approvals", "artifacts", "claims", "observations", "providers", "routing", "runs", "tasks")
    scopes = [f"{domain}:{verb}" for domain in domains for verb in ("read", "write")]
    return owner.colleague([*scopes, "events:read", "evidence:read", "evidence:write"], **fields)


def person_of(issuer, scopes=("approvals:read", "approvals:approve"), **fields):
    return issuer.colleague(scopes, principal_kind="human", **fields)


def run_in(client, space_id, **fields):
    return started(client, new_task(client, space_id=space_id, **fields))


def events_about(client, record_id):
    return [event for event in events(client) if event["resource_id"] == record_id]


def kinds_about(client, record_id):
    return [event["kind"] for event in events_about(client, record_id)]
