"""Reads a stretch of the ledger for who must be told what. It writes nothing."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import orjson

from claimgraph.graph.access.caller import Caller, roles_of, writes_in
from claimgraph.graph.access.organizations import system
from claimgraph.graph.access.records import ApiKey, Owned
from claimgraph.graph.context.records import Manifest
from claimgraph.graph.evidence.citations import ALREADY_FALLEN, RETRIEVED_INTO, SUPPLIED_TO
from claimgraph.graph.evidence.records import ENDED, LIVE, Belief, belief_types
from claimgraph.graph.notifications import policy
from claimgraph.graph.notifications.records import NotificationPolicy
from claimgraph.graph.notifications.rules import OVER_BUDGET, RULES, SETTLING, SHAKEN, Rule
from claimgraph.graph.runs.records import Run
from claimgraph.graph.store.protocol import Event
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.store.records import Record
from claimgraph.graph.work.approvals.people import independent_of, sight_of
from claimgraph.graph.work.approvals.records import Approval
from claimgraph.graph.work.records import Task

Found = Sequence[tuple[Event, Record | None]]


class Notice(NamedTuple):
    recipient: str
    template: str
    rule: Rule
    event: Event
    about: Owned
    run: Run | None = None
    related: Owned | None = None
    session_id: str | None = None

    @property
    def optional(self) -> bool:
        """News from outside runs and approvals is only for those who have set a policy."""
        return not (self.run or isinstance(self.about, Approval))

    @property
    def task_id(self) -> str | None:
        return self.about.id if isinstance(self.about, Task) else self.run.task_id if self.run else None

    @property
    def group_key(self) -> str:
        match self.rule.grouped_by:
            case "act":
                return f"{self.template}:{self.about.id}:{self.event.correlation_id or self.event.id}"
            case "run" if self.run or self.about.project_id:
                return f"{self.template}:{self.run.id if self.run else self.about.project_id}"
        return f"{self.template}:{self.about.id}"


@cache
def kinds() -> tuple[str, ...]:
    acts = ("standing_changed", *ENDED, "deleted", "archived")
    return tuple({*RULES, *SETTLING, *(f"{model.noun}.{act}" for model in belief_types() for act in acts)})


def first_audience(graph: Reader) -> int | None:
    """The event that made the first run, approval or policy. Nobody is told of anything before that."""
    oldest = [each.id for model in (Run, Approval, NotificationPolicy) for each in graph.find(model, limit=1)]
    return min((version.began for version in graph.versions(*oldest)), default=None)


def principal(graph: Reader, principal_id: str) -> Caller:
    """A principal as the widest of its keys would be."""
    key = system(graph.org_id).key.but(principal_id=principal_id)
    return Caller(graph.org_id, key, roles_of(graph, principal_id))


def can_see(caller: Caller, record: Record) -> bool:
    """A private request for approval is also open to the person that it is addressed to."""
    return caller.sees(record) or sight_of(caller).admits(record)


def notices_in(graph: Reader, found: Found) -> list[Notice]:
    """In ledger order, and only of what each recipient can see."""
    notices = [*_by_rule(graph, found), *_shaken_runs(graph, found)]
    readers = {each: principal(graph, each) for each in {notice.recipient for notice in notices}}
    policies = policy.stored(graph, {notice.recipient for notice in notices if notice.optional})
    told = []
    for notice in sorted(notices, key=lambda notice: notice.event.sequence):
        reader, asked = readers[notice.recipient], policies.get(notice.recipient)
        wanted = not notice.optional or (asked and asked.since_sequence < notice.event.sequence)
        if wanted and can_see(reader, notice.about) and can_see(reader, notice.related or notice.about):
            told.append(notice if notice.run and reader.sees(notice.run) else notice._replace(run=None))
    tasks = graph.get_many(Task, {notice.task_id for notice in told if notice.task_id})
    origins = {task.id: task.origin_session_id for task in tasks.values()}
    return [notice._replace(session_id=origins.get(notice.task_id or "")) for notice in told]


def _by_rule(graph: Reader, found: Found) -> Iterator[Notice]:
    ruled = [(event, record) for event, record in found if event.kind in RULES and isinstance(record, Owned)]
    runs = graph.get_many(Run, {run_id for _, record in ruled if (run_id := getattr(record, "run_id", None))})
    keys = list(graph.scan(ApiKey)) if any(RULES[event.kind].to == "approvers" for event, _ in ruled) else []
    for event, record in ruled:
        template, rule, run = event.kind, RULES[event.kind], runs.get(getattr(record, "run_id", None) or "")
        if event.kind == "run.failed" and run and run.outcome == "budget_exceeded":
            template, rule = OVER_BUDGET
        recipients = {run.actor_id if run and rule.to == "owner" else record.actor_id}
        if rule.to == "approvers" and isinstance(record, Approval):
            recipients = _approvers(graph, keys, event, record)
        for recipient in sorted(recipients):
            yield Notice(recipient, template, rule, event, record, run)


def _approvers(graph: Reader, keys: list[ApiKey], event: Event, asked: Approval) -> set[str]:
    people = {
        key.principal_id
        for key in independent_of(asked.actor_id, keys)
        if key.status(event.at) == "active"
        and Caller(graph.org_id, key).holds("approvals:approve")
        and (not asked.claim_id or key.max_trust == "policy_approved")
    }
    if not asked.workspace_id:
        return people
    return {each for each in people if writes_in(roles_of(graph, each), asked.workspace_id)}


def _shaken_runs(graph: Reader, found: Found) -> Iterator[Notice]:
    """The runs that had been given a belief by the time that it fell, was disputed or went stale."""
    moved = [(event, record) for event, record in found if isinstance(record, Belief) and _is_blow(event)]
    given = defaultdict(list)
    for edge in graph.links({belief.id for _, belief in moved}, [RETRIEVED_INTO], "downstream"):
        if edge.properties != ALREADY_FALLEN:
            given[edge.source].append(edge.target)
    supplies = graph.links({each for ids in given.values() for each in ids}, [SUPPLIED_TO], "downstream")
    runs = graph.get_many(Run, {edge.target for edge in supplies})
    run_of = {edge.source: runs[edge.target] for edge in supplies if edge.target in runs}
    manifests = graph.get_many(Manifest, run_of.keys())
    for event, belief in moved:
        earlier = [m for m in given[belief.id] if m in manifests and manifests[m].sequence < event.sequence]
        if earlier and not _was_stale_already(graph, event):
            for run in {run_of[each].id: run_of[each] for each in earlier}.values():
                yield Notice(run.actor_id, *SHAKEN, event, run, run, belief)


def _is_blow(event: Event) -> bool:
    if not event.kind.endswith(".standing_changed"):
        return True
    return _lost_standing(event) or bool(orjson.loads(event.payload or "{}").get("stale"))


def _lost_standing(event: Event) -> bool:
    payload = orjson.loads(event.payload or "{}")
    before, after = payload["before"]["status"], payload["after"]["status"]
    return before in LIVE and after not in (before, "active")


def _was_stale_already(graph: Reader, event: Event) -> bool:
    """The event says that the belief is stale, and not whether that is the news."""
    if not event.kind.endswith(".standing_changed") or _lost_standing(event):
        return False
    before = graph.get(Belief, event.resource_id, event.sequence - 1)
    return bool(before and before.stale)
