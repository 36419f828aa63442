"""What each principal wants to hear, and when."""

from collections.abc import Collection
from datetime import datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from claimgraph.graph import clock
from claimgraph.graph.access.caller import Caller
from claimgraph.graph.errors import Forbidden, Invalid
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing
from claimgraph.graph.managed.placing import Place
from claimgraph.graph.notifications.records import (
    NEVER_MUTED,
    NotificationClass,
    NotificationPolicy,
    PolicyFields,
)
from claimgraph.graph.store.reader import Reader


def stored(graph: Reader, principal_ids: Collection[str]) -> dict[str, NotificationPolicy]:
    return {each.actor_id: each for each in graph.find(NotificationPolicy, "actor_id", principal_ids)}


def in_force(policy: NotificationPolicy | None) -> PolicyFields:
    return PolicyFields(**{name: value for name, value in policy or () if name in PolicyFields.model_fields})


def get(graph: Reader, caller: Caller) -> PolicyFields:
    _require_unconfined(caller)
    return in_force(stored(graph, [caller.principal_id]).get(caller.principal_id))


def replace(tx: Transaction, caller: Caller, new: PolicyFields) -> PolicyFields:
    _require_unconfined(caller)
    if new.quiet_hours and new.quiet_hours.start == new.quiet_hours.end:
        raise Invalid.field("quiet_hours.end", "must differ from the start")
    kind = "notification.policy_updated"
    if old := stored(tx, [caller.principal_id]).get(caller.principal_id):
        fields: dict[str, Any] = dict(new)
        changing.revise(tx, kind, old, event_class="operator", **fields)
    else:
        policy = changing.drafted(
            tx, NotificationPolicy, Place("private"), new, since_sequence=tx.head.sequence
        )
        changing.create(tx, kind, policy, visibility="operator")
    return new


def mutes(policy: PolicyFields, notification_class: NotificationClass, space_id: str | None) -> bool:
    unwanted = notification_class in policy.muted or space_id in policy.muted_space_ids
    return unwanted and notification_class not in NEVER_MUTED


def first_allowed(policy: PolicyFields, notification_class: NotificationClass, at: str) -> str:
    """That instant or, if it falls in quiet hours, their end."""
    quiet = policy.quiet_hours
    if quiet is None or notification_class in quiet.except_for:
        return at
    local = datetime.fromisoformat(at).astimezone(ZoneInfo(quiet.time_zone))
    start, end, now = time.fromisoformat(quiet.start), time.fromisoformat(quiet.end), local.time()
    if not (start <= now < end if start < end else now >= start or now < end):
        return at
    day = local.date() + timedelta(days=now >= end)
    # When the clocks go back, one time of day comes twice.
    ends = (clock.instant(datetime.combine(day, end.replace(fold=n), local.tzinfo)) for n in (0, 1))
    return next(each for each in ends if each > at)


def _require_unconfined(caller: Caller) -> None:
    if caller.confinement:
        raise Forbidden(
            "A policy covers all of a principal's work, so a key with a data target cannot use it."
        )
