"""Reads what a request carries."""

import json
from collections.abc import Iterable
from hashlib import sha256
from typing import Any
from urllib.parse import parse_qsl, unquote

from starlette.types import Receive, Scope

from claimgraph.graph.errors import Invalid, TooLarge, Unauthenticated
from claimgraph.graph.ledger.replies import Idempotency

LARGEST_BODY = 1_048_576
LONGEST_IDEMPOTENCY_KEY = 200
_CURSORS = ("cursor", "after")


class Disconnected(Exception):
    """The client left before its request was complete."""


def path_segments(scope: Scope) -> list[str]:
    """Split before unquoting, so that an id may hold a slash. Empty segments are dropped."""
    path: str = scope["raw_path"].decode(errors="replace")
    segments = [segment for segment in path.split("/") if segment]
    return list(map(unquote, segments)) if "%" in path else segments


def check_ids(ids: Iterable[str]) -> None:
    if "\0" in "".join(ids):
        raise Invalid("An id must not hold a NUL character.")


def asks_to_audit(view: str) -> bool:
    if view not in ("principal", "organization"):
        raise Invalid.field("view", 'must be "principal" or "organization"')
    return view == "organization"


def bearer_secret(headers: dict[bytes, bytes]) -> str:
    scheme, _, secret = headers.get(b"authorization", b"").strip().partition(b" ")
    if scheme.lower() != b"bearer":
        raise Unauthenticated
    return secret.strip().decode("latin-1")


def query_fields(scope: Scope) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    if scope["query_string"]:
        try:
            pairs = parse_qsl(scope["query_string"].decode(), keep_blank_values=True, errors="strict")
        except ValueError:
            raise Invalid("The query string is not valid UTF-8.") from None
        for name, value in pairs:
            # Any other blank is a mistake: dropping it would widen a filter, or make a dry run real.
            if not value and name in _CURSORS:
                continue
            if fields.setdefault(name, value) != value:
                raise Invalid.field(name, "is given more than once")
    return fields


async def read_body(headers: dict[bytes, bytes], receive: Receive, largest: int) -> bytes:
    body = bytearray()
    declared = int(headers.get(b"content-length", 0))
    while max(declared, len(body)) <= largest:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise Disconnected
        body += message.get("body", b"")
        if not message.get("more_body") and len(body) <= largest:
            return bytes(body)
    raise TooLarge(f"The body is larger than {largest:,} bytes.")


def idempotency(headers: dict[bytes, bytes], *request: object) -> Idempotency | None:
    """Spacing and the order of keys do not make a request a different one."""
    key = headers.get(b"idempotency-key", b"").strip().decode("latin-1")[:LONGEST_IDEMPOTENCY_KEY]
    if not key:
        return None
    canonical = json.dumps(request, sort_keys=True, default=bytes.hex)
    return Idempotency(key, sha256(canonical.encode()).hexdigest())
