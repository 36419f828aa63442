"""Heartbeats, usage and checkpoints. None of them changes a run's `version`."""

from dataclasses import dataclass
from datetime import timedelta

from pydantic import Field

from claimgraph.graph import clock
from claimgraph.graph.access.caller import Caller
from claimgraph.graph.errors import Conflict
from claimgraph.graph.inputs import Input, Structured
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.runs.records import Checkpoint, Pulse, Run, RunStatus, Usage
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.work import reporting

ANNOUNCED_EVERY = timedelta(minutes=10)


class Heartbeat(Input):
    usage: Usage = Field(Usage(), description="What was spent since the last heartbeat.")


class NewCheckpoint(Input):
    state: Structured = Field(description="Whatever a worker needs to go on from here. It is kept as sent.")


@dataclass(slots=True)
class Beat:
    run_id: str
    status: RunStatus
    """A worker should stop working when this is neither `running` nor `verifying`."""
    usage: Usage
    lapses_at: str | None


def with_pulses(graph: Reader, runs: list[Run]) -> list[Run]:
    """The runs with their latest heartbeats and usage."""
    pulses = graph.get_many(Pulse, [Pulse.id_for(run.id) for run in runs if not run.finished])
    return [_with(run, pulses.get(Pulse.id_for(run.id))) for run in runs]


def lapses_at(run: Run) -> str | None:
    if run.watched and run.heartbeat_at and run.heartbeat_seconds:
        return clock.shifted(run.heartbeat_at, timedelta(seconds=run.heartbeat_seconds))
    return None


def beat(tx: Transaction, caller: Caller, run_id: str, heartbeat: Heartbeat) -> Beat:
    run = _under_way(tx, caller, run_id)
    last = tx.get(Pulse, Pulse.id_for(run.id))
    quiet = last and tx.now < clock.shifted(last.announced_at, ANNOUNCED_EVERY)
    pulse = Pulse(
        id=Pulse.id_for(run.id),
        heartbeat_at=tx.now,
        usage=(last or run).usage.plus(heartbeat.usage),
        announced_at=last.announced_at if last and quiet else tx.now,
    )
    tx.keep(pulse, replacing=last)
    if not quiet:
        tx.emit("worker.heartbeat", run, visibility="operator")
    return Beat(run.id, run.status, pulse.usage, lapses_at(_with(run, pulse)))


def save_checkpoint(tx: Transaction, caller: Caller, run_id: str, new: NewCheckpoint) -> Run:
    [run] = with_pulses(tx, [_under_way(tx, caller, run_id)])
    run = run.but(checkpoint=Checkpoint(state=new.state, saved_at=tx.now), heartbeat_at=tx.now)
    tx.change("run.checkpointed", run, visibility="user-detail")
    return run


def forget(tx: Transaction, run: Run) -> None:
    tx.discard(list(tx.get_many(Pulse, [Pulse.id_for(run.id)]).values()))


def _under_way(tx: Transaction, caller: Caller, run_id: str) -> Run:
    run = reporting.to_report_for(tx, caller, run_id)
    reporting.require_unfinished(run)
    if not run.started_at:
        raise Conflict("The run has not started.", status=run.status)
    return run


def _with(run: Run, pulse: Pulse | None) -> Run:
    if pulse is None:
        return run
    return run.but(heartbeat_at=max(pulse.heartbeat_at, run.heartbeat_at or ""), usage=pulse.usage)
