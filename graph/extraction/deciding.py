"""Accepting and rejecting a proposal. An accepted one is consolidated, as any claim is."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.levels import Trust, highest, outranks
from claimgraph.graph.errors import Conflict, Invalid
from claimgraph.graph.evidence import consolidation, endings
from claimgraph.graph.evidence.citations import YIELDED
from claimgraph.graph.evidence.consolidation import Confidence, Consolidation, NewClaim, Value
from claimgraph.graph.evidence.records import Claim, ClaimKind, Observation
from claimgraph.graph.evidence.sources import CitedSource, CitedSources
from claimgraph.graph.extraction.records import Proposal
from claimgraph.graph.inputs import Identifier, Instant, Prose
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing
from claimgraph.graph.managed.changing import Act
from claimgraph.graph.managed.reading import ListQuery
from claimgraph.graph.store.protocol import Edge

_PROPOSED = ("kind", "statement", "attribute", "value")


class ProposalQuery(ListQuery):
    subject_id: Identifier | None = None
    extraction_id: Identifier | None = None


class Acceptance(Act):
    """Fields that are left out stay as they were proposed."""

    kind: ClaimKind | None = None
    statement: Prose | None = None
    attribute: Identifier | None = None
    value: Value | None = None
    clear: Annotated[list[Literal["attribute", "value"]], Field(max_length=2)] = []
    sources: CitedSources | None = Field(None, description="From among the proposal's `observation_ids`.")
    trust: Trust | None = Field(None, description="At most that of the best support.")
    confidence: Confidence | None = None
    valid_from: Instant | None = None
    valid_to: Instant | None = None


class Rejection(Act):
    reason: Prose


def accept(tx: Transaction, caller: Caller, proposal_id: str, asked: Acceptance) -> Proposal:
    proposal = changing.to_act_on(tx, caller, Proposal, proposal_id, asked)
    proposal.lifecycle.require_move(proposal.status, "accepted")
    as_proposed: dict[str, Any] = {name: getattr(proposal, name) for name in _PROPOSED}
    as_proposed["sources"] = [CitedSource(**dict(each)) for each in proposal.sources]
    edits = {name: value for name, value in asked if name in NewClaim.model_fields and value is not None}
    if both := edits.keys() & asked.clear:
        raise Invalid.field("clear", f'names "{min(both)}", which is also given')
    fields = {name: value for name, value in as_proposed.items() if name not in asked.clear} | edits
    # A trust that is named also limits what later evidence can do, so it is named only to hold one down.
    if outranks(_best_support(tx, proposal, fields["sources"]), proposal.trust):
        fields.setdefault("trust", proposal.trust)

    place = proposal.model_dump(include={"subject_id", "project_id", "workspace_id"})
    (made,) = consolidation.consolidate(
        tx, caller, Consolidation(**place, claims=[NewClaim(**fields)])
    ).claims
    claim = caller.fetch(tx, Claim, made.claim_id)
    if not claim.live:
        raise Conflict(f"The same claim was made before, as {claim.id}, and is {claim.status}.")
    edited = any(fields.get(name) != value for name, value in as_proposed.items())
    origin = f"Proposed by {proposal.proposer} as {proposal.id}, and accepted{' with edits' * edited}."
    noted = endings.acted_on(tx, claim, f"{origin} {asked.reason}" if asked.reason else origin)
    facts = {"proposal_id": proposal.id, "extraction_id": proposal.extraction_id, "edited": edited}
    tx.emit("claim.extracted", noted, facts, change=[noted], link=[Edge(proposal.id, YIELDED, claim.id)])
    tx.notes = {}
    return _decided(tx, proposal, "accepted", asked.reason, claim_id=claim.id, edited=edited)


def reject(tx: Transaction, caller: Caller, proposal_id: str, asked: Rejection) -> Proposal:
    return _decided(tx, changing.to_alter(tx, caller, Proposal, proposal_id, asked), "rejected", asked.reason)


def _best_support(tx: Transaction, proposal: Proposal, cited: Sequence[CitedSource]) -> Trust:
    """Refuses a source that the proposal was not made from, or that has been retracted since."""
    given = tx.get_many(Observation, proposal.observation_ids)
    for n, source in enumerate(cited):
        if source.id not in given:
            raise Invalid.field(f"sources[{n}]", "must be an observation that the proposal was made from")
    if fallen := [source.id for source in cited if not given[source.id].live]:
        raise Conflict(
            f"It cites {', '.join(fallen)}, retracted since. Reject it, or accept it with other sources.",
            retracted=fallen,
        )
    return highest(given[source.id].trust for source in cited if source.relation == "supports")


def _decided(tx: Transaction, proposal: Proposal, status: str, reason: str | None, **fields: Any) -> Proposal:
    fields |= {"status": status, "decided_by": tx.actor_id, "decided_at": tx.now}
    return changing.revise(tx, f"proposal.{status}", proposal, reason, **fields)
