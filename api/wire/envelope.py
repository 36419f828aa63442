"""The shape of every answer."""

import json
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

import orjson

from claimgraph.graph.errors import Busy, Refusal

T = TypeVar("T")

JSON = b"application/json; charset=utf-8"

STATUS_OF = {
    "VALIDATION_ERROR": 400,
    "UNAUTHENTICATED": 401,
    "FORBIDDEN": 403,
    "NOT_FOUND": 404,
    "METHOD_NOT_ALLOWED": 405,
    "CONFLICT": 409,
    "PAYLOAD_TOO_LARGE": 413,
    "UNRESOLVED_REFERENCE": 422,
    "HEADERS_TOO_LARGE": 431,
    "INTERNAL": 500,
    "EXTRACTION_FAILED": 502,
    "UNAVAILABLE": 503,
    "NOT_READY": 503,
}
RETRY_SOON = (b"retry-after", b"1")


class MethodNotAllowed(Refusal):
    code = "METHOD_NOT_ALLOWED"


class HeadTooLarge(Refusal):
    code = "HEADERS_TOO_LARGE"


class Internal(Refusal):
    code = "INTERNAL"


class NotReady(Refusal):
    code = "NOT_READY"


@dataclass(slots=True)
class Envelope(Generic[T]):
    data: T
    meta: dict[str, object] = field(default_factory=dict)
    created: bool = False
    """A route that creates answers 201 only if it did."""


class Document(NamedTuple):
    """An answer that is a file, and so has no envelope."""

    content: bytes
    media_type: bytes
    headers: tuple[tuple[bytes, bytes], ...] = ()


def usual_headers(request_id: str) -> list[tuple[bytes, bytes]]:
    return [(b"x-content-type-options", b"nosniff"), (b"x-request-id", request_id.encode())]


def success(data: bytes, meta: dict[str, object]) -> Document:
    return Document(b'{"data":%b,"meta":%b}' % (data, orjson.dumps(meta)), JSON)


def failure(refusal: Refusal, request_id: str) -> Document:
    # A message may quote what the caller sent, lone surrogates and all.
    error = {"code": refusal.code, "message": refusal.message}
    body = {"error": error, "meta": {"request_id": request_id, **refusal.details}}
    headers = (RETRY_SOON,) if isinstance(refusal, Busy) else ()
    return Document(json.dumps(body, separators=(",", ":")).encode(), JSON, headers)
