from claimgraph.api.wire.call import Call
from claimgraph.api.wire.envelope import Envelope
from claimgraph.api.wire.routes import Router
from claimgraph.api.wire.standard import StandardRoutes
from claimgraph.graph.access.paging import Page
from claimgraph.graph.evidence.views import ObservationView
from claimgraph.graph.managed.changing import Act
from claimgraph.graph.managed.reading import Listing, ListQuery
from claimgraph.graph.spaces import message_evidence, messages, sessions
from claimgraph.graph.spaces.message_evidence import Citing
from claimgraph.graph.spaces.messages import NewSummary
from claimgraph.graph.spaces.records import Message, MessageFields, Session, SessionSummary
from claimgraph.graph.spaces.sessions import NewBranch, NewSession, NewType, SessionEdit, SessionQuery

router = Router("sessions")

standard = StandardRoutes(router, "/sessions", Session)
standard.get()
standard.list(SessionQuery)
standard.update(SessionEdit)
standard.move("close", "closed", "session.closed")
standard.move("archive", "archived", "session.archived")
StandardRoutes(router, "/messages", Message).get("get_message")


@router.post("/sessions", "sessions:write", creates=True)
async def create(body: NewSession, call: Call) -> Envelope[Session]:
    """Start a session in a Space, on one version of its context pack."""
    return await call.write(sessions.create, body)


@router.post("/sessions/{id}/type", "sessions:write")
async def type_(id: str, body: NewType, call: Call) -> Envelope[Session]:
    """Change an open session's type."""
    return await call.write(sessions.set_type, id, body)


@router.post("/sessions/{id}/resume", "sessions:write")
async def resume(id: str, body: Act, call: Call) -> Envelope[Session]:
    """Open a closed session again, on the context pack that it had."""
    return await call.write(sessions.resume, id, body)


@router.post("/sessions/{id}/branch", "sessions:write", creates=True)
async def branch(id: str, body: NewBranch, call: Call) -> Envelope[Session]:
    """Start a session that shares this one's transcript up to a message."""
    return await call.write(sessions.branch, id, body)


@router.get("/sessions/{id}/messages", "sessions:read")
async def messages_(id: str, query: Page, call: Call) -> Envelope[Listing[Message]]:
    """The transcript in order, with what a branch inherits."""
    return await call.read(messages.transcript, id, query)


@router.post("/sessions/{id}/messages", "sessions:write", creates=True)
async def post_message(id: str, body: MessageFields, call: Call) -> Envelope[Message]:
    """Add a message to an open session."""
    return await call.write(messages.post, id, body)


@router.get("/sessions/{id}/summaries", "sessions:read")
async def summaries(id: str, query: ListQuery, call: Call) -> Envelope[Listing[SessionSummary]]:
    """A session's summaries, oldest first."""
    return await call.read(messages.summaries, id, query)


@router.post("/sessions/{id}/summaries", "sessions:write", creates=True)
async def summarize(id: str, body: NewSummary, call: Call) -> Envelope[SessionSummary]:
    """Record a summary of the transcript so far. It supersedes the one before."""
    return await call.write(messages.summarize, id, body)


@router.post("/messages/{id}/cite", "observations:write", creates=True)
async def cite_message(id: str, body: Citing, call: Call) -> Envelope[ObservationView]:
    """Make a message evidence. It also takes `sessions:read`."""
    call.caller.require_scope("sessions:read")
    return await call.write(message_evidence.cite, id, body)
