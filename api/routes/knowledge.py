from claimgraph.api.wire.call import Call
from claimgraph.api.wire.curated import CuratedRoutes
from claimgraph.api.wire.envelope import Envelope
from claimgraph.api.wire.routes import Router
from claimgraph.api.wire.standard import StandardRoutes
from claimgraph.graph.access.paging import Page
from claimgraph.graph.managed.changing import Act
from claimgraph.graph.managed.reading import Listing
from claimgraph.graph.spaces.knowledge import indexing, links, reading, revisions
from claimgraph.graph.spaces.knowledge.indexing import Indexed, Indexing
from claimgraph.graph.spaces.knowledge.links import Connection
from claimgraph.graph.spaces.knowledge.reading import KnowledgeQuery, Tag, TagQuery, TextQuery
from claimgraph.graph.spaces.knowledge.records import FileVersion, KnowledgeItem, Revision
from claimgraph.graph.spaces.knowledge.revisions import Acceptance, NewNote, NewRevision, RevisionQuery

router = Router("knowledge")

standard = CuratedRoutes(router, "/knowledge", KnowledgeItem)
standard.get()
standard.history()
standard.put_away("delete", "deleted")
standard.supersede()
standard.evidence()

proposed = StandardRoutes(router, "/knowledge/revisions", Revision)
proposed.get("get_revision")
proposed.list(RevisionQuery, "list_revisions")


@router.post("/knowledge/index", "knowledge:write")
async def index(body: Indexing, call: Call) -> Envelope[Indexed]:
    """Take in a folder of notes as it is now. No file is changed."""
    return await call.perform(indexing.index, body)


@router.get("/knowledge", "knowledge:read")
async def query(query: KnowledgeQuery, call: Call) -> Envelope[Listing[KnowledgeItem]]:
    """Live notes, or those in the status that is named: oldest first or, with `q`, best match first."""
    return await call.read(reading.query, call.index, query)


@router.get("/knowledge/tags", "knowledge:read")
async def tags(query: TagQuery, call: Call) -> Envelope[Listing[Tag]]:
    """Each tag, with how many live notes have it."""
    return await call.read(reading.tags, query)


@router.get("/knowledge/{id}/text", "knowledge:read")
async def text(id: str, query: TextQuery, call: Call) -> Envelope[FileVersion]:
    """The exact text of a note's file, at any version."""
    return await call.read(reading.text_of, id, query)


@router.get("/knowledge/{id}/links", "knowledge:read")
async def links_(id: str, query: Page, call: Call) -> Envelope[Listing[Connection]]:
    """A note's links, and where each leads."""
    return await call.read(links.links, id, query)


@router.get("/knowledge/{id}/backlinks", "knowledge:read")
async def backlinks(id: str, query: Page, call: Call) -> Envelope[Listing[Connection]]:
    """The links that lead to a note, and where each comes from."""
    return await call.read(links.backlinks, id, query)


@router.post("/knowledge", "knowledge:write", creates=True)
async def propose(body: NewNote, call: Call) -> Envelope[Revision]:
    """Propose a new note. Its file is written when the revision that this gives is accepted."""
    return await call.perform(revisions.propose_note, body)


@router.post("/knowledge/{id}/revisions", "knowledge:write", creates=True)
async def propose_revision(id: str, body: NewRevision, call: Call) -> Envelope[Revision]:
    """Propose a new text for a note."""
    return await call.perform(revisions.propose_revision, id, body)


@router.post("/knowledge/revisions/{id}/accept", "knowledge:write")
async def accept_revision(id: str, body: Acceptance, call: Call) -> Envelope[Revision]:
    """Write a revision to the note's file, unless the file has changed since it was proposed."""
    return await call.perform(revisions.accept, id, body)


@router.post("/knowledge/revisions/{id}/reject", "knowledge:write")
async def reject_revision(id: str, body: Act, call: Call) -> Envelope[Revision]:
    """Turn down a revision, and with it a note that was only proposed."""
    return await call.write(revisions.reject, id, body)


@router.post("/knowledge/{id}/restore", "knowledge:write")
async def restore(id: str, body: Act, call: Call) -> Envelope[KnowledgeItem]:
    """Bring back a note that was deleted."""
    return await call.write(revisions.restore, id, body)
