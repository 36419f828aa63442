"""A worker's tool calls. A denial is an answer and not a refusal, so that it stays on the record."""

from typing import Literal

from pydantic import Field

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.inputs import Identifier, Input, Name, Prose, Structured
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing
from claimgraph.graph.managed.changing import Act
from claimgraph.graph.managed.reading import ListQuery
from claimgraph.graph.managed.records import Risk
from claimgraph.graph.work import policy, reporting, workers
from claimgraph.graph.work.records import Target, ToolInvocation


class ToolRequest(Input):
    tool: Name
    target: Target | None = Field(None, description="What it touches, to be checked against the scope.")
    risk: Risk = "R0"
    arguments: Structured = None
    step_id: Identifier | None = None


class ToolReport(Act):
    event: Literal["started", "progress", "completed", "failed"]
    progress: Prose | None = None
    result: Structured = None
    error: Prose | None = None


class InvocationQuery(ListQuery):
    worker_id: Identifier | None = None
    run_id: Identifier | None = None


def request(tx: Transaction, caller: Caller, worker_id: str, new: ToolRequest) -> ToolInvocation:
    worker = workers.at_work(tx, caller, worker_id)
    run = reporting.to_report_for(tx, caller, worker.run_id)
    reporting.require_status(run, "running", "verifying")
    reporting.require_step_of(tx, run, new.step_id)
    ruling = policy.rule_on(
        tx, caller, run, worker, capability=new.tool, target=new.target, risk=new.risk, step_id=new.step_id
    )
    fields = reporting.without_secrets(arguments=new.arguments, target=new.target) | ruling._asdict()
    if ruling.denial:
        fields |= {"status": "denied", "finished_at": tx.now}
    call = reporting.part_of(tx, run, ToolInvocation, new, worker_id=worker.id, **fields)
    changing.create(tx, "worker.tool.requested", call, {"worker_id": worker.id}, visibility="user-detail")
    policy.note_denial(tx, call, ruling)
    return reporting.note_redaction(tx, call, fields)


def report(tx: Transaction, caller: Caller, call_id: str, told: ToolReport) -> ToolInvocation:
    call = changing.to_act_on(tx, caller, ToolInvocation, call_id, told)
    workers.at_work(tx, caller, call.worker_id)
    if (call.status, told.event) == ("requested", "started"):
        reporting.require_status(reporting.to_report_for(tx, caller, call.run_id), "running", "verifying")
    fields = reporting.without_secrets(
        progress=told.progress, result=told.result, error=told.error, reason=told.reason
    )
    over = told.event in ("completed", "failed")
    fields |= {"status": told.event, "finished_at": tx.now} if over else {"status": "started"}
    payload = {"worker_id": call.worker_id}
    call = changing.revise(
        tx, f"worker.tool.{told.event}", call, payload=payload, event_class="user-detail", **fields
    )
    return reporting.note_redaction(tx, call, fields)
