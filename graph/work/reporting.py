"""Who may report for a run, and how what they report is stored."""

from typing import Any, TypeVar

from pydantic import BaseModel

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.errors import Conflict, Forbidden, Invalid
from claimgraph.graph.ledger.secrets import redact
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing
from claimgraph.graph.managed.changing import Act
from claimgraph.graph.managed.placing import Place
from claimgraph.graph.managed.records import Managed
from claimgraph.graph.runs.records import Run
from claimgraph.graph.work.records import OfRun, RunStep

M = TypeVar("M", bound=Managed)
P = TypeVar("P", bound=OfRun)


def to_report_for(tx: Transaction, caller: Caller, run_id: str, act: Act | None = None) -> Run:
    run = changing.to_act_on(tx, caller, Run, run_id, act)
    if caller.principal_id not in run.principal_ids and not caller.operator:
        raise Forbidden("Only a run's owner, its starter and its workers can report for it.")
    return run


def require_status(run: Run, *allowed: str) -> None:
    if run.status not in allowed:
        raise Conflict(f"The run is {run.status}, and must be {' or '.join(allowed)}.", status=run.status)


def require_unfinished(run: Run) -> None:
    if run.finished:
        raise Conflict(f"The run is {run.status}. That is final.", status=run.status)


def require_step_of(tx: Transaction, run: Run, step_id: str | None) -> None:
    if step_id and not ((step := tx.get(RunStep, step_id)) and step.run_id == run.id):
        raise Invalid.field("step_id", "is not a step of this run")


def part_of(
    tx: Transaction, run: Run, model: type[P], given: BaseModel | None = None, /, **fields: object
) -> P:
    """A new record with the run's audience, not yet stored."""
    return changing.drafted(
        tx, model, Place.of(run), given, run_id=run.id, subject_id=run.subject_id, **fields
    )


def without_secrets(**reported: Any) -> dict[str, Any]:
    """The fields that were given, with `redacted` among them if they held a credential."""
    cleaned = {name: redact(value) for name, value in reported.items() if value is not None}
    flag = {"redacted": True} if any(applied for _, applied in cleaned.values()) else {}
    return {name: value for name, (value, _) in cleaned.items()} | flag


def note_redaction(tx: Transaction, part: M, fields: dict[str, Any]) -> M:
    if fields.get("redacted"):
        tx.emit("security.secret_redacted", part, visibility="sensitive-redacted")
    return part


def stated_reason(tx: Transaction, about: Managed, reason: str | None) -> str | None:
    """A reason is often an error message, pasted whole."""
    fields = without_secrets(reason=reason)
    note_redaction(tx, about, fields)
    return fields.get("reason")
