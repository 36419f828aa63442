"""Settling a dispute. Nothing picks a winner but this, with who and why."""

from typing import Annotated, Literal

from pydantic import Field

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.errors import Invalid
from claimgraph.graph.evidence import endings
from claimgraph.graph.evidence.citations import CONTRADICTS, citations_in, citing, remarks_on, with_sources
from claimgraph.graph.evidence.endings import Decision
from claimgraph.graph.evidence.linking import RevisedClaim, relink
from claimgraph.graph.evidence.propagation import Change
from claimgraph.graph.evidence.records import Belief, Claim
from claimgraph.graph.inputs import Identifier, Prose
from claimgraph.graph.ledger.transaction import Transaction

_OTHER_WAYS = {
    "disputed_support": "resolve the disputed support, or attach an undisputed one that is as trusted",
    "rival_claim": "reject, expire or supersede its rival",
}


class Resolution(Decision):
    outcome: Literal["uphold", "reject"] = Field(
        description="Rejecting revokes a claim, and deletes a memory or a knowledge item."
    )
    reason: Prose
    dismiss: Annotated[list[Identifier], Field(max_length=1000)] = Field(
        [], description="To uphold: the ids of the contradicting observations or claims to set aside."
    )


def resolve(
    tx: Transaction, caller: Caller, claim_id: str, resolution: Resolution, model: type[Belief] = Claim
) -> RevisedClaim:
    """Upholding dismisses only the contradictions that it names, so a new one reopens the dispute."""
    if resolution.outcome == "reject" and resolution.dismiss:
        raise Invalid.field("dismiss", 'goes only with the outcome "uphold"')
    claim = endings.to_decide(tx, caller, model, claim_id, resolution)
    caller.require_rank_over(claim, claim.trust)
    if not claim.disputed:
        raise Invalid(f"The {claim.lifecycle.noun} is {claim.status}, so there is no dispute to resolve.")
    if resolution.outcome == "uphold":
        return RevisedClaim.after(tx, caller, claim.id, _uphold(tx, caller, claim, resolution))
    rejected, changes = endings.end(tx, caller, claim, claim.if_rejected, resolution.reason, outcome="reject")
    return RevisedClaim.after(tx, caller, claim.id, [Change(claim, rejected), *changes])


def _uphold(tx: Transaction, caller: Caller, claim: Belief, resolution: Resolution) -> list[Change]:
    reasons = claim.dispute_reasons or []
    if "contradicting_evidence" not in reasons:
        ways = " and ".join(_OTHER_WAYS[reason] for reason in reasons)
        raise Invalid(f"The {claim.lifecycle.noun} has no contradiction to dismiss. To uphold it, {ways}.")
    if not resolution.dismiss:
        raise Invalid.field("dismiss", "must name the contradictions that are set aside")
    citations = citations_in(with_sources(tx, [claim.id], caller.sight))[claim.id]
    standing = {c.source.id: c for c in citations if c.edge.type == CONTRADICTS and not c.dismissed}
    unlink, link = [], []
    for n, source_id in enumerate(resolution.dismiss):
        if (contradiction := standing.pop(source_id, None)) is None:
            raise Invalid.field(f"dismiss[{n}]", "does not contradict this claim, or is already dismissed")
        caller.require_rank_over(contradiction.source, contradiction.source.trust)
        remarks = remarks_on(contradiction.edge)
        remarks["dismissed_by"], remarks["dismissed_at"] = tx.actor_id, tx.now
        remarks["dismissed_because"] = resolution.reason
        unlink.append(contradiction.edge)
        link.append(citing(source_id, "contradicts", claim.id, **remarks))
    version = claim.version + 1
    return relink(
        tx, f"{claim.noun}.upheld", claim, resolution.reason, link=link, unlink=unlink, version=version
    )
