"""What deletion and retention keep for themselves."""

from hashlib import sha256
from typing import Annotated, Literal

from pydantic import Field

from claimgraph.graph.inputs import Whole
from claimgraph.graph.store.records import Record

RetentionClass = Literal[
    "sessions",
    "context",
    "source_projections",
    "tool_output",
    "artifacts",
    "recordings",
    "notifications",
    "memories",
    "audit",
    "backups",
]
Days = Annotated[int, Field(ge=1, le=36_500), Whole]


class _Keyed(Record):
    @classmethod
    def id_for(cls, *key: str) -> str:
        return f"{cls.prefix}_{sha256(repr(key).encode(errors='replace')).hexdigest()[:32]}"


class RetentionPolicy(_Keyed):
    """An organization has at most one. A class that it does not name is kept for ever."""

    prefix = "retention"
    noun = "retention_policy"

    days: dict[RetentionClass, int] = {}
    version: int = 0
    updated_at: str | None = None
    updated_by: str | None = None


class Unscrubbed(_Keyed):
    """Commits with an erasure, and goes once the store's files are clear. So a crash between is made good."""

    prefix = "unscrubbed"
    noun = "unscrubbed"
    ledgered = False

    sequence: int


class BackupNote(_Keyed):
    """Where and when a backup was written, and how far along this organization's ledger it goes."""

    prefix = "backup"
    noun = "backup_note"
    ledgered = False

    path: str
    created_at: str
    sequence: int
    stamp: str | None = None
    """The file's size and time, by which retention knows that it is still the same file. None spares it."""
