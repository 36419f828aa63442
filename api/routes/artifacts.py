import re
from base64 import b64encode
from urllib.parse import quote

from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import Document, Envelope
from claimgraph.api.wire.routes import Router
from claimgraph.api.wire.standard import StandardRoutes
from claimgraph.graph.managed.changing import Act
from claimgraph.graph.work.artifacts import reading, writing
from claimgraph.graph.work.artifacts.content import Content
from claimgraph.graph.work.artifacts.reading import ArtifactQuery, AtVersion, Preview
from claimgraph.graph.work.artifacts.records import LARGEST_ARTIFACT, Artifact
from claimgraph.graph.work.artifacts.writing import ArtifactEdit, NewArtifact, Upload, Verification

router = Router("artifacts")

BYTES = "application/octet-stream"

standard = StandardRoutes(router, "/artifacts", Artifact)
standard.get()
standard.list(ArtifactQuery)
standard.history()


@router.post("/artifacts", "artifacts:write", creates=True)
async def create(body: NewArtifact, call: Call) -> Envelope[Artifact]:
    """Claim that a file was produced. Its content is uploaded next."""
    return await call.write(writing.claim, body)


@router.post("/artifacts/{id}/content", "artifacts:write", media_type=BYTES, largest_body=LARGEST_ARTIFACT)
async def upload(id: str, body: bytes, query: Upload, call: Call) -> Envelope[Artifact]:
    """Store up to 16 MiB as the artifact's next version."""
    return await call.write(writing.upload, id, await call.graph.in_thread(Content.of, body), query)


@router.patch("/artifacts/{id}", "artifacts:write")
async def update(id: str, body: ArtifactEdit, call: Call) -> Envelope[Artifact]:
    """Edit what is said about an artifact."""
    return await call.write(writing.update, id, body)


@router.post("/artifacts/{id}/archive", "artifacts:write")
async def archive(id: str, body: Act, call: Call) -> Envelope[Artifact]:
    """Close an artifact to changes. It stays readable."""
    return await call.write(writing.archive, id, body)


@router.post("/artifacts/{id}/restore", "artifacts:write")
async def restore(id: str, body: Act, call: Call) -> Envelope[Artifact]:
    """Open an archived artifact again."""
    return await call.write(writing.restore, id, body)


@router.post("/artifacts/{id}/verify", "artifacts:write")
async def verify(id: str, body: Verification, call: Call) -> Envelope[Artifact]:
    """Recompute the checksum from the stored bytes. The artifact becomes verified, or corrupt."""
    return await call.write(writing.verify, id, body)


@router.get("/artifacts/{id}/preview", "artifacts:read", refuses=(409,))
async def preview(id: str, query: AtVersion, call: Call) -> Envelope[Preview]:
    """The beginning of a text artifact, as plain text."""
    return await call.read(reading.preview, id, query)


@router.get("/artifacts/{id}/content", "artifacts:read", media_type=BYTES, refuses=(409,))
async def export(id: str, query: AtVersion, call: Call) -> Document:
    """Download the exact bytes, checked against their checksum."""
    artifact, data = (await call.perform(lambda errand: errand.read(reading.export, id, query))).data
    name = quote(re.sub(r"^\.|[/\\:\x00-\x1f\u202a-\u202e\u2066-\u2069]", "_", artifact.name), safe="")
    headers = (
        (b"content-disposition", f"attachment; filename*=UTF-8''{name}".encode()),
        (b"content-security-policy", b"default-src 'none'; sandbox"),
        (b"repr-digest", b"sha-256=:%b:" % b64encode(bytes.fromhex(str(artifact.sha256)))),
    )
    return Document(data, BYTES.encode(), headers)
