"""An approval is a request until it is decided. Once approved, it holds the grant."""

from hashlib import sha256
from typing import Annotated, Literal

from pydantic import Field

from claimgraph.graph.access.levels import Trust
from claimgraph.graph.inputs import Identifier, Input, Prose, text
from claimgraph.graph.lifecycle import Lifecycle
from claimgraph.graph.managed.records import Risk
from claimgraph.graph.runs.records import BesideRun

GrantScope = Literal["once", "step", "run", "space", "global"]
"""Narrowest first."""
Reference = Annotated[str, text(2000)]

ANY_TARGET = "*"
APPROVE_CLAIM = "claims.approve"
TIMED = "timed"


def hash_of(target: str) -> str:
    return f"sha256:{sha256(target.encode()).hexdigest()}"


class ApprovalFields(Input):
    capability: Identifier = Field(description="A tool's name, or a kind of effect.")
    target: Reference = Field(description='What it would act on, compared exactly. "*" asks for any.')
    risk: Risk
    consequence: Prose = Field(description="What will happen, for the person who decides.")
    previews: Annotated[list[Reference], Field(max_length=20)] = Field(
        [], description="Ids or addresses of what the person should look at. They are never opened."
    )
    scope: GrantScope = "once"
    step_id: Identifier | None = None


class Grant(Input):
    scope: GrantScope
    used_by: str | None = None
    """Of a grant for once."""
    observation_id: str | None = None
    former_ceiling: Trust | None = None
    """Of a claim's approval: what it recorded, and what revoking it restores."""


class Approval(BesideRun, ApprovalFields):
    prefix = "apr"
    noun = "approval"
    indexed = ("run_id", "claim_id", "project_id", "granted", "timed")
    lifecycle = Lifecycle(
        "approval",
        {
            "pending": ("approved", "rejected", "expired", "revoked"),
            "approved": ("used", "expired", "revoked"),
        },
    )

    status: Literal["pending", "approved", "rejected", "used", "expired", "revoked"] = "pending"
    claim_id: str | None = None
    approver_id: str | None = None
    """The one person, besides its author, who can read a private request."""
    expires_at: str | None = None
    """The request's while it is pending, and then the grant's."""
    decided_by: str | None = None
    decided_at: str | None = None
    grant: Grant | None = None
    redacted: bool = False
    """Whether a credential was taken out of it."""
    target_hash: str | None = None
    """Of the target as it was sent, if a credential was taken out of that."""

    def covers(self, target: str | None) -> bool:
        if self.target_hash:
            return target is not None and hash_of(target) == self.target_hash
        return self.target in (target, ANY_TARGET)

    @property
    def granted(self) -> str | None:
        return self.capability if self.status == "approved" else None

    @property
    def timed(self) -> str | None:
        """Only those that can still expire are indexed."""
        return TIMED if self.expires_at and self.status in ("pending", "approved") else None

    @property
    def summary(self) -> str:
        return f"{self.capability} on {self.target}"

    def lapsed(self, now: str) -> bool:
        return bool(self.timed and self.expires_at and self.expires_at <= now)
