"""A Space's context packs, paths, resources and sessions, and the inbox before them."""

from typing import Annotated, Literal

from pydantic import Field

from claimgraph.graph.access.levels import Trust
from claimgraph.graph.access.records import Owned
from claimgraph.graph.inputs import Identifier, Input, Instant, Name, Prose, Whole, text
from claimgraph.graph.lifecycle import Lifecycle
from claimgraph.graph.managed.records import ARCHIVABLE, Authored, Managed

LongText = Annotated[str, text(32_000)]
"""As long as an observation can be, so that any message can be cited whole."""
Locator = Annotated[str, text(2000)]

PackRole = Literal["purpose", "instructions", "constraints", "conventions", "glossary", "background"]
ResourceKind = Literal["person", "book", "template", "library", "archive", "other"]
SessionType = Literal["discussion", "execution", "research", "monitoring", "review"]
MessageRole = Literal["user", "assistant", "tool", "system"]
AttachmentType = Literal[
    "url", "file", "resource", "observation", "claim", "memory", "knowledge", "source_record", "artifact"
]


def slot(owner_id: str | None, number: int) -> str:
    """An index value that finds one of a numbered series."""
    return f"{owner_id}\0{number}"


class PackEntry(Input):
    role: PackRole
    text: Prose


class PackFields(Input):
    entries: Annotated[list[PackEntry], Field(max_length=100)]


class ContextPack(Managed, PackFields):
    """One version of what every session in a Space is told. It never changes."""

    prefix = "pack"
    noun = "context_pack"
    indexed = ("project_id", "slot")
    lifecycle = Lifecycle("context pack", {})

    status: Literal["published"] = "published"
    number: int

    @property
    def slot(self) -> str:
        return slot(self.project_id, self.number)

    @property
    def summary(self) -> str:
        return "\n".join(self.passages) or "An empty context pack"

    @property
    def passages(self) -> list[str]:
        return [f"{entry.role}: {entry.text}" for entry in self.entries]

    @property
    def passage_roles(self) -> list[str]:
        return [entry.role for entry in self.entries]


class Holding(Owned):
    """A Space took in this file or folder, for records with this author and audience. See `custody.py`."""

    prefix = "hold"
    noun = "holding"

    path: str
    subject_id: str
    trust: Trust
    """At which it was indexed. A binding's can be edited, and so is read from the binding."""
    binding_id: str | None = None
    released: Literal[True] | None = None


class ResourceFields(Input):
    name: Identifier
    kind: ResourceKind
    description: Prose | None = None
    locator: Locator | None = Field(None, description="An address, a path or a shelf. It is never opened.")
    check_every_days: Annotated[int, Field(ge=1, le=3660), Whole] | None = None


class Resource(Authored, ResourceFields):
    """Belongs to its owner, and to no Space."""

    prefix = "res"
    noun = "resource"
    indexed = ()
    lifecycle = Lifecycle("resource", ARCHIVABLE)

    status: Literal["active", "archived"] = "active"
    available: bool | None = None
    checked_at: Instant | None = None


class ResourceLink(Authored):
    """Only those who can see both the resource and the Space can see this."""

    prefix = "rlink"
    noun = "resource_link"
    indexed = ("resource_id", "project_id")
    lifecycle = Lifecycle("link", {"linked": ("unlinked",)})

    status: Literal["linked", "unlinked"] = "linked"
    resource_id: str
    relationship: str

    @property
    def summary(self) -> str:
        return self.relationship


class BackendHandle(Input):
    """How a model's provider or an agent runtime knows the conversation."""

    backend: Name
    handle: Identifier


class SessionFields(Input):
    title: Identifier
    backend_handles: Annotated[list[BackendHandle], Field(max_length=20)] = []


class Stretch(Input):
    """An ancestor's own messages, up to and including a position."""

    session_id: str
    through: int


class Session(Authored, SessionFields):
    prefix = "ses"
    noun = "session"
    indexed = ("parent_id", "project_id")
    stewarded = True
    lifecycle = Lifecycle(
        "session", {"open": ("closed", "archived"), "closed": ("open", "archived"), "archived": ("closed",)}
    )

    status: Literal["open", "closed", "archived"] = "open"
    type: SessionType
    context_pack_version: int
    """0 if the Space had no pack yet."""
    message_count: int = 0
    """With those that a branch inherits. A new message leaves `version` alone."""
    summary_id: str | None = None
    parent_id: str | None = None
    inherits: list[Stretch] = []
    """Earliest first."""

    @property
    def inherited(self) -> int:
        """How many of its messages are its ancestors'."""
        return self.inherits[-1].through if self.inherits else 0

    @property
    def own_slots(self) -> list[str]:
        """Where its other messages are found."""
        return [slot(self.id, n + 1) for n in range(self.inherited, self.message_count)]


class Attachment(Input):
    type: AttachmentType
    ref: Locator = Field(description="A record's id, or an address or path, which is never opened.")
    name: Identifier | None = None


class MessageFields(Input):
    role: MessageRole
    text: LongText
    attachments: Annotated[list[Attachment], Field(max_length=20)] = []


class Message(Authored, MessageFields):
    """It never changes."""

    prefix = "msg"
    noun = "message"
    indexed = ("slot", "project_id")
    lifecycle = Lifecycle("message", {})

    status: Literal["posted"] = "posted"
    session_id: str
    position: int
    """From 1. A branch goes on counting from where it left its parent."""

    @property
    def slot(self) -> str:
        return slot(self.session_id, self.position)

    @property
    def summary(self) -> str:
        return f"{self.role}: {self.text}"


class SessionSummary(Managed):
    """Covers a transcript from its start. A session has at most one that is active."""

    prefix = "sum"
    noun = "session_summary"
    indexed = ("session_id", "project_id")
    lifecycle = Lifecycle("summary", {"active": ("superseded",)})

    status: Literal["active", "superseded"] = "active"
    session_id: str
    text: str
    through: int
    """The position of the last message that it covers."""

    @property
    def summary(self) -> str:
        return self.text


class Capture(Input):
    text: LongText
    title: Identifier | None = None


class InboxRoute(Input):
    space_id: str | None = None
    """Null if no Space fits."""
    session_type: SessionType
    reason: str
    chosen_by: Literal["search", "owner"]


class InboxItem(Authored, Capture):
    """Always private, so that its route shows a Space to nobody else."""

    prefix = "inbox"
    noun = "inbox_item"
    indexed = ("actor_id",)
    lifecycle = Lifecycle(
        "inbox item",
        {
            "captured": ("proposed", "kept", "routed", "archived"),
            "proposed": ("proposed", "kept", "routed", "archived"),
            "kept": ("proposed", "routed", "archived"),
            "archived": ("kept",),
        },
    )

    status: Literal["captured", "proposed", "kept", "routed", "archived"] = "captured"
    route: InboxRoute | None = None
    session_id: str | None = None

    @property
    def summary(self) -> str:
        return self.title or self.text
