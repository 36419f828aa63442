"""Noticing that a run has gone silent, and finding out what it had done before it goes on."""

from typing import Annotated, Literal

from pydantic import Field

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.errand import Errand
from claimgraph.graph.errors import Conflict, Forbidden, Invalid
from claimgraph.graph.inputs import Identifier, Input, Structured
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing
from claimgraph.graph.managed.authority import answers_for
from claimgraph.graph.managed.changing import Act
from claimgraph.graph.runs.records import Run
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.work import loose_ends, pulses, reporting, run_states
from claimgraph.graph.work.records import Effect, Task


class Finding(Input):
    effect_id: Identifier
    outcome: Literal["confirmed", "denied", "failed_before_effect"]
    readback: Structured = Field(description="What the other system showed when it was asked.")
    receipt: Structured = None


class Reconciliation(Act):
    effects: Annotated[list[Finding], Field(max_length=100)] = []


def notice_lapses(errand: Errand) -> str | None:
    """Gives the soonest that a run could lapse. A heartbeat only ever makes that later."""
    now, watched = errand.now(), errand.read(_watched)
    for run in watched:
        if _has_lapsed(run, now):
            errand.write(_lapse, run.id)
    return min(filter(None, map(pulses.lapses_at, watched)), default=None)


def reconcile(tx: Transaction, caller: Caller, run_id: str, asked: Reconciliation) -> Run:
    """A run counts as reconciled once none of its effects is unknown. Resuming it is another act."""
    run = changing.to_act_on(tx, caller, Run, run_id, asked)
    # Its principals may be gone for good, and an unknown effect blocks the whole task.
    task = tx.get(Task, run.task_id) if run.task_id else None
    if caller.principal_id not in run.principal_ids and not answers_for(caller, task or run):
        raise Forbidden("Only a run's principals, its task's creator, an admin or an owner can reconcile it.")
    unknown = {each.id: each for each in loose_ends.unsettled_effects(tx, run) if each.status == "unknown"}
    if not unknown and run.status not in run_states.LOST:
        raise Conflict(
            f"The run is {run.status} and has no unknown effect, so there is nothing to reconcile."
        )
    if not asked.effects:
        loose_ends.require_none_unknown(unknown.values(), "going on")
    for n, finding in enumerate(asked.effects):
        if finding.effect_id not in unknown:
            raise Invalid.field(f"effects[{n}].effect_id", "must name an unknown effect of this run, once")
        _settle(tx, unknown.pop(finding.effect_id), finding, f"effects[{n}]", asked.reason)
    [run] = pulses.with_pulses(tx, [run])
    if unknown:
        return run
    reason = reporting.stated_reason(tx, run, asked.reason)
    return changing.revise(tx, "run.reconciled", run, reason, reconciled_at=tx.now)


def _settle(tx: Transaction, effect: Effect, finding: Finding, path: str, reason: str | None) -> None:
    readback = finding.readback
    if (readback.strip() if isinstance(readback, str) else readback) in (None, "", [], {}):
        raise Invalid.field(f"{path}.readback", "must hold evidence")
    fields = reporting.without_secrets(readback=readback, receipt=finding.receipt, reason=reason)
    settled = changing.revise(
        tx, f"effect.{finding.outcome}", effect, status=finding.outcome, finished_at=tx.now, **fields
    )
    reporting.note_redaction(tx, settled, fields)


def _watched(graph: Reader, _: Caller) -> list[Run]:
    return pulses.with_pulses(graph, graph.find(Run, "watched", ["yes"]))


def _lapse(tx: Transaction, caller: Caller, run_id: str) -> None:
    # A heartbeat, or another process's chore, may have come since the read.
    [run] = pulses.with_pulses(tx, [caller.fetch(tx, Run, run_id)])
    if _has_lapsed(run, tx.now):
        reason = f"No heartbeat came for {run.heartbeat_seconds} seconds."
        if run.status == "verifying":
            # Only a running run can be interrupted, and its checks must be made again anyway.
            run = run_states.move(tx, run, "running", reason)
        run_states.move(tx, run, "interrupted", reason)


def _has_lapsed(run: Run, now: str) -> bool:
    return (pulses.lapses_at(run) or now) < now
