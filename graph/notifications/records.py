"""A notification, its recipient's policy and endpoints, and each delivery. All are private."""

from hashlib import sha256
from typing import Annotated, Literal, get_args
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field

from claimgraph.graph.inputs import Identifier, Input, Name, Whole, text
from claimgraph.graph.lifecycle import Lifecycle
from claimgraph.graph.managed.records import Managed, Sensitivity
from claimgraph.graph.store.records import Record

NotificationClass = Literal[
    "action_required", "security_or_budget", "outcome", "monitoring", "progress", "informational"
]
Classes = Annotated[list[NotificationClass], Field(max_length=6)]
Urgency = Literal["low", "normal", "high", "critical"]
Certainty = Literal["certain", "unverified", "unknown"]
Suppression = Literal["already_seen", "settled", "out_of_sight", "endpoint_revoked", "key_inactive"]

NEVER_MUTED: tuple[NotificationClass, ...] = ("action_required", "security_or_budget")


def _time_of_day(given: str) -> str:
    hours, _, minutes = given.partition(":")
    if given.isascii() and hours.isdigit() and minutes.isdigit() and int(hours) < 24 and int(minutes) < 60:
        return f"{int(hours):02}:{int(minutes):02}"
    raise ValueError('must be a time of day, such as "22:30"')


def _zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        raise ValueError('must name a time zone, such as "Europe/Lisbon"') from None


TimeOfDay = Annotated[str, text(5), AfterValidator(_time_of_day)]


class QuietHours(Input):
    start: TimeOfDay
    end: TimeOfDay = Field(description="If it is before `start`, it is on the next day.")
    time_zone: Annotated[Name, AfterValidator(_zone)]
    except_for: Classes = ["security_or_budget"]


class PolicyFields(Input):
    deliver: Classes = Field(
        list(get_args(NotificationClass)[:4]), description="These go to endpoints. The rest are only listed."
    )
    muted: Annotated[
        list[Literal["outcome", "monitoring", "progress", "informational"]], Field(max_length=4)
    ] = []
    muted_space_ids: Annotated[list[Identifier], Field(max_length=100)] = []
    quiet_hours: QuietHours | None = None
    group_seconds: Annotated[int, Field(ge=0, le=86_400), Whole] = Field(
        300, description="For this long, more of the same joins an unread notification."
    )
    most_attempts: Annotated[int, Field(ge=1, le=30), Whole] = 10
    expire_seconds: Annotated[int, Field(ge=1, le=604_800), Whole] = Field(
        86_400, description="How long a delivery may take, from when it is first due."
    )


class Personal(Managed):
    """Its `actor_id` is the recipient."""

    subject_id: str | None = None


class NotificationPolicy(Personal, PolicyFields):
    prefix = "npol"
    noun = "notification_policy"
    indexed = ("actor_id",)
    lifecycle = Lifecycle("notification policy", {})

    status: Literal["active"] = "active"
    since_sequence: int
    """Having a policy asks for the optional notifications, from this event on."""


class Notification(Personal):
    """It holds ids and fixed wording, and nobody's text, so that erasing a record leaves no copy here."""

    prefix = "ntf"
    noun = "notification"
    indexed = ("actor_id", "group", "awaiting")
    lifecycle = Lifecycle(
        "notification",
        {
            "unread": ("read", "dismissed", "acted", "archived"),
            "read": ("dismissed", "acted", "archived"),
            "suppressed": ("read", "archived"),
            "dismissed": ("acted", "archived"),
            "acted": ("archived",),
        },
    )

    status: Literal["unread", "read", "dismissed", "acted", "archived", "suppressed"] = "unread"
    notification_class: NotificationClass
    urgency: Urgency
    certainty: Certainty
    """Of the outcome that it reports."""
    sensitivity: Sensitivity
    template: str
    title: str
    link: str
    resource_type: str
    resource_id: str
    session_id: str | None = None
    task_id: str | None = None
    run_id: str | None = None
    group_key: str
    count: int
    event_ids: list[str]
    related_ids: list[str]
    policy: PolicyFields
    """As it stood when the notification was made."""
    displayed_at: str | None = None
    read_at: str | None = None
    dismissed_at: str | None = None
    acted_at: str | None = None
    archived_at: str | None = None
    settled_at: str | None = None
    """When what it asked for was no longer needed."""

    @property
    def group(self) -> str:
        return f"{self.actor_id}\0{self.group_key}"

    @property
    def awaiting(self) -> str | None:
        asks = self.notification_class == "action_required" and not self.settled_at
        return self.resource_id if asks else None

    def can_be_told(self, seen: set[str]) -> bool:
        """To someone who can see the records with these ids."""
        return self.resource_id in seen and not seen.isdisjoint(self.related_ids)


