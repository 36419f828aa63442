"""What a store holds, as the lines of a backup: each is a JSON array whose first item names its kind."""

from base64 import b64decode
from binascii import b2a_base64
from functools import cache
from typing import Any, NamedTuple

import orjson
from pydantic import ConfigDict, TypeAdapter

from claimgraph.graph.store.protocol import Edge, EdgeVersion, Event, Head, Version
from claimgraph.graph.store.records import RECORD_TYPES, decode


class OrganizationHead(NamedTuple):
    """Starts an organization. The entries up to the next one are its own."""

    org_id: str
    head: Head


Entry = OrganizationHead | Version | EdgeVersion | Event


class UnknownKind(Exception):
    """A kind of line or of record that this claimgraph does not have."""


_COLUMNS: dict[str, Any] = {
    "organization": tuple[str, str, int, str, str, int],
    "version": tuple[str, str, str, str, int, int, int | None],
    "edge": tuple[str, str, str, str, str | None, str, int, int | None],
    "event": tuple[str, int, str, str, str, str, str, str, str | None, str | None, str | None, str, str],
}


def as_line(entry: Entry) -> bytes:
    row: tuple[object, ...]
    if isinstance(entry, Version):
        row = ("version", type(entry.record).__name__, *entry[1:])
    elif isinstance(entry, EdgeVersion):
        row = ("edge", *entry.edge, *entry[1:])
    elif isinstance(entry, Event):
        row = ("event", *entry)
    else:
        row = ("organization", entry.org_id, *entry.head)
    return orjson.dumps(row, default=_base64, option=orjson.OPT_APPEND_NEWLINE)


def from_line(line: bytes) -> Entry:
    """Raises ValueError for a line that is malformed."""
    kind = line[2 : line.index(b'"', 2)].decode()
    if kind not in _COLUMNS:
        raise UnknownKind(kind)
    row = _columns(kind).validator.validate_json(line)
    if kind == "version":
        _, label, body, salt, began, born, ended = row
        if label not in RECORD_TYPES:
            raise UnknownKind(label)
        return Version(decode(label, body), body, b64decode(salt), began, born, ended)
    if kind == "edge":
        # On Neo4j the type becomes part of a statement.
        if not (row[2].isascii() and row[2].isidentifier()):
            raise ValueError("not an edge's type")
        return EdgeVersion(Edge._make(row[1:5]), b64decode(row[5]), *row[6:])
    if kind == "event":
        return Event._make((*row[1:-2], b64decode(row[-2]), b64decode(row[-1])))
    _, org_id, sequence, digest, at, access_sequence = row
    return OrganizationHead(org_id, Head(sequence, b64decode(digest), at, access_sequence))


@cache
def _columns(kind: str) -> TypeAdapter[Any]:
    return TypeAdapter(_COLUMNS[kind], config=ConfigDict(strict=True))


def _base64(value: bytes) -> str:
    return b2a_base64(value, newline=False).decode()
