"""Who may give orders to a run and its workers, and whose pause holds."""

from collections.abc import Iterable

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.errors import Forbidden
from claimgraph.graph.managed.authority import answers_for
from claimgraph.graph.runs.records import Run
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.work.records import Task


def require_say_over(graph: Reader, caller: Caller, run: Run) -> None:
    """Scopes are for reporting and for one's own tasks. They give no say over another's work."""
    if caller.principal_id == run.started_by or answers_for(caller, run):
        return
    task = graph.get(Task, run.task_id) if run.task_id else None
    if task is None or not answers_for(caller, task):
        raise Forbidden("Only a run's owner or starter, its task's creator, or an admin can give it orders.")


def is_person(caller: Caller) -> bool:
    return caller.operator or caller.key.principal_kind == "human"


def require_not_held(caller: Caller, runs: Iterable[Run]) -> None:
    for run in runs:
        if run.held_by and not is_person(caller):
            raise Forbidden("A person paused the run, so it stays paused until a person acts.", run_id=run.id)
