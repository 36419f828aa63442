"""Moving runs on request: a report from one of a run's principals, or an order given to its task."""

from typing import Literal

from pydantic import Field

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.errors import Conflict, Forbidden, Invalid
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing
from claimgraph.graph.managed.authority import answers_for
from claimgraph.graph.managed.changing import Act
from claimgraph.graph.runs.records import Run, RunStatus
from claimgraph.graph.work import attempts, orders, reporting, run_states, tasks
from claimgraph.graph.work.records import Task


class Transition(Act):
    to: RunStatus
    outcome: Literal["error", "verification_failed", "budget_exceeded", "denied"] | None = Field(
        None, description="How it failed."
    )


def transition(tx: Transaction, caller: Caller, run_id: str, asked: Transition) -> Run:
    run = reporting.to_report_for(tx, caller, run_id, asked)
    if asked.outcome and asked.to != "failed":
        raise Invalid.field("outcome", 'is only for a move to "failed"')
    orders.require_not_held(caller, [run])
    if asked.to == "paused":
        return _pause(tx, caller, run, asked.reason)
    if (run.status, asked.to) == ("ready", "running"):
        return attempts.start(tx, caller, run, asked.reason)
    return run_states.move(
        tx, run, asked.to, asked.reason, **({"outcome": asked.outcome} if asked.outcome else {})
    )


def cancel_run(tx: Transaction, caller: Caller, run_id: str, act: Act) -> Run:
    run = changing.to_act_on(tx, caller, Run, run_id, act)
    if caller.principal_id not in run.principal_ids:
        orders.require_say_over(tx, caller, run)
    orders.require_not_held(caller, [run])
    return run_states.move(tx, run, "cancelled", act.reason)


def pause(tx: Transaction, caller: Caller, task_id: str, act: Act) -> Task:
    for run in runs_of(tx, caller, task_id, act, "running"):
        # A pause loses nothing, and any person who sees a run go wrong should be able to stop it.
        if not orders.is_person(caller):
            orders.require_say_over(tx, caller, run)
        _pause(tx, caller, run, act.reason)
    return caller.fetch(tx, Task, task_id)


def _pause(tx: Transaction, caller: Caller, run: Run, reason: str | None) -> Run:
    held_by = caller.principal_id if orders.is_person(caller) else None
    return run_states.move(tx, run, "paused", reason, held_by=held_by)


def resume(tx: Transaction, caller: Caller, task_id: str, act: Act) -> Task:
    for run in runs_of(
        tx, caller, task_id, act, "paused", "waiting_user", "waiting_dependency", *run_states.LOST
    ):
        orders.require_not_held(caller, [run])
        if run.held_by != caller.principal_id:
            orders.require_say_over(tx, caller, run)
        run_states.move(tx, run, "running", act.reason)
    return caller.fetch(tx, Task, task_id)


def cancel(tx: Transaction, caller: Caller, task_id: str, act: Act) -> Task:
    task = changing.to_act_on(tx, caller, Task, task_id, act)
    if not answers_for(caller, task):
        raise Forbidden("Only the task's creator, an admin or an owner can cancel it.")
    orders.require_not_held(caller, tasks.unfinished_runs(tx, task.id))
    if task.status == "completed":
        raise Conflict("The task is completed, and cannot be cancelled.")
    reason = reporting.stated_reason(tx, task, act.reason)
    task = changing.revise(tx, "task.updated", task, reason, status="cancelled")
    for run in tasks.unfinished_runs(tx, task.id):
        run_states.move(tx, run, "cancelled", reason)
    return task


def runs_of(tx: Transaction, caller: Caller, task_id: str, act: Act, *statuses: str) -> list[Run]:
    """With branches, a task can have several runs under way, and an order is for them all."""
    task = changing.to_act_on(tx, caller, Task, task_id, act)
    if found := [run for run in tasks.unfinished_runs(tx, task.id) if not statuses or run.status in statuses]:
        return found
    raise Conflict(
        f"The task is {task.status}, and has no run that is {' or '.join(statuses) or 'unfinished'}."
    )
