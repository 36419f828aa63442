"""Shorthand for runs that cause notifications, and for reading those."""

import time

from tests.client import data
from tests.context.packs import compiled
from tests.evidence.acts import retract


def notifications(client, **query):
    return data(client.get("/v1/notifications", **query))["items"]


def attempts(client, **query):
    return data(client.get("/v1/notification-attempts", **query))["items"]


def tell(client, run="firing"):
    """Give a run the claims about the kiln."""
    return compiled(client, "kiln cone", run_id=run)


def shake(client, run="firing"):
    """Cause one notification of the class `monitoring`."""
    source = client.observe(f"Reading {time.time_ns()}")
    client.claim(source)
    tell(client, run)
    data(retract(client, source))
