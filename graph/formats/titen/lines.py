"""The shape of each line. Fields that Titen lacks are optional, and come last."""

import re
from functools import cache
from hashlib import sha256
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from claimgraph.graph.access.levels import Trust, Visibility
from claimgraph.graph.access.records import Credential, PrincipalKind, Role, TargetType
from claimgraph.graph.access.scopes import SCOPES
from claimgraph.graph.errors import Invalid
from claimgraph.graph.evidence.consolidation import Confidence, Value
from claimgraph.graph.evidence.observations import Content
from claimgraph.graph.evidence.records import LIVE, ClaimKind, ObservationKind, Status
from claimgraph.graph.evidence.sources import CitedSource, require_well_formed
from claimgraph.graph.inputs import (
    Identifier,
    Input,
    Instant,
    Metadata,
    Name,
    Prose,
    Whole,
)
from claimgraph.graph.managed.records import SpaceFields
from claimgraph.graph.spaces.projects import StoredReference
from claimgraph.graph.spaces.spaces import SpaceType
from claimgraph.graph.store.records import RECORD_TYPES

FORMAT_VERSION = 4
HEADER, ACTOR_MAP = "titen.export.header", "titen.import.actor_map"
MOST_RECORDS, MOST_BYTES = 2000, 1_048_576
"""In one page, and so in one request."""

PageType = Literal["keys", "workspaces", "memberships", "projects", "observations", "claims"]

_PURGE_MARKER = re.compile(r"\[redacted sha256:([0-9a-f]{64})\]")
_SHA256 = re.compile(r"[0-9a-f]{64}")


@cache
def _reserved_prefixes() -> tuple[str, ...]:
    """Bookkeeping has ids that can be foreseen, and a record that took one would get in its way."""
    bookkeeping = [model for model in RECORD_TYPES.values() if not model.ledgered or model is Credential]
    return tuple(sorted(f"{model.prefix}_" for model in bookkeeping))


def _unreserved(record_id: str) -> str:
    if record_id.startswith(_reserved_prefixes()):
        raise ValueError(f"must not begin with any of {', '.join(_reserved_prefixes())}")
    return record_id


def _digest(text: str) -> str:
    if not _SHA256.fullmatch(text):
        raise ValueError("must be a SHA-256 digest, in 64 lowercase hex digits")
    return text


def _known_scopes(scopes: str) -> str:
    if unknown := [scope for scope in scopes.split() if scope not in SCOPES]:
        raise ValueError(f"names an unknown scope, {unknown[0]!r}")
    return scopes


class Line(Input):
    type: str

    def check(self, version: int) -> None:
        """What the fields must satisfy together, in this version of the format."""


class Header(Line):
    format_version: Annotated[int, Field(ge=1, le=FORMAT_VERSION), Whole]
    org_id: Identifier | None = None
    record_type: Name | None = None
    count: Annotated[int, Field(ge=0), Whole] | None = None
    complete: bool | None = None
    dependency_order: Any = None
    depends_on: Any = None
    scope: Any = None
    exported_at: Any = None
    next_cursor: Any = None

    def check(self, version: int) -> None:
        if self.format_version > 1 and self.org_id is None:
            raise Invalid.field("org_id", "is required")


class ActorMap(Line):
    source_org_id: Identifier
    source_actor_id: Identifier
    destination_actor_id: Identifier


class RecordLine(Line):
    id: Annotated[Identifier, AfterValidator(_unreserved)]


class KeyLine(RecordLine):
    principal_id: Identifier
    principal_kind: PrincipalKind
    key_hash: Annotated[str, AfterValidator(_digest)]
    label: Name
    scopes: Annotated[Prose, AfterValidator(_known_scopes)]
    max_trust: Trust
    created_at: Instant
    not_before: Instant
    expires_at: Instant | None = None
    last_used_at: Instant | None = None
    revoked_at: Instant | None = None
    data_target_type: TargetType = "organization"
    data_target_id: Identifier | None = None

    def check(self, version: int) -> None:
        if version < 4:
            raise Invalid("A key can only follow a header of format version 4.")
        if self.expires_at and self.expires_at <= self.not_before:
            raise Invalid.field("expires_at", 'must be later than "not_before"')
        if self.data_target_type == ("organization" if self.data_target_id else "subject"):
            raise Invalid.field("data_target_id", f'does not fit the data target "{self.data_target_type}"')


class WorkspaceLine(RecordLine):
    name: Name
    created_at: Instant


