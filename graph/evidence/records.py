"""Observations say what happened. Claims say what someone concluded from them."""

from hashlib import blake2b, sha256
from typing import ClassVar, Literal

import orjson
from pydantic import BaseModel

from claimgraph.graph.access.caller import audience_of, shelf
from claimgraph.graph.access.levels import Trust, lower
from claimgraph.graph.access.records import Owned
from claimgraph.graph.errors import Invalid
from claimgraph.graph.lifecycle import Lifecycle
from claimgraph.graph.store.filters import ANYTHING, Clause
from claimgraph.graph.store.records import RECORD_TYPES, Record

ObservationKind = Literal["user_statement", "tool_result", "imported_source", "decision", "system_event"]
ClaimKind = Literal["semantic_fact", "episodic_event", "preference", "procedural", "decision", "relationship"]
Status = Literal["active", "disputed", "unsupported", "superseded", "expired", "revoked"]
BeliefStatus = Literal[Status, "proposed", "rejected", "archived", "deleted"]
DisputeReason = Literal["contradicting_evidence", "disputed_support", "rival_claim"]
Scalar = str | bool | int | float

LIVE: tuple[Status, ...] = ("active", "disputed")
COMPUTED: tuple[Status, ...] = (*LIVE, "unsupported")
"""These follow from the evidence. Any other status is someone's decision, and outranks them."""
ENDED: tuple[Status, ...] = ("superseded", "expired", "revoked")


NOT_AN_APPROVAL = ANYTHING.where(approved_as=[None])
"""An approval is one organization's own act, so exports leave its observation out."""


def fingerprint(*identity: object) -> str:
    """Equal for two writes that mean the same record, so that the second can find the first."""
    return blake2b(orjson.dumps(identity, option=orjson.OPT_SORT_KEYS), digest_size=12).hexdigest()


class About(Owned):
    subject_id: str

    @property
    def shelf(self) -> str:
        return shelf(self.subject_id, audience_of(self))


class Evidence(About):
    """Anything that can bear on a belief."""

    trust: Trust
    stale: Literal[True] | None = None
    """Its source has changed or gone since, or it rests on such evidence. This moves no status or trust."""

    @property
    def live(self) -> bool:
        raise NotImplementedError

    @property
    def summary(self) -> str:
        """Its text."""
        raise NotImplementedError

    @property
    def disputed(self) -> bool:
        return False

    @property
    def confers(self) -> Trust:
        """The most trust that a belief can inherit from this."""
        return self.trust

    @property
    def approves(self) -> Trust | None:
        """If this records a claim's approval, how far the claim was trusted then."""
        return None


class Retracted(BaseModel, frozen=True, defer_build=True):
    retraction_id: str
    actor_id: str
    reason: str
    retracted_at: str
    whole_source: bool = False


class Observation(Evidence):
    prefix = "obs"
    noun = "observation"
    indexed = ("subject_id", "shelf", "project_id", "source_ref", "fingerprint")

    kind: ObservationKind
    content: str
    source_type: str
    source_ref: str | None = None
    source_id: str | None = None
    agent_id: str | None = None
    run_id: str | None = None
    metadata: str | None = None
    occurred_at: str | None = None
    ingested_at: str
    fingerprint: str | None = None
    retractions: list[Retracted] | None = None
    """Each stands until it is undone."""
    purged: Literal[True] | None = None
    approved_as: Trust | None = None

    @property
    def approves(self) -> Trust | None:
        return self.approved_as

    @property
    def live(self) -> bool:
        return not (self.retractions or self.purged)

    @property
    def in_trash(self) -> bool:
        """For as long as the retraction that put it there stands."""
        return any(mark.retracted_at == self.trashed_at for mark in self.retractions or ())

    @property
    def status(self) -> Literal["live", "retracted", "purged"]:
        return "purged" if self.purged else "retracted" if self.retractions else "live"

    @property
    def summary(self) -> str:
        return self.content

    @property
    def content_hash(self) -> str | None:
        """Never stored: an unsalted digest would outlive a purge."""
        return None if self.purged or self.erased_at else sha256(self.content.encode()).hexdigest()


