"""The steps of a plan, as they stand in one run."""

from typing import Annotated, Literal

from pydantic import Field

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.errors import Conflict, Invalid
from claimgraph.graph.inputs import Name, Prose
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing
from claimgraph.graph.managed.changing import Act
from claimgraph.graph.runs.records import Run
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.work import reporting
from claimgraph.graph.work.records import PlanRevision, PlanStep, RunStep


class StepMove(Act):
    to: Literal["started", "blocked", "completed", "failed"]
    evidence: Annotated[dict[Name, Prose], Field(max_length=20)] = Field(
        {}, description="To complete it: what shows that each acceptance criterion is met, by its key."
    )


def steps_of(graph: Reader, run_id: str) -> dict[str, RunStep]:
    return {step.key: step for step in graph.find(RunStep, "run_id", [run_id])}


def lay_out(tx: Transaction, run: Run, plan: PlanRevision) -> None:
    done = _inherited(plan, steps_of(tx, run.branch_of)) if run.branch_of else {}
    for step in plan.steps:
        if step.key in done:
            status, evidence = "completed", done[step.key].evidence
        else:
            status, evidence = "ready" if done.keys() >= set(step.depends_on) else "pending", {}
        laid = reporting.part_of(tx, run, RunStep, step, status=status, evidence=evidence)
        changing.create(tx, f"step.{status}", laid, visibility="user-detail")


def move(tx: Transaction, caller: Caller, step_id: str, asked: StepMove) -> RunStep:
    step = changing.to_act_on(tx, caller, RunStep, step_id, asked)
    reporting.require_status(reporting.to_report_for(tx, caller, step.run_id), "running")
    steps = steps_of(tx, step.run_id)
    if asked.to in ("started", "completed") and (waiting := _unmet(step, steps)):
        raise Conflict(f'The step waits for "{waiting[0]}".', waiting_for=waiting)
    step.lifecycle.require_move(step.status, asked.to)
    _require_evidence(step, asked)
    fields = reporting.without_secrets(reason=asked.reason)
    shown = reporting.without_secrets(evidence=list(asked.evidence.values()))
    fields |= shown | {"evidence": dict(zip(asked.evidence, shown["evidence"], strict=True))}
    steps[step.key] = step = changing.revise(
        tx, f"step.{asked.to}", step, event_class="user-detail", status=asked.to, **fields
    )
    for other in steps.values():
        if other.status == "pending" and not _unmet(other, steps):
            changing.revise(tx, "step.ready", other, event_class="user-detail", status="ready")
    return reporting.note_redaction(tx, step, fields)


def _unmet(step: RunStep, steps: dict[str, RunStep]) -> list[str]:
    return [key for key in step.depends_on if steps[key].status != "completed"]


def _require_evidence(step: RunStep, asked: StepMove) -> None:
    criteria = [each.key for each in step.acceptance_criteria]
    if unknown := [key for key in asked.evidence if key not in criteria]:
        raise Invalid.field("evidence", f'names "{unknown[0]}", which is not one of the step\'s criteria')
    if asked.to == "completed" and (missing := [key for key in criteria if key not in asked.evidence]):
        raise Invalid.field("evidence", f'must show that the criterion "{missing[0]}" is met')


def _inherited(plan: PlanRevision, earlier: dict[str, RunStep]) -> dict[str, RunStep]:
    """What the parent completed, unless the plan has since changed it or anything that it depends on."""
    done = {
        step.key: old
        for step in plan.steps
        if (old := earlier.get(step.key))
        and old.status == "completed"
        and all(getattr(old, name) == getattr(step, name) for name in PlanStep.model_fields)
    }
    while undone := [key for key, step in done.items() if not done.keys() >= set(step.depends_on)]:
        for key in undone:
            del done[key]
    return done
