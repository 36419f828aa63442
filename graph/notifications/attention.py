"""A recipient's notifications: listing, following and moving them, as far as today's access goes."""

from dataclasses import dataclass
from typing import Any, Literal

from claimgraph.graph.access import events
from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.events import EventFilter
from claimgraph.graph.errors import OutOfReach
from claimgraph.graph.inputs import Identifier, Query
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing, reading
from claimgraph.graph.managed.changing import Act
from claimgraph.graph.managed.reading import Listing, ListQuery
from claimgraph.graph.notifications.endpoints import recipient
from claimgraph.graph.notifications.notices import can_see
from claimgraph.graph.notifications.records import Notification, NotificationClass
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.store.records import Record
from claimgraph.graph.work.reporting import stated_reason

Move = Literal["read", "dismissed", "acted", "archived"]

_OWN_EVENTS = EventFilter(kind_prefix="notification.", visibility="operator")


class NotificationQuery(ListQuery):
    notification_class: NotificationClass | None = None
    run_id: Identifier | None = None
    task_id: Identifier | None = None


class Subscription(Query):
    cursor: Identifier = events.LATEST


@dataclass(slots=True)
class News:
    id: str
    kind: str
    notification: Notification
    """As it stands now."""
    delivery_id: str | None


def listed(graph: Reader, caller: Caller, query: NotificationQuery) -> Listing[Notification]:
    page = reading.listed(graph, caller, Notification, query, actor_id=recipient(caller))
    return Listing(_in_sight(graph, caller, page.items), page.cursor)


def get(graph: Reader, caller: Caller, notification_id: str) -> Notification:
    if shown := _in_sight(graph, caller, [caller.fetch(graph, Notification, notification_id)]):
        return shown[0]
    raise OutOfReach


def following(graph: Reader, caller: Caller, _: Subscription, after: int) -> tuple[list[News], int]:
    found, through = events.following(graph, caller, _OWN_EVENTS, after)
    about = {event.id: event.payload.get("notification_id", event.resource_id) for event in found}
    stored = graph.get_many(Notification, set(about.values()))
    shown = {each.id: each for each in _in_sight(graph, caller, list(stored.values()))}
    return [
        News(event.id, event.kind, shown[named], event.resource_id if named != event.resource_id else None)
        for event in found
        if (named := about[event.id]) in shown
    ], through


def move(tx: Transaction, caller: Caller, notification_id: str, to: Move, act: Act) -> Notification:
    return _marked(tx, caller, notification_id, to, act, status=to)


def display(tx: Transaction, caller: Caller, notification_id: str, act: Act) -> Notification:
    """It was put on a screen, and stays unread."""
    return _marked(tx, caller, notification_id, "displayed", act)


def _marked(
    tx: Transaction, caller: Caller, notification_id: str, mark: str, act: Act, **fields: Any
) -> Notification:
    notification = changing.to_act_on(tx, caller, Notification, notification_id, act)
    # Two devices may report the same thing.
    if getattr(notification, f"{mark}_at") is None:
        fields[f"{mark}_at"] = tx.now
        reason = stated_reason(tx, notification, act.reason)
        changing.revise(tx, f"notification.{mark}", notification, reason, event_class="operator", **fields)
    return get(tx, caller, notification_id)


def _in_sight(graph: Reader, caller: Caller, notifications: list[Notification]) -> list[Notification]:
    links = ("session_id", "task_id", "run_id")
    named = {
        name
        for n in notifications
        for name in (n.resource_id, *n.related_ids, *(getattr(n, k) for k in links))
    }
    seen = {each.id for each in graph.get_many(Record, named - {None}).values() if can_see(caller, each)}
    shown = []
    for each in notifications:
        if each.can_be_told(seen):
            related = [name for name in each.related_ids if name in seen]
            fields: dict[str, object] = {link: None for link in links if getattr(each, link) not in seen}
            if related != each.related_ids:
                fields |= {"related_ids": related, "count": len(related), "event_ids": []}
            shown.append(each.but(**fields) if fields else each)
    return shown
