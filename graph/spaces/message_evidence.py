"""Citing a message. It yields an observation, on which claims and memories can rest as on any other."""

from pydantic import Field

from claimgraph.graph.access.caller import Caller, audience_of
from claimgraph.graph.access.levels import Trust, Visibility, lower, outranks
from claimgraph.graph.errors import Conflict, Forbidden
from claimgraph.graph.evidence import observations
from claimgraph.graph.evidence.citations import YIELDED
from claimgraph.graph.evidence.records import Observation, ObservationKind, fingerprint
from claimgraph.graph.evidence.views import ObservationView
from claimgraph.graph.inputs import Identifier, Input
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed.changing import require_out_of_trash
from claimgraph.graph.managed.placing import open_space
from claimgraph.graph.spaces.records import Message, MessageRole, Session
from claimgraph.graph.spaces.sessions import no_wider_than
from claimgraph.graph.store.protocol import Edge

_AS_EVIDENCE: dict[MessageRole, tuple[ObservationKind, Trust]] = {
    "user": ("user_statement", "asserted"),
    "tool": ("tool_result", "asserted"),
    "system": ("system_event", "asserted"),
    "assistant": ("system_event", "unverified"),
}


class Citing(Input):
    subject_id: Identifier | None = Field(None, description="By default, the Space's id.")
    trust: Trust | None = Field(None, description='By default "asserted", or for an assistant "unverified".')
    visibility: Visibility | None = Field(None, description="At most, and by default, the message's.")


def cite(tx: Transaction, caller: Caller, message_id: str, asked: Citing) -> ObservationView:
    message = caller.fetch(tx, Message, message_id)
    if message.erased_at:
        raise Conflict("The message has been erased, and can no longer be cited.")
    if session := tx.get(Session, message.session_id):
        require_out_of_trash(session)
    space = open_space(tx, caller, str(message.project_id))
    place, subject_id = no_wider_than(message, asked.visibility), asked.subject_id or space.id
    kind, usual = _AS_EVIDENCE[message.role]
    trust = asked.trust or lower(lower(usual, message.ceiling), caller.key.max_trust)
    observations.require_assertable(caller, trust, "trust")
    if outranks(trust, message.ceiling):
        raise Forbidden(f'The message was posted by a key whose ceiling is "{message.ceiling}".')
    draft = Observation(
        id=Observation.new_id(),
        actor_id=caller.principal_id,
        subject_id=subject_id,
        trust=trust,
        kind=kind,
        content=message.text,
        # The session is the source, so saying a thing twice in it does not make two origins.
        source_type="session",
        source_ref=message.session_id,
        source_id=message.id,
        occurred_at=message.created_at,
        ingested_at=tx.now,
        **place._asdict(),
    )
    (stored,) = observations.append(tx, [draft.but(fingerprint=citation_print(message.id, draft))])
    tx.recognized = tx.notes["replayed"] = stored.id != draft.id
    if stored.id == draft.id:
        # About the observation, which may be narrower than the message.
        link = [Edge(message.id, YIELDED, stored.id)]
        tx.emit("message.cited", stored, {"message_id": message.id}, link=link, visibility="user-detail")
    return ObservationView.of(stored)


def citation_print(message_id: str, observation: Observation) -> str:
    """The same whoever cites it, so that a colleague's repeat cannot get round a retraction."""
    return fingerprint(
        "message", message_id, observation.subject_id, observation.trust, audience_of(observation)
    )
