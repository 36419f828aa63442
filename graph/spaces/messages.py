"""A session's transcript, and the summaries of it."""

from collections.abc import Sequence

from pydantic import Field

from claimgraph.graph.access.caller import Caller, audience_of, audiences_containing
from claimgraph.graph.access.levels import Trust, lower
from claimgraph.graph.access.paging import Page, offset
from claimgraph.graph.access.records import Owned
from claimgraph.graph.errors import Conflict, Invalid, OutOfReach
from claimgraph.graph.evidence.citations import SUPERSEDES, YIELDED
from claimgraph.graph.evidence.lineage import ATTACHED_TO
from claimgraph.graph.inputs import Identifier, Input
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing, reading
from claimgraph.graph.managed.placing import Place, open_space
from claimgraph.graph.managed.reading import Listing, ListQuery
from claimgraph.graph.spaces import sessions
from claimgraph.graph.spaces.records import (
    Attachment,
    LongText,
    Message,
    MessageFields,
    Session,
    SessionSummary,
    slot,
)
from claimgraph.graph.store.protocol import Edge
from claimgraph.graph.store.reader import Reader

OUTSIDE_THE_GRAPH = ("url", "file")


class NewSummary(Input):
    text: LongText
    through_message_id: Identifier | None = Field(
        None, description="The last message that it covers. By default, the latest."
    )


def post(tx: Transaction, caller: Caller, session_id: str, new: MessageFields) -> Message:
    session = sessions.require_open(changing.to_act_on(tx, caller, Session, session_id))
    open_space(tx, caller, str(session.project_id))
    _require_attachable(tx, caller, session, new.attachments)
    return append(tx, session, new, caller.key.max_trust)


def append(
    tx: Transaction, session: Session, new: MessageFields, ceiling: Trust, came_from: Sequence[str] = ()
) -> Message:
    position = session.message_count + 1
    message = changing.drafted(
        tx,
        Message,
        Place.of(session),
        new,
        session_id=session.id,
        position=position,
        ceiling=lower(ceiling, "verified"),
        **_reader(session),
    )
    origins = [Edge(each, YIELDED, message.id) for each in (session.id, *came_from)]
    tx.emit(
        "message.created",
        message,
        {"session_id": session.id, "position": position, "role": message.role},
        add=[message],
        change=[session.but(message_count=position)],
        link=[*changing.containing(message), *origins, *attaching(message)],
        visibility="user-detail",
    )
    return message


def attaching(message: Message) -> list[Edge]:
    refs = {each.ref for each in message.attachments if each.type not in OUTSIDE_THE_GRAPH}
    return [Edge(ref, ATTACHED_TO, message.id) for ref in sorted(refs)]


def transcript(graph: Reader, caller: Caller, session_id: str, page: Page) -> Listing[Message]:
    """A cursor is the position of the last message given."""
    session, after = caller.fetch(graph, Session, session_id), offset(page.cursor)
    through = min(after + page.limit, session.message_count)
    cursor = str(through) if through < session.message_count else None
    return Listing(between(graph, caller, session, after, through), cursor)


def between(graph: Reader, caller: Caller, session: Session, after: int, through: int) -> list[Message]:
    slots = [slot(sessions.holder_of(session, n), n) for n in range(after + 1, through + 1)]
    return sorted(graph.find(Message, "slot", slots, caller.sight), key=lambda message: message.position)


def summarize(tx: Transaction, caller: Caller, session_id: str, new: NewSummary) -> SessionSummary:
    """It comes of the summary before it and of the messages since, so each message is linked only once."""
    session = changing.to_alter(tx, caller, Session, session_id)
    open_space(tx, caller, str(session.project_id))
    if session.status == "archived":
        raise Conflict("The session is archived. Close it before summarizing it.", allowed=["closed"])
    through = sessions.position_in(tx, caller, session, new.through_message_id, "through_message_id")
    if not through:
        raise Conflict("The session has no messages to summarize.")
    earlier = tx.get(SessionSummary, session.summary_id) if session.summary_id else None
    covered = earlier.through if earlier else 0
    if through < covered:
        raise Invalid.field("through_message_id", "comes before the end of the current summary")
    summary = changing.drafted(
        tx, SessionSummary, Place.of(session), new, session_id=session.id, through=through, **_reader(session)
    )
    edges = [Edge(each.id, YIELDED, summary.id) for each in between(tx, caller, session, covered, through)]
    if earlier:
        edges += [Edge(earlier.id, YIELDED, summary.id), Edge(summary.id, SUPERSEDES, earlier.id)]
        changing.revise(
            tx, "session.summary_superseded", earlier, event_class="user-detail", status="superseded"
        )
    tx.emit(
        "session.summarized",
        session,
        {"summary_id": summary.id, "through": through},
        add=[summary],
        change=[session.but(summary_id=summary.id)],
        link=[*changing.containing(summary), *edges],
    )
    return summary


def summaries(graph: Reader, caller: Caller, session_id: str, query: ListQuery) -> Listing[SessionSummary]:
    caller.fetch(graph, Session, session_id)
    return reading.listed(graph, caller, SessionSummary, query, session_id=session_id)


def _reader(session: Session) -> dict[str, str]:
    """What the operator adds to a private session must stay readable by the session's author."""
    return {"actor_id": session.actor_id} if session.visibility == "private" else {}


def _require_attachable(graph: Reader, caller: Caller, session: Session, given: Sequence[Attachment]) -> None:
    named = {n: each for n, each in enumerate(given) if each.type not in OUTSIDE_THE_GRAPH}
    found = graph.get_many(Owned, {each.ref for each in named.values()})
    for n, attachment in named.items():
        record, field = found.get(attachment.ref), f"attachments[{n}].ref"
        if record is None or record.noun != attachment.type or not caller.sees(record):
            raise OutOfReach(field=field)
        if record.project_id not in (None, session.project_id):
            raise Invalid.field(field, "belongs to another Space")
        if audience_of(record) not in audiences_containing(session):
            raise Invalid.field(field, "is a record that not all of the session's readers can see")
