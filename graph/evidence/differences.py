"""What changed between two moments. Each record is listed once, with the net of all that happened to it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import merge
from itertools import islice
from typing import Annotated

from pydantic import Field

from claimgraph.graph.access.caller import Caller, View
from claimgraph.graph.access.levels import Trust
from claimgraph.graph.access.paging import PageSize, offset
from claimgraph.graph.errors import Invalid
from claimgraph.graph.evidence.nodes import NodeView
from claimgraph.graph.evidence.records import Evidence
from claimgraph.graph.inputs import Identifier, Instant, Query
from claimgraph.graph.store.protocol import Event, EventSearch
from claimgraph.graph.store.reader import Reader

_BIRTHS = ("claim.materialized", "claim.imported")
_STANDING = (
    "claim.standing_changed",
    "memory.standing_changed",
    "knowledge.standing_changed",
    "observation.retracted",
    "observation.restored",
)
_EVIDENCE_ACTS = "superseded upheld sources_attached sources_withdrawn"
_CURATING_ACTS = "proposed accepted rejected updated archived deleted"
_ACTS = tuple(
    f"{noun}.{act}"
    for noun, own in (
        ("claim", "expired revoked sources_relabelled"),
        ("memory", _CURATING_ACTS),
        ("knowledge", _CURATING_ACTS),
    )
    for act in f"{_EVIDENCE_ACTS} {own}".split()
)
_EVENTS_PER_READ = 2000


class DifferenceQuery(Query):
    since: Instant
    until: Instant | None = Field(None, description="By default, now.")
    subject_id: Identifier | None = None
    limit: PageSize = 100
    cursor: Annotated[str, Field(max_length=15)] | None = None


@dataclass(slots=True)
class State:
    status: str | None
    trust: Trust | None


@dataclass(slots=True)
class Difference:
    id: str
    type: str
    text: str
    before: State | None
    """Null for a claim that was made between the two moments."""
    after: State
    events: list[str]
    """The kinds of event that touched it."""


@dataclass(slots=True)
class Differences:
    changes: list[Difference]
    cursor: str | None
    view: View


def differences(graph: Reader, caller: Caller, query: DifferenceQuery) -> Differences:
    """New and changed beliefs, and retracted or restored observations, in the order first touched."""
    if query.until and query.until < query.since:
        raise Invalid.field("until", 'must not be earlier than "since"')
    since = graph.sequence_at(query.since) or 0
    until = graph.sequence_at(query.until) if query.until else graph.head.sequence
    resume, where = max(since, offset(query.cursor)), caller.sight.where(subject_id=query.subject_id)

    def events(kinds: Sequence[str], after: int) -> Iterator[Event]:
        search = EventSearch(after, _EVENTS_PER_READ, kinds=kinds, where=where, through=until)
        while page := [event for event, _ in graph.events(search)]:
            yield from page
            if len(page) < _EVENTS_PER_READ:
                return
            search = search._replace(after=page[-1].sequence)

    touches: dict[str, list[Event]] = {}
    for event in events(_STANDING + _ACTS, since):
        touches.setdefault(event.resource_id, []).append(event)
    first_touches = (each[0] for each in touches.values() if each[0].sequence > resume)
    candidates = merge(events(_BIRTHS, resume), first_touches)

    found: list[tuple[int, Difference]] = []
    while len(found) <= query.limit and (batch := list(islice(candidates, query.limit + 1))):
        ids = {event.resource_id for event in batch}
        earlier, later = graph.get_many(Evidence, ids, since), graph.get_many(Evidence, ids, until)
        for event in batch:
            kinds = [event.kind, *(touch.kind for touch in touches.get(event.resource_id, ()))]
            if difference := _net(earlier.get(event.resource_id), later[event.resource_id], kinds):
                found.append((event.sequence, difference))
    cursor = str(found[query.limit - 1][0]) if len(found) > query.limit else None
    return Differences([difference for _, difference in found[: query.limit]], cursor, caller.view)


def _net(before: Evidence | None, after: Evidence, kinds: list[str]) -> Difference | None:
    node, was = NodeView.of(after), NodeView.of(before) if before else None
    now, then = State(node.status, node.trust), State(was.status, was.trust) if was else None
    if then is None and node.type == "claim" and kinds[0] not in _BIRTHS:
        return None  # It is listed at its birth.
    if then is None and now.status == "live":
        return None  # New observations are not listed, and this one's retraction was undone.
    if then == now and not set(kinds) & set(_ACTS):
        return None
    return Difference(node.id, node.type, node.text, then, now, list(dict.fromkeys(kinds)))
