"""Which run a request over HTTP belongs to, worked out alike by every process, with nothing shared.

A session's id is a run's label and a MAC of that label under the caller's own API key.
"""

import hmac
from contextlib import suppress
from typing import NamedTuple

import orjson
from starlette.requests import cookie_parser

from claimgraph.graph.agents.connection import new_label
from claimgraph.graph.errors import NotFound

HEADER, COOKIE = b"mcp-session-id", "claimgraph_mcp"


class Session(NamedTuple):
    label: str
    headers: tuple[tuple[bytes, bytes], ...] = ()
    """For the answer that opens it."""


def session_of(headers: dict[bytes, bytes], body: bytes, secret: str, otherwise: str) -> Session:
    method = _method(body)
    if method == "initialize":
        label = new_label()
        return Session(label, ((HEADER, _sealed(label, secret)),))
    if method == "server/discover":
        # From 2026-07-28 there are no sessions, but a client that keeps cookies can still be told apart.
        label = new_label()
        cookie = b"%b=%b; HttpOnly; SameSite=Strict" % (COOKIE.encode(), _sealed(label, secret))
        return Session(label, ((b"set-cookie", cookie),))
    if HEADER in headers:
        if (opened := _opened(headers[HEADER], secret)) is None:
            raise NotFound("This key has no such session. Send initialize to begin one.")
        return Session(opened)
    kept = cookie_parser(headers.get(b"cookie", b"").decode("latin-1")).get(COOKIE, "")
    return Session(_opened(kept.encode(), secret) or otherwise)


def _method(body: bytes) -> object:
    with suppress(orjson.JSONDecodeError):  # The SDK says what is wrong with it.
        if isinstance(message := orjson.loads(body), dict):
            return message.get("method")
    return None


def _sealed(label: str, secret: str) -> bytes:
    return f"{label}.{hmac.new(secret.encode(), label.encode(), 'sha256').hexdigest()[:32]}".encode()


def _opened(session_id: bytes, secret: str) -> str | None:
    label = session_id.partition(b".")[0].decode("latin-1")
    return label if hmac.compare_digest(session_id, _sealed(label, secret)) else None
