"""Workers: who does a run's work, by which route, and with which tools."""

from typing import Annotated

from pydantic import Field

from claimgraph.graph.access.caller import Caller, roles_of, writes_in
from claimgraph.graph.errors import Conflict, Forbidden, Invalid
from claimgraph.graph.inputs import Identifier, Name, Whole
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing
from claimgraph.graph.managed.authority import answers_for
from claimgraph.graph.managed.changing import Act
from claimgraph.graph.managed.reading import ListQuery
from claimgraph.graph.runs.records import Run
from claimgraph.graph.work import loose_ends, orders, reporting, run_states
from claimgraph.graph.work.records import Worker, WorkerFields
from claimgraph.graph.work.routing.resolving import resolve_route

CONTRACT_VERSIONS = (1,)
MOST_LIVE_WORKERS = 100


class NewWorker(WorkerFields):
    principal_id: Identifier | None = Field(None, description="Who will work. By default, the caller.")
    route: Name | None = Field(None, description="An explicit instruction. By default, routing chooses.")
    default_route: Name | None = Field(None, description="The worker's own, if nothing else names one.")


class WorkerStart(Act):
    contract_versions: Annotated[list[Annotated[int, Whole]], Field(min_length=1, max_length=20)] = Field(
        description="Those that the worker speaks. The highest that is shared is used."
    )
    native_handle: Identifier | None = Field(None, description="How its runtime knows it.")


class WorkerQuery(ListQuery):
    run_id: Identifier | None = None
    principal_id: Identifier | None = None


def select(tx: Transaction, caller: Caller, run_id: str, new: NewWorker) -> Worker:
    run = changing.to_act_on(tx, caller, Run, run_id)
    # Otherwise a worker could widen its grant by selecting itself again.
    if caller.principal_id != run.started_by and not answers_for(caller, run):
        raise Forbidden("Only the run's starter, an admin or an owner can select its workers.")
    reporting.require_unfinished(run)
    principal_id = new.principal_id or caller.principal_id
    if principal_id != caller.principal_id:
        _require_reach(tx, run, principal_id)
    if len(loose_ends.live_workers(tx, run.id)) >= MOST_LIVE_WORKERS:
        raise Conflict(f"A run has at most {MOST_LIVE_WORKERS} workers at a time.")
    routed = resolve_route(tx, caller, run=run, explicit=new.route, worker_default=new.default_route)
    worker = reporting.part_of(
        tx, run, Worker, new, principal_id=principal_id, route=routed.route, route_resolution_id=routed.id
    )
    changing.create(tx, "worker.selected", worker, visibility="user-detail")
    if routed.status == "exhausted":
        # Left to start, it would use a route that was ruled out. A refusal would take `route.exhausted` back.
        return loose_ends.end_worker(tx, worker, "stopped", "None of its routes can be used.")
    _recount_principals(tx, run)
    return worker


def start(tx: Transaction, caller: Caller, worker_id: str, asked: WorkerStart) -> Worker:
    worker = _own(tx, caller, worker_id, asked)
    if not (shared := set(CONTRACT_VERSIONS).intersection(asked.contract_versions)):
        spoken = ", ".join(map(str, CONTRACT_VERSIONS))
        raise Conflict(
            f"The worker speaks no contract version that this service does: {spoken}.",
            supported=list(CONTRACT_VERSIONS),
        )
    fields = reporting.without_secrets(native_handle=asked.native_handle, reason=asked.reason)
    worker = changing.revise(
        tx,
        "worker.started",
        worker,
        event_class="user-detail",
        status="running",
        contract_version=max(shared),
        started_at=tx.now,
        **fields,
    )
    return reporting.note_redaction(tx, worker, fields)


def stop(tx: Transaction, caller: Caller, worker_id: str, act: Act) -> Worker:
    return _end(tx, caller, _own(tx, caller, worker_id, act), "stopped", act.reason)


def terminate(tx: Transaction, caller: Caller, worker_id: str, act: Act) -> Worker:
    worker = changing.to_act_on(tx, caller, Worker, worker_id, act)
    orders.require_say_over(tx, caller, caller.fetch(tx, Run, worker.run_id))
    return _end(tx, caller, worker, "terminated", act.reason)


def at_work(tx: Transaction, caller: Caller, worker_id: str) -> Worker:
    worker = _own(tx, caller, worker_id)
    if worker.status != "running":
        raise Conflict(f"The worker is {worker.status}, and must be running.", status=worker.status)
    return worker


def _own(tx: Transaction, caller: Caller, worker_id: str, act: Act | None = None) -> Worker:
    worker = changing.to_act_on(tx, caller, Worker, worker_id, act)
    if worker.principal_id != caller.principal_id:
        raise Forbidden("Only a worker's own principal can report for it.")
    return worker


def _end(tx: Transaction, caller: Caller, worker: Worker, status: str, reason: str | None) -> Worker:
    worker = loose_ends.end_worker(tx, worker, status, reason)
    run = _recount_principals(tx, caller.fetch(tx, Run, worker.run_id))
    abandoned = [each for each in loose_ends.unsettled_effects(tx, run) if each.worker_id == worker.id]
    loose_ends.lose_track(tx, abandoned)
    if abandoned and run.status == "running":
        run_states.move(tx, run, "unknown", f"The worker {worker.id} stopped with an effect in flight.")
    return worker


def _recount_principals(tx: Transaction, run: Run) -> Run:
    principal_ids = sorted({worker.principal_id for worker in loose_ends.live_workers(tx, run.id)})
    if principal_ids != run.worker_principal_ids:
        run = run.but(worker_principal_ids=principal_ids)
        tx.change("run.staffed", run, visibility="operator")
    return run


def _require_reach(tx: Transaction, run: Run, principal_id: str) -> None:
    if run.visibility == "private":
        raise Invalid.field(
            "principal_id", "cannot see the run, which is private. Make its task in a Space that is shared"
        )
    if run.workspace_id and not writes_in(roles_of(tx, principal_id), run.workspace_id):
        raise Invalid.field("principal_id", "cannot write in the run's workspace")
