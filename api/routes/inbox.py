from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import Envelope
from claimgraph.api.wire.routes import Router
from claimgraph.api.wire.standard import StandardRoutes
from claimgraph.graph.managed.changing import Act
from claimgraph.graph.managed.reading import Listing, ListQuery
from claimgraph.graph.spaces import inbox
from claimgraph.graph.spaces.inbox import Correction, Dispatch
from claimgraph.graph.spaces.records import Capture, InboxItem

router = Router("inbox")

standard = StandardRoutes(router, "/inbox", InboxItem)
standard.get()
standard.history()
standard.move("keep", "kept", "inbox.kept")
standard.move("archive", "archived", "inbox.archived")


@router.post("/inbox", "inbox:write", creates=True)
async def capture(body: Capture, call: Call) -> Envelope[InboxItem]:
    """Note something down, privately, before deciding where it belongs."""
    return await call.write(inbox.capture, body)


@router.get("/inbox", "inbox:read")
async def list_(query: ListQuery, call: Call) -> Envelope[Listing[InboxItem]]:
    """The caller's items, oldest first."""
    return await call.read(inbox.listed, query)


@router.post("/inbox/{id}/propose-route", "inbox:write")
async def propose_route(id: str, body: Act, call: Call) -> Envelope[InboxItem]:
    """Propose a Space and a session type, with the reason. It also takes `spaces:read`."""
    call.caller.require_scope("spaces:read")
    return await call.perform(inbox.propose_route, call.index, id, body)


@router.post("/inbox/{id}/correct", "inbox:write")
async def correct(id: str, body: Correction, call: Call) -> Envelope[InboxItem]:
    """Choose another Space or session type."""
    return await call.write(inbox.correct, id, body)


@router.post("/inbox/{id}/dispatch", "inbox:write")
async def dispatch(id: str, body: Dispatch, call: Call) -> Envelope[InboxItem]:
    """Start a session with the item as its first message. It also takes `sessions:write`."""
    call.caller.require_scope("sessions:write")
    return await call.write(inbox.dispatch, id, body)
