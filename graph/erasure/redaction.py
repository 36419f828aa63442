"""What is left of a record or an edge once its text is gone. It is still a valid record of its type."""

import re
from functools import cache
from types import NoneType
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

import orjson
from pydantic import BaseModel

from claimgraph.graph.access.records import Owned
from claimgraph.graph.erasure.survivors import MAY_HOLD_DIGESTS, ON_EDGES, survivors
from claimgraph.graph.ledger.secrets import REDACTED
from claimgraph.graph.store.protocol import Edge
from claimgraph.graph.store.records import Record, is_instant

R = TypeVar("R", bound=Record)
M = TypeVar("M", bound=BaseModel)

DIGEST = re.compile(r"(?<![0-9a-z])(?<![a-z]_)[0-9a-f]{32,}|[0-9a-f]{40,}", re.IGNORECASE)
"""A long run of hexadecimal digits that is not the tail of a record's id."""


def redacted(record: R, now: str) -> R:
    left = _stripped(record, survivors(type(record)))
    return left.but(erased_at=left.erased_at or now) if isinstance(left, Owned) else left


def redacted_edge(edge: Edge) -> Edge:
    left = {name: value for name, value in orjson.loads(edge.properties or "{}").items() if name in ON_EDGES}
    return edge._replace(properties=orjson.dumps(left).decode() if left else None)


def _stripped(model: M, kept: frozenset[str]) -> M:
    fields: dict[str, Any] = {}
    for name, declared in type(model).model_fields.items():
        value = getattr(model, name)
        if value is None or is_instant(name) or _is_wordless(type(model), name):
            fields[name] = value
        elif name in kept:
            fields[name] = DIGEST.sub(REDACTED, value) if name in MAY_HOLD_DIGESTS else value
        elif isinstance(value, BaseModel):
            fields[name] = _stripped(value, kept)
        elif isinstance(value, list) and value and isinstance(value[0], BaseModel):
            # Their number stays, since a manifest names a passage by its place.
            fields[name] = [_stripped(each, kept) for each in value]
        elif declared.is_required():
            fields[name] = REDACTED if isinstance(value, str) else type(value)()
    return type(model)(**fields)


@cache
def _is_wordless(model: type[BaseModel], name: str) -> bool:
    return _cannot_hold_text(model.model_fields[name].annotation)


def _cannot_hold_text(kind: Any) -> bool:
    if get_origin(kind) is Annotated:
        return _cannot_hold_text(get_args(kind)[0])
    if get_origin(kind) is Literal or kind in (bool, int, float, NoneType):
        return True
    return bool(get_args(kind)) and all(map(_cannot_hold_text, get_args(kind)))
