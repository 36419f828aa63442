"""The policy that a run works under, and whether it lets something be done."""

from typing import NamedTuple, get_args
from urllib.parse import unquote

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.errors import Forbidden, Invalid
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed.records import Risk, Sensitivity, Space, SpacePolicy
from claimgraph.graph.runs.records import Run
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.work.approvals.grants import require_approval
from claimgraph.graph.work.records import Denial, OfRun, PolicyOverrides, Task, Worker

_STRICTEST_FIRST = {"most_sensitive_context": get_args(Sensitivity), "approval_from": get_args(Risk)}


class Ruling(NamedTuple):
    denial: Denial | None = None
    approval_id: str | None = None


def tightened(policy: SpacePolicy, overrides: PolicyOverrides) -> SpacePolicy:
    stricter = {
        name: min(getattr(policy, name), getattr(overrides, name), key=order.index)
        for name, order in _STRICTEST_FIRST.items()
        if getattr(overrides, name)
    }
    denied = list(dict.fromkeys(policy.denied_tools + overrides.denied_tools))
    try:
        return SpacePolicy.model_validate(dict(policy) | stricter | {"denied_tools": denied})
    except ValueError:
        raise Invalid.field(
            "policy_overrides.denied_tools", "must, with the Space's, name at most 200 tools"
        ) from None


def require_no_looser(policy: SpacePolicy, overrides: PolicyOverrides) -> None:
    effective = tightened(policy, overrides)
    for name in _STRICTEST_FIRST:
        if getattr(overrides, name) not in (None, kept := getattr(effective, name)):
            raise Invalid.field(f"policy_overrides.{name}", f'can only tighten the Space\'s, "{kept}"')


def risk_in_force(graph: Reader, run: Run, stated: Risk) -> Risk:
    task = graph.get(Task, run.task_id) if run.task_id else None
    return max(stated, run.risk, task.risk if task else run.risk)


def _binding(graph: Reader, run: Run) -> list[SpacePolicy | PolicyOverrides]:
    """A run keeps the policy that it started with, and is also bound by whatever has been tightened since."""
    space = graph.get(Space, run.space_id) if run.space_id else None
    task = graph.get(Task, run.task_id) if run.task_id else None
    return [run.policy, *([space.policy] if space else []), *([task.policy_overrides] if task else [])]


def rule_on(
    tx: Transaction,
    caller: Caller,
    run: Run,
    worker: Worker | None,
    *,
    capability: str,
    target: str | None,
    risk: Risk,
    step_id: str | None,
) -> Ruling:
    """Approval comes last, so that a once-only grant is not used up on something that is denied anyway."""
    binding = _binding(tx, run)
    denied = {name.strip().casefold() for each in binding for name in each.denied_tools}
    if capability.strip().casefold() in denied:
        return Ruling("denied_by_policy")
    if worker and capability not in worker.tool_grant:
        return Ruling("outside_grant")
    if worker and target and not _within(target, worker.resource_scope):
        return Ruling("outside_scope")
    if risk < min(each.approval_from for each in binding if each.approval_from):
        return Ruling()
    try:
        grant_id = require_approval(
            tx, caller, run, capability=capability, target=target, risk=risk, step_id=step_id
        )
    except Forbidden:
        return Ruling("needs_approval")
    return Ruling(approval_id=grant_id)


def note_denial(tx: Transaction, denied: OfRun, ruling: Ruling) -> None:
    if ruling.denial:
        tx.emit("security.policy_denied", denied, {"denial": ruling.denial})


def _within(target: str, scope: list[str]) -> bool:
    if not scope or target in scope:
        return True
    climbs = ".." in unquote(target).replace("\\", "/").split("/")
    return not climbs and any(target.startswith(each.removesuffix("/") + "/") for each in scope)
