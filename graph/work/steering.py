"""Telling workers to change course. The event names a record, since the ledger holds nobody's words."""

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.errors import Conflict
from claimgraph.graph.inputs import ExpectedVersion, Input, Prose
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing
from claimgraph.graph.managed.changing import Act
from claimgraph.graph.managed.reading import Listing
from claimgraph.graph.runs.records import Run
from claimgraph.graph.work import control, loose_ends, orders, reporting
from claimgraph.graph.work.records import Steering, Worker


class Instruction(Input):
    instruction: Prose
    expected_version: ExpectedVersion | None = None


def steer_task(tx: Transaction, caller: Caller, task_id: str, given: Instruction) -> Listing[Steering]:
    stored = []
    for run in control.runs_of(tx, caller, task_id, Act(expected_version=given.expected_version)):
        orders.require_say_over(tx, caller, run)
        stored.append(steering := _store(tx, "run.steered", run, run, given))
        for worker in loose_ends.live_workers(tx, run.id):
            tx.emit("worker.steered", worker, {"steering_id": steering.id}, visibility="user-detail")
    return Listing(stored, None)


def steer_worker(tx: Transaction, caller: Caller, worker_id: str, given: Instruction) -> Steering:
    worker = changing.to_act_on(tx, caller, Worker, worker_id, Act(expected_version=given.expected_version))
    run = caller.fetch(tx, Run, worker.run_id)
    orders.require_say_over(tx, caller, run)
    if worker.stopped_at:
        raise Conflict(f"The worker is {worker.status}. That is final.")
    return _store(tx, "worker.steered", run, worker, given)


def _store(tx: Transaction, kind: str, run: Run, about: Run | Worker, given: Instruction) -> Steering:
    worker_id = about.id if isinstance(about, Worker) else None
    fields = reporting.without_secrets(instruction=given.instruction)
    steering = reporting.part_of(tx, run, Steering, worker_id=worker_id, **fields)
    tx.emit(kind, about, {"steering_id": steering.id}, add=[steering], link=changing.containing(steering))
    return reporting.note_redaction(tx, steering, fields)
