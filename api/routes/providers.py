from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import Envelope
from claimgraph.api.wire.routes import Router
from claimgraph.api.wire.standard import StandardRoutes
from claimgraph.graph.managed.changing import Act
from claimgraph.graph.work.routing import availability, providers
from claimgraph.graph.work.routing.availability import QuotaState
from claimgraph.graph.work.routing.providers import ProviderEdit
from claimgraph.graph.work.routing.records import Consumption, Health, Provider, ProviderFields

router = Router("providers")

standard = StandardRoutes(router, "/providers", Provider)
standard.get()
standard.list()


@router.post("/providers", "providers:write", creates=True)
async def configure(body: ProviderFields, call: Call) -> Envelope[Provider]:
    """Add an OpenAI-compatible provider. Its key is named, and never sent or stored."""
    return await call.perform(providers.configure, body)


@router.patch("/providers/{id}", "providers:write")
async def update(id: str, body: ProviderEdit, call: Call) -> Envelope[Provider]:
    """Edit a provider."""
    return await call.perform(providers.update, id, body)


@router.post("/providers/{id}/archive", "providers:write")
async def archive(id: str, body: Act, call: Call) -> Envelope[Provider]:
    """Route nothing more to a provider."""
    return await call.write(providers.set_status, Provider, id, "archived", body)


@router.post("/providers/{id}/restore", "providers:write")
async def restore(id: str, body: Act, call: Call) -> Envelope[Provider]:
    """Use an archived provider again."""
    return await call.write(providers.set_status, Provider, id, "active", body)


@router.get("/providers/{id}/health", "providers:read")
async def health(id: str, call: Call) -> Envelope[Health]:
    """What the last check found."""
    return await call.read(availability.health, id)


@router.post("/providers/{id}/check", "providers:write")
async def check(id: str, call: Call) -> Envelope[Health]:
    """Call the provider now, and record whether it answered."""
    return await call.perform(availability.check, id)


@router.get("/providers/{id}/quota", "providers:read")
async def quota(id: str, call: Call) -> Envelope[QuotaState]:
    """The limits, and what this period has used."""
    return await call.read(availability.quota, id)


@router.post("/providers/{id}/usage", "providers:write")
async def report_usage(id: str, body: Consumption, call: Call) -> Envelope[QuotaState]:
    """Count requests and tokens against the quota."""
    return await call.write(availability.report_usage, id, body)
