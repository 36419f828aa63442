"""The document's shape. Its ids only tie its entries together: an import gives each a new one."""

from typing import Annotated, Literal, TypeVar

from pydantic import AfterValidator, Field

from claimgraph.graph.access.caller import View
from claimgraph.graph.access.levels import Trust, Visibility
from claimgraph.graph.evidence.citations import Relation
from claimgraph.graph.evidence.consolidation import Confidence, Value
from claimgraph.graph.evidence.observations import Content
from claimgraph.graph.evidence.records import ClaimKind, ObservationKind, Status
from claimgraph.graph.inputs import (
    Identifier,
    Input,
    Instant,
    Metadata,
    Name,
    Prose,
    Structured,
    Whole,
    require_storable,
)
from claimgraph.graph.managed.records import Sensitivity, SpaceFields
from claimgraph.graph.spaces.knowledge.records import EpistemicType, KnowledgeStatus
from claimgraph.graph.spaces.memory.records import Layer, MemoryStatus
from claimgraph.graph.spaces.records import (
    LongText,
    MessageFields,
    PackFields,
    ResourceFields,
    SessionFields,
    SessionType,
)
from claimgraph.graph.spaces.sources.records import BindingFields
from claimgraph.graph.spaces.spaces import SpaceType

FORMAT_VERSION = 1

T = TypeVar("T")


def _storable(text: str) -> str:
    require_storable(text)
    return text


def _readable(version: int) -> int:
    if version != FORMAT_VERSION:
        raise ValueError(f"is {version}, and this release reads version {FORMAT_VERSION}")
    return version


FileText = Annotated[str, AfterValidator(_storable)]
"""Whatever a file or a source held, which may be blank."""
Count = Annotated[int, Field(ge=0), Whole]
IfAny = Annotated[T | None, Field(exclude_if=lambda value: value is None)]
"""Left out when empty, so that a release that lacks the field can read a document that has no use for it."""


class Erasable(Input):
    erased_at: IfAny[Instant] = Field(
        None, description="It arrives erased, without any text that it has here."
    )


class Entry(Input):
    id: Identifier
    visibility: Visibility
    workspace_id: Identifier | None = None
    actor_id: Identifier | None = Field(None, description="For readers. An import does not keep it.")


class SpaceEntry(SpaceFields, Entry):
    type: SpaceType
    status: Literal["active", "archived"] = "active"


class ResourceEntry(ResourceFields, Entry, Erasable):
    status: Literal["active", "archived"] = "active"
    relationships: Annotated[list[Name], Field(min_length=1)]
    available: IfAny[bool] = None
    checked_at: IfAny[Instant] = None
    reason: IfAny[Prose] = None


class MessageEntry(MessageFields, Erasable):
    id: Identifier
    actor_id: Identifier | None = None
    ceiling: Trust = Field("asserted", description="Of the key that posted it.")
    created_at: Instant


class SummaryEntry(Erasable):
    text: LongText
    through: Annotated[int, Field(ge=1), Whole]


class SessionEntry(SessionFields, Entry, Erasable):
    type: SessionType
    status: Literal["open", "closed", "archived"]
    context_pack_version: Count
    created_at: Instant
    parent_id: Identifier | None = None
    inherited: Count = 0
    reason: IfAny[Prose] = None
    messages: list[MessageEntry] = []
    summaries: list[SummaryEntry] = []


class SourceRecordEntry(Erasable):
    id: Identifier
    status: Literal["present", "gone"]
    native_id: FileText
    locator: FileText
    title: FileText
    source_version: FileText
    retrieved_at: Instant
    observation_ids: list[Identifier] = []


class BindingEntry(BindingFields, Entry, Erasable):
    subject_id: Identifier
    reason: IfAny[Prose] = None
    records: list[SourceRecordEntry] = []


class RetractionEntry(Input):
    reason: Prose
    whole_source: bool = False


class ObservationEntry(Entry, Erasable):
    subject_id: Identifier
    kind: ObservationKind
    content: Content
    trust: Trust
    source_type: Name
    source_ref: Identifier | None = None
    source_id: Identifier | None = None
    agent_id: IfAny[Identifier] = None
    run_id: IfAny[Identifier] = Field(None, description="It arrives as a label, and ties it to no run.")
    occurred_at: Instant | None = None
    metadata: Metadata | None = None
    yielded_by: Identifier | None = Field(None, description="A message or a source record.")
    retractions: list[RetractionEntry] = []
    stale: bool = False
    purged: bool = False


class SourceEntry(Input):
    id: Identifier
    relation: Relation
    echo: bool = False
    dismissed: bool = False
    dismissed_because: Prose | None = None
    metadata: IfAny[Metadata] = None


class BeliefEntry(Entry, Erasable):
    subject_id: Identifier
    kind: ClaimKind
    confidence: Confidence
    trust: Trust | None = Field(None, description="For readers. An import works it out from the evidence.")
    ceiling: Trust
    valid_from: Instant
    valid_to: Instant | None = None
    observer_id: Identifier | None = None
    superseded_by: Identifier | None = None
    reason: Prose | None = None
    sources: list[SourceEntry] = []
    withdrawn_sources: IfAny[list[Identifier]] = None


class ClaimEntry(BeliefEntry):
    statement: Prose
    status: Status
    attribute: Identifier | None = None
    value: Value | None = None
    metadata: Metadata | None = None


class MemoryEntry(BeliefEntry):
    statement: Prose
    status: MemoryStatus
    layer: Layer
    category: Name
    sensitivity: Sensitivity = "normal"
    value: Structured = None
    source_ref: Identifier | None = None
    occurred_at: Instant | None = None
    stated_in: Identifier | None = None


class NoteEntry(BeliefEntry):
    status: KnowledgeStatus
    path: Prose
    epistemic_type: EpistemicType
    text: FileText = Field(description="Its file as it was last read, or the text that was proposed for it.")
    file_missing: bool = False
    observation_id: Identifier | None = None


class SpaceDocument(Input):
    format: Literal["claimgraph.space"]
    format_version: Annotated[int, AfterValidator(_readable)]
    exported_at: Instant | None = None
    view: View = "principal"
    left_out: Count = Field(
        0, description="Branches and beliefs that need something the exporter cannot see."
    )
    space: SpaceEntry
    context_packs: list[PackFields] = Field([], description="From number 1.")
    resources: list[ResourceEntry] = []
    sessions: list[SessionEntry] = Field([], description="A branch comes after its parent.")
    sources: list[BindingEntry] = []
    observations: list[ObservationEntry] = []
    claims: list[ClaimEntry] = []
    memories: list[MemoryEntry] = []
    knowledge: list[NoteEntry] = []


DOMAINS = {
    name: name for name in ("resources", "sessions", "sources", "observations", "claims", "knowledge")
} | {"memories": "memory"}
"""The domain whose scopes guard each part."""
