"""What is left open when a run or a worker stops: effects in flight, tool calls, workers and requests."""

from collections.abc import Iterable

from claimgraph.graph.errors import Conflict
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing
from claimgraph.graph.runs.records import Run
from claimgraph.graph.store.filters import ANYTHING
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.work import reporting
from claimgraph.graph.work.approvals.records import Approval
from claimgraph.graph.work.records import Effect, ToolInvocation, Worker


def unsettled_effects(graph: Reader, run: Run) -> list[Effect]:
    """Those in flight, and those that are unknown."""
    return graph.find(Effect, "unsettled_in", [run.task_id or run.id], ANYTHING.where(run_id=run.id))


def require_none_unknown(effects: Iterable[Effect], before: str) -> None:
    if unknown := [effect.id for effect in effects if effect.status == "unknown"]:
        raise Conflict(
            f"Nobody knows whether {unknown[0]} happened. "
            f"Reconcile it, with readback evidence, before {before}.",
            unknown_effects=unknown,
        )


def lose_track(tx: Transaction, effects: Iterable[Effect]) -> None:
    for effect in effects:
        if effect.status == "in_flight":
            changing.revise(tx, "effect.unknown", effect, status="unknown")


def expire_requests(tx: Transaction, run: Run) -> None:
    """Nobody should be left deciding something for a run that is over."""
    for request in tx.find(Approval, "run_id", [run.id], ANYTHING.where(status="pending")):
        why = f"The run is {run.status}."
        changing.revise(tx, "approval.expired", request, why, status="expired", expires_at=tx.now)


def live_workers(graph: Reader, run_id: str) -> list[Worker]:
    return graph.find(Worker, "run_id", [run_id], ANYTHING.where(status=list(Worker.lifecycle.moves)))


def end_worker(tx: Transaction, worker: Worker, status: str, reason: str | None) -> Worker:
    reason = reporting.stated_reason(tx, worker, reason)
    ended = changing.revise(tx, "worker.stopped", worker, reason, status=status, stopped_at=tx.now)
    still_open = ANYTHING.where(status=list(ToolInvocation.lifecycle.moves))
    for call in tx.find(ToolInvocation, "worker_id", [worker.id], still_open):
        changing.revise(
            tx,
            "worker.tool.failed",
            call,
            event_class="user-detail",
            status="failed",
            error="Its worker stopped before reporting a result.",
            finished_at=tx.now,
        )
    return ended
