"""Using a grant, and letting requests and grants expire."""

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.errand import Errand
from claimgraph.graph.errors import Forbidden
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing
from claimgraph.graph.managed.records import Risk
from claimgraph.graph.runs.records import Run
from claimgraph.graph.store.filters import ANYTHING
from claimgraph.graph.work.approvals.records import TIMED, Approval, Grant


def require_approval(
    tx: Transaction,
    caller: Caller,
    run: Run,
    *,
    capability: str,
    target: str | None,
    risk: Risk,
    step_id: str | None = None,
) -> str:
    """The id of the approval whose grant covers this action.

    A grant for once is used up, unless a lasting one covers the action too. A refusal writes nothing.
    """
    nearby = ANYTHING.where(run_id=run.id)
    nearby |= ANYTHING.where(actor_id=caller.principal_id, scope=["space", "global"])
    covering = [
        approval
        for approval in tx.scan(Approval, "granted", [capability], nearby)
        if approval.covers(target)
        and risk <= approval.risk
        and not approval.lapsed(tx.now)
        and _extends_to(approval, caller, run, step_id)
    ]
    if not covering:
        raise Forbidden(
            f"An action of risk {risk} needs a person's approval, and no grant covers this one.",
            needs_approval=True,
        )
    chosen = min(covering, key=_is_for_once)
    if _is_for_once(chosen):
        grant = Grant(scope="once", used_by=caller.principal_id)
        changing.revise(tx, "approval.used", chosen, status="used", grant=grant, event_class="user-detail")
    return chosen.id


def expire_lapsed(errand: Errand) -> str | None:
    """Gives the soonest that an approval runs out."""
    timed, now = errand.read(lambda graph, _: graph.find(Approval, "timed", [TIMED])), errand.now()
    if any(approval.lapsed(now) for approval in timed):
        errand.write(_expire)
    return min((approval.expires_at for approval in timed if approval.expires_at), default=None)


def _expire(tx: Transaction, caller: Caller) -> None:
    for approval in tx.find(Approval, "timed", [TIMED]):
        if approval.lapsed(tx.now):
            changing.revise(tx, "approval.expired", approval, status="expired")


def _is_for_once(approval: Approval) -> bool:
    return approval.grant is not None and approval.grant.scope == "once"


def _extends_to(approval: Approval, caller: Caller, run: Run, step_id: str | None) -> bool:
    """Within its run a grant is for all of the run's principals. Beyond it, only for the one who asked."""
    if approval.grant is None or approval.run_id is None:
        return False
    scope = approval.grant.scope
    if approval.run_id == run.id:
        return scope not in ("once", "step") or approval.step_id in (None, step_id)
    reaches = scope == "global" or (scope == "space" and approval.project_id == run.project_id)
    return reaches and approval.actor_id == caller.principal_id
