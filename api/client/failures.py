"""A failed request as the exception that the server raised, or as one that says why there was no answer."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from claimgraph.graph import errors
from claimgraph.graph.errors import Refusal, Unavailable

PASSING_STATUSES = (429, 502, 503, 504)

_KINDS = {kind.code: kind for kind in Refusal.__subclasses__() if kind.__module__ == errors.__name__}


class Unreachable(Unavailable):
    """No answer came from claimgraph. If `details["sent"]` is true, a write may have been carried out."""


class Unreadable(Refusal):
    """What came back is not an answer that this client understands."""

    code = "UNREADABLE"


class _Error(BaseModel):
    model_config = ConfigDict(defer_build=True)

    code: str
    message: str


class _Failure(BaseModel):
    model_config = ConfigDict(defer_build=True)

    error: _Error
    meta: dict[str, Any] = {}


def refusal(error: bytes) -> Refusal:
    """From a stream's last message."""
    return _raised(_Error.model_validate_json(error), {})


def failure(status: int, content: bytes, retry_after: str | None = None) -> Refusal:
    details: dict[str, object] = {"status": status}
    if (seconds := _seconds(retry_after or "")) is not None:
        details["retry_after"] = seconds
    try:
        failed = _Failure.model_validate_json(content)
    except ValidationError:
        # The page is not quoted, since a gateway's may repeat the request's headers.
        message = f"Something other than claimgraph answered, with the status {status}."
        if status in PASSING_STATUSES:
            return Unreachable(message, sent=True, **details)
        return Unreadable(message, **details)
    return _raised(failed.error, failed.meta | details)


def _raised(error: _Error, details: dict[str, object]) -> Refusal:
    kind = _KINDS.get(error.code, Refusal)
    # Some kinds word their own message, but here the server has done that.
    raised = kind.__new__(kind, error.message)
    vars(raised).update(code=error.code, message=error.message, details=details)
    return raised


def _seconds(retry_after: str) -> float | None:
    from email.utils import parsedate_to_datetime

    if retry_after.isascii() and retry_after.isdigit():
        return float(retry_after)
    with suppress(ValueError, TypeError, OverflowError):
        return max((parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds(), 0)
    return None
