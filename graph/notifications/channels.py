"""Sending one delivery: as a signed webhook, or through an Apprise gateway."""

from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

import orjson

from claimgraph.graph.errors import Invalid, Refusal
from claimgraph.graph.ledger.secrets import redact
from claimgraph.graph.notifications.records import EndpointFields, NotificationDelivery
from claimgraph.graph.outside.permissions import Outside

if TYPE_CHECKING:
    from apprise import Apprise
    from standardwebhooks.webhooks import Webhook

SECONDS_TO_SEND = 10
LARGEST_ANSWER = 1_000_000
GONE = 410


class Result(NamedTuple):
    receipt: str | None = None
    error: str | None = None
    final: bool = False
    """Trying again would not help."""
    retry_after: int = 0


def check(outside: Outside, org_id: str, endpoint: EndpointFields) -> None:
    """Refuse an endpoint that could never be sent to. Nothing is sent."""
    takes = {"webhook": ("url", "url_secret", "signing_secret"), "apprise": ("url_secret",), "device": ()}
    for name in takes["webhook"]:
        if getattr(endpoint, name) and name not in takes[endpoint.kind]:
            raise Invalid.field(name, f'does not apply to an endpoint of kind "{endpoint.kind}"')
    if endpoint.kind == "webhook":
        _url(outside, org_id, endpoint)
        _signer(outside, org_id, endpoint)
    elif endpoint.kind == "apprise":
        _gateway(outside, org_id, endpoint)


def send(outside: Outside, org_id: str, endpoint: EndpointFields, delivery: NotificationDelivery) -> Result:
    try:
        return (_post if endpoint.kind == "webhook" else _relay)(outside, org_id, endpoint, delivery)
    except Refusal as refusal:
        # Even a missing secret or a barred address is tried again, since the operator can put it right.
        return Result(error=redact(refusal.message)[0])


def _post(outside: Outside, org_id: str, endpoint: EndpointFields, delivery: NotificationDelivery) -> Result:
    from claimgraph.graph.outside import network  # httpx is slow to load, and most commands call nobody.

    message, at = delivery.payload, datetime.fromisoformat(delivery.attempted_at or delivery.queued_at)
    body = orjson.dumps(
        {"type": message.template, "timestamp": delivery.queued_at, "data": message.model_dump()}
    )
    headers = {
        "content-type": "application/json",
        "webhook-id": delivery.id,
        "webhook-timestamp": str(int(at.timestamp())),
        "webhook-signature": _signer(outside, org_id, endpoint).sign(delivery.id, at, body.decode()),
    }
    with network.client(outside, seconds=SECONDS_TO_SEND, largest=LARGEST_ANSWER) as client:
        answer = client.post(_url(outside, org_id, endpoint), content=body, headers=headers)
    receipt = f"HTTP {answer.status_code}"
    if answer.is_success:
        return Result(receipt)
    wait = network.retry_after(answer) or 0
    return Result(receipt, f"The receiver answered {answer.status_code}.", answer.status_code == GONE, wait)


def _relay(outside: Outside, org_id: str, endpoint: EndpointFields, delivery: NotificationDelivery) -> Result:
    message = delivery.payload
    tone = "warning" if message.urgency in ("high", "critical") else "info"
    gateway = _gateway(outside, org_id, endpoint)
    if gateway.notify(f"{message.title}: {message.link}", message.title, tone, timeout=SECONDS_TO_SEND):
        return Result("Accepted by the gateway")
    return Result(error="The gateway did not accept it.")


def _url(outside: Outside, org_id: str, endpoint: EndpointFields) -> str:
    from claimgraph.graph.outside.network import checked_url

    if endpoint.url_secret and not endpoint.url:
        return str(
            checked_url(outside, outside.secret(org_id, endpoint.url_secret, "url_secret"), "url_secret")
        )
    if not endpoint.url or endpoint.url_secret:
        raise Invalid('A webhook needs either "url" or "url_secret".')
    url = checked_url(outside, endpoint.url)
    if redact(endpoint.url)[1]:
        raise Invalid.field(
            "url", 'holds a credential. Have the operator keep it, and name it in "url_secret"'
        )
    return str(url)


def _signer(outside: Outside, org_id: str, endpoint: EndpointFields) -> "Webhook":
    from standardwebhooks.webhooks import EmptyWebhookSecretError, Webhook

    secret = _required_secret(outside, org_id, endpoint.signing_secret, "signing_secret")
    # The prefix keeps a secret that was given for another purpose from being used to sign.
    if secret.startswith("whsec_"):
        try:
            return Webhook(secret)
        except (ValueError, EmptyWebhookSecretError):
            pass
    raise Invalid.field("signing_secret", 'must name a secret that is "whsec_" and then a key in base64')


def _gateway(outside: Outside, org_id: str, endpoint: EndpointFields) -> "Apprise":
    try:
        from apprise import Apprise
    except ImportError:
        raise Invalid("Gateways need the apprise extra: pip install 'claimgraph[apprise]'.") from None
    gateway = Apprise()
    if not gateway.add(_required_secret(outside, org_id, endpoint.url_secret, "url_secret")):
        raise Invalid.field("url_secret", "must name a secret that is an Apprise URL")
    return gateway


def _required_secret(outside: Outside, org_id: str, name: str | None, field: str) -> str:
    if name is None:
        raise Invalid.field(field, "is required")
    return outside.secret(org_id, name, field)
