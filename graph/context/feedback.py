"""What came of a context. Feedback moves a claim's `utility`, and never alters the claim."""

from dataclasses import dataclass
from typing import Annotated

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.context.records import Feedback, Manifest, Outcome, Usefulness
from claimgraph.graph.errors import OutOfReach
from claimgraph.graph.evidence.records import About, Belief, fingerprint
from claimgraph.graph.inputs import Identifier, Input, text
from claimgraph.graph.ledger.transaction import Transaction

FAVOURABLE = ("used", "useful")


class NewFeedback(Input):
    outcome: Outcome
    claim_id: Identifier | None = None
    reason_code: Annotated[str, text(64)] | None = None
    client_mutation_id: Identifier | None = None


@dataclass(slots=True)
class FeedbackReceipt:
    feedback_id: str
    context_id: str
    claim_id: str | None
    outcome: Outcome
    recorded_at: str


def give_feedback(tx: Transaction, caller: Caller, context_id: str, new: NewFeedback) -> FeedbackReceipt:
    manifest = caller.fetch(tx, Manifest, context_id)
    claims = tx.get_many(Belief, [given.id for given in manifest.items])
    still_visible = len(claims) == len(manifest.items) and all(map(caller.sees, claims.values()))
    if (
        manifest.actor_id != caller.principal_id
        or not still_visible
        or (new.claim_id and new.claim_id not in claims)
    ):
        raise OutOfReach

    identity = new.client_mutation_id and fingerprint(caller.principal_id, new.client_mutation_id)
    if earlier := tx.find(Feedback, "fingerprint", [identity] if identity else []):
        tx.recognized = tx.notes["replayed"] = True
        return FeedbackReceipt(
            earlier[0].id, context_id, new.claim_id, earlier[0].outcome, earlier[0].recorded_at
        )
    feedback = Feedback(
        id=Feedback.new_id(),
        actor_id=caller.principal_id,
        visibility="private",
        subject_id=manifest.subject_id,
        project_id=manifest.project_id,
        context_id=manifest.id,
        claim_id=new.claim_id,
        outcome=new.outcome,
        reason_code=new.reason_code,
        fingerprint=identity,
        recorded_at=tx.now,
    )
    if new.claim_id:
        _tally(tx, claims[new.claim_id], new.outcome)
    tx.add("context.feedback_recorded", feedback, {"outcome": new.outcome}, visibility="operator")
    return FeedbackReceipt(feedback.id, context_id, new.claim_id, new.outcome, tx.now)


def _tally(tx: Transaction, claim: Belief, outcome: Outcome) -> None:
    stored = tx.get(Usefulness, total_id := Usefulness.id_for(claim.id))
    place = claim.model_dump(include=set(About.model_fields) - {"id"})
    total = stored or Usefulness(id=total_id, claim_id=claim.id, **place)
    total = total.but(entries=total.entries + 1, favourable=total.favourable + (outcome in FAVOURABLE))
    (tx.change if stored else tx.add)("context.utility_changed", total, visibility="internal")
