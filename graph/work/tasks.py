"""Tasks: what someone wants done, however many runs it takes."""

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.errors import Conflict, Forbidden, Invalid
from claimgraph.graph.inputs import Identifier
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing
from claimgraph.graph.managed.authority import answers_for
from claimgraph.graph.managed.changing import edit_of
from claimgraph.graph.managed.placing import InSpace, named_space, place_in
from claimgraph.graph.managed.reading import ListQuery
from claimgraph.graph.runs.records import Run
from claimgraph.graph.spaces.records import Session
from claimgraph.graph.spaces.sessions import no_wider_than
from claimgraph.graph.store.filters import ANYTHING
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.work.policy import require_no_looser
from claimgraph.graph.work.records import Task, TaskFields
from claimgraph.graph.work.reporting import stated_reason

_TASK_STATUS = {
    **dict.fromkeys(("draft", "ready", "failed", "cancelled"), "ready"),
    **dict.fromkeys(("running", "verifying"), "running"),
    **dict.fromkeys(("waiting_dependency", "waiting_user", "interrupted", "unknown"), "blocked"),
    "paused": "paused",
    "completed": "completed",
}


class NewTask(InSpace, TaskFields):
    origin_session_id: Identifier | None = None


class TaskEdit(edit_of(TaskFields)):  # type: ignore[misc]
    pass


class TaskQuery(ListQuery):
    origin_session_id: Identifier | None = None


def create(tx: Transaction, caller: Caller, new: NewTask) -> Task:
    place = place_in(tx, caller, new)
    if new.origin_session_id:
        session = caller.fetch(tx, Session, new.origin_session_id)
        if session.project_id != new.space_id:
            raise Invalid.field("origin_session_id", "must be a session of the same Space")
        place = no_wider_than(session, new.visibility)
    require_no_looser(named_space(tx, caller, new.space_id).policy, new.policy_overrides)
    kind = caller.key.principal_kind
    task = changing.drafted(tx, Task, place, new, created_by="user" if kind == "human" else kind)
    return changing.create(tx, "task.created", task)


def update(tx: Transaction, caller: Caller, task_id: str, edit: TaskEdit) -> Task:
    task = require_open(changing.to_act_on(tx, caller, Task, task_id, edit))
    fields = changing.edited_fields(task, edit)
    if fields.keys() != {"priority"}:
        require_may_instruct(caller, task)
    if edit.policy_overrides:
        require_no_looser(named_space(tx, caller, str(task.project_id)).policy, edit.policy_overrides)
    return changing.revise(tx, "task.updated", task, stated_reason(tx, task, edit.reason), **fields)


def require_may_instruct(caller: Caller, task: Task) -> None:
    """What a task and its plan say are instructions to whoever runs it next."""
    if not answers_for(caller, task):
        raise Forbidden("Only the task's creator, an admin or an owner can change more than its priority.")


def require_open(task: Task) -> Task:
    if task.status == "cancelled":
        raise Conflict("The task is cancelled. That is final.")
    return task


def unfinished_runs(graph: Reader, task_id: str) -> list[Run]:
    return graph.find(Run, "task_id", [task_id], ANYTHING.where(status=list(Run.lifecycle.moves)))


def follow(tx: Transaction, run: Run) -> None:
    """Any run can complete its task. Until one does, the task shows its newest run that is not finished."""
    task = tx.get(Task, run.task_id) if run.task_id else None
    if task is None or task.status in ("completed", "cancelled"):
        return
    current = run if run.status == "completed" else [run, *unfinished_runs(tx, task.id)][-1]
    status = _TASK_STATUS[current.status]
    if (status, current.id) != (task.status, task.current_run_id):
        kind = f"task.{status}" if status in ("completed", "blocked") else "task.updated"
        changing.revise(
            tx, kind, task, payload={"run_id": current.id}, status=status, current_run_id=current.id
        )
