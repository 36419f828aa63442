"""The hashes that bind events to one another, and to the versions that they wrote."""

from hashlib import sha256
from os import urandom

import orjson

from claimgraph.graph.store.protocol import Edge, Event

SALT_BYTES, DIGEST_BYTES, _SEQUENCE_BYTES = 16, 32, 8


def genesis_hash(org_id: str) -> bytes:
    return sha256(org_id.encode()).digest()


def event_hash(event: Event) -> bytes:
    return sha256(event.previous + orjson.dumps(event[:-2]) + event.digests).digest()


def version_digest(salt: bytes, label: str, body: str) -> bytes:
    """Salted, so that once a version and its salt are erased nobody can test a guess at its text."""
    return sha256(salt + f"{label}{body}".encode()).digest()


def link_digest(salt: bytes, edge: Edge) -> bytes:
    return sha256(salt + orjson.dumps(edge[:])).digest()


def unlink_digest(edge: Edge) -> bytes:
    return sha256(orjson.dumps(["ended", edge.source, edge.type, edge.target])).digest()


def erased_salt(salt: bytes, digest: bytes, erased_at: int) -> bytes:
    """The salt of what is left of a version after the event `erased_at` erased it.

    The old salt goes with the text. The old digest stays, behind a fresh salt and beside that sequence, so
    that the event that wrote the version is still accounted for.
    """
    return urandom(SALT_BYTES) + salt[SALT_BYTES:] + digest + erased_at.to_bytes(_SEQUENCE_BYTES)


def placements(salt: bytes, digest: bytes, began: int) -> list[tuple[int, bytes]]:
    """Each event that must hold a digest of this version, with that digest: one, and one more per erasure."""
    found, sequence = [], began
    for start in range(SALT_BYTES, len(salt), DIGEST_BYTES + _SEQUENCE_BYTES):
        middle = start + DIGEST_BYTES
        found.append((sequence, salt[start:middle]))
        sequence = int.from_bytes(salt[middle : middle + _SEQUENCE_BYTES])
    return [*found, (sequence, digest)]