class MembershipLine(RecordLine):
    workspace_id: Identifier | None = None
    principal_id: Identifier
    principal_kind: PrincipalKind
    role: Role
    created_at: Instant


class SpaceDetails(SpaceFields):
    type: SpaceType
    visibility: Visibility
    status: Literal["active", "archived"] = "active"


class ProjectLine(RecordLine):
    reference: StoredReference
    created_at: Instant
    workspace_id: Identifier | None = None
    actor_id: Identifier | None = None
    space: SpaceDetails | None = None

    def check(self, version: int) -> None:
        if (space := self.space) is None:
            return
        if [name for name in ("project", "area") if getattr(space, name)] != [space.type]:
            raise Invalid.field("space", f'must have "{space.type}", and not the fields of another type')
        if space.visibility == "team" and self.workspace_id is None:
            raise Invalid.field("workspace_id", 'is required when visibility is "team"')
        if space.visibility != "organization" and self.reference != self.id.lower():
            raise Invalid.field("reference", "must be the id, since a repository's Space is seen by all")


class EvidenceLine(RecordLine):
    subject_id: Identifier
    project_id: Identifier | None = None
    workspace_id: Identifier | None = None
    actor_id: Identifier | None = None
    trust: Trust
    visibility: Visibility
    metadata: Metadata | None = None


class RetractionLine(Input):
    retraction_id: Identifier
    actor_id: Identifier
    reason: Prose
    retracted_at: Instant
    whole_source: bool = False


class ObservationLine(EvidenceLine):
    agent_id: Identifier | None = None
    run_id: Identifier | None = None
    kind: ObservationKind
    content: Content
    content_hash: Name | None = None
    source_type: Name
    source_ref: Identifier | None = None
    occurred_at: Instant | None = None
    ingested_at: Instant
    source_id: Identifier | None = None
    retractions: list[RetractionLine] | None = None
    purged: bool = False

    @property
    def erased(self) -> bool:
        """Titen says so by putting the hash of the old text in its place."""
        marker = _PURGE_MARKER.fullmatch(self.content)
        return self.purged or (marker is not None and self.content_hash in (None, marker[1]))

    def check(self, version: int) -> None:
        if self.content_hash not in (None, sha256(self.content.encode()).hexdigest()) and not self.erased:
            raise Invalid.field("content_hash", "does not match the content")


class DismissalLine(Input):
    actor_id: Identifier
    reason: Prose | None = None
    dismissed_at: Instant | None = None


class SourceLine(CitedSource):
    created_at: Instant | None = None
    metadata: Metadata | None = None
    dismissed: DismissalLine | None = None
    echo: bool = False


class ClaimLine(EvidenceLine):
    observer_id: Identifier | None = None
    kind: ClaimKind
    statement: Prose
    confidence: Confidence
    status: Status
    version: Annotated[int, Field(ge=1, le=2**31), Whole]
    valid_from: Instant
    valid_to: Instant | None = None
    created_at: Instant
    superseded_by: Identifier | None = None
    enrichment_job_id: Any = None
    enrichment_key: Any = None
    enrichment_key_archived: Any = None
    sources: list[SourceLine]
    enrichments: list[Any] | None = None
    ceiling: Trust | None = None
    attribute: Identifier | None = None
    value: Value | None = None
    reason: Prose | None = None
    decided_by: Identifier | None = None
    decided_at: Instant | None = None
    withdrawn_sources: list[Identifier] | None = None

    def check(self, version: int) -> None:
        for name in ("enrichment_key", "enrichment_key_archived", "enrichments") if version >= 3 else ():
            if name not in self.__pydantic_fields_set__:
                raise Invalid.field(name, "is required")
        require_well_formed(self.sources, "sources")
        lost_its_support = self.withdrawn_sources and self.status not in LIVE
        if "supports" not in [source.relation for source in self.sources] and not lost_its_support:
            raise Invalid("A claim needs at least one supporting source.", field="sources")
        if (self.status == "superseded") != (self.superseded_by is not None):
            raise Invalid.field("superseded_by", 'must be set exactly when the status is "superseded"')
        # A claim can be expired, and then revoked, before its window opens.
        if self.valid_to and self.valid_to <= self.valid_from and self.status not in ("expired", "revoked"):
            raise Invalid.field("valid_to", 'must be later than "valid_from"')


RECORD_LINES: dict[str, type[RecordLine]] = {
    "api_key": KeyLine,
    "workspace": WorkspaceLine,
    "membership": MembershipLine,
    "project": ProjectLine,
    "observation": ObservationLine,
    "claim": ClaimLine,
}
"""Each may depend on those before it."""
