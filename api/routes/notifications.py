from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import Envelope
from claimgraph.api.wire.routes import Router
from claimgraph.api.wire.standard import StandardRoutes
from claimgraph.api.wire.streaming import EVENT_STREAM, Stream, follow
from claimgraph.graph.managed.changing import Act
from claimgraph.graph.managed.reading import Listing, ListQuery
from claimgraph.graph.notifications import attention, endpoints, policy, projection
from claimgraph.graph.notifications.attention import NotificationQuery, Subscription
from claimgraph.graph.notifications.endpoints import AttemptQuery
from claimgraph.graph.notifications.records import (
    EndpointFields,
    Notification,
    NotificationDelivery,
    NotificationEndpoint,
    PolicyFields,
)

router = Router("notifications")
READ, WRITE = "notifications:read", "notifications:write"

StandardRoutes(router, "/notification-endpoints", NotificationEndpoint).get("endpoint")
StandardRoutes(router, "/notification-attempts", NotificationDelivery).get("attempt")
StandardRoutes(router, "/notification-attempts", NotificationDelivery).history("attempt_history")


@router.get("/notifications", READ)
async def list_(query: NotificationQuery, call: Call) -> Envelope[Listing[Notification]]:
    """The caller's notifications, oldest first, with those of every event so far."""
    await call.perform(projection.catch_up)
    return await call.read(attention.listed, query)


@router.get("/notifications/stream", READ, media_type=EVENT_STREAM)
async def subscribe(query: Subscription, call: Call) -> Stream:
    """What happens to the caller's notifications, as server-sent events."""
    return await follow(call, attention.following, query, query.cursor)


@router.get("/notifications/{id}", READ)
async def get(id: str, call: Call) -> Envelope[Notification]:
    """One notification."""
    return await call.read(attention.get, id)


@router.post("/notifications/{id}/display", WRITE)
async def display(id: str, body: Act, call: Call) -> Envelope[Notification]:
    """Say that it was put on a screen. It stays unread."""
    return await call.write(attention.display, id, body)


@router.post("/notifications/{id}/read", WRITE)
async def read(id: str, body: Act, call: Call) -> Envelope[Notification]:
    """Say that it was read."""
    return await call.write(attention.move, id, "read", body)


@router.post("/notifications/{id}/dismiss", WRITE)
async def dismiss(id: str, body: Act, call: Call) -> Envelope[Notification]:
    """Say that it needs nothing done."""
    return await call.write(attention.move, id, "dismissed", body)


@router.post("/notifications/{id}/act", WRITE)
async def act(id: str, body: Act, call: Call) -> Envelope[Notification]:
    """Say that it was acted on."""
    return await call.write(attention.move, id, "acted", body)


@router.post("/notifications/{id}/archive", WRITE)
async def archive(id: str, body: Act, call: Call) -> Envelope[Notification]:
    """Put it away for good."""
    return await call.write(attention.move, id, "archived", body)


@router.get("/notification-policy", READ)
async def policy_(call: Call) -> Envelope[PolicyFields]:
    """The caller's policy, or the defaults."""
    return await call.read(policy.get)


@router.post("/notification-policy", WRITE)
async def set_policy(body: PolicyFields, call: Call) -> Envelope[PolicyFields]:
    """Replace the caller's policy. What is left out takes its default."""
    return await call.write(policy.replace, body)


@router.get("/notification-endpoints", READ)
async def endpoints_(query: ListQuery, call: Call) -> Envelope[Listing[NotificationEndpoint]]:
    """The caller's endpoints."""
    return await call.read(endpoints.listed, query)


@router.post("/notification-endpoints", WRITE, creates=True)
async def register_endpoint(body: EndpointFields, call: Call) -> Envelope[NotificationEndpoint]:
    """Add a webhook, an Apprise gateway or a device."""
    return await call.perform(endpoints.register, body)


@router.post("/notification-endpoints/{id}/authorize", WRITE)
async def authorize_endpoint(id: str, body: Act, call: Call) -> Envelope[NotificationEndpoint]:
    """Let an endpoint use the secrets that it names. This is for an owner or an admin."""
    return await call.write(endpoints.authorize, id, body)


@router.post("/notification-endpoints/{id}/revoke", WRITE)
async def revoke_endpoint(id: str, body: Act, call: Call) -> Envelope[NotificationEndpoint]:
    """Send nothing more to an endpoint, not even what is queued."""
    return await call.write(endpoints.revoke, id, body)


@router.post("/notification-endpoints/{id}/test", WRITE, creates=True)
async def test(id: str, call: Call) -> Envelope[NotificationDelivery]:
    """Queue a test for one endpoint. The delivery will say how it went."""
    return await call.write(endpoints.test, id)


@router.get("/notification-attempts", READ)
async def attempts(query: AttemptQuery, call: Call) -> Envelope[Listing[NotificationDelivery]]:
    """The deliveries of the caller's notifications."""
    await call.perform(projection.catch_up)
    return await call.read(endpoints.attempts, query)


@router.post("/notification-attempts/{id}/confirm", WRITE)
async def confirm_attempt(id: str, body: Act, call: Call) -> Envelope[NotificationDelivery]:
    """Say that a delivery reached its device."""
    return await call.write(endpoints.confirm, id, body)
