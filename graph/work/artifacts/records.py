"""A file that work produced, and the pieces in which the store keeps it."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field, WithJsonSchema, computed_field

from claimgraph.graph.inputs import Identifier, Input, Name, Prose, text
from claimgraph.graph.lifecycle import Lifecycle
from claimgraph.graph.managed.records import Sensitivity
from claimgraph.graph.runs.records import BesideRun
from claimgraph.graph.store.records import Record

LARGEST_ARTIFACT = 16 * 2**20


def _checksum(given: str) -> str:
    if len(given) != 64 or given.lower().strip("0123456789abcdef"):
        raise ValueError("must be a SHA-256 as 64 hexadecimal digits")
    return given.lower()


Checksum = Annotated[
    str,
    AfterValidator(_checksum),
    WithJsonSchema({"type": "string", "pattern": "^[0-9a-fA-F]{64}$", "maxLength": 64}),
]


class ChangedObject(Input):
    """Something elsewhere that the artifact is a change to."""

    type: Literal["url", "file", "source_record", "effect"]
    ref: Annotated[str, text(2000)] = Field(description="An id, address or path. It is never opened.")


class ArtifactFields(Input):
    name: Identifier
    kind: Literal["document", "code", "patch", "data", "image", "recording", "log", "other"] = "other"
    media_type: Name = Field("application/octet-stream", description="Recorded, and never served or trusted.")
    description: Prose | None = None
    sensitivity: Sensitivity = "normal"
    changes: Annotated[list[ChangedObject], Field(max_length=100)] = []


class Artifact(BesideRun, ArtifactFields):
    prefix = "art"
    noun = "artifact"
    indexed = ("sha256", "run_id", "session_id", "project_id")
    lifecycle = Lifecycle(
        "artifact",
        {
            **dict.fromkeys(
                ("claimed", "verified", "corrupt"), ("claimed", "verified", "corrupt", "archived")
            ),
            "archived": ("claimed",),
        },
    )

    status: Literal["claimed", "verified", "corrupt", "archived"] = "claimed"
    session_id: str | None = None
    sha256: str | None = None
    """The content's address. Until there is content, what its author says that it will be."""
    size: int | None = None
    locator: str | None = None
    """Names the chunks. It is random, so that it confirms no guess at the content."""
    is_text: bool = False
    verified_by: str | None = None
    verified_at: str | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def preview_status(self) -> Literal["available", "no_content", "binary", "withheld"]:
        if self.locator is None:
            return "no_content"
        if self.sensitivity == "restricted":
            return "withheld"
        return "available" if self.is_text else "binary"


class Chunk(Record):
    """Belongs to one artifact, and is reached only through it."""

    prefix = "chunk"
    noun = "artifact_chunk"
    indexed = ("artifact_id",)

    artifact_id: str
    base64: str
