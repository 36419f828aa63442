"""The hashes that bind events to one another, and to the versions that they wrote."""

from hashlib import sha256

import orjson

from claimgraph.graph.store.protocol import Edge, Event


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