class Retraction(Owned):
    """Takes observations out of force, by id or by source, until it is undone."""

    prefix = "ret"
    noun = "retraction"

    subject_id: str | None = None
    source_refs: list[str] | None = None
    reach: tuple[Clause, ...]
    ceiling: Trust
    """Its author's authority when it was made, which also bounds what it does to later observations."""
    reason: str
    created_at: str
    undone_by: str | None = None
    undone_at: str | None = None
    undone_because: str | None = None

    @property
    def mark(self) -> Retracted:
        """What each observation that it covers shows of it."""
        return Retracted(
            retraction_id=self.id,
            actor_id=self.actor_id,
            reason=self.reason,
            retracted_at=self.created_at,
            whole_source=bool(self.source_refs),
        )


class RetractedSource(Record):
    """Lets a new observation find the retractions of its source."""

    prefix = "block"
    noun = "retracted_source"
    indexed = ("blocked_ref", "retraction_id")

    source_ref: str
    retraction_id: str
    lifted: bool = False

    @property
    def blocked_ref(self) -> str | None:
        return None if self.lifted else self.source_ref


class Belief(Evidence):
    """A record whose status and trust follow from its evidence."""

    lifecycle: ClassVar[Lifecycle]
    if_rejected: ClassVar[BeliefStatus]
    """What it becomes when a dispute is resolved against it."""
    shared_with_replacement: ClassVar[tuple[str, ...]] = ()
    """Fields that whatever supersedes it must match, besides its place."""

    statement: str
    """The text that is searched and given to agents."""
    status: BeliefStatus
    ceiling: Trust
    dispute_reasons: list[DisputeReason] | None = None
    kind: ClaimKind
    confidence: float
    observer_id: str | None = None
    valid_from: str
    valid_to: str | None = None
    created_at: str
    version: int = 1
    """Counts explicit decisions. New evidence and a recomputed standing leave it alone."""
    superseded_by: str | None = None
    decided_by: str | None = None
    decided_at: str | None = None
    reason: str | None = None
    """Who last acted on it, when and why. Earlier acts are in earlier versions."""
    withdrawn_sources: list[str] | None = None
    """So that importing a table again does not bring back a link that someone took away."""

    @property
    def live(self) -> bool:
        return self.status in LIVE

    @property
    def disputed(self) -> bool:
        return self.status == "disputed"

    @property
    def confers(self) -> Trust:
        # An approval is of one claim, and not of whatever is derived from it.
        return lower(self.trust, "verified")

    @property
    def summary(self) -> str:
        return self.statement

    @property
    def stage(self) -> str:
        """Where it stands in its lifecycle."""
        return self.status

    @property
    def unusual_status(self) -> BeliefStatus | None:
        """Most beliefs are active, so only the others are indexed."""
        return None if self.status == "active" else self.status

    def valid_at(self, instant: str) -> bool:
        return self.valid_from <= instant and (self.valid_to is None or instant < self.valid_to)


class Claim(Belief):
    prefix = "claim"
    noun = "claim"
    indexed = ("subject_id", "shelf", "project_id", "fingerprint", "unusual_status", "topic")
    lifecycle = Lifecycle("claim", dict.fromkeys(COMPUTED, ENDED) | {"expired": ("revoked",)}, Invalid)
    if_rejected = "revoked"
    shared_with_replacement = ("kind",)

    status: Status
    attribute: str | None = None
    value: Scalar | None = None
    metadata: str | None = None
    fingerprint: str | None = None

    @property
    def topic(self) -> str | None:
        """Claims on one topic are rivals if their values differ."""
        if self.attribute is None or self.value is None:
            return None
        return topic_of(self.subject_id, self.project_id, self.attribute)


def topic_of(subject_id: str, project_id: str | None, attribute: str) -> str:
    return f"{subject_id}\0{project_id or ''}\0{attribute}"


def belief_types() -> list[type[Belief]]:
    return [model for model in RECORD_TYPES.values() if issubclass(model, Belief)]
