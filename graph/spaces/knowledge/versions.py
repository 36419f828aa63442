"""Taking a file's text into the graph, whether it was found on disk or just written there."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.levels import Trust, lower
from claimgraph.graph.evidence import curated, endings, observations
from claimgraph.graph.evidence.citations import (
    SUPPORTS,
    YIELDED,
    Citation,
    citations_in,
    citing,
    with_sources,
)
from claimgraph.graph.evidence.consolidation import DEFAULT_CONFIDENCE, default_ceiling
from claimgraph.graph.evidence.records import Evidence, Observation
from claimgraph.graph.evidence.staleness import set_stale
from claimgraph.graph.evidence.standing import standing
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing
from claimgraph.graph.managed.placing import Place
from claimgraph.graph.spaces.knowledge.files import digest
from claimgraph.graph.spaces.knowledge.markdown import Note, cut, read_note, wording
from claimgraph.graph.spaces.knowledge.records import EpistemicType, FileVersion, KnowledgeItem, Revision
from claimgraph.graph.store.filters import ANYTHING
from claimgraph.graph.store.protocol import Edge, Event

LONGEST_CONTENT = 32_000
LONGEST_REF = 200


class Reading(NamedTuple):
    """Made outside the transaction, since parsing takes time."""

    path: str
    text: str
    sha256: str
    note: Note

    @classmethod
    def of(cls, path: str, text: str) -> "Reading":
        return cls(path, text, digest(text), read_note(path, text))


def drafted(
    tx: Transaction, place: Place, subject_id: str, reading: Reading, usual_type: EpistemicType
) -> KnowledgeItem:
    return changing.drafted(
        tx,
        KnowledgeItem,
        place,
        subject_id=subject_id,
        path=reading.path,
        trust="unverified",
        ceiling="unverified",
        confidence=DEFAULT_CONFIDENCE,
        valid_from=tx.now,
        **_fields(reading.note, usual_type),
    )


def take_first(
    tx: Transaction, caller: Caller, draft: KnowledgeItem, reading: Reading, trust: Trust | None
) -> KnowledgeItem:
    item, citation = _supported(tx, caller, draft, reading, trust, [])
    return changing.create(tx, "knowledge.accepted", item, curated.facts(item), link=[citation.edge])


def take_next(
    tx: Transaction,
    caller: Caller,
    item: KnowledgeItem,
    reading: Reading,
    trust: Trust | None,
    reason: str | None = None,
) -> KnowledgeItem:
    """The note now rests on the new text. Whatever else rested on the old one becomes stale."""
    cited = citations_in(with_sources(tx, [item.id]))[item.id]
    replaced = [each for each in cited if (each.source.id, each.edge.type) == (item.observation_id, SUPPORTS)]
    others = [each for each in cited if each not in replaced]
    # Saving the same words with other line endings makes nothing stale.
    kept = replaced[0].source if replaced and _says_the_same(tx, item, reading) else None
    revised, citation = _supported(tx, caller, item, reading, trust, others, kept)
    revised = endings.acted_on(tx, revised, reason, version=item.version + 1)
    event = tx.emit(
        "knowledge.updated" if item.stage == "active" else "knowledge.accepted",
        revised,
        curated.facts(revised),
        change=[revised],
        link=[] if kept else [citation.edge],
        unlink=[] if kept else [each.edge for each in replaced],
    )
    flag_text(tx, item, event, stale=not kept)
    conflict_revisions(tx, revised, event)
    # It may have cited a claim that rested on its own old text.
    return caller.fetch(tx, KnowledgeItem, item.id)


def flag_unfollowed(tx: Transaction, item: KnowledgeItem, reading: Reading | None) -> None:
    """A note that was put away gets no new versions, but claims may still rest on its last one."""
    stale = reading is None or not _says_the_same(tx, item, reading)
    observation = tx.get(Observation, str(item.observation_id))
    if observation and bool(observation.stale) != stale:
        set_stale(
            tx, [observation], tx.emit("knowledge.file_changed", item, visibility="user-detail"), stale=stale
        )


def flag_text(tx: Transaction, item: KnowledgeItem, cause: Event, *, stale: bool) -> None:
    found = tx.get_many(Observation, [item.observation_id] if item.observation_id else [])
    set_stale(tx, found.values(), cause, stale=stale)


def conflict_revisions(tx: Transaction, item: KnowledgeItem, cause: Event) -> None:
    """Those that were written against another text than the file now has. Their own text is kept."""
    for revision in tx.find(Revision, "item_id", [item.id], ANYTHING.where(status="proposed")):
        if item.sha256 not in (revision.base_sha256, revision.sha256):
            payload = {"item_id": item.id}
            changing.revise(
                tx,
                "knowledge.revision_conflicted",
                revision,
                payload=payload,
                cause=cause,
                status="conflicted",
            )


def source_ref(path: str) -> str:
    """Short enough to be named in a retraction."""
    return path if len(path) <= LONGEST_REF else f"{digest(path)[:16]}…{path[17 - LONGEST_REF :]}"


def _says_the_same(tx: Transaction, item: KnowledgeItem, reading: Reading) -> bool:
    before = tx.get(FileVersion, str(item.file_version_id))
    return before is not None and wording(before.text) == wording(reading.text)


def _fields(note: Note, usual_type: EpistemicType) -> dict[str, Any]:
    epistemic_type = note.epistemic_type or usual_type
    kind = "decision" if epistemic_type == "decision" else "semantic_fact"
    return note._asdict() | {"epistemic_type": epistemic_type, "kind": kind}


def _supported(
    tx: Transaction,
    caller: Caller,
    item: KnowledgeItem,
    reading: Reading,
    trust: Trust | None,
    others: Sequence[Citation],
    observation: Evidence | None = None,
) -> tuple[KnowledgeItem, Citation]:
    """A text is as trusted as whoever takes it in says, whatever the text before it was."""
    # A private record's audience is its author.
    author = item.actor_id if item.visibility == "private" else caller.principal_id
    beside: dict[str, Any] = {"actor_id": author, "subject_id": item.subject_id, **Place.of(item)._asdict()}
    version = FileVersion(
        id=FileVersion.new_id(),
        item_id=item.id,
        path=item.path,
        sha256=reading.sha256,
        text=reading.text,
        created_at=tx.now,
        **beside,
    )
    if observation is None:
        observation = Observation(
            id=Observation.new_id(),
            trust=trust or lower("asserted", caller.key.max_trust),
            kind="imported_source",
            content=cut(reading.text if reading.text.strip() else reading.note.title, LONGEST_CONTENT),
            source_type="note",
            source_ref=source_ref(item.path),
            metadata=curated.LABELS.get(reading.note.sensitivity),
            ingested_at=tx.now,
            **beside,
        )
        (observation,) = observations.append(tx, [observation])
    yielded = [Edge(version.id, YIELDED, observation.id)]
    tx.add("knowledge.file_read", version, {"item_id": item.id}, link=yielded, visibility="user-detail")
    citation = Citation(observation, citing(observation.id, "supports", item.id))
    ceiling = trust or default_ceiling(caller)
    supported = item.but(
        ceiling=ceiling,
        sha256=reading.sha256,
        file_version_id=version.id,
        observation_id=observation.id,
        file_missing=False,
        **_fields(reading.note, item.epistemic_type),
        **standing(ceiling, [*others, citation])._asdict(),
    )
    return supported, citation