class EndpointFields(Input):
    name: Name
    kind: Literal["webhook", "apprise", "device"]
    url: Annotated[str, text(2000)] | None = Field(None, description="A webhook's, if it holds no secret.")
    url_secret: Name | None = Field(None, description="The operator's secret that holds the URL.")
    signing_secret: Name | None = Field(None, description="The operator's secret that signs a webhook.")
    classes: Classes = list(get_args(NotificationClass))
    most_sensitive: Sensitivity = Field(
        "normal", description="Above this, it is told only that there is news."
    )
    standby: bool = Field(False, description="Use it only as another's fallback.")
    fallback_id: Identifier | None = Field(None, description="Gets what fails or expires here.")


class NotificationEndpoint(Personal, EndpointFields):
    prefix = "nend"
    noun = "notification_endpoint"
    indexed = ("actor_id",)
    lifecycle = Lifecycle("endpoint", {"pending": ("authorized", "revoked"), "authorized": ("revoked",)})

    status: Literal["pending", "authorized", "revoked"] = "pending"
    health: Literal["unknown", "healthy", "failing"] = "unknown"
    key_id: str | None = None
    """It gets only what this key could list, and only while the key is active."""
    authorized_by: str | None = None


class Message(Input):
    """What leaves claimgraph."""

    notification_id: str
    notification_class: NotificationClass
    urgency: Urgency
    template: str
    title: str
    link: str
    certainty: Certainty | None = None
    resource_type: str | None = None
    resource_id: str | None = None
    run_id: str | None = None
    task_id: str | None = None
    space_id: str | None = None


class NotificationDelivery(Personal):
    """One notification on its way to one endpoint. Each try is a version."""

    prefix = "ndel"
    noun = "notification_delivery"
    indexed = ("notification_id", "endpoint_id", "actor_id", "waiting")
    lifecycle = Lifecycle(
        "delivery",
        {"queued": ("accepted", "delivered", "failed", "expired", "suppressed"), "accepted": ("delivered",)},
    )

    status: Literal["queued", "accepted", "delivered", "failed", "expired", "suppressed"] = "queued"
    notification_id: str
    endpoint_id: str
    payload: Message
    attempts: int = 0
    due_at: str | None = None
    """When it is next looked at. While a process is sending it, this is the end of that process's lease."""
    expires_at: str
    queued_at: str
    attempted_at: str | None = None
    accepted_at: str | None = None
    delivered_at: str | None = None
    failed_at: str | None = None
    expired_at: str | None = None
    receipt: str | None = None
    error: str | None = None
    held_for: Literal["quiet_hours"] | None = None
    suppression: Suppression | None = None
    fallback_of: str | None = None
    fallback_reason: Literal["failed", "expired"] | None = None

    @property
    def waiting(self) -> str | None:
        return "yes" if self.status == "queued" else None


class Bookmark(Record):
    """How far along an organization's ledger its notifications have been made."""

    prefix = "nmark"
    noun = "notification_bookmark"
    ledgered = False

    sequence: int = 0

    @classmethod
    def id_for(cls, org_id: str) -> str:
        return f"{cls.prefix}_{sha256(org_id.encode()).hexdigest()[:32]}"
