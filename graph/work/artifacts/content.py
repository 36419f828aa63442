"""An artifact's bytes, as chunks in the store. No two artifacts share one, so none betrays another."""

from base64 import b64decode, b64encode
from hashlib import sha256
from typing import NamedTuple, Self

from claimgraph.graph.errors import Conflict, TooLarge
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.work.artifacts.records import LARGEST_ARTIFACT, Artifact, Chunk

CHUNK_BYTES = 192 * 1024


class Content(NamedTuple):
    """Worked out before the transaction, so that other writers do not wait for it."""

    sha256: str
    size: int
    is_text: bool
    pieces: list[str]

    @classmethod
    def of(cls, data: bytes) -> Self:
        if len(data) > LARGEST_ARTIFACT:
            raise TooLarge(f"An artifact can hold at most {LARGEST_ARTIFACT:,} bytes.")
        pieces = [b64encode(data[at : at + CHUNK_BYTES]).decode() for at in range(0, len(data), CHUNK_BYTES)]
        return cls(sha256(data).hexdigest(), len(data), _is_text(data), pieces)


def keep(tx: Transaction, artifact: Artifact, content: Content) -> Artifact:
    """Store the bytes, unless an earlier version has them intact. Gives the artifact that holds them."""
    described = artifact.but(sha256=content.sha256, size=content.size, is_text=content.is_text)
    earlier = [version.record for version in tx.versions(artifact.id)] if artifact.locator else []
    same = [each for each in earlier if isinstance(each, Artifact) and each.sha256 == content.sha256]
    if same and same[-1].locator and intact(tx, same[-1]) is not None:
        return described.but(locator=same[-1].locator)
    stored = described.but(locator=Chunk.new_id())
    chunks = [
        Chunk(id=chunk_id, artifact_id=artifact.id, base64=piece)
        for chunk_id, piece in zip(_chunk_ids(stored), content.pieces, strict=True)
    ]
    tx.emit("artifact.content_stored", artifact, {"chunks": len(chunks)}, add=chunks, visibility="internal")
    return stored


def intact(graph: Reader, artifact: Artifact) -> bytes | None:
    """The bytes, or None if what is stored no longer has the artifact's checksum."""
    data = _joined(graph, _chunk_ids(artifact))
    return data if sha256(data).hexdigest() == artifact.sha256 else None


def beginning(graph: Reader, artifact: Artifact) -> bytes:
    return _joined(graph, _chunk_ids(artifact)[:1])


def _joined(graph: Reader, ids: list[str]) -> bytes:
    chunks = graph.get_many(Chunk, ids)
    try:
        return b"".join(b64decode(chunks[chunk_id].base64) for chunk_id in ids)
    except (KeyError, ValueError):
        # A chunk that is lost or garbled fails the checksum, as any other damage does.
        return b""


def _chunk_ids(artifact: Artifact) -> list[str]:
    if artifact.erased_at:
        raise Conflict("The artifact has been erased, with its content.")
    if artifact.locator is None:
        raise Conflict("The artifact has been claimed, but its content has not been uploaded.")
    return [f"{artifact.locator}{n:04x}" for n, _ in enumerate(range(0, artifact.size or 0, CHUNK_BYTES))]


def _is_text(data: bytes) -> bool:
    try:
        return "\0" not in data.decode()
    except UnicodeDecodeError:
        return False
