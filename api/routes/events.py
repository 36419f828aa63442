from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import Envelope
from claimgraph.api.wire.routes import Router
from claimgraph.api.wire.streaming import EVENT_STREAM, Stream, follow
from claimgraph.graph.access import events
from claimgraph.graph.access.events import EventFilter, EventList, EventQuery, EventView

router = Router("events")


@router.get("/events", "events:read", lenient=True)
async def list_(query: EventQuery, call: Call) -> Envelope[EventList]:
    """Events in the order of their commits. Gaps in `sequence` are events that the caller cannot see."""
    return await call.read(events.list_events, query)


@router.get("/events/stream", "events:read", media_type=EVENT_STREAM)
async def stream(query: EventFilter, call: Call) -> Stream:
    """The same events as server-sent events, from `Last-Event-ID` or `cursor` on."""
    return await follow(call, events.following, query, query.cursor)


@router.get("/events/{event_id}", "events:read", lenient=True)
async def get(event_id: str, call: Call) -> Envelope[EventView]:
    """One event."""
    return await call.read(events.get_event, event_id)
