"""What a caller can see of a Space, as it stands now."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any, TypeVar

from pydantic import BaseModel

from claimgraph.graph import clock
from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.records import Owned
from claimgraph.graph.evidence.citations import ECHOES, RELATIONS, SUPPORTS, YIELDED, remarks_on
from claimgraph.graph.evidence.records import NOT_AN_APPROVAL, Belief, Claim, Observation
from claimgraph.graph.evidence.views import stored_metadata
from claimgraph.graph.formats.space import document
from claimgraph.graph.formats.space.document import SpaceDocument
from claimgraph.graph.formats.titen.ordering import links, reachable
from claimgraph.graph.managed.records import Space
from claimgraph.graph.spaces import resources
from claimgraph.graph.spaces.knowledge.records import FileVersion, KnowledgeItem, Revision
from claimgraph.graph.spaces.memory.records import Memory
from claimgraph.graph.spaces.records import ContextPack, Message, PackFields, Session, SessionSummary
from claimgraph.graph.spaces.sources.records import SourceBinding, SourceRecord
from claimgraph.graph.store.reader import Reader

E = TypeVar("E", bound=BaseModel)
R = TypeVar("R", bound=Owned)


def export_space(graph: Reader, caller: Caller, space_id: str) -> SpaceDocument:
    space = caller.fetch(graph, Space, space_id)
    export = _Export(graph, caller, space_id)
    sessions, bindings = list(export.sessions()), list(export.bindings())
    yielding = {each.id for session in sessions for each in session.messages}
    yielding |= {each.id for binding in bindings for each in binding.records}
    observations = list(export.observations(yielding))
    claims, memories, notes = export.held(Claim), export.held(Memory), export.held(KnowledgeItem)
    cited = export.citations([*claims, *memories, *notes], {each.id for each in observations})
    files = graph.get_many(FileVersion, [note.file_version_id for note in notes if note.file_version_id])
    texts = {each.item_id: each.text for each in export.held(Revision)}
    texts |= {file.item_id: file.text for file in files.values()}
    return SpaceDocument(
        format="claimgraph.space",
        format_version=document.FORMAT_VERSION,
        exported_at=clock.now(),
        view=caller.view,
        left_out=export.left_out,
        space=_entry(document.SpaceEntry, space),
        context_packs=[_entry(PackFields, pack) for pack in export.held(ContextPack)],
        resources=export.resources(),
        sessions=sessions,
        sources=bindings,
        observations=observations,
        claims=[
            _entry(document.ClaimEntry, each, metadata=stored_metadata(each.metadata), **cited[each.id])
            for each in claims
            if each.id in cited
        ],
        memories=[
            _entry(document.MemoryEntry, each, **cited[each.id]) for each in memories if each.id in cited
        ],
        knowledge=[
            _entry(document.NoteEntry, each, text=texts[each.id], **cited[each.id])
            for each in notes
            if each.id in cited
        ],
    )


class _Export:
    def __init__(self, graph: Reader, caller: Caller, space_id: str) -> None:
        self._graph, self._caller, self._space_id = graph, caller, space_id
        self.left_out = 0

    def held(self, model: type[R]) -> list[R]:
        found = self._graph.scan(model, "project_id", [self._space_id], self._caller.sight)
        return [each for each in found if not each.in_trash]

    def resources(self) -> list[document.ResourceEntry]:
        related = resources.related(self._graph, self._caller, "project_id", self._space_id)
        named = defaultdict(list)
        for each in related:
            named[each.resource.id].append(each.relationship)
        return [
            _entry(document.ResourceEntry, resource, relationships=sorted(set(named[resource.id])))
            for resource in {each.resource.id: each.resource for each in related}.values()
        ]

    def sessions(self) -> Iterator[document.SessionEntry]:
        messages, summaries = (
            _by(self.held(Message), "session_id"),
            _by(self.held(SessionSummary), "session_id"),
        )
        given: set[str | None] = {None}
        for session in self.held(Session):
            if session.parent_id not in given:
                self.left_out += 1
                continue
            given.add(session.id)
            yield _entry(
                document.SessionEntry,
                session,
                inherited=session.inherits[-1].through if session.inherits else 0,
                messages=[_entry(document.MessageEntry, each) for each in messages[session.id]],
                summaries=[_entry(document.SummaryEntry, each) for each in summaries[session.id]],
            )

    def bindings(self) -> Iterator[document.BindingEntry]:
        for binding in self.held(SourceBinding):
            found = self._graph.scan(SourceRecord, "binding_id", [binding.id], self._caller.sight)
            records = [_entry(document.SourceRecordEntry, each) for each in found]
            yield _entry(document.BindingEntry, binding, records=records)

    def observations(self, yielding: Collection[str]) -> Iterator[document.ObservationEntry]:
        origins = {edge.target: edge.source for edge in self._graph.links(yielding, (YIELDED,), "downstream")}
        for each in filter(NOT_AN_APPROVAL.admits, self.held(Observation)):
            yield _entry(
                document.ObservationEntry,
                each,
                metadata=stored_metadata(each.metadata),
                yielded_by=origins.get(each.id),
                retractions=[_entry(document.RetractionEntry, mark) for mark in each.retractions or ()],
            )

    def citations(self, beliefs: list[Belief], observations: set[str]) -> dict[str, dict[str, Any]]:
        """For each belief that can go whole. One that lost a hidden contradiction would arrive undisputed."""
        ids = {belief.id for belief in beliefs}
        edges = sorted(self._graph.links(ids, RELATIONS, "upstream"))
        unseen = {edge.source for edge in edges} - ids - observations
        # An approval does not travel, and what is in the trash has no force.
        dispensable = {
            each.id
            for each in self._graph.get_many(Observation, unseen).values()
            if each.approved_as or each.in_trash
        }
        supported = {edge.target for edge in edges if edge.type == SUPPORTS}
        edges = [edge for edge in edges if edge.source not in dispensable]
        groundless = supported - {edge.target for edge in edges if edge.type == SUPPORTS}
        whole = ids - groundless - reachable(unseen - dispensable | groundless, links(edges)[1])
        self.left_out += len(ids) - len(whole)
        sources = defaultdict(list)
        for edge in edges:
            remarks = remarks_on(edge)
            sources[edge.target].append(
                document.SourceEntry(
                    id=edge.source,
                    relation=RELATIONS[edge.type],
                    echo=edge.type == ECHOES,
                    dismissed="dismissed_by" in remarks,
                    dismissed_because=remarks.get("dismissed_because"),
                )
            )
        return {
            each.id: {
                "sources": sources[each.id],
                "superseded_by": each.superseded_by if each.superseded_by in whole else None,
            }
            for each in beliefs
            if each.id in whole
        }


def _entry(shape: type[E], record: BaseModel, /, **fields: object) -> E:
    """An entry takes the record's fields of the same names."""
    same = {name: value for name, value in record if name in shape.model_fields and value is not None}
    return shape(**same | fields)


def _by(records: Iterable[R], field: str) -> defaultdict[str, list[R]]:
    grouped = defaultdict(list)
    for record in records:
        grouped[getattr(record, field)].append(record)
    return grouped
