"""A binding says what to read. A source record is what was last read of one thing there."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field, StringConstraints

from claimgraph.graph.access.levels import Trust
from claimgraph.graph.inputs import Identifier, Input, Name, Whole, text
from claimgraph.graph.lifecycle import Lifecycle
from claimgraph.graph.managed.records import ARCHIVABLE, Managed
from claimgraph.graph.store.records import Record

GITHUB = "https://api.github.com"

SourceType = Literal["folder", "calendar", "mailbox", "github"]
Outcome = Literal["complete", "partial", "failed"]
Location = Annotated[str, text(2000)]


def _known_encoding(name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise ValueError("must name a text encoding, such as utf-8 or cp1252") from None
    return name


class FolderSettings(Input):
    path: Location
    include: Annotated[list[Name], Field(min_length=1, max_length=50)] = Field(
        ["*.md", "*.markdown", "*.txt", "*.rst"], description="Patterns for paths inside the folder."
    )
    exclude: Annotated[list[Name], Field(max_length=200)] = []
    encoding: Annotated[Name, AfterValidator(_known_encoding)] = "utf-8"


class CalendarSettings(Input):
    """Give one of these."""

    path: Location | None = None
    url: Location | None = None
    url_secret: Name | None = Field(None, description="The name of a secret that holds a private feed's URL.")


class MailboxSettings(Input):
    path: Location = Field(description="An mbox file, or a Maildir.")


class GitHubSettings(Input):
    repository: Annotated[str, StringConstraints(max_length=140)] = Field(description="As owner/name.")
    token_secret: Name | None = Field(None, description="The name of a secret, and not the token itself.")
    api_url: Location = GITHUB


class BindingFields(Input):
    name: Identifier
    folder: FolderSettings | None = None
    calendar: CalendarSettings | None = None
    mailbox: MailboxSettings | None = None
    github: GitHubSettings | None = None
    trust: Trust = Field("asserted", description="The most that its observations get.")
    fresh_for_minutes: Annotated[int, Field(ge=1, le=527_040), Whole] = Field(
        1440, description="How long after a complete sync it counts as fresh."
    )


class SyncHealth(BaseModel, frozen=True, defer_build=True):
    outcome: Outcome
    problems: list[str]
    retry_at: str | None = None
    """The source asked not to be called before this."""


class SourceBinding(Managed, BindingFields):
    prefix = "src"
    noun = "source"
    lifecycle = Lifecycle("source binding", ARCHIVABLE)

    status: Literal["active", "archived"] = "active"
    type: SourceType
    subject_id: str
    ceiling: Trust
    """That of the key that made it, in whose principal's name its observations are recorded."""
    authority: Literal["source"] = "source"
    """Where the graph and the source differ, the source is right."""
    direction: Literal["read_only"] = "read_only"
    last_sync: SyncHealth | None = None

    @property
    def rank(self) -> Trust:
        return self.trust


class Confirmation(BaseModel, frozen=True, defer_build=True):
    """Someone's word that old text still holds. It lasts until the source changes again."""

    observation_ids: list[str]
    actor_id: str
    reason: str
    confirmed_at: str


class SourceRecord(Managed):
    prefix = "srec"
    noun = "source_record"
    indexed = ("binding_id", "outdated_in")
    lifecycle = Lifecycle("source record", {"present": ("gone",), "gone": ("present",)})

    status: Literal["present", "gone"] = "present"
    binding_id: str
    subject_id: str
    native_id: str
    locator: str
    title: str
    source_version: str
    retrieved_at: str
    """When this version was first read."""
    observation_ids: list[str] = []
    """What the source says now, in its order."""
    confirmations: list[Confirmation] = []
    outdated: int = 0
    """How many of its observations are flagged stale, whether or not they were then retracted."""

    @property
    def outdated_in(self) -> str | None:
        return self.binding_id if self.outdated else None


class CachedPage(BaseModel, frozen=True, defer_build=True):
    """What an answer held, for when its host says that it has not changed."""

    etag: str
    native_ids: list[str]
    next: str | None = None


class SyncState(Record):
    """Kept out of the ledger, so that a sync that finds nothing adds no history. It can be lost unharmed."""

    prefix = "sync"
    noun = "sync_state"
    ledgered = False

    turn: str | None = None
    """Names the one sync that may write, which is the last that began."""
    checked_at: str | None = None
    completed_at: str | None = None
    pages: dict[str, CachedPage] = {}

    @classmethod
    def id_for(cls, binding_id: str) -> str:
        return f"{cls.prefix}_{binding_id.partition('_')[2]}"
