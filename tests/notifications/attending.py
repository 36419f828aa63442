"""Shorthand for runs that cause notifications, and for reading those."""

import time

from tests.client import data


def notifications(client, **query):
    return data(client.get("/v1/notifications", **query))["items"]


def attempts(client, **query):
    return data(client.get("/v1/notification-attempts", **query))["items"]


def tell(client, run="firing", **fields):
    """Give a run the claims about the kiln."""
    asked = {"subject_id": "kiln", "task": "kiln cone", "run_id": run, "max_tokens": 4000} | fields
    return data(client.post("/v1/context/compile", asked))


def retract(client, *observation_ids):
    data(client.post("/v1/retractions", observation_ids=list(observation_ids), reason="Misread."))


def shake(client, run="firing"):
    """Cause one notification of the class `monitoring`."""
    source = client.observe(f"Reading {time.time_ns()}")
    client.claim(source)
    tell(client, run)
    retract(client, source)


def started(client, **space):
    """The id of a task's running run."""
    task = data(client.post("/v1/tasks", space_id=client.space(**space), title="Fire", goal="It is fired."))
    return data(client.post(f"/v1/tasks/{task['id']}/start"))["id"]


def move(client, run_id, to, **fields):
    data(client.post(f"/v1/runs/{run_id}/transition", to=to, **fields))
