"""Clients that behave badly, which no HTTP library would let a test be."""

import json
import socket
from contextlib import suppress

from claimgraph.graph.evidence.records import Observation
from tests.client import data, observation
from tests.waiting import GIVE_UP_SECONDS

LARGE_ANSWER = "/v1/observations?limit=1000"


def store_a_large_answer(client):
    """Ten megabytes, which is more than the kernel holds for a socket."""
    for _ in range(11):
        data(client.post("/v1/observations/batch", observations=[observation(content="." * 31_000)] * 30))


def store_a_long_stream(graph, org_id):
    def note_often(tx, caller):
        (record,) = tx.find(Observation, limit=1)
        for _ in range(1000):
            tx.emit("observation.noted", record, {"filler": "x" * 10_000})

    graph.write(graph.operator(org_id), note_often)


def request(client, path, body=None, **headers):
    sent = b"" if body is None else json.dumps(body).encode()
    fields = {"host": "test", "authorization": f"Bearer {client.secret}", "content_length": len(sent)}
    lines = [f"{name.replace('_', '-')}: {value}\r\n" for name, value in (fields | headers).items()]
    return f"{'GET' if body is None else 'POST'} {path} HTTP/1.1\r\n{''.join(lines)}\r\n".encode() + sent


def having_sent(client, sent=b""):
    """A socket with little room for what it does not read."""
    raw = socket.socket()
    raw.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65_536)
    raw.settimeout(GIVE_UP_SECONDS)
    raw.connect((client.http.base_url.host, client.http.base_url.port))
    raw.sendall(sent)
    return raw


def not_reading(client, path):
    """A socket whose answer has begun."""
    raw = having_sent(client, request(client, path, connection="close"))
    assert raw.recv(12, socket.MSG_WAITALL) == b"HTTP/1.1 200"
    return raw


def the_rest(raw):
    """All that comes before the server ends the connection."""
    pieces = []
    with suppress(ConnectionResetError):
        while piece := raw.recv(1 << 20):
            pieces.append(piece)
    return b"".join(pieces)


def refuses(raw, more=b" "):
    """Sends a little. A server that has dropped the connection answers that with a reset."""
    try:
        raw.sendall(more)
    except ConnectionError:
        return True
    return False
