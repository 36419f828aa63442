"""The rest of each route's fields, as keywords that a type checker knows. None means omitted."""

from datetime import date
from typing import Any, Literal, TypedDict

from claimgraph.graph.access.levels import Trust, Visibility
from claimgraph.graph.evidence.records import ClaimKind, DisputeReason, ObservationKind, Scalar, Status
from claimgraph.graph.ledger.transaction import EventClass

Time = str | date | None
"""A `datetime` is a `date`."""


class Observing(TypedDict, total=False):
    trust: Trust | None
    visibility: Visibility | None
    project_id: str | None
    workspace_id: str | None
    agent_id: str | None
    run_id: str | None
    occurred_at: Time
    metadata: dict[str, Any] | None
    context_token: str | None


class Claiming(TypedDict, total=False):
    confidence: float | None
    trust: Trust | None
    visibility: Visibility | None
    valid_from: Time
    valid_to: Time
    observer_id: str | None
    attribute: str | None
    value: Scalar | None
    metadata: dict[str, Any] | None


class Rehearsing(TypedDict, total=False):
    dry_run: bool | None


class Citing(Rehearsing, total=False):
    reason: str | None


class Deciding(Rehearsing, total=False):
    expected_version: int | None


class SourceNarrowing(TypedDict, total=False):
    source_type: str | None
    subject_id: str | None


class Paging(TypedDict, total=False):
    cursor: str | None


class Briefing(SourceNarrowing, Paging, total=False):
    limit: int | None


class KnownAt(TypedDict, total=False):
    known_at: Time


class AsOf(KnownAt, total=False):
    at: Time


class Explaining(AsOf, total=False):
    limit: int | None


class Walking(AsOf, Paging, total=False):
    depth: int | None


class Listing(Paging, total=False):
    subject_id: str | None
    project_id: str | None


class ClaimListing(Listing, AsOf, total=False):
    status: Status | None
    kind: ClaimKind | None
    trust: Trust | None
    attribute: str | None


class ObservationListing(Listing, KnownAt, total=False):
    source_ref: str | None
    kind: ObservationKind | None


class DisputeListing(Listing, total=False):
    reason: DisputeReason | None


class Compiling(TypedDict, total=False):
    space_id: str | None
    session_id: str | None
    project_id: str | None
    cross_project: bool | None
    at: Time
    max_candidates: int | None
    top_k: int | None
    max_per_kind: int | None
    run_id: str | None
    include_checkpoints: bool | None


class Feedback(TypedDict, total=False):
    reason_code: str | None
    client_mutation_id: str | None


class ToldListing(Paging, total=False):
    principal_id: str | None
    run_id: str | None
    subject_id: str | None
    session_id: str | None
    since: Time
    until: Time


class Following(Paging, total=False):
    kind: str | None
    kind_prefix: str | None
    run_id: str | None
    resource_id: str | None
    visibility: EventClass | None


class EventListing(Following, total=False):
    after: str | None


class Bundling(KnownAt, total=False):
    limit: int | None


class Exporting(TypedDict, total=False):
    limit: int | None
    after: str | None
    all: Literal["true", "false"] | None
