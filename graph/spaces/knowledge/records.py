"""The index of a note, each text that its file has held, and the texts that are proposed for it."""

from typing import Literal

from pydantic import BaseModel

from claimgraph.graph.access.records import Owned
from claimgraph.graph.evidence.curated import Curated
from claimgraph.graph.inputs import Structured
from claimgraph.graph.lifecycle import Lifecycle
from claimgraph.graph.managed.records import Authored

PROPOSES = "PROPOSES"

EpistemicType = Literal[
    "personal_observation",
    "agent_inference",
    "external_evidence",
    "professional_advice",
    "decision",
    "unresolved_uncertainty",
]
KnowledgeStatus = Literal[
    "proposed", "rejected", "active", "disputed", "unsupported", "superseded", "deleted"
]


class Link(BaseModel, frozen=True, defer_build=True):
    """`[[target#heading|label]]`"""

    target: str
    heading: str | None = None
    label: str | None = None


class KnowledgeItem(Curated):
    prefix = "note"
    noun = "knowledge"
    indexed = (*Curated.indexed, "path")
    lifecycle = Lifecycle(
        "knowledge item",
        {
            "proposed": ("active", "rejected"),
            "active": ("superseded", "deleted"),
            "superseded": ("deleted",),
            "deleted": ("active",),
        },
    )

    status: KnowledgeStatus = "proposed"
    path: str
    title: str
    epistemic_type: EpistemicType
    tags: list[str] = []
    aliases: list[str] = []
    links: list[Link] = []
    front_matter: dict[str, Structured] = {}
    problems: list[str] = []
    """What in its front matter could not be used."""
    sha256: str | None = None
    file_version_id: str | None = None
    observation_id: str | None = None
    """The file as it was last read, and the observation that this yielded. Null until there is a file."""
    file_missing: bool = False


class FileVersion(Owned):
    """One text that a note's file has held, whole. It yields the observation that supports the note."""

    prefix = "filev"
    noun = "file_version"

    subject_id: str
    item_id: str
    path: str
    sha256: str
    text: str
    created_at: str

    @property
    def summary(self) -> str:
        return self.path


class Revision(Authored):
    """A whole new text for a note. The file is not touched until it is accepted."""

    prefix = "rev"
    noun = "knowledge_revision"
    indexed = ("item_id", "project_id")
    lifecycle = Lifecycle(
        "revision", {"proposed": ("accepted", "rejected", "conflicted"), "conflicted": ("rejected",)}
    )

    status: Literal["proposed", "accepted", "rejected", "conflicted"] = "proposed"
    subject_id: str
    item_id: str
    text: str
    sha256: str
    base_sha256: str | None = None
    """Of the text that it was written against. Null for a new note."""
    session_id: str | None = None
