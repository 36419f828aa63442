"""Every change of a run's state goes through `move`, which checks it and draws its consequences."""

from typing import Any

from claimgraph.graph.errors import Conflict
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing
from claimgraph.graph.runs.records import Run, RunOutcome, RunStatus
from claimgraph.graph.work import loose_ends, pulses, reporting, tasks
from claimgraph.graph.work.records import Effect
from claimgraph.graph.work.steps import steps_of

LOST = ("interrupted", "unknown")
_USUAL_OUTCOME: dict[str, RunOutcome] = {
    "completed": "succeeded",
    "failed": "error",
    "cancelled": "cancelled",
}


def move(tx: Transaction, run: Run, to: RunStatus, reason: str | None = None, **fields: Any) -> Run:
    run.lifecycle.require_move(run.status, to)
    unsettled = loose_ends.unsettled_effects(tx, run)
    _require_grounds(tx, run, to, unsettled)
    if to in (*LOST, *_USUAL_OUTCOME):
        loose_ends.lose_track(tx, unsettled)
    if to == "interrupted" and unsettled:
        to = "unknown"

    [run] = pulses.with_pulses(tx, [run])
    kind, reason = f"run.{to}", reporting.stated_reason(tx, run, reason)
    if run.held_by:
        fields["held_by"] = None
    if to == "running":
        kind = "run.resumed" if run.started_at else "run.started"
        fields |= {"heartbeat_at": tx.now, "started_at": run.started_at or tx.now}
    elif to == "verifying":
        fields["heartbeat_at"] = tx.now
    elif to in LOST:
        fields["reconciled_at"] = None
    elif to in _USUAL_OUTCOME:
        usual = "verification_failed" if (run.status, to) == ("verifying", "failed") else _USUAL_OUTCOME[to]
        fields |= {"ended_at": tx.now, "outcome": fields.get("outcome") or usual}
    run = changing.revise(tx, kind, run, reason, payload={"from": run.status}, status=to, **fields)

    if run.finished:
        pulses.forget(tx, run)
        loose_ends.expire_requests(tx, run)
        for worker in loose_ends.live_workers(tx, run.id):
            loose_ends.end_worker(
                tx, worker, "stopped" if to == "completed" else "terminated", f"The run is {to}."
            )
    tasks.follow(tx, run)
    return run


def _require_grounds(tx: Transaction, run: Run, to: RunStatus, unsettled: list[Effect]) -> None:
    if to == "running":
        loose_ends.require_none_unknown(unsettled, "resuming")
        if run.status in LOST and not run.reconciled_at:
            raise Conflict(f"The run is {run.status}. Reconcile it before resuming.")
    elif to == "cancelled":
        loose_ends.require_none_unknown(unsettled, "cancelling")
    elif to in ("verifying", "completed") and unsettled:
        raise Conflict(
            f"The effect {unsettled[0].id} has no outcome yet. Report it first.",
            unsettled_effects=[effect.id for effect in unsettled],
        )
    if to == "completed":
        left = [key for key, step in steps_of(tx, run.id).items() if step.status != "completed"]
        if left:
            raise Conflict(f'The step "{left[0]}" is not completed.', steps=left)
