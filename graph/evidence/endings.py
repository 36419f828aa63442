"""The explicit acts that end a claim. Its evidence stays, and what rests on it is re-evaluated."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from claimgraph.graph.access.caller import Caller, audience_of
from claimgraph.graph.errors import Invalid
from claimgraph.graph.evidence.changes import StandingChange, visible_changes
from claimgraph.graph.evidence.citations import SUPERSEDES, SUPPORTS
from claimgraph.graph.evidence.propagation import Change, propagate
from claimgraph.graph.evidence.records import ENDED, Claim, Status
from claimgraph.graph.inputs import DryRun, ExpectedVersion, Identifier, Input, Prose
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.lifecycle import Lifecycle, require_version
from claimgraph.graph.store.protocol import Edge, Walk

LIFECYCLE = Lifecycle(
    "claim", {"active": ENDED, "disputed": ENDED, "unsupported": ENDED, "expired": ("revoked",)}, Invalid
)
_SHARED_WITH_A_REPLACEMENT = ("subject_id", "project_id", "workspace_id", "kind", "visibility")


class Decision(Input):
    expected_version: ExpectedVersion
    reason: Prose | None = None
    dry_run: DryRun = False


class Supersession(Decision):
    superseded_by: Identifier


@dataclass(slots=True)
class EndedClaim:
    claim_id: str
    status: Status
    version: int
    reason: str | None
    superseded_by: str | None
    valid_to: str | None
    changes: list[StandingChange]
    """What this did to other claims."""
    already_revoked: Annotated[bool, Field(exclude_if=lambda flag: not flag)] = False
    already_expired: Annotated[bool, Field(exclude_if=lambda flag: not flag)] = False


def supersede(tx: Transaction, caller: Caller, claim_id: str, decision: Supersession) -> EndedClaim:
    claim = claim_to_decide(tx, caller, claim_id, decision)
    LIFECYCLE.require_move(claim.status, "superseded")
    replacement = caller.fetch(tx, Claim, decision.superseded_by)
    if problem := replacement_obstacle(claim, replacement):
        raise Invalid.field("superseded_by", problem)
    if not replacement.live:
        raise Invalid.field("superseded_by", f"must be active or disputed, and is {replacement.status}")
    if claim.id in tx.walk(Walk([replacement.id], (SUPPORTS,), "upstream")).nodes:
        raise Invalid.field("superseded_by", "rests on the claim that it would replace")
    return _view(caller, *end(tx, caller, claim, "superseded", decision, replacement=replacement))


def revoke(tx: Transaction, caller: Caller, claim_id: str, decision: Decision) -> EndedClaim:
    claim = claim_to_decide(tx, caller, claim_id, decision)
    if claim.status == "revoked":
        return _view(caller, claim, [], already_revoked=True)
    return _view(caller, *end(tx, caller, claim, "revoked", decision))


def expire(tx: Transaction, caller: Caller, claim_id: str, decision: Decision) -> EndedClaim:
    claim = claim_to_decide(tx, caller, claim_id, decision)
    if claim.status == "expired":
        return _view(caller, claim, [], already_expired=True)
    return _view(caller, *end(tx, caller, claim, "expired", decision))


def claim_to_decide(tx: Transaction, caller: Caller, claim_id: str, decision: Decision) -> Claim:
    tx.dry_run = decision.dry_run
    claim = caller.fetch(tx, Claim, claim_id)
    caller.require_writable(claim)
    require_version("claim", claim.version, decision.expected_version)
    return claim


def replacement_obstacle(claim: Claim, replacement: Claim) -> str | None:
    if replacement.id == claim.id:
        return "must be another claim"
    for field in _SHARED_WITH_A_REPLACEMENT:
        if getattr(claim, field) != getattr(replacement, field):
            return f"must have the same {field} as the claim that it replaces"
    if audience_of(claim) != audience_of(replacement):
        return "must be readable by the author of the private claim that it replaces"
    return None


def acted_on(tx: Transaction, claim: Claim, reason: str | None, **fields: object) -> Claim:
    return claim.but(decided_by=tx.actor_id, decided_at=tx.now, reason=reason, **fields)


def end(
    tx: Transaction,
    caller: Caller,
    claim: Claim,
    status: Status,
    decision: Decision,
    *,
    replacement: Claim | None = None,
    **payload: object,
) -> tuple[Claim, list[Change]]:
    """The claim as it now is, and what that did to others."""
    caller.require_rank_over(claim, claim.trust)
    LIFECYCLE.require_move(claim.status, status)
    fields: dict[str, object] = {"version": claim.version + 1}
    if replacement:
        fields["superseded_by"] = replacement.id
    if status == "expired":
        # A window that has already closed is not stretched to the present.
        fields["valid_to"] = min(claim.valid_to or tx.now, tx.now)
    ended = acted_on(tx, claim, decision.reason, status=status, dispute_reasons=None, stale=None, **fields)
    link = [Edge(replacement.id, SUPERSEDES, claim.id)] if replacement else []
    event = tx.emit(f"claim.{status}", ended, fields | payload, change=[ended], link=link)
    return ended, propagate(tx, [claim.id], event)


def _view(caller: Caller, claim: Claim, changes: list[Change], **repeat: bool) -> EndedClaim:
    moved = visible_changes(caller, changes)
    return EndedClaim(
        claim.id,
        claim.status,
        claim.version,
        claim.reason,
        claim.superseded_by,
        claim.valid_to,
        moved,
        **repeat,
    )
