"""Work that is under way needs its text, and is ended by its own rules before it can be erased."""

from collections.abc import Collection

from claimgraph.graph.notifications.records import NotificationDelivery, NotificationEndpoint
from claimgraph.graph.runs.records import Run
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


def _part_of(record: Record) -> str | None:
    if isinstance(record, PlanRevision):
        return record.task_id
    return record.run_id if isinstance(record, OfRun) else None


def _under_way(record: Record | None) -> bool:
    if isinstance(record, Run):
        # A light run is only a label, and never finishes.
        return bool(record.task_id) and not record.finished
    return record is not None and vars(record).get("status") in _WHILE.get(type(record), ())
