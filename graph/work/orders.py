"""Who may give orders to a run and its workers, and whose pause holds."""

from collections.abc import Iterable

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.errors import Forbidden
from claimgraph.graph.runs.records import Run
from claimgraph.graph.work.reporting import answers_for


def require_say_over(caller: Caller, run: Run) -> None:
    """Every worker has the scopes of runs and workers, to report with. They give no say over others."""
    if not (caller.holds("tasks:write") or caller.principal_id == run.started_by or answers_for(caller, run)):
        raise Forbidden(
            'Only a run\'s owner or starter, an admin, or a key with "tasks:write" can give it orders.'
        )


def is_person(caller: Caller) -> bool:
    return caller.operator or caller.key.principal_kind == "human"


def require_not_held(caller: Caller, runs: Iterable[Run]) -> None:
    for run in runs:
        if run.held_by and not is_person(caller):
            raise Forbidden("A person paused the run, so it stays paused until a person acts.", run_id=run.id)
