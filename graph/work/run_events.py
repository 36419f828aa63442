"""The events of one run, or of one worker."""

from typing import Annotated

from pydantic import Field

from claimgraph.graph.access import events
from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.events import LARGEST_PAGE, EventList, EventQuery
from claimgraph.graph.inputs import Identifier, Query
from claimgraph.graph.runs.records import Run
from claimgraph.graph.store.filters import ANYTHING
from claimgraph.graph.store.protocol import EventSearch
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.work.records import Effect, OfRun, Steering, ToolInvocation, Worker

OF_A_WORKER: dict[type[OfRun], str] = {ToolInvocation: "worker_id", Steering: "run_id", Effect: "run_id"}
"""The types that name a worker, each with the narrowest index that holds all of one worker's."""


class EventPage(Query):
    cursor: Identifier | None = None
    kind: Identifier | None = None
    limit: Annotated[int, Field(ge=1, le=LARGEST_PAGE)] = 50


def of_run(graph: Reader, caller: Caller, run_id: str, page: EventPage) -> EventList:
    caller.fetch(graph, Run, run_id)
    return events.list_events(graph, caller, EventQuery(run_id=run_id, **dict(page)))


def of_worker(graph: Reader, caller: Caller, worker_id: str, page: EventPage) -> EventList:
    """With those of its tool calls and effects."""
    worker = caller.fetch(graph, Worker, worker_id)
    after = events.position(graph, caller, page.cursor) or graph.versions(worker_id)[0].began - 1
    its_own = caller.sight.where(id=worker_id) | caller.sight.where(worker_id=worker_id)
    search = EventSearch(after, page.limit, kinds=[page.kind] if page.kind else None, where=its_own)
    sequences = [event.sequence for event, _ in events.among(graph, search, lambda: _gather(graph, worker))]
    found = events.visible_events(graph, caller, EventSearch(sequences=sequences)) if sequences else []
    return EventList(
        found, events.place(sequences[-1] if len(sequences) == page.limit else graph.head.sequence)
    )


def _gather(graph: Reader, worker: Worker) -> set[str]:
    ids, its_own = {worker.id}, ANYTHING.where(worker_id=worker.id)
    for model, index in OF_A_WORKER.items():
        by = (index, worker.id if index == "worker_id" else worker.run_id)
        ids.update(row[0] for row in graph.skim(model, ["worker_id"], its_own, by=by))
    return ids
