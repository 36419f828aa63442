"""Idempotency: the reply to a command commits with it, and answers its retries for a day."""

import re
from collections.abc import Callable, Set
from datetime import timedelta
from functools import cache
from hashlib import sha256
from itertools import takewhile
from typing import Any, NamedTuple, Self, get_type_hints

import orjson
from pydantic import TypeAdapter

from claimgraph.graph import clock
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.store.records import Record, decode, encode

LIFETIME = timedelta(hours=24)
SWEEP_SIZE = 2000

_ANY_ID = re.compile(r'"(?!org_)[a-z]+_[0-9a-f]{32}"')


class Idempotency(NamedTuple):
    key: str
    request: str
    """A digest of whatever makes this request the same as another."""


class ShownOnce:
    """A result that holds a secret, which a stored reply must not."""

    def without_secret(self) -> Self:
        raise NotImplementedError


class Reply(Record):
    prefix = "reply"
    noun = "reply"
    ledgered = False

    request: str
    result: str
    label: str | None = None
    """Set if the result is a record, since one action may serve several types."""
    notes: str
    expires_at: str

    @property
    def erased(self) -> bool:
        return not self.request


@cache
def result_shape(action: Callable[..., Any]) -> TypeAdapter[Any]:
    return TypeAdapter(get_type_hints(action)["return"])


def reply_id(tx: Transaction, idempotency: Idempotency) -> str:
    """Keys belong to a principal and not to its API key, so they outlive a rotation."""
    owned = orjson.dumps([tx.org_id, tx.actor_id, idempotency.key])
    return f"{Reply.prefix}_{sha256(owned).hexdigest()[:32]}"


def new_reply(tx: Transaction, idempotency: Idempotency, action: Callable[..., Any], result: object) -> Reply:
    kept = result.without_secret() if isinstance(result, ShownOnce) else result
    return Reply(
        id=reply_id(tx, idempotency),
        request=idempotency.request,
        result=encode(kept) if isinstance(kept, Record) else result_shape(action).dump_json(kept).decode(),
        label=type(kept).__name__ if isinstance(kept, Record) else None,
        notes=orjson.dumps(tx.notes).decode(),
        expires_at=clock.shifted(tx.now, LIFETIME),
    )


def stored_result(reply: Reply, action: Callable[..., Any]) -> Any:
    return (
        decode(reply.label, reply.result) if reply.label else result_shape(action).validate_json(reply.result)
    )


def blank(tx: Transaction, record_ids: Set[str]) -> None:
    """Empty the replies that may hold these records' text or a digest of it. Each still stops its retries.

    Those are the ones that name one of them, and the ones that name no record, such as an import's counts.
    """
    holding = [
        reply
        for reply in tx.scan(Reply)
        if not reply.erased
        and (not record_ids.isdisjoint(reply.result.split('"')) or not _ANY_ID.search(reply.result))
    ]
    tx.flush()
    for reply in holding:
        tx.keep(reply.but(request="", result="", label=None, notes=""), replacing=reply)


def any_expired(graph: Reader, now: str) -> bool:
    return any(reply.expires_at <= now for reply in graph.find(Reply, limit=1))


def sweep(tx: Transaction) -> bool:
    """Drop some of the replies that have expired, and say whether more may be left."""
    expired = list(takewhile(lambda reply: reply.expires_at <= tx.now, tx.find(Reply, limit=SWEEP_SIZE)))
    tx.discard(expired)
    return len(expired) == SWEEP_SIZE
