"""Storing a document's sessions, with their messages and summaries."""

from claimgraph.graph.access.levels import lower, narrowest
from claimgraph.graph.errors import Invalid
from claimgraph.graph.evidence.citations import SUPERSEDES, YIELDED
from claimgraph.graph.formats.space.arrival import Arrival
from claimgraph.graph.formats.space.document import MessageEntry, SessionEntry
from claimgraph.graph.managed import changing
from claimgraph.graph.managed.placing import Place
from claimgraph.graph.spaces.messages import OUTSIDE_THE_GRAPH, attaching
from claimgraph.graph.spaces.records import Attachment, Message, Session, SessionSummary
from claimgraph.graph.spaces.sessions import holder_of, inheritance
from claimgraph.graph.store.protocol import Edge

Transcripts = dict[tuple[str, int], str]
"""The id of each message, by its session and position."""


def store_sessions(arrival: Arrival) -> list[Edge]:
    """Gives the edges from attachments, which must wait until those are stored."""
    attached: list[Edge] = []
    stored: dict[str | None, Session] = {}
    transcripts: Transcripts = {}
    for n, entry in enumerate(arrival.document.sessions):
        path = f"document.sessions[{n}]"
        session = _session(arrival, entry, stored.get(entry.parent_id), path)
        messages = [
            arrival.drafted(
                Message,
                Place.of(session),
                each,
                session_id=session.id,
                position=position,
                attachments=_attachments(arrival, each),
                created_at=each.created_at,
                ceiling=lower(each.ceiling, arrival.caller.key.max_trust),
            )
            for position, each in enumerate(entry.messages, entry.inherited + 1)
        ]
        transcripts |= {(session.id, each.position): each.id for each in messages}
        summaries, edges = _summaries(arrival, entry, session, transcripts, path)
        session = stored[entry.id] = session.but(summary_id=summaries[-1].id if summaries else None)
        records = [session, *messages, *summaries]
        edges += [edge for record in records for edge in changing.containing(record)]
        edges += [Edge(session.id, YIELDED, each.id) for each in messages]
        forks = [transcripts[each.session_id, each.through] for each in session.inherits[-1:]]
        edges += [Edge(each, YIELDED, session.id) for each in (session.parent_id, *forks) if each]
        attached += [edge for each in messages for edge in attaching(each)]
        arrival.tx.emit("session.imported", session, {"status": session.status}, add=records, link=edges)
    return attached


def _session(arrival: Arrival, entry: SessionEntry, parent: Session | None, path: str) -> Session:
    if entry.parent_id and not parent:
        raise Invalid.field(f"{path}.parent_id", "names no earlier session in the document")
    if entry.inherited > (parent.message_count if parent else 0):
        raise Invalid.field(f"{path}.inherited", "is more messages than its parent has")
    if entry.context_pack_version > len(arrival.document.context_packs):
        raise Invalid.field(f"{path}.context_pack_version", "names no context pack in the document")
    place = arrival.place(entry)
    return arrival.drafted(
        Session,
        place._replace(visibility=narrowest([place.visibility, (parent or place).visibility])),
        entry,
        parent_id=parent and parent.id,
        inherits=inheritance(parent, entry.inherited) if parent else [],
        message_count=entry.inherited + len(entry.messages),
        created_at=entry.created_at,
        ceiling=arrival.caller.key.max_trust,
        # Two sessions must never write to one context window.
        backend_handles=[],
    )


def _attachments(arrival: Arrival, message: MessageEntry) -> list[Attachment]:
    kept = []
    for each in message.attachments:
        if each.type in OUTSIDE_THE_GRAPH:
            kept.append(each)
        elif (
            not message.erased_at and each.ref in arrival.types and arrival.types[each.ref].noun == each.type
        ):
            kept.append(each.model_copy(update={"ref": arrival.ids[each.ref]}))
        else:
            arrival.dropped["attachments"] += 1
    return kept


def _summaries(
    arrival: Arrival, entry: SessionEntry, session: Session, transcripts: Transcripts, path: str
) -> tuple[list[SessionSummary], list[Edge]]:
    summaries: list[SessionSummary] = []
    edges: list[Edge] = []
    for n, each in enumerate(entry.summaries):
        covered = summaries[-1].through if summaries else 0
        if not covered <= each.through <= session.message_count:
            problem = f"must be from {covered or 1} to {session.message_count}, the session's last message"
            raise Invalid.field(f"{path}.summaries[{n}].through", problem)
        status = "active" if n == len(entry.summaries) - 1 else "superseded"
        summary = arrival.drafted(
            SessionSummary, Place.of(session), each, session_id=session.id, status=status
        )
        for position in range(covered + 1, each.through + 1):
            edges.append(Edge(transcripts[holder_of(session, position), position], YIELDED, summary.id))
        for earlier in summaries[-1:]:
            edges += [Edge(earlier.id, YIELDED, summary.id), Edge(summary.id, SUPERSEDES, earlier.id)]
        summaries.append(summary)
    return summaries, edges
