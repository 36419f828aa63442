"""Making runs, by starting a task or by retrying or branching a run."""

from typing import Annotated, Any

from pydantic import Field

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.errors import Conflict
from claimgraph.graph.inputs import Whole
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing
from claimgraph.graph.managed.changing import Act
from claimgraph.graph.managed.placing import Place, open_space
from claimgraph.graph.runs.records import Run
from claimgraph.graph.work import loose_ends, orders, reporting, run_states, steps, tasks
from claimgraph.graph.work.policy import tightened
from claimgraph.graph.work.records import Effect, PlanRevision, Task

USUAL_HEARTBEAT_SECONDS = 120


class NewRun(Act):
    heartbeat_seconds: Annotated[int, Field(ge=1, le=86_400), Whole] | None = Field(
        None, description=f"How long it may be silent. By default {USUAL_HEARTBEAT_SECONDS}, or as before."
    )


def draft(tx: Transaction, caller: Caller, task_id: str, new: NewRun) -> Run:
    task = changing.to_act_on(tx, caller, Task, task_id, new)
    _require_idle(tx, task)
    return _attempt(tx, caller, task, new, status="draft")


def start_task(tx: Transaction, caller: Caller, task_id: str, new: NewRun) -> Run:
    """Start the run that waits to be taken, or else a new one."""
    task = tasks.require_open(changing.to_act_on(tx, caller, Task, task_id, new))
    if waiting := [run for run in tasks.unfinished_runs(tx, task.id) if not run.started_at]:
        run = waiting[0]
        # Its starter would have a say over the workers that its owner chose.
        if run.worker_principal_ids and caller.principal_id not in run.principal_ids:
            orders.require_say_over(tx, caller, run)
        if run.status == "draft":
            run = run_states.move(tx, run, "ready")
    else:
        _require_idle(tx, task)
        run = _attempt(tx, caller, task, new)
    return start(
        tx, caller, run.but(heartbeat_seconds=new.heartbeat_seconds or run.heartbeat_seconds), new.reason
    )


def start(tx: Transaction, caller: Caller, run: Run, reason: str | None) -> Run:
    """Its inputs are fixed now, so that a run that waited gets today's plan and policy."""
    task = caller.fetch(tx, Task, str(run.task_id))
    if task.status == "completed":
        raise Conflict("Another run has completed the task.")
    orders.require_not_held(caller, tasks.unfinished_runs(tx, task.id))
    # A worker that starts its run stays a worker. As the starter it would be free of its grant.
    starter = run.actor_id if caller.principal_id in run.worker_principal_ids else caller.principal_id
    run = run_states.move(tx, run, "running", reason, started_by=starter, **_inputs(tx, caller, task))
    if run.plan_id:
        steps.lay_out(tx, run, caller.fetch(tx, PlanRevision, run.plan_id))
    return run


def retry(tx: Transaction, caller: Caller, run_id: str, new: NewRun) -> Run:
    run, task = _with_task(tx, caller, run_id, new)
    reporting.require_status(run, "failed", "cancelled")
    _require_idle(tx, task)
    return _attempt(tx, caller, task, new, run, retry_of=run.id)


def branch(tx: Transaction, caller: Caller, run_id: str, new: NewRun) -> Run:
    run, task = _with_task(tx, caller, run_id, new)
    if not run.started_at:
        raise Conflict("The run has not started, so there is nothing to branch from.")
    return _attempt(tx, caller, task, new, run, branch_of=run.id, checkpoint=run.checkpoint)


def _with_task(tx: Transaction, caller: Caller, run_id: str, act: Act) -> tuple[Run, Task]:
    run = changing.to_act_on(tx, caller, Run, run_id, act)
    orders.require_say_over(tx, caller, run)
    if run.task_id is None:
        raise Conflict("A light run has no task to attempt again. Use a new label.")
    return run, caller.fetch(tx, Task, run.task_id)


def _require_idle(tx: Transaction, task: Task) -> None:
    if task.status == "completed":
        raise Conflict("The task is completed. Branch from one of its runs to go on with it.")
    if others := tasks.unfinished_runs(tx, task.id):
        raise Conflict(f"The task already has a run that is {others[-1].status}.", run_id=others[-1].id)


def _inputs(tx: Transaction, caller: Caller, task: Task) -> dict[str, Any]:
    space = open_space(tx, caller, str(task.project_id))
    return {
        "title": task.title,
        "task_version": task.version,
        "plan_id": task.plan_id,
        "context_pack_version": space.context_pack_version,
        "risk": task.risk,
        "policy": tightened(space.policy, task.policy_overrides),
    }


def _attempt(
    tx: Transaction, caller: Caller, task: Task, new: NewRun, earlier: Run | None = None, **fields: object
) -> Run:
    tasks.require_open(task)
    loose_ends.require_none_unknown(tx.find(Effect, "unsettled_in", [task.id]), "another attempt")
    patience = new.heartbeat_seconds or (earlier.heartbeat_seconds if earlier else USUAL_HEARTBEAT_SECONDS)
    run = changing.drafted(
        tx,
        Run,
        Place.of(task),
        actor_id=earlier.actor_id if earlier else tx.actor_id,
        task_id=task.id,
        attempt=task.attempts + 1,
        heartbeat_seconds=patience,
        reason=reporting.stated_reason(tx, task, new.reason),
        **{"status": "ready"} | _inputs(tx, caller, task) | fields,
    )
    changing.create(tx, "run.created", run, {"task_id": task.id}, visibility="user-detail")
    changing.revise(
        tx,
        "task.updated",
        task,
        event_class="user-detail",
        status="ready",
        current_run_id=run.id,
        attempts=run.attempt,
    )
    return run
