"""An extraction reads some observations. Its proposals are believed by nobody until they are accepted."""

import unicodedata
from typing import Literal

from pydantic import BaseModel

from claimgraph.graph.access.levels import Trust
from claimgraph.graph.evidence.citations import Relation
from claimgraph.graph.evidence.records import About, ClaimKind, Scalar
from claimgraph.graph.lifecycle import Lifecycle
from claimgraph.graph.managed.records import Managed, Sensitivity

READ_BY = "READ_BY"
"""From each observation that a model is shown. Not provenance, since it may have made nothing of it."""

Rule = Literal["recorded_decision", "stated_preference"]
BadReply = Literal["malformed", "invalid_source"]
TooMuch = Literal["unfinished", "bad_request"]
"""The fault may be the provider's, or the batch's."""
NoReply = Literal[TooMuch, "rate_limited", "refused", "unreachable"]
Problem = Literal[BadReply, NoReply, "no_route", "evidence_changed"]


def wording(text: str) -> str:
    """Equal for texts that differ only in spacing or a full stop. Case counts: mW is not MW."""
    return " ".join(unicodedata.normalize("NFC", text).split()).removesuffix(".")


def saying(beside: About, text: str) -> str:
    """An index value that finds these words among the proposals of one place and audience."""
    return f"{beside.shelf}\0{beside.project_id or ''}\0{beside.workspace_id or ''}\0{wording(text)}"


class _Part(BaseModel, frozen=True, defer_build=True):
    pass


class ProposedSource(_Part):
    observation_id: str
    relation: Relation


class ModelCall(_Part):
    route: str
    provider_id: str
    model: str
    problem: Problem | None = None
    tokens: int = 0
    retry_after: int | None = None
    """The seconds that a provider asked us to wait."""


class Duplicate(_Part):
    """Something that was not proposed, since a claim or another proposal already says it."""

    claim_id: str | None = None
    proposal_id: str | None = None
    observation_ids: list[str] = []


class Extraction(Managed, About):
    """All of its observations have one place and audience, which is also its own and its proposals'."""

    prefix = "extr"
    noun = "extraction"
    indexed = ("subject_id", "project_id")
    lifecycle = Lifecycle("extraction", {"running": ("completed", "failed", "archived")})

    status: Literal["running", "completed", "failed", "archived"]
    observation_ids: list[str]
    """Those for the model. The rules' are in their own proposals."""
    sensitivity: Sensitivity
    prompt_version: int | None = None
    calls: list[ModelCall] = []
    problem: Problem | None = None
    detail: str | None = None
    duplicates: list[Duplicate] = []
    expires_at: str | None = None
    """If it is still running then, its process has stopped, and its observations can be read again."""


class Proposal(Managed, About):
    prefix = "prop"
    noun = "proposal"
    indexed = ("extraction_id", "status", "subject_id", "project_id", "saying")
    lifecycle = Lifecycle("proposal", {"proposed": ("accepted", "rejected", "archived")})

    status: Literal["proposed", "accepted", "rejected", "archived"] = "proposed"
    kind: ClaimKind
    statement: str
    attribute: str | None = None
    value: Scalar | None = None
    sources: list[ProposedSource]
    trust: Trust
    """What the claim will have, unless whoever accepts it says otherwise."""
    extraction_id: str
    observation_ids: list[str]
    """All that its rule or model was given, whether cited or not."""
    rule: Rule | None = None
    model: str | None = None
    provider_id: str | None = None
    prompt_version: int | None = None
    claim_id: str | None = None
    edited: bool = False
    """Whether it was changed on acceptance. These fields stay as they were proposed."""
    decided_by: str | None = None
    decided_at: str | None = None

    @property
    def saying(self) -> str | None:
        return None if self.erased_at else saying(self, self.statement)

    @property
    def summary(self) -> str:
        return self.statement

    @property
    def rank(self) -> Trust:
        return self.trust

    @property
    def proposer(self) -> str:
        if self.rule:
            return f'the rule "{self.rule}"'
        return f'the model "{self.model}" with prompt {self.prompt_version}'
