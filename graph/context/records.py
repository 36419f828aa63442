"""What a context leaves in the graph. None of it copies a claim's text, so erasing a claim is enough."""

from hashlib import sha256
from typing import Literal

from pydantic import BaseModel

from claimgraph.graph.access.records import Owned
from claimgraph.graph.evidence.records import About

Omission = Literal["top_k", "duplicate", "kind_cap", "budget", "policy"]
Outcome = Literal["used", "useful", "irrelevant", "incorrect", "harmful"]
Number = int | float

EVERY_SUBJECT = "*"


class Components(BaseModel, frozen=True, defer_build=True):
    relevance: Number
    trust: Number
    recency: Number
    utility: Number
    conflict: Number
    confidence: Number


class Given(BaseModel, frozen=True, defer_build=True):
    id: str
    version: int
    score: Number = 0
    components: Components | None = None
    """None for what an agent's tool showed without ranking it."""
    evidence_ids: list[str]


class Pinned(BaseModel, frozen=True, defer_build=True):
    id: str
    version: int
    part: int


class LeftOut(BaseModel, frozen=True, defer_build=True):
    """The parts of a background record that there was no room for."""

    id: str
    entries: dict[str, list[int]]
    """By role, their numbers in the record, from 1."""


class Policy(BaseModel, frozen=True, defer_build=True):
    project_mode: Literal["unscoped", "project", "cross_project"]
    as_of: str
    max_tokens: int
    max_candidates: int
    """0 if nothing was ranked."""
    max_per_kind: int
    top_k: int | None = None
    semantic: bool
    space_ids: list[str] | None = None
    """For a Space or a session: the Spaces that it drew on, whatever the subject."""

    @property
    def ranked(self) -> bool:
        """False for what an agent's tool showed."""
        return self.max_candidates > 0


class Manifest(Owned):
    """Exactly what one principal was given, and what was left out."""

    prefix = "ctx"
    noun = "context"
    indexed = ("actor_id",)

    subject_id: str
    task: str
    run_id: str | None = None
    """As the caller named it."""
    session_id: str | None = None
    policy: Policy
    sequence: int
    """Where the ledger stood when it was compiled. Its claims are read as they were then."""
    background: list[Pinned] = []
    background_omitted: list[LeftOut] = []
    items: list[Given]
    omitted: dict[Omission, list[str]]
    used_tokens: int
    unconsolidated_observations: int
    hash: str | None = None
    created_at: str

    @property
    def summary(self) -> str:
        return self.task

    @property
    def given_ids(self) -> list[str]:
        return list(dict.fromkeys([each.id for each in self.background] + [each.id for each in self.items]))


class Feedback(Owned):
    prefix = "fb"
    noun = "feedback"
    indexed = ("fingerprint",)

    subject_id: str
    context_id: str
    claim_id: str | None = None
    outcome: Outcome
    reason_code: str | None = None
    fingerprint: str | None = None
    recorded_at: str


class Usefulness(About):
    """The running total of feedback on one claim. It has the claim's audience."""

    prefix = "utility"
    noun = "utility"
    indexed = ("subject_id", "shelf", "project_id")

    claim_id: str
    entries: int = 0
    favourable: int = 0

    @classmethod
    def id_for(cls, claim_id: str) -> str:
        return f"{cls.prefix}_{sha256(claim_id.encode()).hexdigest()[:32]}"
