"""Which events are worth a notification, to whom, and in what words."""

from typing import Literal, NamedTuple

from claimgraph.graph.notifications.records import Certainty, NotificationClass, Urgency


class Rule(NamedTuple):
    notification_class: NotificationClass
    urgency: Urgency
    title: str
    certainty: Certainty = "certain"
    to: Literal["owner", "author", "approvers"] = "owner"
    """The owner is that of the record's run, or else the record's author."""
    grouped_by: Literal["record", "run", "act"] = "record"


_SOURCE = Rule("monitoring", "normal", "", grouped_by="run")

RULES = {
    "approval.requested": Rule("action_required", "high", "An approval awaits a decision", to="approvers"),
    "run.waiting_user": Rule("action_required", "high", "A run is waiting for you"),
    "run.interrupted": Rule("action_required", "high", "A run stopped reporting", "unverified"),
    "run.unknown": Rule("action_required", "critical", "A run has an effect of unknown outcome", "unknown"),
    "route.exhausted": Rule("action_required", "high", "No route is left to take", grouped_by="run"),
    "security.policy_denied": Rule("security_or_budget", "high", "Policy denied an action", grouped_by="run"),
    "security.secret_redacted": Rule(
        "security_or_budget", "normal", "A secret was redacted", grouped_by="run"
    ),
    "artifact.corrupt": Rule("security_or_budget", "high", "An artifact does not match its checksum"),
    "provider.quota_exhausted": Rule("security_or_budget", "high", "A provider's quota is used up"),
    "run.completed": Rule("outcome", "normal", "A run completed"),
    "run.failed": Rule("outcome", "high", "A run failed"),
    "run.cancelled": Rule("outcome", "low", "A run was cancelled"),
    "approval.approved": Rule("outcome", "normal", "Your request was approved", to="author"),
    "approval.rejected": Rule("outcome", "normal", "Your request was rejected", to="author"),
    "approval.expired": Rule("outcome", "normal", "An approval expired", to="author"),
    "approval.revoked": Rule("outcome", "high", "An approval was revoked", to="author"),
    "source.stale": _SOURCE._replace(title="A source has changed or gone"),
    "source.conflicted": _SOURCE._replace(title="A source is in conflict"),
    "source.sync_failed": _SOURCE._replace(title="A source could not be read"),
    "resource.health_changed": _SOURCE._replace(title="A resource's health changed", grouped_by="record"),
    "system.health_changed": Rule("monitoring", "normal", "A provider's health changed"),
    "task.blocked": Rule("progress", "normal", "A task is blocked"),
    "step.completed": Rule("progress", "low", "A run finished a step", grouped_by="run"),
    "step.blocked": Rule("progress", "normal", "A step is blocked", grouped_by="run"),
    "step.failed": Rule("progress", "normal", "A step failed", grouped_by="run"),
    "artifact.created": Rule(
        "informational", "low", "An artifact was stored", "unverified", grouped_by="run"
    ),
    "artifact.verified": Rule("informational", "low", "An artifact was verified", grouped_by="run"),
    "route.fallback": Rule("informational", "low", "A fallback route was taken", grouped_by="run"),
}

OVER_BUDGET = "run.over_budget", Rule("security_or_budget", "high", "A run exceeded its budget")
SHAKEN = (
    "run.context_shaken",
    Rule("monitoring", "high", "Something that a run was given no longer stands", grouped_by="act"),
)
TEST = "endpoint.test", Rule("informational", "low", "This is a test")

SETTLING = (
    *(f"approval.{decision}" for decision in ("approved", "rejected", "expired", "revoked")),
    *(f"run.{move}" for move in ("resumed", "completed", "failed", "cancelled")),
)
"""After one of these, an earlier call to act on the same record no longer holds."""

LINKS = {
    "run": "/v1/runs/{}",
    "task": "/v1/tasks/{}",
    "approval": "/v1/approvals/{}",
    "artifact": "/v1/artifacts/{}",
    "provider": "/v1/providers/{}",
    "resource": "/v1/resources/{}",
    "notification_endpoint": "/v1/notification-endpoints/{}",
}
"""A record of another type is shown by its events."""
