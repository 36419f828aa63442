"""Sessions. Each is bound, for good, to one Space and one version of its context pack."""

from typing import Annotated

from pydantic import Field

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.levels import VISIBILITY_RANK, Visibility
from claimgraph.graph.access.records import Owned
from claimgraph.graph.errors import Conflict, Invalid
from claimgraph.graph.evidence.citations import YIELDED
from claimgraph.graph.inputs import Identifier, Input, Whole
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing
from claimgraph.graph.managed.changing import Act, edit_of
from claimgraph.graph.managed.placing import InSpace, Place, named_space, open_space, place_in
from claimgraph.graph.managed.reading import ListQuery
from claimgraph.graph.spaces.records import Message, Session, SessionFields, SessionType, Stretch, slot
from claimgraph.graph.store.protocol import Edge

DEEPEST_BRANCH = 100


class NewSession(InSpace, SessionFields):
    type: SessionType = "discussion"
    context_pack_version: Annotated[int, Field(ge=0), Whole] | None = Field(
        None, description="By default, the Space's current one."
    )


class SessionEdit(edit_of(SessionFields)):  # type: ignore[misc]
    pass


class SessionQuery(ListQuery):
    type: SessionType | None = None
    parent_id: Identifier | None = None


class NewType(Act):
    type: SessionType


class NewBranch(Input):
    message_id: Identifier | None = Field(None, description="The last one to share. By default, the latest.")
    title: Identifier | None = None
    type: SessionType | None = None
    visibility: Visibility | None = Field(None, description="At most, and by default, the parent's.")


def create(tx: Transaction, caller: Caller, new: NewSession) -> Session:
    place, latest = place_in(tx, caller, new), named_space(tx, caller, new.space_id).context_pack_version
    pack = latest if new.context_pack_version is None else new.context_pack_version
    if pack > latest:
        raise Invalid.field("context_pack_version", f"must be at most {latest}, the Space's current one")
    session = changing.drafted(
        tx, Session, place, new, context_pack_version=pack, ceiling=caller.key.max_trust
    )
    return changing.create(tx, "session.created", session, {"type": session.type})


def branch(tx: Transaction, caller: Caller, parent_id: str, new: NewBranch) -> Session:
    """Nothing is copied, and the parent is only read. Its backend handles name a context window, and stay."""
    parent = changing.require_out_of_trash(caller.fetch(tx, Session, parent_id))
    open_space(tx, caller, str(parent.project_id))
    through = position_in(tx, caller, parent, new.message_id, "message_id")
    session = changing.drafted(
        tx,
        Session,
        no_wider_than(parent, new.visibility),
        title=new.title or parent.title,
        type=new.type or parent.type,
        context_pack_version=parent.context_pack_version,
        parent_id=parent.id,
        inherits=inheritance(parent, through),
        message_count=through,
        ceiling=caller.key.max_trust,
    )
    fork = tx.find(Message, "slot", [slot(holder_of(parent, through), through)] if through else [])
    link = [Edge(source.id, YIELDED, session.id) for source in (parent, *fork)]
    facts = {"type": session.type, "inherited": through}
    return changing.create(tx, "session.created", session, facts, link=link)


def inheritance(parent: Session, through: int) -> list[Stretch]:
    shared = [each for each in parent.inherits if each.through < through]
    if len(shared) >= DEEPEST_BRANCH:
        raise Conflict(f"Branches go at most {DEEPEST_BRANCH} deep. Start a new session from a summary.")
    return [*shared, Stretch(session_id=holder_of(parent, through), through=through)] if through else []


def holder_of(session: Session, position: int) -> str:
    """The session in which the message at this place of a transcript was posted."""
    return next((each.session_id for each in session.inherits if position <= each.through), session.id)


def position_in(tx: Transaction, caller: Caller, session: Session, message_id: str | None, field: str) -> int:
    """That of the named message, or else of the last."""
    if message_id is None:
        return session.message_count
    message = caller.fetch(tx, Message, message_id)
    if holder_of(session, message.position) != message.session_id:
        raise Invalid.field(field, "is not in this session's transcript")
    return message.position


def no_wider_than(record: Owned, asked: Visibility | None) -> Place:
    if asked and VISIBILITY_RANK[asked] > VISIBILITY_RANK[record.visibility]:
        raise Invalid.field(
            "visibility", f'may not be wider than the {record.noun}\'s, "{record.visibility}"'
        )
    if asked == "team" and record.workspace_id is None:
        raise Invalid.field("visibility", f'cannot be "team", since the {record.noun} is in no workspace')
    return Place.of(record)._replace(visibility=asked or record.visibility)


def set_type(tx: Transaction, caller: Caller, session_id: str, new: NewType) -> Session:
    session = require_open(changing.to_alter(tx, caller, Session, session_id, new))
    if new.type == session.type:
        return session
    return changing.revise(tx, "session.updated", session, new.reason, type=new.type)


def resume(tx: Transaction, caller: Caller, session_id: str, act: Act) -> Session:
    session = changing.to_alter(tx, caller, Session, session_id, act)
    open_space(tx, caller, str(session.project_id))
    return changing.revise(tx, "session.resumed", session, act.reason, status="open")


def require_open(session: Session) -> Session:
    if session.status != "open":
        raise Conflict(
            f"The session is {session.status}. Resume it, or branch from it.",
            allowed=list(session.lifecycle.moves[session.status]),
        )
    return session
