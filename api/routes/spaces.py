from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import Envelope
from claimgraph.api.wire.routes import Router
from claimgraph.api.wire.standard import StandardRoutes
from claimgraph.graph.access.paging import Page
from claimgraph.graph.formats.space import exporting, importing
from claimgraph.graph.formats.space.document import DOMAINS, SpaceDocument
from claimgraph.graph.formats.space.importing import ImportedSpace, SpaceImport
from claimgraph.graph.managed.changing import Act
from claimgraph.graph.managed.reading import Listing
from claimgraph.graph.managed.records import Space
from claimgraph.graph.spaces import context_packs, resources, reviews, spaces
from claimgraph.graph.spaces.context_packs import NewPack, PackQuery
from claimgraph.graph.spaces.records import ContextPack
from claimgraph.graph.spaces.resources import Relationship
from claimgraph.graph.spaces.reviews import DueArea, DueQuery, Review
from claimgraph.graph.spaces.spaces import NewSpace, Policies, SpaceEdit, SpaceQuery, Subtype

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


@router.get("/spaces/{id}/subtype", "spaces:read")
async def subtype(id: str, call: Call) -> Envelope[Subtype]:
    """Whether it is a project or an area, with the fields of that type."""
    return await call.read(spaces.subtype, id)


@router.get("/spaces/{id}/policy", "spaces:read")
async def policy(id: str, call: Call) -> Envelope[Policies]:
    """Every rule that work in the Space is under."""
    return await call.read(spaces.policies, id)


@router.get("/spaces/{id}/context-pack", "spaces:read")
async def context_pack(id: str, query: PackQuery, call: Call) -> Envelope[ContextPack]:
    """The current context pack, or an earlier one."""
    return await call.read(context_packs.get, id, query)


@router.post("/spaces/{id}/context-pack", "spaces:write", creates=True)
async def publish_context_pack(id: str, body: NewPack, call: Call) -> Envelope[ContextPack]:
    """Publish the next context pack. Sessions that have begun keep theirs."""
    return await call.write(context_packs.publish, id, body)


@router.post("/spaces/{id}/review", "spaces:write")
async def review(id: str, body: Review, call: Call) -> Envelope[Space]:
    """Say that an area has been reviewed now."""
    return await call.write(reviews.review, id, body)


@router.get("/spaces/due", "spaces:read")
async def due(query: DueQuery, call: Call) -> Envelope[Listing[DueArea]]:
    """The areas that are due for a review, the longest overdue first."""
    return await call.read(reviews.due, query)


@router.get("/spaces/{id}/resources", "resources:read")
async def resources_(id: str, query: Page, call: Call) -> Envelope[Listing[Relationship]]:
    """The resources that are linked to a Space."""
    return await call.read(resources.linked_to, id, query)


@router.get("/spaces/{id}/export", "spaces:read", refuses=(413,))
async def export(id: str, call: Call) -> Envelope[SpaceDocument]:
    """All that the caller can see in a Space, as one document. It takes each part's read scope too."""
    for domain in DOMAINS.values():
        call.caller.require_scope(f"{domain}:read")
    return await call.read(exporting.export_space, id)


@router.post("/spaces/import", "spaces:write", creates=True)
async def import_(body: SpaceImport, call: Call) -> Envelope[ImportedSpace]:
    """Make a new Space from an export. It also takes the write scope of each part that has entries."""
    for part, domain in DOMAINS.items():
        if getattr(body.document, part):
            call.caller.require_scope(f"{domain}:write")
    return await call.perform(importing.import_space, body)
