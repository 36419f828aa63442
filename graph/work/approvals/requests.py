"""Asking for an approval, and reading what has been asked."""

from datetime import timedelta

from pydantic import Field

from claimgraph.graph import clock
from claimgraph.graph.access.caller import Caller
from claimgraph.graph.errors import Conflict, Invalid
from claimgraph.graph.inputs import Identifier, Instant
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing, reading
from claimgraph.graph.managed.placing import Place
from claimgraph.graph.managed.reading import KnownAt, Listing, ListQuery
from claimgraph.graph.runs.naming import named_run
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.work import policy, reporting
from claimgraph.graph.work.approvals import people
from claimgraph.graph.work.approvals.records import Approval, ApprovalFields, hash_of
from claimgraph.graph.work.records import RunStep

REQUEST_LIFETIME = timedelta(days=7)


class NewApproval(ApprovalFields):
    run_id: Identifier
    approver_id: Identifier | None = Field(
        None, description="Only for a private run. By default, the person who issued this key."
    )
    expires_at: Instant | None = Field(None, description="Of the request. By default, in seven days.")


class ApprovalQuery(ListQuery):
    run_id: Identifier | None = None
    claim_id: Identifier | None = None


def request(tx: Transaction, caller: Caller, new: NewApproval) -> Approval:
    run = named_run(tx, caller, new.run_id)
    caller.require_writable(run)
    if run.finished:
        raise Conflict(f"The run is {run.status}, so it has nothing left to ask for.")
    if new.step_id and caller.fetch(tx, RunStep, new.step_id).run_id != run.id:
        raise Invalid.field("step_id", "must be a step of this run")
    if new.scope == "step" and not new.step_id:
        raise Invalid.field("step_id", 'is required when the scope is "step"')
    if new.scope == "space" and not run.space_id:
        raise Invalid.field("scope", 'cannot be "space", since the run is in no Space')
    people.require_possible_decider(tx, caller)
    private = run.visibility == "private"
    if new.approver_id and not private:
        raise Invalid.field("approver_id", "is only for a private run; this one's readers can all be asked")
    approval = changing.drafted(
        tx,
        Approval,
        Place.of(run),
        new,
        run_id=run.id,
        risk=policy.risk_in_force(tx, run, new.risk),
        subject_id=run.subject_id,
        approver_id=people.approver_for(tx, caller, new.approver_id) if private else None,
        expires_at=deadline(tx, new.expires_at, REQUEST_LIFETIME),
    )
    return announce(tx, approval)


def announce(tx: Transaction, approval: Approval) -> Approval:
    fields = reporting.without_secrets(
        target=approval.target, consequence=approval.consequence, previews=approval.previews
    )
    if fields["target"] != approval.target:
        fields["target_hash"] = hash_of(approval.target)
    facts = {"risk": approval.risk, "scope": approval.scope}
    stored = changing.create(tx, "approval.requested", approval.but(**fields), facts)
    return reporting.note_redaction(tx, stored, fields)


def deadline(tx: Transaction, given: str | None, usual: timedelta) -> str:
    if given and given <= tx.now:
        raise Invalid.field("expires_at", "must be in the future")
    return given or clock.shifted(tx.now, usual)


def inspect(graph: Reader, caller: Caller, approval_id: str, when: KnownAt) -> Approval:
    return people.fetch(graph, caller, approval_id, graph.sequence_at(when.known_at))


def listed(graph: Reader, caller: Caller, query: ApprovalQuery) -> Listing[Approval]:
    return reading.listed_within(graph, people.sight_of(caller), Approval, query)
