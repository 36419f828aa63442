"""Where notifications go. An endpoint uses the organization's secrets, so it must be authorized."""

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.errand import Errand
from claimgraph.graph.access.records import Role
from claimgraph.graph.access.scopes import EVERY_SCOPE
from claimgraph.graph.errors import Conflict, OutOfReach
from claimgraph.graph.inputs import Identifier
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing, reading
from claimgraph.graph.managed.changing import Act
from claimgraph.graph.managed.placing import Place
from claimgraph.graph.managed.reading import Listing, ListQuery
from claimgraph.graph.notifications import channels, projection, queue
from claimgraph.graph.notifications.notices import Notice
from claimgraph.graph.notifications.records import (
    EndpointFields,
    NotificationDelivery,
    NotificationEndpoint,
    PolicyFields,
)
from claimgraph.graph.notifications.rules import TEST
from claimgraph.graph.store.filters import ANYTHING
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.work.reporting import stated_reason

MOST_ENDPOINTS = 20
_AUTHORIZERS: tuple[Role, ...] = ("owner", "admin")


class AttemptQuery(ListQuery):
    notification_id: Identifier | None = None
    endpoint_id: Identifier | None = None


def register(errand: Errand, new: EndpointFields) -> NotificationEndpoint:
    channels.check(errand.outside, errand.caller.org_id, new)
    return errand.finish(_register, new)


def _register(tx: Transaction, caller: Caller, new: EndpointFields) -> NotificationEndpoint:
    in_use = ANYTHING.where(status=["pending", "authorized"])
    if tx.count(NotificationEndpoint, "actor_id", [caller.principal_id], in_use) >= MOST_ENDPOINTS:
        raise Conflict(f"A principal can have {MOST_ENDPOINTS} endpoints. Revoke one first.")
    if new.fallback_id:
        _own(tx, caller, new.fallback_id)
    key_id = None if caller.operator else caller.key.id
    endpoint = changing.drafted(
        tx, NotificationEndpoint, Place("private"), new, key_id=key_id, **caller.whereabouts
    )
    tx.add("notification.endpoint_registered", endpoint, {"kind": endpoint.kind}, visibility="operator")
    return _authorized(tx, endpoint) if new.kind == "device" or _may_authorize(caller) else endpoint


def authorize(tx: Transaction, caller: Caller, endpoint_id: str, act: Act) -> NotificationEndpoint:
    caller.require_role(_AUTHORIZERS)
    endpoint = _governed(tx, caller, endpoint_id, act)
    return _authorized(tx, endpoint, stated_reason(tx, endpoint, act.reason))


def revoke(tx: Transaction, caller: Caller, endpoint_id: str, act: Act) -> NotificationEndpoint:
    endpoint, kind = _governed(tx, caller, endpoint_id, act), "notification.endpoint_revoked"
    reason = stated_reason(tx, endpoint, act.reason)
    return changing.revise(tx, kind, endpoint, reason, event_class="operator", status="revoked")


def test(tx: Transaction, caller: Caller, endpoint_id: str) -> NotificationDelivery:
    """Queue one try at this endpoint alone, whatever the policy says."""
    endpoint = _own(tx, caller, endpoint_id)
    if endpoint.status != "authorized":
        raise Conflict(f"The endpoint is {endpoint.status}. Only an authorized one can be tested.")
    asked = tx.emit("notification.endpoint_tested", endpoint, visibility="operator")
    new = projection.drafted(
        tx, [Notice(caller.principal_id, *TEST, asked, endpoint)], PolicyFields(most_attempts=1)
    )
    projection.announce(tx, new, asked)
    return queue.enqueue(tx, new, endpoint)


def listed(graph: Reader, caller: Caller, query: ListQuery) -> Listing[NotificationEndpoint]:
    return reading.listed(graph, caller, NotificationEndpoint, query, actor_id=recipient(caller))


def attempts(graph: Reader, caller: Caller, query: AttemptQuery) -> Listing[NotificationDelivery]:
    return reading.listed(graph, caller, NotificationDelivery, query, actor_id=recipient(caller))


def confirm(tx: Transaction, caller: Caller, delivery_id: str, act: Act) -> NotificationDelivery:
    """The far end says that it arrived. That is not to say that anyone read it."""
    delivery = changing.to_act_on(tx, caller, NotificationDelivery, delivery_id, act)
    return changing.revise(
        tx,
        "notification.delivered",
        delivery,
        stated_reason(tx, delivery, act.reason),
        payload={"notification_id": delivery.notification_id},
        event_class="operator",
        status="delivered",
        delivered_at=tx.now,
        due_at=None,
    )


def recipient(caller: Caller) -> str | None:
    """Whose records a list holds. An auditor's holds everyone's."""
    return None if caller.view == "organization" else caller.principal_id


def _may_authorize(caller: Caller) -> bool:
    return caller.holds(EVERY_SCOPE) or caller.roles.get(None) in _AUTHORIZERS


def _authorized(
    tx: Transaction, endpoint: NotificationEndpoint, reason: str | None = None
) -> NotificationEndpoint:
    kind = "notification.endpoint_authorized"
    return changing.revise(
        tx, kind, endpoint, reason, event_class="operator", status="authorized", authorized_by=tx.actor_id
    )


def _governed(tx: Transaction, caller: Caller, endpoint_id: str, act: Act) -> NotificationEndpoint:
    """The caller's own or, for those who authorize them, anyone's."""
    acting = caller.auditing() if _may_authorize(caller) else caller
    return changing.to_act_on(tx, acting, NotificationEndpoint, endpoint_id, act)


def _own(graph: Reader, caller: Caller, endpoint_id: str) -> NotificationEndpoint:
    endpoint = caller.fetch(graph, NotificationEndpoint, endpoint_id)
    if endpoint.actor_id != caller.principal_id:
        raise OutOfReach
    return endpoint
