"""The inbox: a private place for a thought, until it is kept or starts a session."""

from pydantic import Field

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.errand import Errand
from claimgraph.graph.access.levels import Visibility, lower
from claimgraph.graph.context.index import SearchIndex
from claimgraph.graph.errors import Conflict, Invalid
from claimgraph.graph.inputs import Identifier
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing, reading
from claimgraph.graph.managed.changing import Act
from claimgraph.graph.managed.placing import Place, checked, open_space
from claimgraph.graph.managed.reading import Listing, ListQuery
from claimgraph.graph.spaces import messages, sessions
from claimgraph.graph.spaces.inbox_routing import best_route
from claimgraph.graph.spaces.records import Capture, InboxItem, InboxRoute, MessageFields, SessionType
from claimgraph.graph.spaces.sessions import NewSession
from claimgraph.graph.store.reader import Reader

LONGEST_MADE_TITLE = 80


class Correction(Act):
    space_id: Identifier | None = None
    session_type: SessionType | None = None


class Dispatch(Correction):
    """What is left out comes from the item's route."""

    title: Identifier | None = None
    visibility: Visibility | None = Field(None, description="At most, and by default, the Space's.")


def capture(tx: Transaction, caller: Caller, new: Capture) -> InboxItem:
    item = changing.drafted(
        tx, InboxItem, checked(caller, Place("private")), new, ceiling=caller.key.max_trust
    )
    return changing.create(tx, "inbox.captured", item)


def listed(graph: Reader, caller: Caller, query: ListQuery) -> Listing[InboxItem]:
    owner = caller.principal_id if caller.view == "principal" else None
    return reading.listed(graph, caller, InboxItem, query, actor_id=owner)


def propose_route(errand: Errand, index: SearchIndex, item_id: str, act: Act) -> InboxItem:
    """The search is a read of its own, so that it keeps no writer waiting."""
    return errand.finish(_propose, item_id, errand.read(best_route, index, item_id), act)


def correct(tx: Transaction, caller: Caller, item_id: str, given: Correction) -> InboxItem:
    item = changing.to_act_on(tx, caller, InboxItem, item_id, given)
    if not (given.space_id or given.session_type):
        raise Invalid('A correction needs "space_id", "session_type" or both.')
    if given.space_id:
        open_space(tx, caller, given.space_id)
    route = _corrected(item, given)
    return changing.revise(tx, "inbox.route_corrected", item, given.reason, status="proposed", route=route)


def dispatch(tx: Transaction, caller: Caller, item_id: str, given: Dispatch) -> InboxItem:
    item = changing.to_act_on(tx, caller, InboxItem, item_id, given)
    item.lifecycle.require_move(item.status, "routed")
    route = _corrected(item, given) if given.space_id or given.session_type else item.route
    if route is None or route.space_id is None:
        raise Conflict('The item has no Space to go to. Propose a route, or give "space_id".')
    # Text that is only control characters has no first line.
    first_line = next(iter(item.text.strip().splitlines()), "Untitled")
    title = given.title or item.title or first_line[:LONGEST_MADE_TITLE]
    new = NewSession(
        space_id=route.space_id, type=route.session_type, title=title, visibility=given.visibility
    )
    session = sessions.create(tx, caller, new)
    messages.append(
        tx,
        session,
        MessageFields(role="user", text=item.text),
        lower(item.ceiling, caller.key.max_trust),
        came_from=[item.id],
    )
    return changing.revise(
        tx, "inbox.routed", item, given.reason, status="routed", route=route, session_id=session.id
    )


def _propose(tx: Transaction, caller: Caller, item_id: str, route: InboxRoute, act: Act) -> InboxItem:
    item = changing.to_act_on(tx, caller, InboxItem, item_id, act)
    return changing.revise(tx, "inbox.route_proposed", item, act.reason, status="proposed", route=route)


def _corrected(item: InboxItem, given: Correction) -> InboxRoute:
    return InboxRoute(
        space_id=given.space_id or (item.route.space_id if item.route else None),
        session_type=given.session_type or (item.route.session_type if item.route else "discussion"),
        reason=given.reason or "Its owner chose this.",
        chosen_by="owner",
    )
