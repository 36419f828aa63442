"""A task's plan. Revising it makes a new record, and a run keeps the one that it started with."""

from collections import Counter
from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.errors import Invalid
from claimgraph.graph.inputs import Identifier
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing
from claimgraph.graph.managed.changing import Act
from claimgraph.graph.managed.placing import Place
from claimgraph.graph.managed.reading import ListQuery
from claimgraph.graph.work.records import PlanFields, PlanRevision, PlanStep, Task
from claimgraph.graph.work.reporting import stated_reason
from claimgraph.graph.work.tasks import require_may_instruct, require_open


class NewPlan(Act, PlanFields):
    """`expected_version` is the task's."""


class PlanQuery(ListQuery):
    task_id: Identifier | None = None


def revise(tx: Transaction, caller: Caller, task_id: str, new: NewPlan) -> PlanRevision:
    task = require_open(changing.to_act_on(tx, caller, Task, task_id, new))
    require_may_instruct(caller, task)
    _require_sound(new.steps)
    revision, reason = task.plan_revision + 1, stated_reason(tx, task, new.reason)
    plan = changing.drafted(
        tx, PlanRevision, Place.of(task), new, task_id=task.id, revision=revision, reason=reason
    )
    changing.create(tx, "plan.revised", plan, {"task_id": task.id, "revision": revision})
    changing.revise(
        tx,
        "task.updated",
        task,
        reason,
        event_class="user-detail",
        status="ready" if task.status == "draft" else task.status,
        plan_id=plan.id,
        plan_revision=revision,
    )
    return plan


def _require_sound(steps: list[PlanStep]) -> None:
    _require_distinct("steps", (step.key for step in steps))
    needs = {step.key: step.depends_on for step in steps}
    for n, step in enumerate(steps):
        _require_distinct(f"steps[{n}].acceptance_criteria", (each.key for each in step.acceptance_criteria))
        if missing := [key for key in step.depends_on if key not in needs]:
            raise Invalid.field(f"steps[{n}].depends_on", f'names "{missing[0]}", which is not a step')
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as cycle:
        raise Invalid.field("steps", f"must not form a cycle: {' -> '.join(cycle.args[1])}") from None


def _require_distinct(field: str, keys: Iterable[str]) -> None:
    if repeated := [key for key, count in Counter(keys).items() if count > 1]:
        raise Invalid.field(field, f'has the key "{repeated[0]}" more than once')
