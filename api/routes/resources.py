from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import Envelope
from claimgraph.api.wire.routes import Router
from claimgraph.api.wire.standard import StandardRoutes
from claimgraph.graph.access.paging import Page
from claimgraph.graph.managed.changing import Act
from claimgraph.graph.managed.reading import Listing
from claimgraph.graph.spaces import resources
from claimgraph.graph.spaces.records import Resource, ResourceLink
from claimgraph.graph.spaces.resources import (
    Check,
    NewLink,
    NewResource,
    Relationship,
    ResourceEdit,
    ResourceHealth,
    ResourceQuery,
)

router = Router("resources")

standard = StandardRoutes(router, "/resources", Resource)
standard.get()
standard.list(ResourceQuery)
standard.history()
standard.update(ResourceEdit)
standard.move("archive", "archived", "resource.archived")
standard.move("restore", "active", "resource.restored")


@router.post("/resources", "resources:write", creates=True)
async def create(body: NewResource, call: Call) -> Envelope[Resource]:
    """Record a person, book, template, library or archive. It is in no Space until it is linked."""
    return await call.write(resources.create, body)


@router.post("/resources/{id}/relationships", "resources:write", creates=True)
async def link(id: str, body: NewLink, call: Call) -> Envelope[ResourceLink]:
    """Link a resource to a Space. Only those who can see both will see the link."""
    return await call.write(resources.link, id, body)


@router.post("/resources/{id}/relationships/{link_id}/unlink", "resources:write")
async def unlink(id: str, link_id: str, body: Act, call: Call) -> Envelope[ResourceLink]:
    """End a link."""
    return await call.write(resources.unlink, id, link_id, body)


@router.get("/resources/{id}/relationships", "resources:read")
async def relationships(id: str, query: Page, call: Call) -> Envelope[Listing[Relationship]]:
    """The Spaces that a resource is linked to."""
    return await call.read(resources.relationships, id, query)


@router.get("/resources/{id}/health", "resources:read")
async def health(id: str, call: Call) -> Envelope[ResourceHealth]:
    """Whether a resource is available, lately checked and in use."""
    return await call.read(resources.health, id)


@router.post("/resources/{id}/check", "resources:write")
async def check(id: str, body: Check, call: Call) -> Envelope[Resource]:
    """Say whether a resource is still there."""
    return await call.write(resources.check, id, body)
