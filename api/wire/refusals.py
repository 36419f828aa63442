"""The errors that each operation can give, for the OpenAPI description."""

import json
from typing import Any

from claimgraph.api.wire import envelope
from claimgraph.api.wire.connection import LARGEST_HEAD
from claimgraph.api.wire.envelope import STATUS_OF
from claimgraph.api.wire.request import LARGEST_BODY
from claimgraph.api.wire.routes import Route
from claimgraph.graph import errors

_MEANINGS: dict[int, tuple[str, errors.Refusal | None]] = {
    400: (
        "Bad input, or a rule that the request would break.",
        errors.Invalid.field("source.ref", "is required"),
    ),
    401: ("No key that works.", errors.Unauthenticated()),
    403: (
        "The key lacks a scope, a trust ceiling or the authority.",
        errors.Forbidden('This key lacks the scope "claims:write".'),
    ),
    404: ("A record is absent, or out of this key's reach.", errors.OutOfReach()),
    409: (
        "The record's version or state forbids it, or the idempotency key was for another request.",
        errors.Conflict("This Idempotency-Key was already used for a different request."),
    ),
    413: (
        "The body, or what was asked for, is too large.",
        errors.TooLarge(f"The body is larger than {LARGEST_BODY:,} bytes."),
    ),
    422: ("A record names one that is neither stored nor sent.", None),
    431: (
        "The URL and headers are too large.",
        envelope.HeadTooLarge(f"The URL and headers are larger than {LARGEST_HEAD:,} bytes."),
    ),
    500: (
        "A fault in claimgraph, which its log has under the request id.",
        envelope.Internal("Something unexpected went wrong."),
    ),
    502: ("No model gave a usable reply. The failed extraction is stored.", None),
    503: ("Too much is waiting, or the store or another host failed.", None),
}
_RETRY_AFTER = {"description": "Seconds to wait, when too much is waiting.", "schema": {"type": "integer"}}


def statuses(route: Route) -> list[int]:
    found = {431, 500, 503, *route.refuses}
    if not route.public:
        found |= {400, 401}
    if not (route.public or route.operator):
        found.add(403)
    if route.method != "GET":
        found |= {404, 409, 413}
    if "{" in route.path or route.query:
        found.add(404)
    return sorted(found)


def responses(failure: dict[str, str]) -> dict[str, Any]:
    """By status. `failure` refers to the schema that they share."""
    described: dict[str, Any] = {}
    for status, (meaning, example) in _MEANINGS.items():
        codes = " or ".join(f"`{code}`" for code, each in STATUS_OF.items() if each == status)
        content: dict[str, Any] = {"schema": failure}
        if example:
            content["example"] = json.loads(envelope.failure(example, "req_1").content)
        described[str(status)] = {
            "description": f"{codes}: {meaning}",
            "content": {"application/json": content},
        }
    described["503"]["headers"] = {"Retry-After": _RETRY_AFTER}
    return described
