"""Work that is under way needs its text, and is ended by its own rules before it can be erased."""

from collections.abc import Collection

from claimgraph.graph.context.records import Manifest
from claimgraph.graph.evidence.citations import PRODUCED, SUPPLIED_TO
from claimgraph.graph.evidence.records import Observation
from claimgraph.graph.notifications.records import Notification, NotificationDelivery, NotificationEndpoint
from claimgraph.graph.runs.records import BesideRun, Run
from claimgraph.graph.store.filters import ANYTHING
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.store.records import Record
from claimgraph.graph.work.approvals.records import Approval
from claimgraph.graph.work.records import Effect, OfRun, PlanRevision, Task

_WHILE: dict[type[Record], tuple[str, ...]] = {
    Task: ("draft", "ready", "running", "paused", "blocked"),
    Effect: ("in_flight", "unknown"),
    Approval: ("pending", "approved"),
    NotificationEndpoint: ("pending", "authorized"),
    NotificationDelivery: ("queued",),
}


def in_use(graph: Reader, records: Collection[Record]) -> set[str]:
    wholes = graph.get_many(Record, {whole for each in records if (whole := _part_of(each))})
    return {each.id for each in records if _under_way(each) or _under_way(wholes.get(_part_of(each) or ""))}


def serving_work(graph: Reader, records: Collection[Record]) -> set[str]:
    """What a run under way was given or has made, and the notifications that have yet to be sent.

    Someone may delete these on purpose, but they do not expire.
    """
    contexts = [each.id for each in records if isinstance(each, Manifest)]
    observations = [each.id for each in records if isinstance(each, Observation)]
    with_runs = [
        *((each.id, each.run_id) for each in records if isinstance(each, BesideRun) and each.run_id),
        *((edge.source, edge.target) for edge in graph.links(contexts, (SUPPLIED_TO,), "downstream")),
        *((edge.target, edge.source) for edge in graph.links(observations, (PRODUCED,), "upstream")),
    ]
    runs = graph.get_many(Run, {run_id for _, run_id in with_runs})
    notifications = [each.id for each in records if isinstance(each, Notification)]
    deliveries = graph.find(NotificationDelivery, "notification_id", notifications)
    return {
        *(record_id for record_id, run_id in with_runs if _under_way(runs.get(run_id))),
        *(each.notification_id for each in deliveries if _under_way(each)),
    }


def runs_under_way(graph: Reader, space_ids: Collection[str]) -> list[Run]:
    unfinished = ANYTHING.where(status=list(Run.lifecycle.moves))
    return list(filter(_under_way, graph.find(Run, "project_id", space_ids, unfinished)))


def _part_of(record: Record) -> str | None:
    if isinstance(record, PlanRevision):
        return record.task_id
    return record.run_id if isinstance(record, OfRun) else None


def _under_way(record: Record | None) -> bool:
    if isinstance(record, Run):
        # A light run is only a label, and never finishes.
        return bool(record.task_id) and not record.finished
    return record is not None and vars(record).get("status") in _WHILE.get(type(record), ())
