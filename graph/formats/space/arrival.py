"""What the parts of one import share: the new ids, and where each record goes."""

from collections import Counter
from collections.abc import Iterator
from typing import TypeVar

from pydantic import BaseModel

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.levels import narrowest
from claimgraph.graph.erasure.redaction import redacted
from claimgraph.graph.errors import Invalid
from claimgraph.graph.evidence.records import Claim, Observation
from claimgraph.graph.formats.space.document import Entry, SpaceDocument
from claimgraph.graph.ledger.transaction import Transaction
from claimgraph.graph.managed import changing
from claimgraph.graph.managed.placing import Place
from claimgraph.graph.managed.records import Managed, Space
from claimgraph.graph.spaces.knowledge.records import KnowledgeItem
from claimgraph.graph.spaces.knowledge.versions import Reading
from claimgraph.graph.spaces.memory.records import Memory
from claimgraph.graph.spaces.records import Message, Resource, Session
from claimgraph.graph.spaces.sources.records import SourceBinding, SourceRecord
from claimgraph.graph.store.records import Record

M = TypeVar("M", bound=Managed)
R = TypeVar("R", bound=Record)


class Arrival:
    def __init__(
        self,
        tx: Transaction,
        caller: Caller,
        document: SpaceDocument,
        space: Space,
        readings: dict[str, Reading],
    ) -> None:
        self.readings = readings
        self.tx, self.caller, self.document, self.space = tx, caller, document, space
        self.dropped: Counter[str] = Counter()
        self.types: dict[str, type[Record]] = {document.space.id: Space}
        self.ids = {document.space.id: space.id}
        for model, old_id in _identified(document):
            if old_id in self.ids:
                raise Invalid(f'Two entries of the document have the id "{old_id}".')
            self.types[old_id], self.ids[old_id] = model, model.new_id()

    def new_id(self, old_id: str, field: str, *models: type[Record]) -> str:
        """An entry can name only another entry, and never a record that is already stored."""
        if self.types.get(old_id) not in models:
            wanted = " or ".join(model.noun.replace("_", " ") for model in models)
            raise Invalid.field(field, f"names no {wanted} in the document")
        return self.ids[old_id]

    def renamed(self, text: str | None) -> str | None:
        """For free text that is often an id, as a subject is its Space's."""
        return text and self.ids.get(text, text)

    def place(self, entry: Entry) -> Place:
        """No wider than it was, or than the new Space. Only the Space's own team becomes the new team."""
        same_team = self.space.workspace_id and entry.workspace_id == self.document.space.workspace_id
        own = "private" if entry.visibility == "team" and not same_team else entry.visibility
        return Place.of(self.space)._replace(visibility=narrowest([own, self.space.visibility]))

    def drafted(self, model: type[M], place: Place, entry: BaseModel, /, **fields: object) -> M:
        """By the importer, and with the entry's new id."""
        new_id = self.ids[entry.__dict__["id"]] if "id" in entry.__dict__ else model.new_id()
        draft = changing.drafted(self.tx, model, place, entry, id=new_id, **fields)
        return as_erased(draft, draft.erased_at)


def as_erased(record: R, erased_at: str | None) -> R:
    """Whatever the document says, a record that is marked as erased holds no text."""
    return redacted(record, erased_at) if erased_at else record


def _identified(document: SpaceDocument) -> Iterator[tuple[type[Record], str]]:
    yield from ((Resource, each.id) for each in document.resources)
    for session in document.sessions:
        yield Session, session.id
        yield from ((Message, each.id) for each in session.messages)
    for binding in document.sources:
        yield SourceBinding, binding.id
        yield from ((SourceRecord, each.id) for each in binding.records)
    yield from ((Observation, each.id) for each in document.observations)
    yield from ((Claim, each.id) for each in document.claims)
    yield from ((Memory, each.id) for each in document.memories)
    yield from ((KnowledgeItem, each.id) for each in document.knowledge)
