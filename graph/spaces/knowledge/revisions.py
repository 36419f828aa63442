"""Proposing a note or a new text for one, and deciding on it. Only acceptance writes a file."""

from pathlib import PurePosixPath
from typing import Annotated

from pydantic import Field

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.errand import Errand
from claimgraph.graph.access.levels import Trust, outranks
from claimgraph.graph.errors import Conflict, Forbidden, Invalid, OutOfReach
from claimgraph.graph.evidence import curated, endings
from claimgraph.graph.evidence.consolidation import default_ceiling
from claimgraph.graph.evidence.observations import require_assertable
from claimgraph.graph.inputs import ExpectedVersion, Identifier, Input, Prose, text
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.lifecycle import require_version
from claimgraph.graph.managed import changing
from claimgraph.graph.managed.changing import Act
from claimgraph.graph.managed.placing import InSpace, Place, open_space, place_in
from claimgraph.graph.managed.reading import ListQuery
from claimgraph.graph.spaces.custody import Custody, Taker
from claimgraph.graph.spaces.knowledge import versions
from claimgraph.graph.spaces.knowledge.files import LARGEST_NOTE, SUFFIXES, NoteFiles
from claimgraph.graph.spaces.knowledge.indexing import notes_at
from claimgraph.graph.spaces.knowledge.records import PROPOSES, EpistemicType, KnowledgeItem, Revision
from claimgraph.graph.spaces.knowledge.versions import Reading
from claimgraph.graph.spaces.records import Session
from claimgraph.graph.store.protocol import Edge
from claimgraph.graph.store.reader import Reader


class Proposal(Input):
    text: Annotated[str, text(LARGEST_NOTE), Field(description="The whole file, with any front matter.")]
    reason: Prose | None = None
    session_id: Identifier | None = Field(None, description="The session that proposes it.")


class NewNote(Proposal, InSpace):
    path: Prose = Field(description="Where the file will be, under one of the operator's roots.")
    subject_id: Identifier | None = Field(None, description="By default, the Space's id.")
    epistemic_type: EpistemicType | None = Field(
        None, description="If the front matter names none. By default, it follows from who proposes."
    )


class NewRevision(Proposal):
    expected_version: ExpectedVersion = Field(
        description="The version of the note that it was written against."
    )


class Acceptance(Act):
    trust: Trust | None = Field(None, description='Of the new text. By default, "asserted".')


class RevisionQuery(ListQuery):
    item_id: Identifier | None = None


def propose_note(errand: Errand, new: NewNote) -> Revision:
    taker = Taker(errand.caller.principal_id, errand.read(place_in, new), new.subject_id or new.space_id)
    files, custody = NoteFiles(errand), Custody(errand)
    path = custody.name(new.path)
    if not path.lower().endswith(SUFFIXES):
        raise Invalid.field("path", f"must end in {' or '.join(SUFFIXES)}")
    if not path.startswith("/") and any(part.startswith(".") for part in PurePosixPath(path).parts):
        raise Invalid.field("path", "must not be hidden, since hidden files are not indexed")
    errand.read(custody.require_takeable, path, taker)
    files.require_creatable(path)
    return errand.finish(_note_proposed, new, _sound(path, new.text), files.exists(path))


def propose_revision(errand: Errand, item_id: str, new: NewRevision) -> Revision:
    item = errand.read(_writable_note, item_id)
    return errand.finish(_revision_proposed, item_id, new, _sound(item.path, new.text))


def accept(errand: Errand, revision_id: str, act: Acceptance) -> Revision:
    """The file is written first. If the rest then fails, accepting again or indexing finds it there."""
    try:
        revision, item = errand.read(_acceptable, revision_id, act)
    except Conflict:
        # It may be a retry, whose stored reply only the last step can give.
        return errand.finish(_accepted, revision_id, act, None)
    reading, custody = Reading.of(item.path, revision.text), Custody(errand)
    name = custody.name(item.path)
    errand.read(custody.require_writable, name, item, revision.ceiling)
    custody.enter(name, Taker.of(item))
    NoteFiles(errand).replace(name, revision.text, revision.base_sha256)
    return errand.finish(_accepted, revision_id, act, reading)


def reject(tx: Transaction, caller: Caller, revision_id: str, act: Act) -> Revision:
    revision = changing.to_act_on(tx, caller, Revision, revision_id, act)
    item = caller.fetch(tx, KnowledgeItem, revision.item_id)
    caller.require_rank_over(revision, item.trust)
    rejected = changing.revise(
        tx,
        "knowledge.revision_rejected",
        revision,
        act.reason,
        payload={"item_id": item.id},
        status="rejected",
    )
    if item.status == "proposed":
        endings.end(tx, caller, item, "rejected", act.reason)
    return rejected


