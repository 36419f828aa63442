"""The durable queue: what enters it, who may send it, and what becomes of each try."""

from collections.abc import Collection
from datetime import timedelta
from typing import Any, Literal, NamedTuple

from claimgraph.graph import clock
from claimgraph.graph.access.caller import Caller, roles_of
from claimgraph.graph.access.records import ApiKey
from claimgraph.graph.ledger.transaction import EventClass, Transaction
from claimgraph.graph.managed import changing
from claimgraph.graph.managed.placing import Place
from claimgraph.graph.managed.records import SENSITIVITY_RANK
from claimgraph.graph.notifications import policy
from claimgraph.graph.notifications.channels import Result
from claimgraph.graph.notifications.notices import can_see, principal
from claimgraph.graph.notifications.records import (
    Message,
    Notification,
    NotificationDelivery,
    NotificationEndpoint,
    Suppression,
)
from claimgraph.graph.notifications.rules import TEST
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.store.records import Record

LEASE = timedelta(seconds=60)
FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 2, 3600


class Parcel(NamedTuple):
    delivery: NotificationDelivery
    notification: Notification
    endpoint: NotificationEndpoint


def enqueue(
    tx: Transaction, notification: Notification, endpoint: NotificationEndpoint, **fields: object
) -> NotificationDelivery:
    wishes = notification.policy
    due_at = policy.first_allowed(wishes, notification.notification_class, tx.wall_time)
    expires_at = clock.shifted(due_at, timedelta(seconds=wishes.expire_seconds))
    delivery = changing.drafted(
        tx,
        NotificationDelivery,
        Place.of(notification),
        actor_id=notification.actor_id,
        subject_id=notification.subject_id,
        notification_id=notification.id,
        endpoint_id=endpoint.id,
        payload=_message(notification, endpoint),
        queued_at=tx.now,
        # Nothing is sent to a device: it follows the stream, and confirms.
        due_at=expires_at if endpoint.kind == "device" else due_at,
        expires_at=expires_at,
        held_for="quiet_hours" if due_at > tx.wall_time else None,
        **fields,
    )
    tx.add("notification.queued", delivery, {"notification_id": notification.id}, visibility="operator")
    return delivery


def due(graph: Reader, now: str, most: int) -> tuple[list[str], str | None]:
    """Deliveries whose time has come. If there are none, when the next one's will."""
    ids, times = [], []
    for delivery in graph.scan(NotificationDelivery, "waiting", ["yes"], expected=most):
        if (due_at := delivery.due_at or now) > now:
            times.append(due_at)
        else:
            ids.append(delivery.id)
            if len(ids) == most:
                break
    return ids, min(times, default=None)


def lease(tx: Transaction, caller: Caller, ids: Collection[str]) -> list[Parcel]:
    """Take those that are still due. If this process dies, they fall due again when the lease ends."""
    now, leased = tx.wall_time, []
    for parcel in _parcels(tx, ids):
        delivery, notification, _ = parcel
        if delivery.status != "queued" or (delivery.due_at or now) > now:
            continue
        allowed = policy.first_allowed(notification.policy, notification.notification_class, now)
        if reason := _suppression(tx, parcel):
            _revise(tx, "suppressed", delivery, status="suppressed", suppression=reason, due_at=None)
        elif delivery.expires_at <= now:
            _give_up(tx, parcel, "expired")
        elif allowed > now:
            _revise(tx, "held", delivery, held_for="quiet_hours", due_at=min(allowed, delivery.expires_at))
        else:
            trying = {"attempts": delivery.attempts + 1, "attempted_at": tx.now, "held_for": None}
            taken = _revise(tx, "attempted", delivery, "internal", due_at=clock.shifted(now, LEASE), **trying)
            leased.append(parcel._replace(delivery=taken))
    return leased


