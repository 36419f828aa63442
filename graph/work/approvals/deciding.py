"""Approving, rejecting and revoking. The lifecycle lets only the first decision through."""

from datetime import timedelta
from typing import Literal, get_args

from pydantic import Field

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.errors import Conflict, Forbidden, Invalid
from claimgraph.graph.inputs import LONGEST_PROSE, Instant
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.lifecycle import require_version
from claimgraph.graph.managed import changing
from claimgraph.graph.managed.authority import manages_organization
from claimgraph.graph.managed.changing import Act
from claimgraph.graph.managed.placing import named_space
from claimgraph.graph.spaces.spaces import require_steward
from claimgraph.graph.work.approvals import claims, people
from claimgraph.graph.work.approvals.records import Approval, Grant, GrantScope
from claimgraph.graph.work.approvals.requests import deadline
from claimgraph.graph.work.reporting import stated_reason

GRANT_LIFETIME = timedelta(days=30)


class Verdict(Act):
    decision: Literal["approve", "reject"]
    scope: GrantScope | None = Field(None, description="At most, and by default, what was asked.")
    expires_at: Instant | None = Field(None, description="Of the grant. By default, in 30 days.")


def decide(tx: Transaction, caller: Caller, approval_id: str, verdict: Verdict) -> Approval:
    approval = _to_act_on(tx, caller, approval_id, verdict)
    people.require_independent_person(tx, caller, approval)
    status = "approved" if verdict.decision == "approve" else "rejected"
    approval.lifecycle.require_move(approval.status, status)
    reason = _stated(tx, approval, verdict)
    grant = expires_at = None
    if status == "approved" and not approval.claim_id:
        grant = _grant(tx, caller, approval, verdict.scope or approval.scope)
        expires_at = deadline(tx, verdict.expires_at, GRANT_LIFETIME)
    elif verdict.scope or verdict.expires_at:
        raise Invalid.field("scope" if verdict.scope else "expires_at", "is only for approving an action")
    elif status == "approved":
        grant = claims.lift(tx, caller, approval, reason)
    return changing.revise(
        tx,
        f"approval.{status}",
        approval,
        reason,
        payload={"scope": grant.scope} if grant else None,
        status=status,
        decided_by=caller.principal_id,
        decided_at=tx.now,
        grant=grant,
        expires_at=expires_at,
    )


def revoke(tx: Transaction, caller: Caller, approval_id: str, act: Act) -> Approval:
    """Withdraw a request, or end a grant."""
    approval = _to_act_on(tx, caller, approval_id, act)
    if caller.principal_id != approval.actor_id:
        caller.require_scope("approvals:approve")
    approval.lifecycle.require_move(approval.status, "revoked")
    reason = _stated(tx, approval, act)
    if approval.claim_id and approval.grant:
        claims.take_back(tx, caller, approval.claim_id, approval.grant, reason)
    return changing.revise(tx, "approval.revoked", approval, reason, status="revoked")


def _stated(tx: Transaction, approval: Approval, act: Act) -> str | None:
    """Redaction can lengthen it, and a claim's reason must still fit in an export."""
    reason = stated_reason(tx, approval, act.reason)
    return reason and reason[:LONGEST_PROSE]


def _to_act_on(tx: Transaction, caller: Caller, approval_id: str, act: Act) -> Approval:
    approval = people.fetch(tx, caller, approval_id)
    caller.require_writer_in(approval.workspace_id)
    if act.expected_version is not None:
        require_version("approval", approval.version, act.expected_version)
    if approval.lapsed(tx.now):
        raise Conflict(f"The approval expired at {approval.expires_at}. That is final.", allowed=[])
    return approval


def _grant(tx: Transaction, caller: Caller, approval: Approval, scope: GrantScope) -> Grant:
    order = get_args(GrantScope)
    if order.index(scope) > order.index(approval.scope):
        raise Invalid.field("scope", f'may not be wider than the "{approval.scope}" that was asked')
    if scope == "step" and not approval.step_id:
        raise Invalid.field("scope", 'cannot be "step", since the request names none')
    if scope == "global" and not manages_organization(caller):
        raise Forbidden("Only an admin or an owner can grant something everywhere.")
    if scope == "space":
        if not approval.space_id:
            raise Invalid.field("scope", 'cannot be "space", since the run is in no Space')
        # Such a grant loosens the Space's policy.
        if not manages_organization(caller):
            require_steward(caller, named_space(tx, caller, approval.space_id))
    return Grant(scope=scope)
