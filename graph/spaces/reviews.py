"""Keeping an area up: saying that it was reviewed, and finding those whose turn has come."""

from dataclasses import dataclass
from datetime import timedelta
from operator import attrgetter

from pydantic import Field

from claimgraph.graph import clock
from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.paging import Page, slice_of
from claimgraph.graph.errors import Conflict
from claimgraph.graph.inputs import Instant, Prose
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing
from claimgraph.graph.managed.changing import Act
from claimgraph.graph.managed.placing import open_space
from claimgraph.graph.managed.reading import Listing
from claimgraph.graph.managed.records import Space
from claimgraph.graph.store.reader import Reader


class Review(Act):
    current_state: Prose | None = Field(None, description="Replaces the area's, if given.")


class DueQuery(Page):
    by: Instant | None = Field(None, description="Those that are due by this time. By default, now.")


@dataclass(slots=True)
class DueArea:
    space_id: str
    name: str
    reviewed_at: str | None
    due_at: str


def review(tx: Transaction, caller: Caller, space_id: str, given: Review) -> Space:
    space = changing.to_act_on(tx, caller, Space, space_id, given)
    open_space(tx, caller, space_id)
    if space.area is None:
        raise Conflict("The Space is a project. Only an area is reviewed.")
    found = {"reviewed_at": tx.now, "current_state": given.current_state or space.area.current_state}
    return changing.revise(tx, "area.reviewed", space, given.reason, area=space.area.model_copy(update=found))


def due(graph: Reader, caller: Caller, query: DueQuery) -> Listing[DueArea]:
    """The longest overdue first."""
    by, found = query.by or clock.now(), []
    for space in graph.scan(Space, where=caller.sight.where(type="area", status="active")):
        if space.area and (days := space.area.review_every_days):
            # A review cannot be later than the change that recorded it, whatever date an edit gave.
            since = min(space.area.reviewed_at or space.created_at, space.updated_at)
            if (due_at := clock.shifted(since, timedelta(days=days))) <= by:
                found.append(DueArea(space.id, space.name, space.area.reviewed_at, due_at))
    return Listing(*slice_of(sorted(found, key=attrgetter("due_at")), query.cursor, query.limit))
