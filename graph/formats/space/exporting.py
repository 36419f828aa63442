"""What a caller can see of a Space, as it stands now."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from pydantic import BaseModel

from claimgraph.graph import clock
from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.records import Owned
from claimgraph.graph.errors import TooLarge
from claimgraph.graph.evidence.citations import ECHOES, RELATIONS, YIELDED, remarks_on
from claimgraph.graph.evidence.records import Belief, Claim, Evidence, Observation
from claimgraph.graph.evidence.views import stored_metadata
from claimgraph.graph.formats.selection import BATCH, batches
from claimgraph.graph.formats.space import document
from claimgraph.graph.formats.space.contents import Contents
from claimgraph.graph.formats.space.document import SpaceDocument
from claimgraph.graph.managed.records import Space
from claimgraph.graph.spaces import resources
from claimgraph.graph.spaces.knowledge.records import FileVersion, KnowledgeItem, Revision
from claimgraph.graph.spaces.memory.records import Memory
from claimgraph.graph.spaces.records import ContextPack, Message, PackFields, Session, SessionSummary
from claimgraph.graph.spaces.sources.records import SourceBinding, SourceRecord
from claimgraph.graph.store.protocol import Edge
from claimgraph.graph.store.reader import Reader

B = TypeVar("B", bound=Belief)
E = TypeVar("E", bound=BaseModel)
R = TypeVar("R", Message, SessionSummary)

MOST_IN_MEMORY = 100_000
_BULK = (Observation, Claim, Memory, KnowledgeItem, Message)


def export_space(graph: Reader, caller: Caller, space_id: str) -> SpaceDocument:
    """Whole and in memory, so it has a limit that `saving` has not."""
    caller.fetch(graph, Space, space_id)
    if sum(graph.count(model, "project_id", [space_id], caller.sight) for model in _BULK) > MOST_IN_MEMORY:
        raise TooLarge(
            f"This Space holds more than {MOST_IN_MEMORY:,} records. Use `claimgraph space export` for it."
        )
    export = Export(graph, caller, space_id)
    parts = {name: list(entries) for name, entries in export.parts().items()}
    return export.empty_document().model_copy(update=parts)


class Export:
    def __init__(self, graph: Reader, caller: Caller, space_id: str) -> None:
        self._graph, self._caller, self._space = graph, caller, caller.fetch(graph, Space, space_id)
        self._contents = Contents(graph, caller, space_id)

    def empty_document(self) -> SpaceDocument:
        return SpaceDocument(
            format="claimgraph.space",
            format_version=document.FORMAT_VERSION,
            exported_at=clock.now(),
            view=self._caller.view,
            left_out=self._contents.left_out,
            space=_entry(document.SpaceEntry, self._space),
        )

    def parts(self) -> dict[str, Iterator[BaseModel]]:
        """The document's lists, each read from the store as it is taken."""
        return {
            "context_packs": (_entry(PackFields, pack) for pack in self._contents.every(ContextPack)),
            "resources": self._resources(),
            "sessions": self._sessions(),
            "sources": self._bindings(),
            "observations": self._observations(),
            "claims": (
                _entry(document.ClaimEntry, claim, metadata=stored_metadata(claim.metadata), **ties)
                for claim, ties in self._beliefs(Claim)
            ),
            "memories": (_entry(document.MemoryEntry, each, **ties) for each, ties in self._beliefs(Memory)),
            "knowledge": self._notes(),
        }

    def _resources(self) -> Iterator[document.ResourceEntry]:
        related = resources.related(self._graph, self._caller, "project_id", self._space.id)
        named = defaultdict(list)
        for each in related:
            named[each.resource.id].append(each.relationship)
        for resource in {each.resource.id: each.resource for each in related}.values():
            yield _entry(document.ResourceEntry, resource, relationships=sorted(set(named[resource.id])))

    def _sessions(self) -> Iterator[document.SessionEntry]:
        for sessions in _by_length(self._contents.every(Session)):
            slots = [slot for each in sessions for slot in each.own_slots]
            said = sorted(self._graph.find(Message, "slot", slots), key=lambda message: message.position)
            messages = self._by_session(said)
            summed_up = self._graph.find(SessionSummary, "session_id", [each.id for each in sessions])
            summaries = self._by_session(summed_up)
            for session in sessions:
                yield _entry(
                    document.SessionEntry,
                    session,
                    inherited=session.inherited,
                    messages=[_entry(document.MessageEntry, each) for each in messages[session.id]],
                    summaries=[_entry(document.SummaryEntry, each) for each in summaries[session.id]],
                )

    def _bindings(self) -> Iterator[document.BindingEntry]:
        for binding in self._contents.every(SourceBinding):
            found = self._graph.scan(SourceRecord, "binding_id", [binding.id], self._caller.sight)
            records = [entry for batch in batches(found) for entry in self._source_records(batch)]
            yield _entry(document.BindingEntry, binding, records=records)

    def _source_records(self, records: list[SourceRecord]) -> Iterator[document.SourceRecordEntry]:
        going = self._contents.among(Observation, (each for read in records for each in read.observation_ids))
        for record in records:
            kept = [each for each in record.observation_ids if each in going]
            yield _entry(document.SourceRecordEntry, record, observation_ids=kept)

    def _observations(self) -> Iterator[document.ObservationEntry]:
        for observations in batches(self._contents.every(Observation)):
            edges = self._graph.links([each.id for each in observations], (YIELDED,), "upstream")
            found = self._graph.get_many(Owned, {edge.source for edge in edges}).values()
            going = {e.id for e in found if isinstance(e, Message | SourceRecord) and self._contents.holds(e)}
            origins = {edge.target: edge.source for edge in edges if edge.source in going}
            for each in observations:
                yield _entry(
                    document.ObservationEntry,
                    each,
                    metadata=stored_metadata(each.metadata),
                    yielded_by=origins.get(each.id),
                    retractions=[_entry(document.RetractionEntry, mark) for mark in each.retractions or ()],
                )

    def _beliefs(self, model: type[B]) -> Iterator[tuple[B, dict[str, Any]]]:
        """Each with the fields that tie it to other entries."""
        holds = self._contents.holds
        for beliefs in batches(self._contents.every(model)):
            cited = self._contents.citations(beliefs)
            going = self._contents.among(model, (b.superseded_by for b in beliefs if b.superseded_by))
            unlinked = self._contents.among(Evidence, (s for b in beliefs for s in b.withdrawn_sources or ()))
            for each in beliefs:
                sources = [_source(edge) for edge, source in cited[each.id] if holds(source)]
                replacement = each.superseded_by if each.superseded_by in going else None
                withdrawn = [source for source in each.withdrawn_sources or () if source in unlinked] or None
                yield each, {"sources": sources, "superseded_by": replacement, "withdrawn_sources": withdrawn}

    def _notes(self) -> Iterator[document.NoteEntry]:
        for notes in batches(self._beliefs(KnowledgeItem)):
            file_ids = [note.file_version_id for note, _ in notes if note.file_version_id]
            unwritten = [note.id for note, _ in notes if not note.file_version_id]
            proposed = self._graph.find(Revision, "item_id", unwritten, self._caller.sight)
            texts = {each.item_id: each.text for each in proposed}
            texts |= {
                file.item_id: file.text for file in self._graph.get_many(FileVersion, file_ids).values()
            }
            yield from (_entry(document.NoteEntry, note, text=texts[note.id], **ties) for note, ties in notes)

    def _by_session(self, records: Iterable[R]) -> defaultdict[str, list[R]]:
        grouped = defaultdict(list)
        for record in filter(self._contents.holds, records):
            grouped[record.session_id].append(record)
        return grouped


def _by_length(sessions: Iterable[Session]) -> Iterator[list[Session]]:
    """Batches that hold about as many messages as others do records."""
    batch, size = [], 0
    for session in sessions:
        batch.append(session)
        if (size := size + 1 + session.message_count - session.inherited) >= BATCH:
            yield batch
            batch, size = [], 0
    yield batch


def _source(edge: Edge) -> document.SourceEntry:
    remarks = remarks_on(edge)
    return document.SourceEntry(
        id=edge.source,
        relation=RELATIONS[edge.type],
        echo=edge.type == ECHOES,
        dismissed="dismissed_by" in remarks,
        dismissed_because=remarks.get("dismissed_because"),
        metadata=stored_metadata(remarks.get("metadata")),
    )


def _entry(shape: type[E], record: BaseModel, /, **fields: object) -> E:
    """An entry takes the record's fields of the same names."""
    names = shape.model_fields
    same = {name: value for name, value in vars(record).items() if name in names and value is not None}
    return shape(**same | fields)
