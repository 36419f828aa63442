"""Previewing and exporting an artifact. Its bytes are never trusted to be what it says they are."""

import re
from dataclasses import dataclass
from typing import NamedTuple, cast

from pydantic import Field

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.errors import Conflict, Invalid
from claimgraph.graph.inputs import Identifier, Query
from claimgraph.graph.managed.reading import ListQuery
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.work.artifacts import content
from claimgraph.graph.work.artifacts.records import Artifact, Checksum

LONGEST_PREVIEW = 16_000
# What a terminal obeys, and what reorders text on a screen.
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class ArtifactQuery(ListQuery):
    sha256: Checksum | None = None
    run_id: Identifier | None = None
    session_id: Identifier | None = None


class AtVersion(Query):
    version: int | None = Field(None, ge=1, description="By default, the current one.")


@dataclass(slots=True)
class Preview:
    status: str
    version: int
    text: str | None = None
    """Plain text, whatever the artifact's type: markup is shown as its source."""
    truncated: bool = False


class Exported(NamedTuple):
    artifact: Artifact
    data: bytes


def preview(graph: Reader, caller: Caller, artifact_id: str, at: AtVersion) -> Preview:
    current = caller.fetch(graph, Artifact, artifact_id)
    # Today's sensitivity covers the earlier versions too.
    artifact = _at(graph, current, at).but(sensitivity=current.sensitivity)
    if artifact.preview_status != "available":
        return Preview(artifact.preview_status, artifact.version)
    text = content.beginning(graph, artifact).decode(errors="ignore").replace("\r\n", "\n")
    shown = _ACTIVE.sub("\ufffd", text[:LONGEST_PREVIEW])
    return Preview("available", artifact.version, shown, len(text) > LONGEST_PREVIEW)


def export(graph: Reader, caller: Caller, artifact_id: str, at: AtVersion) -> Exported:
    artifact = _at(graph, caller.fetch(graph, Artifact, artifact_id), at)
    if (data := content.intact(graph, artifact)) is None:
        raise Conflict("The stored content no longer has its checksum. Upload it again, or restore a backup.")
    return Exported(artifact, data)


def _at(graph: Reader, current: Artifact, at: AtVersion) -> Artifact:
    if at.version in (None, current.version):
        return current
    for stored in graph.versions(current.id):
        if (artifact := cast("Artifact", stored.record)).version == at.version:
            return artifact
    raise Invalid.field("version", f"must be from 1 to {current.version}")
