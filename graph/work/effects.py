"""The effect ledger. A worker asks before it changes anything outside, and reports what came of it."""

from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Self

import orjson
from pydantic import Field

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.errors import Conflict, Forbidden, Invalid
from claimgraph.graph.evidence.citations import PRODUCED
from claimgraph.graph.inputs import Identifier, Input, Name, Prose, Structured
from claimgraph.graph.ledger.replies import ShownOnce
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing
from claimgraph.graph.managed.changing import Act
from claimgraph.graph.managed.reading import ListQuery
from claimgraph.graph.managed.records import Risk
from claimgraph.graph.runs.records import Run
from claimgraph.graph.store.filters import ANYTHING
from claimgraph.graph.store.protocol import Edge
from claimgraph.graph.work import loose_ends, policy, reporting, run_states, workers
from claimgraph.graph.work.records import Effect, EffectOutcome, Target, Worker

_HOLDING_ITS_KEY = ANYTHING.where(status=["in_flight", "confirmed", "unknown"])


class NewEffect(Input):
    intent: Prose
    capability: Name = Field(description="The tool that will do it.")
    target: Target
    risk: Risk = Field("R3", description="The task's risk applies, if that is higher.")
    idempotency_key: Identifier = Field(description="Names this effect in every run of the task.")
    request: Structured = Field(None, description="What will be sent. Only its hash is kept.")
    precondition: Structured = None
    worker_id: Identifier | None = Field(None, description="Required, except of the run's starter.")
    step_id: Identifier | None = None


class EffectReport(Act):
    outcome: EffectOutcome
    receipt: Structured = Field(None, description="The other system's receipt, or its id for the object.")
    readback: Structured = None
    error: Prose | None = None


class EffectQuery(ListQuery):
    run_id: Identifier | None = None
    task_id: Identifier | None = None


@dataclass(slots=True)
class Clearance(ShownOnce):
    proceed: bool
    """True in exactly one answer for each attempt. Otherwise `effect` says why not."""
    effect: Effect

    def without_secret(self) -> Self:
        """A replayed request may come from a worker that acted on the first answer and then crashed."""
        return replace(self, proceed=False)


def begin(tx: Transaction, caller: Caller, run_id: str, new: NewEffect) -> Clearance:
    run = reporting.to_report_for(tx, caller, run_id)
    reporting.require_step_of(tx, run, new.step_id)
    worker = _acting_worker(tx, caller, run, new.worker_id)
    fields = reporting.without_secrets(intent=new.intent, target=new.target, precondition=new.precondition)
    risk = policy.risk_in_force(tx, run, new.risk)
    effect = reporting.part_of(
        tx, run, Effect, new, task_id=run.task_id, risk=risk, request_hash=_hash(new), **fields
    )

    # A worker that waits for an approval by asking again leaves any number of denied attempts.
    earlier = tx.find(Effect, "slot", [effect.slot], _HOLDING_ITS_KEY)
    loose_ends.require_none_unknown(earlier, "using its key again")
    if earlier:
        if earlier[-1].request_hash != effect.request_hash:
            raise Conflict("This idempotency_key was used for a different effect.", effect_id=earlier[-1].id)
        return Clearance(False, earlier[-1])

    reporting.require_status(run, "running")
    ruling = policy.rule_on(
        tx, caller, run, worker, capability=new.capability, target=new.target, risk=risk, step_id=new.step_id
    )
    begun = {"status": "denied", "finished_at": tx.now} if ruling.denial else {"started_at": tx.now}
    effect = effect.but(attempt=tx.count(Effect, "slot", [effect.slot]) + 1, **ruling._asdict(), **begun)
    kind = "effect.denied" if ruling.denial else "effect.started"
    produced = [Edge(run.id, PRODUCED, effect.id)]
    changing.create(tx, kind, effect, {"risk": risk}, link=produced, visibility="user-detail")
    policy.note_denial(tx, effect, ruling)
    return Clearance(not ruling.denial, reporting.note_redaction(tx, effect, fields))


def finish(tx: Transaction, caller: Caller, effect_id: str, report: EffectReport) -> Effect:
    effect = changing.to_act_on(tx, caller, Effect, effect_id, report)
    run = reporting.to_report_for(tx, caller, effect.run_id)
    loose_ends.require_none_unknown([effect], "relying on it")
    # Anyone else's word could free the key while the effect is still being made.
    if caller.principal_id != effect.actor_id and report.outcome != "unknown":
        raise Forbidden(
            'Only whoever began an effect knows how it ended. Report it as "unknown", and then reconcile it.'
        )
    fields = reporting.without_secrets(
        receipt=report.receipt, readback=report.readback, error=report.error, reason=report.reason
    )
    effect = changing.revise(
        tx, f"effect.{report.outcome}", effect, status=report.outcome, finished_at=tx.now, **fields
    )
    if report.outcome == "unknown" and run.status == "running":
        run_states.move(tx, run, "unknown", f"The outcome of {effect.id} is unknown.")
    return reporting.note_redaction(tx, effect, fields)


def _acting_worker(tx: Transaction, caller: Caller, run: Run, worker_id: str | None) -> Worker | None:
    if worker_id is None:
        if caller.principal_id not in (run.actor_id, run.started_by):
            raise Invalid.field("worker_id", "is required, so that the worker's grant can be checked")
        return None
    worker = workers.at_work(tx, caller, worker_id)
    if worker.run_id != run.id:
        raise Invalid.field("worker_id", "is not a worker of this run")
    return worker


def _hash(new: NewEffect) -> str:
    request = orjson.dumps([new.capability, new.target, new.request], option=orjson.OPT_SORT_KEYS)
    return f"sha256:{sha256(request).hexdigest()}"
