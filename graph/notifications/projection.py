"""Makes notifications from events, exactly once.

The ledger is read outside any write. What was found is stored together with the bookmark, and only if no
other process has moved that since.
"""

from collections import defaultdict
from collections.abc import Collection
from datetime import timedelta
from typing import Any, NamedTuple

from claimgraph.graph import clock
from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.errand import Errand
from claimgraph.graph.access.organizations import SYSTEM
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing
from claimgraph.graph.managed.placing import Place
from claimgraph.graph.managed.records import SENSITIVITY_RANK
from claimgraph.graph.notifications import policy, queue
from claimgraph.graph.notifications.notices import Notice, first_audience, kinds, notices_in
from claimgraph.graph.notifications.records import Bookmark, Notification, NotificationEndpoint, PolicyFields
from claimgraph.graph.notifications.rules import LINKS, SETTLING
from claimgraph.graph.store.filters import ANYTHING
from claimgraph.graph.store.protocol import Event, EventSearch
from claimgraph.graph.store.reader import Reader

EVENTS_PER_STEP = 1000
MOST_NAMED = 50
MOST_REREAD = 2000
"""Reading this many idle events again is cheaper than a write to move the bookmark past them."""


class Stretch(NamedTuple):
    after: int
    through: int
    notices: list[Notice]
    settling: list[Event]
    more: bool


def catch_up(errand: Errand) -> None:
    while step(errand):
        pass


def step(errand: Errand) -> bool:
    """Whether there may be more to do."""
    found = errand.read(_next_stretch)
    if found.notices or found.settling or found.more or found.through - found.after > MOST_REREAD:
        return not errand.write(_store, found) or found.more
    return False


def _next_stretch(graph: Reader, caller: Caller) -> Stretch:
    bookmark = graph.get(Bookmark, Bookmark.id_for(graph.org_id))
    after = start = bookmark.sequence if bookmark else 0
    if graph.head.sequence - after > MOST_REREAD:
        if (first := first_audience(graph)) is None:
            return Stretch(after, after, [], [], more=False)
        start = max(after, first - 1)
    found = graph.events(EventSearch(start, EVENTS_PER_STEP, kinds=kinds()))
    more = len(found) == EVENTS_PER_STEP
    through = found[-1][0].sequence if more else graph.head.sequence
    return Stretch(
        after, through, notices_in(graph, found), [e for e, _ in found if e.kind in SETTLING], more
    )


def _store(tx: Transaction, caller: Caller, found: Stretch) -> bool:
    bookmark = tx.get(Bookmark, Bookmark.id_for(tx.org_id))
    if (bookmark.sequence if bookmark else 0) != found.after:
        return False
    # Whoever's request set this off has no part in it.
    tx.actor_id = SYSTEM
    settled_by = {event.resource_id: event for event in found.settling}
    for waiting in tx.find(Notification, "awaiting", settled_by.keys()):
        event = settled_by[waiting.resource_id]
        fields = _settlement(waiting, event)
        kind = "notification.acted" if "status" in fields else "notification.updated"
        changing.revise(tx, kind, waiting, cause=event, event_class="operator", **fields)
    _notify(tx, found.notices, settled_by)
    tx.keep(Bookmark(id=Bookmark.id_for(tx.org_id), sequence=found.through), replacing=bookmark)
    return True


def _settlement(notification: Notification, event: Event) -> dict[str, Any]:
    can_act = "acted" in notification.lifecycle.moves.get(notification.status, ())
    if can_act and event.actor_id == notification.actor_id:
        return {"settled_at": event.at, "status": "acted", "acted_at": event.at}
    return {"settled_at": event.at}


