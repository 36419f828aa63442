"""Providers, the routes to their models, the organization's policy, and each choice that was made."""

from typing import Annotated, Literal

from pydantic import Field

from claimgraph.graph.inputs import Identifier, Input, Name, Whole, text
from claimgraph.graph.lifecycle import Lifecycle
from claimgraph.graph.managed.records import ARCHIVABLE, Managed, RoutingDefaults, Sensitivity
from claimgraph.graph.runs.records import BesideRun

Amount = Annotated[int, Field(ge=0, le=10**12), Whole]
Layer = Literal["safety_policy", "explicit", "task", "space", "global", "worker_default", "fallback"]
Obstacle = Literal[
    "unknown_route", "denied_by_policy", "too_sensitive", "archived", "unhealthy", "quota_exhausted"
]


class Quota(Input):
    period: Literal["hour", "day", "month"] = Field("day", description="By the calendar, in UTC.")
    requests: Amount | None = None
    tokens: Amount | None = None


class Consumption(Input):
    requests: Amount = 0
    tokens: Amount = 0


class Spent(Input):
    period: str
    """The beginning of a time, as far as it names the period: 2026-03 is a month."""
    requests: int
    tokens: int


class Health(Input):
    state: Literal["unknown", "healthy", "unhealthy"] = "unknown"
    checked_at: str | None = None
    problem: str | None = None


class ProviderFields(Input):
    name: Name
    base_url: Annotated[str, text(2000)] = Field(description="Of an OpenAI-compatible API, usually to /v1.")
    secret: Name | None = Field(None, description="The name of one of the operator's secrets.")
    most_sensitive: Sensitivity = Field("sensitive", description="The most that it may be shown.")
    quota: Quota | None = None


class Provider(Managed, ProviderFields):
    """A health check and reported usage leave `version` alone."""

    prefix = "prov"
    noun = "provider"
    indexed = ("name",)
    lifecycle = Lifecycle("provider", ARCHIVABLE)

    status: Literal["active", "archived"] = "active"
    health: Health = Health()
    spent: Spent | None = None


class RouteFields(Input):
    name: Name
    provider_id: Identifier
    model: Identifier


class ProviderRoute(Managed, RouteFields):
    prefix = "route"
    noun = "route"
    indexed = ("name",)
    lifecycle = Lifecycle("route", ARCHIVABLE)

    status: Literal["active", "archived"] = "active"


class PolicyFields(RoutingDefaults):
    required_route: Name | None = Field(None, description="If set, no other route is ever chosen.")
    denied_routes: Annotated[list[Name], Field(max_length=200)] = []


class RoutingPolicy(Managed, PolicyFields):
    """The safety policy and the global defaults. An organization has at most one."""

    prefix = "rpol"
    noun = "routing_policy"
    indexed = ()
    lifecycle = Lifecycle("routing policy", {})

    status: Literal["active"] = "active"


class Candidate(Input):
    layer: Layer
    route: str
    obstacle: Obstacle | None = None


class Choice(Input):
    status: Literal["resolved", "fallback", "exhausted", "unrouted"]
    """`fallback` if the first candidate was passed over, and `unrouted` if nothing named a route."""
    layer: Layer | None = None
    route: str | None = None
    route_id: str | None = None
    provider_id: str | None = None
    base_url: str | None = None
    model: str | None = None
    candidates: list[Candidate] = []


class RouteResolution(BesideRun, Choice):
    """It never changes."""

    prefix = "rres"
    noun = "route_resolution"
    indexed = ("run_id", "project_id")
    lifecycle = Lifecycle("resolution", {})

    status: Literal["resolved", "fallback", "exhausted", "unrouted"]
    run_id: str
