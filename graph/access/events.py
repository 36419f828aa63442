"""The ledger as callers read it. An event is visible exactly when its record is."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, get_args

import orjson
from pydantic import Field

from claimgraph.graph.access import run_records
from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.records import Owned
from claimgraph.graph.errors import Invalid, OutOfReach
from claimgraph.graph.inputs import Identifier, Query
from claimgraph.graph.ledger.transaction import EventClass
from claimgraph.graph.store.patience import Impatient
from claimgraph.graph.store.protocol import Event, EventSearch
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.store.records import Record

LARGEST_PAGE = 200
NEARBY = 1000
"""How many events are read in order before the records of a run or a worker are looked up instead."""
LATEST, _PLACE = "latest", "seq_"
USER_CLASSES = ("user-summary", "user-detail")

# The ledger cannot be erased, so fields that a user chose are read from the record when an event is shown.
_FROM_THE_RECORD = {
    "observation.appended": ("subject_id", "workspace_id", "kind", "trust", "visibility"),
    "claim.materialized": ("subject_id", "workspace_id", "kind", "visibility"),
}
_EVENT_ID = re.compile(r"evt_([0-9a-f]{12})[0-9a-f]{20}")


class EventFilter(Query):
    cursor: Identifier | None = Field(None, description=f'An event\'s id, a cursor, or "{LATEST}".')
    kind: Identifier | None = None
    kind_prefix: Identifier | None = Field(None, description='Such as "worker.tool.".')
    run_id: Identifier | None = Field(None, description="Events about the run, and the records in it.")
    resource_id: Identifier | None = None
    visibility: EventClass | None = Field(
        None, description="By default the two user classes, unless another filter is given."
    )

    @property
    def selective(self) -> bool:
        return bool(self.kind_prefix or self.run_id or self.resource_id)


class EventQuery(EventFilter):
    after: Identifier | None = Field(None, description="The same as `cursor`.")
    limit: Annotated[int, Field(ge=1, description=f"At most {LARGEST_PAGE} are given.")] = 50


@dataclass(slots=True)
class Redaction:
    applied: bool


@dataclass(slots=True)
class EventView:
    id: str
    sequence: int
    kind: str
    actor_id: str
    resource_type: str
    resource_id: str
    payload: dict[str, Any]
    created_at: str
    run_id: str | None
    visibility: str
    redaction: Redaction
    causation_id: str | None
    correlation_id: str | None


@dataclass(slots=True)
class EventList:
    events: list[EventView]
    cursor: str | None


def list_events(graph: Reader, caller: Caller, query: EventQuery) -> EventList:
    cursor, limit = query.after or query.cursor, min(query.limit, LARGEST_PAGE)
    after = position(graph, caller, cursor, "after" if query.after else "cursor")
    events, through = following(graph, caller, query, after, limit)
    if (query.selective and len(events) < limit) or (cursor or "").startswith((LATEST, _PLACE)):
        # Matches may be far apart, so the next poll starts after all that this one looked at.
        return EventList(events, place(through))
    return EventList(events, events[-1].id if events else cursor)


def place(sequence: int) -> str:
    """A cursor that needs no event to stand on."""
    return f"{_PLACE}{sequence}"


def position(graph: Reader, caller: Caller, cursor: str | None, field: str = "cursor") -> int:
    """The sequence that a cursor stands for."""
    if cursor is None:
        return 0
    if cursor == LATEST:
        return graph.head.sequence
    if (marked := re.fullmatch(_PLACE + "([0-9]{1,15})", cursor)) and int(marked[1]) <= graph.head.sequence:
        return int(marked[1])
    if last := _by_id(graph, caller, cursor):
        return last.sequence
    raise Invalid.field(field, "does not name an event")


def following(
    graph: Reader, caller: Caller, wanted: EventFilter, after: int, limit: int = LARGEST_PAGE
) -> tuple[list[EventView], int]:
    """The next events that match, and the sequence up to which there are no others."""
    if after >= graph.head.sequence:
        return [], after
    if not after and wanted.run_id and not wanted.resource_id:
        after = _before_birth(graph, wanted.run_id)
    run = graph.get(Owned, wanted.run_id) if wanted.run_id else None
    run = run if run and caller.sees(run) else None
    usual = None if wanted.kind or wanted.selective else USER_CLASSES
    search = EventSearch(
        after,
        limit,
        kinds=[wanted.kind] if wanted.kind else None,
        visibilities=_readable(caller, [wanted.visibility] if wanted.visibility else usual),
        where=run_records.naming(caller, wanted.run_id, run) if wanted.run_id else caller.sight,
        about=[wanted.resource_id] if wanted.resource_id else None,
        kind_prefix=wanted.kind_prefix or "",
    )
    found: list[tuple[Event, Record | None]] = []
    while True:
        if run and not wanted.resource_id:
            page = among(graph, search, lambda: run_records.gather(graph, caller, run.id))
        else:
            page = graph.events(search)
        others = run_records.namesakes(graph, run.id, [each for _, each in page if each]) if run else ()
        found += [each for each in page if each[0].resource_id not in others]
        if len(found) >= limit:
            return _views(graph, caller, found[:limit]), found[limit - 1][0].sequence
        if len(page) != search.limit:
            return _views(graph, caller, found), graph.head.sequence
        if graph.patience and graph.patience.spent():
            raise Impatient
        search = search._replace(after=page[-1][0].sequence)


def among(
    graph: Reader, search: EventSearch, gather: Callable[[], Collection[str]]
) -> Sequence[tuple[Event, Record | None]]:
    """A page of events that can only be about the records whose ids `gather` gives.

    Gathering costs as much as there are records, which a poll and a page of a busy run are spared.
    """
    horizon = search.after + NEARBY
    near = graph.events(search._replace(through=horizon))
    if horizon >= graph.head.sequence or len(near) == search.limit:
        return near
    return graph.events(search._replace(about=gather()))


def get_event(graph: Reader, caller: Caller, event_id: str) -> EventView:
    if event := _by_id(graph, caller, event_id):
        return event
    raise OutOfReach


def visible_events(graph: Reader, caller: Caller, search: EventSearch) -> list[EventView]:
    narrowed = search._replace(visibilities=_readable(caller, search.visibilities), where=caller.sight)
    return _views(graph, caller, graph.events(narrowed))


def _readable(caller: Caller, classes: Collection[str] | None) -> Collection[str] | None:
    """Internal events keep derived data in step, and would show who did what in private."""
    if caller.view == "organization":
        return classes
    return [each for each in classes or get_args(EventClass) if each != "internal"]


def _before_birth(graph: Reader, record_id: str) -> int:
    versions = graph.versions(record_id)
    return max(versions[0].began - 1, 0) if versions else 0


def _views(graph: Reader, caller: Caller, found: Sequence[tuple[Event, Record | None]]) -> list[EventView]:
    views = [_view(event, record) for event, record in found]
    _hide_unseen_references(graph, caller, views)
    _hide_unseen_causes(graph, caller, views)
    return views


def _by_id(graph: Reader, caller: Caller, event_id: str) -> EventView | None:
    if parsed := _EVENT_ID.fullmatch(event_id):
        found = visible_events(graph, caller, EventSearch(sequences=[int(parsed[1], 16)]))
        return next((event for event in found if event.id == event_id), None)
    return None


def _view(event: Event, record: Record | None) -> EventView:
    payload = {name: getattr(record, name, None) for name in _FROM_THE_RECORD.get(event.kind, ())}
    return EventView(
        event.id,
        event.sequence,
        event.kind,
        event.actor_id,
        event.resource_type,
        event.resource_id,
        payload | orjson.loads(event.payload or "{}"),
        event.at,
        event.resource_id if event.resource_type == "run" else getattr(record, "run_id", None),
        event.visibility,
        Redaction(event.visibility == "sensitive-redacted" or bool(getattr(record, "redacted", False))),
        event.causation_id,
        event.correlation_id,
    )


def _hide_unseen_references(graph: Reader, caller: Caller, views: list[EventView]) -> None:
    """A payload names other records under `cause_id` and `source_ids`; the caller may not see them all."""
    payloads = [view.payload for view in views]
    named = {name for p in payloads for name in (p.get("cause_id"), *p.get("source_ids", ())) if name}
    seen = {record.id for record in graph.get_many(Record, named).values() if caller.sees(record)}
    for payload in payloads:
        if "cause_id" in payload and payload["cause_id"] not in seen:
            payload["cause_id"] = None
        if "source_ids" in payload:
            payload["source_ids"] = [name for name in payload["source_ids"] if name in seen]


def _hide_unseen_causes(graph: Reader, caller: Caller, views: list[EventView]) -> None:
    causes = {cause for view in views for cause in (view.causation_id, view.correlation_id) if cause}
    if sequences := [int(parsed[1], 16) for parsed in map(_EVENT_ID.fullmatch, causes) if parsed]:
        seen = {event.id for event, _ in graph.events(EventSearch(sequences=sequences, where=caller.sight))}
        for view in views:
            view.causation_id = view.causation_id if view.causation_id in seen else None
            view.correlation_id = view.correlation_id if view.correlation_id in seen else None
