"""The explicit acts that end a belief. Its evidence stays, and what rests on it is re-evaluated."""

from dataclasses import dataclass
from typing import Annotated, TypeVar

from pydantic import Field

from claimgraph.graph.access.caller import Caller, audience_of
from claimgraph.graph.access.levels import highest, lower, outranks
from claimgraph.graph.errors import Invalid
from claimgraph.graph.evidence.changes import StandingChange, visible_changes
from claimgraph.graph.evidence.citations import SUPERSEDES, SUPPORTS
from claimgraph.graph.evidence.propagation import Change, propagate
from claimgraph.graph.evidence.records import Belief, BeliefStatus, Claim, Observation
from claimgraph.graph.inputs import DryRun, ExpectedVersion, Identifier, Input, Prose
from claimgraph.graph.ledger.commands import lengthy
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.lifecycle import require_version
from claimgraph.graph.managed.records import Managed
from claimgraph.graph.store.protocol import Edge, Walk
from claimgraph.graph.store.reader import Reader

B = TypeVar("B", bound=Belief)

_PLACE = ("subject_id", "project_id", "workspace_id", "visibility")


class Decision(Input):
    expected_version: ExpectedVersion
    reason: Prose | None = None
    dry_run: DryRun = False


class Supersession(Decision):
    superseded_by: Identifier


@dataclass(slots=True)
class EndedClaim:
    claim_id: str
    status: BeliefStatus
    version: int
    reason: str | None
    superseded_by: str | None
    valid_to: str | None
    changes: list[StandingChange]
    """What this did to other claims."""
    already_revoked: Annotated[bool, Field(exclude_if=lambda flag: not flag)] = False
    already_expired: Annotated[bool, Field(exclude_if=lambda flag: not flag)] = False


@lengthy
def supersede(tx: Transaction, caller: Caller, claim_id: str, decision: Supersession) -> EndedClaim:
    return _view(caller, *replace(tx, caller, Claim, claim_id, decision))


def replace(
    tx: Transaction, caller: Caller, model: type[B], belief_id: str, decision: Supersession
) -> tuple[B, list[Change]]:
    """Supersede a belief with another of its type."""
    claim = to_decide(tx, caller, model, belief_id, decision)
    claim.lifecycle.require_move(claim.stage, "superseded")
    replacement = caller.fetch(tx, model, decision.superseded_by)
    if problem := replacement_obstacle(claim, replacement):
        raise Invalid.field("superseded_by", problem)
    if not replacement.live:
        raise Invalid.field("superseded_by", f"must be active or disputed, and is {replacement.status}")
    if claim.id in tx.walk(Walk([replacement.id], (SUPPORTS,), "upstream")).nodes:
        raise Invalid.field("superseded_by", "rests on the claim that it would replace")
    return end(tx, caller, claim, "superseded", decision.reason, replacement=replacement)


@lengthy
def revoke(tx: Transaction, caller: Caller, claim_id: str, decision: Decision) -> EndedClaim:
    claim = to_decide(tx, caller, Claim, claim_id, decision)
    if claim.status == "revoked":
        return _view(caller, claim, [], already_revoked=True)
    return _view(caller, *end(tx, caller, claim, "revoked", decision.reason))


@lengthy
def expire(tx: Transaction, caller: Caller, claim_id: str, decision: Decision) -> EndedClaim:
    claim = to_decide(tx, caller, Claim, claim_id, decision)
    if claim.status == "expired":
        return _view(caller, claim, [], already_expired=True)
    return _view(caller, *end(tx, caller, claim, "expired", decision.reason))


def to_decide(tx: Transaction, caller: Caller, model: type[B], belief_id: str, decision: Decision) -> B:
    tx.dry_run = decision.dry_run
    claim = caller.fetch(tx, model, belief_id)
    caller.require_writable(claim)
    require_version(model.lifecycle.noun, claim.version, decision.expected_version)
    return claim


def replacement_obstacle(claim: Belief, replacement: Belief) -> str | None:
    noun = claim.lifecycle.noun
    if replacement.id == claim.id:
        return f"must be another {noun}"
    for field in (*_PLACE, *claim.shared_with_replacement):
        if getattr(claim, field) != getattr(replacement, field):
            return f"must have the same {field} as the {noun} that it replaces"
    if audience_of(claim) != audience_of(replacement):
        return f"must be readable by the author of the private {noun} that it replaces"
    return None


def require_rank_over_belief(graph: Reader, caller: Caller, belief: Belief) -> None:
    """One that has lost its support ranks as it would with that back, so that no weak key ends it first."""
    trust = belief.trust
    if belief.status == "unsupported" and outranks(belief.ceiling, caller.key.max_trust):
        supports = graph.walk(Walk([belief.id], (SUPPORTS,), "upstream")).nodes.values()
        trust = lower(
            belief.ceiling, highest(each.trust for each in supports if isinstance(each, Observation))
        )
    caller.require_rank_over(belief, trust)


def acted_on(tx: Transaction, claim: B, reason: str | None, **fields: object) -> B:
    if isinstance(claim, Managed):
        fields |= {"updated_by": tx.actor_id, "updated_at": tx.now}
    return claim.but(decided_by=tx.actor_id, decided_at=tx.now, reason=reason, **fields)


def end(
    tx: Transaction,
    caller: Caller,
    claim: B,
    status: BeliefStatus,
    reason: str | None,
    *,
    replacement: B | None = None,
    **payload: object,
) -> tuple[B, list[Change]]:
    """The belief as it now is, and what that did to others."""
    require_rank_over_belief(tx, caller, claim)
    claim.lifecycle.require_move(claim.stage, status)
    fields: dict[str, object] = {"version": claim.version + 1}
    if replacement:
        fields["superseded_by"] = replacement.id
    if status == "expired":
        # A window that has already closed is not stretched to the present.
        fields["valid_to"] = min(claim.valid_to or tx.now, tx.now)
    ended = acted_on(tx, claim, reason, status=status, dispute_reasons=None, stale=None, **fields)
    link = [Edge(replacement.id, SUPERSEDES, claim.id)] if replacement else []
    event = tx.emit(f"{claim.noun}.{status}", ended, fields | payload, change=[ended], link=link)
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