def _notify(tx: Transaction, notices: list[Notice], settled_by: dict[str, Event]) -> None:
    groups = defaultdict(list)
    for notice in notices:
        groups[f"{notice.recipient}\0{notice.group_key}"].append(notice)
    recipients = {notice.recipient for notice in notices}
    policies = policy.stored(tx, recipients)
    endpoints = tx.find(NotificationEndpoint, "actor_id", recipients, ANYTHING.where(status="authorized"))
    latest = _latest_in(tx, groups.keys())
    for group, alike in groups.items():
        first, last = alike[0], alike[-1]
        wishes = policy.in_force(policies.get(first.recipient))
        if (earlier := latest.get(group)) and _joins(earlier, first, wishes):
            grown = _gathered(alike, earlier)
            changing.revise(
                tx, "notification.grouped", earlier, cause=last.event, event_class="operator", **grown
            )
            continue
        new = drafted(tx, alike, wishes)
        settling = settled_by.get(new.awaiting or "")
        if settling and settling.sequence > last.event.sequence:
            new = new.but(**_settlement(new, settling))
        elif policy.mutes(wishes, new.notification_class, new.space_id):
            new = new.but(status="suppressed")
        announce(tx, new, first.event)
        if new.status == "unread" and not new.settled_at and new.notification_class in wishes.deliver:
            for endpoint in endpoints:
                takes = new.notification_class in endpoint.classes and not endpoint.standby
                if takes and endpoint.actor_id == new.actor_id:
                    queue.enqueue(tx, new, endpoint)


def _latest_in(graph: Reader, groups: Collection[str]) -> dict[str, Notification]:
    """A source that fails every hour makes a long group, of which only the last can be joined."""
    rows = graph.skim(Notification, ["actor_id", "group_key"], by=("group", *groups)) if groups else ()
    last = {(recipient, key): notification_id for notification_id, recipient, key in rows}
    return {each.group: each for each in graph.get_many(Notification, list(last.values())).values()}


def _joins(earlier: Notification, notice: Notice, wishes: PolicyFields) -> bool:
    if notice.rule.grouped_by == "act":
        return True
    fresh = notice.event.at < clock.shifted(earlier.created_at, timedelta(seconds=wishes.group_seconds))
    return fresh and earlier.status in ("unread", "suppressed") and not earlier.settled_at


def _gathered(notices: list[Notice], earlier: Notification | None = None) -> dict[str, Any]:
    count, events, related = (
        (earlier.count, earlier.event_ids, earlier.related_ids) if earlier else (0, [], [])
    )
    related = related + [(notice.related or notice.about).id for notice in notices]
    levels: set[Any] = {getattr(each.related or each.about, "sensitivity", "normal") for each in notices}
    levels.add(earlier.sensitivity if earlier else "normal")
    return {
        "count": count + len(notices),
        "event_ids": (events + [notice.event.id for notice in notices])[:MOST_NAMED],
        "related_ids": list(dict.fromkeys(related))[:MOST_NAMED],
        "sensitivity": max(levels, key=SENSITIVITY_RANK.__getitem__),
    }


def drafted(tx: Transaction, notices: list[Notice], wishes: PolicyFields) -> Notification:
    recipient, template, rule, _, about, run, _, session_id = notices[0]
    return changing.drafted(
        tx,
        Notification,
        Place("private", None, about.project_id),
        actor_id=recipient,
        subject_id=getattr(about, "subject_id", None),
        notification_class=rule.notification_class,
        urgency=rule.urgency,
        certainty=rule.certainty,
        template=template,
        title=rule.title,
        link=LINKS.get(about.noun, "/v1/events?resource_id={}").format(about.id),
        resource_type=about.noun,
        resource_id=about.id,
        session_id=session_id,
        task_id=notices[0].task_id,
        run_id=run.id if run else None,
        group_key=notices[0].group_key,
        policy=wishes,
        **_gathered(notices),
    )


def announce(tx: Transaction, new: Notification, cause: Event) -> None:
    kind = "notification.suppressed" if new.status == "suppressed" else "notification.created"
    facts = {"status": new.status, "notification_class": new.notification_class}
    tx.emit(kind, new, facts, add=[new], cause=cause, visibility="operator")