def record(tx: Transaction, caller: Caller, sent: NotificationDelivery, result: Result) -> None:
    (parcel,) = _parcels(tx, [sent.id])
    delivery, notification, endpoint = parcel
    if (health := "failing" if result.error else "healthy") != endpoint.health:
        kind = "notification.endpoint_health_changed"
        changing.revise(tx, kind, endpoint, payload={"health": health}, event_class="operator", health=health)
    said: dict[str, Any] = {"receipt": result.receipt, "error": result.error}
    if delivery.status == "delivered" and not result.error:
        # The receiver confirmed it before it had answered.
        _revise(tx, "accepted", delivery, accepted_at=tx.now, **said)
    elif delivery.status != "queued":
        return
    elif not result.error:
        _revise(tx, "accepted", delivery, status="accepted", accepted_at=tx.now, due_at=None, **said)
    elif delivery.attempts != sent.attempts:
        return  # The lease ran out, and another process has it now.
    elif result.final or delivery.attempts >= notification.policy.most_attempts:
        _give_up(tx, parcel, "failed", **said)
    else:
        wait = max(FIRST_WAIT_SECONDS * 4 ** (delivery.attempts - 1), result.retry_after)
        again = clock.shifted(tx.wall_time, timedelta(seconds=min(wait, LONGEST_WAIT_SECONDS)))
        _revise(tx, "retry_scheduled", delivery, due_at=min(again, delivery.expires_at), **said)


def _parcels(graph: Reader, ids: Collection[str]) -> list[Parcel]:
    found = sorted(graph.get_many(NotificationDelivery, ids).values(), key=lambda each: each.id)
    notifications = graph.get_many(Notification, {each.notification_id for each in found})
    endpoints = graph.get_many(NotificationEndpoint, {each.endpoint_id for each in found})
    return [Parcel(each, notifications[each.notification_id], endpoints[each.endpoint_id]) for each in found]


def _suppression(tx: Transaction, parcel: Parcel) -> Suppression | None:
    """Access is today's, however long the delivery has waited."""
    _, notification, endpoint = parcel
    if endpoint.status != "authorized":
        return "endpoint_revoked"
    if notification.status != "unread" or notification.displayed_at:
        return "already_seen"
    if notification.settled_at:
        return "settled"
    key = tx.get(ApiKey, endpoint.key_id) if endpoint.key_id else None
    if key and key.status(tx.wall_time) != "active":
        return "key_inactive"
    reader = (
        Caller(tx.org_id, key, roles_of(tx, key.principal_id)) if key else principal(tx, endpoint.actor_id)
    )
    named = tx.get_many(Record, {notification.resource_id, *notification.related_ids})
    seen = {each.id for each in named.values() if can_see(reader, each)}
    return None if notification.can_be_told(seen) else "out_of_sight"


def _give_up(tx: Transaction, parcel: Parcel, status: Literal["failed", "expired"], **fields: Any) -> None:
    delivery, notification, endpoint = parcel
    _revise(tx, status, delivery, status=status, due_at=None, **{f"{status}_at": tx.now} | fields)
    if notification.template == TEST[0]:
        return
    fallback = tx.get(NotificationEndpoint, endpoint.fallback_id) if endpoint.fallback_id else None
    # A fallback is older than the endpoint that names it, so this ends.
    while fallback and fallback.status != "authorized":
        fallback = tx.get(NotificationEndpoint, fallback.fallback_id) if fallback.fallback_id else None
    tried = {each.endpoint_id for each in tx.find(NotificationDelivery, "notification_id", [notification.id])}
    if fallback and fallback.id not in tried:
        enqueue(tx, notification, fallback, fallback_of=delivery.id, fallback_reason=status)


def _revise(
    tx: Transaction,
    act: str,
    delivery: NotificationDelivery,
    shown: EventClass = "operator",
    /,
    **fields: Any,
) -> NotificationDelivery:
    facts = {"notification_id": delivery.notification_id}
    return changing.revise(tx, f"notification.{act}", delivery, payload=facts, event_class=shown, **fields)


def _message(notification: Notification, endpoint: NotificationEndpoint) -> Message:
    fields = {name: getattr(notification, name, None) for name in Message.model_fields}
    if SENSITIVITY_RANK[notification.sensitivity] > SENSITIVITY_RANK[endpoint.most_sensitive]:
        fields = {name: fields[name] for name in ("notification_class", "urgency")} | {
            "template": "withheld",
            "title": "There is a notification for you",
            "link": f"/v1/notifications/{notification.id}",
        }
    return Message.model_validate(fields | {"notification_id": notification.id})
