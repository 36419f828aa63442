"""Approving a claim, which is the only way to the trust `policy_approved`."""

from typing import Annotated

from pydantic import Field

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.errors import Conflict, Invalid
from claimgraph.graph.evidence import observations
from claimgraph.graph.evidence.citations import SUPPORTS, citing
from claimgraph.graph.evidence.linking import relink
from claimgraph.graph.evidence.propagation import reconsider
from claimgraph.graph.evidence.records import COMPUTED, Claim, Observation
from claimgraph.graph.inputs import Identifier, Input, Instant, Prose
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing
from claimgraph.graph.managed.placing import Place
from claimgraph.graph.work.approvals import people, requests
from claimgraph.graph.work.approvals.records import APPROVE_CLAIM, Approval, Grant, Reference


class NewClaimApproval(Input):
    claim_id: Identifier
    consequence: Prose = Field(description="What relying on it will mean, for the person who decides.")
    previews: Annotated[list[Reference], Field(max_length=20)] = []
    expires_at: Instant | None = Field(None, description="Of the request. By default, in seven days.")


def request(tx: Transaction, caller: Caller, new: NewClaimApproval) -> Approval:
    claim = _approvable(tx, caller, new.claim_id)
    if claim.visibility == "private":
        raise Invalid.field("claim_id", "names a private claim, which no approver could read")
    people.require_possible_decider(tx, caller)
    approval = changing.drafted(
        tx,
        Approval,
        Place.of(claim),
        new,
        capability=APPROVE_CLAIM,
        target=claim.id,
        risk="R3",
        subject_id=claim.subject_id,
        expires_at=requests.deadline(tx, new.expires_at, requests.REQUEST_LIFETIME),
    )
    return requests.announce(tx, approval)


def lift(tx: Transaction, caller: Caller, approval: Approval, reason: str | None) -> Grant:
    caller.require_trust("policy_approved")
    claim = _approvable(tx, caller, approval.target)
    observation = Observation(
        id=Observation.new_id(),
        actor_id=caller.principal_id,
        subject_id=claim.subject_id,
        kind="decision",
        content=f"Approved {claim.id}" + (f": {reason}" if reason else "."),
        trust="policy_approved",
        approved_as=claim.trust,
        source_type="approval",
        source_ref=approval.id,
        ingested_at=tx.now,
        **Place.of(claim)._asdict(),
    )
    observations.append(tx, [observation])
    edge = citing(observation.id, "supports", claim.id, created_at=tx.now)
    relink(tx, "claim.approved", claim, reason, link=[edge], ceiling="policy_approved")
    return Grant(scope="once", observation_id=observation.id, former_ceiling=claim.ceiling)


def take_back(tx: Transaction, caller: Caller, claim_id: str, grant: Grant, reason: str | None) -> None:
    caller.require_trust("policy_approved")
    claim = caller.fetch(tx, Claim, claim_id)
    edges = [e for e in tx.links([claim.id], (SUPPORTS,), "upstream") if e.source == grant.observation_id]
    if claim.status in COMPUTED:
        relink(tx, "claim.approval_revoked", claim, reason, unlink=edges, ceiling=grant.former_ceiling)
    else:
        # An ended claim goes on saying who ended it, and why.
        lowered = claim.but(ceiling=grant.former_ceiling)
        reconsider(tx, claim.id, tx.emit("claim.approval_revoked", lowered, change=[lowered], unlink=edges))


def _approvable(tx: Transaction, caller: Caller, claim_id: str) -> Claim:
    claim = caller.fetch(tx, Claim, claim_id)
    caller.require_writable(claim)
    if not claim.live:
        raise Conflict(f"The claim is {claim.status}. Only an active or disputed one can be approved.")
    if claim.ceiling == "policy_approved":
        raise Conflict("The claim already has an approval. Revoke that before asking for another.")
    return claim
