"""The ledger as callers read it. An event is visible exactly when its record is."""

import re
from dataclasses import dataclass
from typing import Annotated, Any, get_args

import orjson
from pydantic import Field

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.errors import Invalid, OutOfReach
from claimgraph.graph.inputs import Identifier, Query
from claimgraph.graph.ledger.transaction import EventClass
from claimgraph.graph.store.protocol import Event, EventSearch
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.store.records import Record

LARGEST_PAGE = 200
USER_CLASSES = ("user-summary", "user-detail")

# The ledger cannot be erased, so fields that a user chose are read from the record when an event is shown.
_FROM_THE_RECORD = {
    "observation.appended": ("subject_id", "workspace_id", "kind", "trust", "visibility"),
    "claim.materialized": ("subject_id", "workspace_id", "kind", "visibility"),
}
_EVENT_ID = re.compile(r"evt_([0-9a-f]{12})[0-9a-f]{20}")


class EventQuery(Query):
    after: Identifier | None = None
    cursor: Identifier | None = Field(None, description="The same as `after`.")
    kind: Identifier | None = None
    visibility: EventClass | None = Field(None, description="By default, the two user classes.")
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
    cursor, after = query.after or query.cursor, 0
    if cursor:
        if not (last := _by_id(graph, caller, cursor)):
            raise Invalid.field("after" if query.after else "cursor", "does not name an event")
        after = last.sequence
    search = EventSearch(
        after,
        min(query.limit, LARGEST_PAGE),
        kinds=[query.kind] if query.kind else None,
        visibilities=[query.visibility] if query.visibility else None if query.kind else USER_CLASSES,
    )
    events = visible_events(graph, caller, search)
    return EventList(events, events[-1].id if events else cursor)


def get_event(graph: Reader, caller: Caller, event_id: str) -> EventView:
    if event := _by_id(graph, caller, event_id):
        return event
    raise OutOfReach


def visible_events(graph: Reader, caller: Caller, search: EventSearch) -> list[EventView]:
    if caller.view == "principal":
        # Internal events keep derived data in step, and would show who did what in private.
        classes = search.visibilities or get_args(EventClass)
        search = search._replace(visibilities=[each for each in classes if each != "internal"])
    views = [_view(event, record) for event, record in graph.events(search._replace(where=caller.sight))]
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
        getattr(record, "run_id", None),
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
