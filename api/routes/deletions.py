from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import Envelope
from claimgraph.api.wire.routes import Router
from claimgraph.graph.access.paging import Page
from claimgraph.graph.erasure import deleting, putting_away
from claimgraph.graph.erasure.deleting import Deleted, Deletion, Preview
from claimgraph.graph.erasure.putting_away import Restored, Trashed
from claimgraph.graph.managed.reading import Listing

router = Router("deletions")


@router.get("/nodes/{id}/deletion", "deletions:read")
async def preview(id: str, call: Call) -> Envelope[Preview]:
    """How a record can be deleted, what depends on it, and where its text would live on."""
    return await call.read(deleting.preview_of, id)


@router.post("/nodes/{id}/deletion", "deletions:write")
async def create(id: str, body: Deletion, call: Call) -> Envelope[Deleted]:
    """Unlink, archive, trash or securely delete a record. The last also needs `deletions:erase`."""
    if body.mode == "secure":
        call.caller.require_scope("deletions:erase")
    return await call.perform(deleting.delete, id, body)


@router.get("/trash", "deletions:read")
async def list_(query: Page, call: Call) -> Envelope[Listing[Trashed]]:
    """What is in the trash."""
    return await call.read(putting_away.in_trash, query)


@router.post("/trash/{id}/restore", "deletions:write")
async def restore(id: str, call: Call) -> Envelope[Restored]:
    """Take a record out of the trash."""
    return await call.write(putting_away.restore, id)
