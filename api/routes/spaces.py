from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import Envelope
from claimgraph.api.wire.routes import Router
from claimgraph.api.wire.standard import StandardRoutes
from claimgraph.graph.managed.changing import Act
from claimgraph.graph.managed.records import Space
from claimgraph.graph.spaces import spaces
from claimgraph.graph.spaces.spaces import NewSpace, SpaceEdit, SpaceQuery

router = Router("spaces")

standard = StandardRoutes(router, "/spaces", Space)
standard.get()
standard.list(SpaceQuery)
standard.history()


@router.post("/spaces", "spaces:write", creates=True)
async def create(body: NewSpace, call: Call) -> Envelope[Space]:
    """Create a project, which has an end, or an area, which is kept up."""
    return await call.write(spaces.create, body)


@router.patch("/spaces/{id}", "spaces:write")
async def update(id: str, body: SpaceEdit, call: Call) -> Envelope[Space]:
    """Edit a Space. Its policies and links are for its creator, an admin or an owner to change."""
    return await call.write(spaces.update, id, body)


@router.post("/spaces/{id}/archive", "spaces:write")
async def archive(id: str, body: Act, call: Call) -> Envelope[Space]:
    """Close a Space to new records. What it holds stays readable."""
    return await call.write(spaces.set_status, id, "archived", body)


@router.post("/spaces/{id}/restore", "spaces:write")
async def restore(id: str, body: Act, call: Call) -> Envelope[Space]:
    """Open an archived Space again."""
    return await call.write(spaces.set_status, id, "active", body)