def restore(tx: Transaction, caller: Caller, item_id: str, act: Act) -> KnowledgeItem:
    item = changing.to_act_on(tx, caller, KnowledgeItem, item_id, act)
    if item.status == "proposed":
        raise Conflict("The knowledge item is proposed, and has no file yet. Accept its revision.")
    if item.file_missing:
        raise Conflict("The knowledge item's file is gone. Put it back, and index its folder.")
    return curated.accept(tx, caller, KnowledgeItem, item_id, act)


def _sound(path: str, proposed: str) -> Reading:
    """A file that is found is taken as it is, but one that we would write can be sent back."""
    if len(proposed.encode()) > LARGEST_NOTE:
        raise Invalid.field("text", f"must be at most {LARGEST_NOTE:,} bytes")
    reading = Reading.of(path, proposed)
    if reading.note.problems:
        raise Invalid(
            f'Field "text" has front matter that cannot be used. {reading.note.problems[0]}', field="text"
        )
    return reading


def _writable_note(graph: Reader, caller: Caller, item_id: str) -> KnowledgeItem:
    item = caller.fetch(graph, KnowledgeItem, item_id)
    caller.require_writable(item)
    return item


def _note_proposed(tx: Transaction, caller: Caller, new: NewNote, reading: Reading, exists: bool) -> Revision:
    place = place_in(tx, caller, new)
    known = notes_at(tx, caller, place, [reading.path]).get(reading.path)
    if known and not known.file_missing:
        raise Conflict("This Space already has a note at that path.", item_id=known.id)
    if exists:
        raise Conflict("There is already a file at that path. Index its folder, then propose a revision.")
    usual: EpistemicType = (
        "personal_observation" if caller.key.principal_kind == "human" else "agent_inference"
    )
    item = versions.drafted(tx, place, new.subject_id or new.space_id, reading, new.epistemic_type or usual)
    item = item.but(ceiling=default_ceiling(caller))
    changing.create(tx, "knowledge.proposed", item, curated.facts(item))
    return _store(tx, caller, item, new, reading)


def _revision_proposed(
    tx: Transaction, caller: Caller, item_id: str, new: NewRevision, reading: Reading
) -> Revision:
    item = _writable_note(tx, caller, item_id)
    open_space(tx, caller, str(item.project_id))
    require_version(item.lifecycle.noun, item.version, new.expected_version)
    if item.stage != "active":
        raise Conflict(f"The knowledge item is {item.status}. Only an accepted one can be revised.")
    if reading.sha256 == item.sha256:
        raise Invalid.field("text", "is what the note already says")
    return _store(tx, caller, item, new, reading)


def _store(tx: Transaction, caller: Caller, item: KnowledgeItem, new: Proposal, reading: Reading) -> Revision:
    revision = changing.drafted(
        tx,
        Revision,
        Place.of(item),
        new,
        subject_id=item.subject_id,
        item_id=item.id,
        sha256=reading.sha256,
        base_sha256=item.sha256,
        ceiling=caller.key.max_trust,
    )
    link = [Edge(revision.id, PROPOSES, item.id)]
    if new.session_id:
        session = tx.get(Session, new.session_id)
        if session is None or not caller.sees(session):
            raise OutOfReach(field="session_id")
        if session.project_id != item.project_id:
            raise Invalid.field("session_id", "belongs to another Space than the note")
        link.append(Edge(session.id, PROPOSES, revision.id))
    return changing.create(tx, "knowledge.revision_proposed", revision, {"item_id": item.id}, link=link)


def _acceptable(
    graph: Reader, caller: Caller, revision_id: str, act: Acceptance
) -> tuple[Revision, KnowledgeItem]:
    revision = caller.fetch(graph, Revision, revision_id)
    item = _writable_note(graph, caller, revision.item_id)
    if revision.actor_id == caller.principal_id and caller.needs_review:
        raise Forbidden("Only a person can accept a revision that they proposed themselves.")
    if act.trust:
        require_assertable(caller, act.trust, "trust")
        if outranks(act.trust, revision.ceiling):
            raise Forbidden(f'The revision was proposed by a key whose ceiling is "{revision.ceiling}".')
    open_space(graph, caller, str(item.project_id))
    if act.expected_version is not None:
        require_version("revision", revision.version, act.expected_version)
    revision.lifecycle.require_move(revision.status, "accepted")
    if item.stage not in ("proposed", "active"):
        raise Conflict(f"The knowledge item is {item.status}, so its file is left as it is.")
    return revision, item


def _accepted(
    tx: Transaction, caller: Caller, revision_id: str, act: Acceptance, written: Reading | None
) -> Revision:
    revision, item = _acceptable(tx, caller, revision_id, act)
    if written is None:
        raise Conflict("The note changed while this request was being served. Send it again.")
    accepted = changing.revise(
        tx,
        "knowledge.revision_accepted",
        revision,
        act.reason,
        payload={"item_id": item.id},
        status="accepted",
    )
    if item.sha256 != written.sha256:
        trust = revision.ceiling if outranks("asserted", revision.ceiling) else act.trust
        versions.take_next(tx, caller, item, written, trust, act.reason or revision.reason)
    return accepted
