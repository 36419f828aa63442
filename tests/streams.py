"""Reading server-sent events."""

import json
import time
from contextlib import contextmanager

from tests.waiting import GIVE_UP_SECONDS


@contextmanager
def listening(client, path="/v1/events/stream", last_event_id=None, **query):
    """Gives an iterator of what each message holds. Its `id`, and any `event` name, are under "sse"."""
    headers = {"authorization": f"Bearer {client.secret}", "last-event-id": last_event_id or ""}
    with client.http.stream("GET", path, params=query, headers=headers) as response:
        assert response.headers["content-type"].startswith("text/event-stream"), response.read()
        yield _messages(response.iter_lines())


def _messages(lines):
    # The server's pings keep a read from ever timing out.
    fields, deadline = {}, time.monotonic() + GIVE_UP_SECONDS
    for line in lines:
        assert time.monotonic() < deadline, "The awaited message never came."
        if line:
            name, _, fields[name] = line.partition(": ")
        else:
            if "data" in fields:
                yield json.loads(fields.pop("data")) | {"sse": fields}
            fields = {}
