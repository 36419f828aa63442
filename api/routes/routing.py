from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import Envelope
from claimgraph.api.wire.routes import Router
from claimgraph.api.wire.standard import StandardRoutes
from claimgraph.graph.access.paging import Page
from claimgraph.graph.managed.changing import Act
from claimgraph.graph.managed.reading import Listing
from claimgraph.graph.work.routing import providers, resolving
from claimgraph.graph.work.routing.providers import RouteEdit
from claimgraph.graph.work.routing.records import (
    Choice,
    PolicyFields,
    ProviderRoute,
    RouteFields,
    RouteResolution,
)
from claimgraph.graph.work.routing.resolving import ResolutionQuery, RouteHealth, RouteRequest, Simulation

router = Router("routing")

routes = StandardRoutes(router, "/routing/routes", ProviderRoute)
routes.get()
routes.list()

resolutions = StandardRoutes(router, "/routing/resolutions", RouteResolution)
resolutions.get("explain")
resolutions.list(ResolutionQuery, "resolutions")


@router.post("/routing/routes", "routing:write", creates=True)
async def create(body: RouteFields, call: Call) -> Envelope[ProviderRoute]:
    """Give a name to a model at a provider."""
    return await call.write(providers.create_route, body)


@router.patch("/routing/routes/{id}", "routing:write")
async def update(id: str, body: RouteEdit, call: Call) -> Envelope[ProviderRoute]:
    """Point a route at another model or provider."""
    return await call.write(providers.update_route, id, body)


@router.post("/routing/routes/{id}/archive", "routing:write")
async def archive(id: str, body: Act, call: Call) -> Envelope[ProviderRoute]:
    """Stop choosing a route."""
    return await call.write(providers.set_status, ProviderRoute, id, "archived", body)


@router.post("/routing/routes/{id}/restore", "routing:write")
async def restore(id: str, body: Act, call: Call) -> Envelope[ProviderRoute]:
    """Use an archived route again."""
    return await call.write(providers.set_status, ProviderRoute, id, "active", body)


@router.get("/routing/policy", "routing:read")
async def policy(call: Call) -> Envelope[PolicyFields]:
    """The safety policy and the global defaults."""
    return await call.read(providers.policy)


@router.post("/routing/policy", "routing:write")
async def set_policy(body: PolicyFields, call: Call) -> Envelope[PolicyFields]:
    """Replace the safety policy and the global defaults."""
    return await call.write(providers.set_policy, body)


@router.post("/routing/resolve", "routing:write", creates=True)
async def resolve(body: RouteRequest, call: Call) -> Envelope[RouteResolution]:
    """Choose a route for a run, and record why."""
    return await call.write(resolving.resolve, body)


@router.post("/routing/simulate", "routing:read")
async def simulate(body: Simulation, call: Call) -> Envelope[Choice]:
    """What would be chosen, and why. Nothing is recorded."""
    return await call.read(resolving.simulate, body)


@router.get("/routing/health", "routing:read")
async def health(query: Page, call: Call) -> Envelope[Listing[RouteHealth]]:
    """Each route, with what keeps it from being used now."""
    return await call.read(resolving.health, query)
