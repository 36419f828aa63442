"""Choosing a route: the first that is named, allowed and available, from the strongest layer down."""

from dataclasses import dataclass

from pydantic import Field

from claimgraph.graph import clock
from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.paging import Page, page_of
from claimgraph.graph.errors import Invalid
from claimgraph.graph.inputs import Identifier, Input, Name
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing
from claimgraph.graph.managed.placing import Place
from claimgraph.graph.managed.reading import Listing, ListQuery
from claimgraph.graph.managed.records import (
    SENSITIVITY_RANK,
    RoutingDefaults,
    Sensitivity,
    Space,
    SpacePolicy,
)
from claimgraph.graph.runs.naming import named_run
from claimgraph.graph.runs.records import Run
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.work.records import Task
from claimgraph.graph.work.routing import availability, providers
from claimgraph.graph.work.routing.records import (
    Candidate,
    Choice,
    Layer,
    Obstacle,
    PolicyFields,
    Provider,
    ProviderRoute,
    RouteResolution,
)


class Wishes(Input):
    explicit: Name | None = Field(None, description="The route that an instruction names.")
    worker_default: Name | None = None


class RouteRequest(Wishes):
    run_id: Identifier


class Simulation(Wishes):
    task_id: Identifier | None = None
    space_id: Identifier | None = None
    unavailable: list[Identifier] = Field([], max_length=100, description="Ids of providers to suppose down.")


class ResolutionQuery(ListQuery):
    run_id: Identifier | None = None


@dataclass(slots=True)
class RouteHealth:
    route_id: str
    route: str
    provider_id: str
    obstacle: Obstacle | None


@dataclass(frozen=True)
class Situation:
    """What bears on a choice, besides the organization's policy."""

    sensitivity: Sensitivity
    explicit: str | None = None
    task: Task | None = None
    space: Space | None = None
    worker_default: str | None = None
    unavailable: frozenset[str] = frozenset()


def resolve(tx: Transaction, caller: Caller, asked: RouteRequest) -> RouteResolution:
    run = named_run(tx, caller, asked.run_id)
    caller.require_writable(run)
    return resolve_route(tx, caller, run=run, explicit=asked.explicit, worker_default=asked.worker_default)


def resolve_route(
    tx: Transaction, caller: Caller, *, run: Run, explicit: str | None, worker_default: str | None
) -> RouteResolution:
    """Choose, and record the choice. It never refuses: with no usable route, `route` is None."""
    task = tx.get(Task, run.task_id) if run.task_id else None
    space = tx.get(Space, run.space_id) if run.space_id else None
    situation = Situation(run.policy.most_sensitive_context, explicit, task, space, worker_default)
    choice = choose(tx, caller, situation, tx.now)
    made = changing.drafted(
        tx, RouteResolution, Place.of(run), choice, run_id=run.id, subject_id=run.subject_id
    )
    facts = {"layer": made.layer, "route_id": made.route_id, "provider_id": made.provider_id}
    notable = made.status in ("fallback", "exhausted")
    return changing.create(
        tx,
        f"route.{made.status}",
        made,
        facts,
        visibility="user-summary" if notable else "user-detail" if made.route else "operator",
    )


def simulate(graph: Reader, caller: Caller, asked: Simulation) -> Choice:
    task = caller.fetch(graph, Task, asked.task_id) if asked.task_id else None
    if task and asked.space_id not in (None, task.space_id):
        raise Invalid.field("space_id", "must be the task's Space, or be left out")
    space_id = task.space_id if task else asked.space_id
    space = caller.fetch(graph, Space, space_id) if space_id else None
    levels = [(space.policy if space else SpacePolicy()).most_sensitive_context]
    if task and task.policy_overrides.most_sensitive_context:
        levels.append(task.policy_overrides.most_sensitive_context)
    situation = Situation(
        min(levels, key=SENSITIVITY_RANK.__getitem__),
        asked.explicit,
        task,
        space,
        asked.worker_default,
        frozenset(asked.unavailable),
    )
    return choose(graph, caller, situation, clock.now())


def choose(graph: Reader, caller: Caller, situation: Situation, now: str) -> Choice:
    policy = providers.policy(graph, caller)
    named = _named(policy, situation)
    routes = {route.name: route for route in graph.find(ProviderRoute, "name", named.keys())}
    hosts = graph.get_many(Provider, {route.provider_id for route in routes.values()})

    def obstacle(name: str) -> Obstacle | None:
        if name in policy.denied_routes or policy.required_route not in (None, name):
            return "denied_by_policy"
        if name not in routes:
            return "unknown_route"
        provider = hosts[routes[name].provider_id]
        if SENSITIVITY_RANK[provider.most_sensitive] < SENSITIVITY_RANK[situation.sensitivity]:
            return "too_sensitive"
        return "unhealthy" if provider.id in situation.unavailable else _down(routes[name], provider, now)

    candidates = [
        Candidate(layer=layer, route=name, obstacle=obstacle(name)) for name, layer in named.items()
    ]
    if not (chosen := next((each for each in candidates if not each.obstacle), None)):
        return Choice(status="exhausted" if candidates else "unrouted", candidates=candidates)
    route = routes[chosen.route]
    return Choice(
        status="resolved" if chosen is candidates[0] else "fallback",
        layer=chosen.layer,
        route=route.name,
        route_id=route.id,
        provider_id=route.provider_id,
        base_url=hosts[route.provider_id].base_url,
        model=route.model,
        candidates=candidates,
    )


def health(graph: Reader, caller: Caller, page: Page) -> Listing[RouteHealth]:
    routes, cursor = page_of(graph, ProviderRoute, page, caller.sight)
    hosts, now = graph.get_many(Provider, {route.provider_id for route in routes}), clock.now()
    return Listing(
        [RouteHealth(r.id, r.name, r.provider_id, _down(r, hosts[r.provider_id], now)) for r in routes],
        cursor,
    )


def _named(policy: PolicyFields, situation: Situation) -> dict[str, Layer]:
    """Each route that something names, in order, under the strongest layer that names it."""
    task, space = (each.routing if each else RoutingDefaults() for each in (situation.task, situation.space))
    layers: list[tuple[Layer, list[str | None]]] = [
        ("safety_policy", [policy.required_route]),
        ("explicit", [situation.explicit]),
        ("task", [task.route]),
        ("space", [space.route]),
        ("global", [policy.route]),
        ("worker_default", [situation.worker_default]),
        ("fallback", [*task.fallbacks, *space.fallbacks, *policy.fallbacks]),
    ]
    named: dict[str, Layer] = {}
    for layer, names in layers:
        for name in filter(None, names):
            named.setdefault(name, layer)
    return named


def _down(route: ProviderRoute, provider: Provider, now: str) -> Obstacle | None:
    return "archived" if route.status == "archived" else availability.obstacle(provider, now)
