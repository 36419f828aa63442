"""Reading server-sent events."""

import json
from contextlib import contextmanager


@contextmanager
def listening(client, path="/v1/events/stream", last_event_id=None, **query):
    """Gives an iterator of what each message holds. Its `id`, and any `event` name, are under "sse"."""
    headers = {"authorization": f"Bearer {client.secret}", "last-event-id": last_event_id or ""}
    with client.http.stream("GET", path, params=query, headers=headers, timeout=10) as response:
        assert response.headers["content-type"].startswith("text/event-stream"), response.read()
        yield _messages(response.iter_lines())


def _messages(lines):
    fields = {}
    for line in lines:
        if line:
            name, _, fields[name] = line.partition(": ")
        else:
            if "data" in fields:
                yield json.loads(fields.pop("data")) | {"sse": fields}
            fields = {}
