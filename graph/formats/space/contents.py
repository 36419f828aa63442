"""Which of a Space's records an export holds."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TypeVar

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.records import Owned
from claimgraph.graph.evidence.citations import RELATIONS, SUPPORTS
from claimgraph.graph.evidence.records import Belief, Evidence, Observation, belief_types
from claimgraph.graph.formats.selection import batches
from claimgraph.graph.spaces.knowledge.records import KnowledgeItem
from claimgraph.graph.spaces.records import Message, Session
from claimgraph.graph.spaces.sources.records import SourceBinding, SourceRecord
from claimgraph.graph.store.protocol import Edge, Walk
from claimgraph.graph.store.reader import Reader

R = TypeVar("R", bound=Owned)


class Contents:
    """It keeps the ids of sessions, of bindings and of what is left out, and nothing of any other record."""

    def __init__(self, graph: Reader, caller: Caller, space_id: str) -> None:
        self._graph, self._space_id, self._sight = graph, space_id, caller.sight
        self._in_space = caller.sight.where(project_id=space_id)
        self._left_out: set[str] = set()
        self._containers = {binding.id for binding in self.every(SourceBinding)}
        """The bindings and sessions that go."""
        for session in self.every(Session):
            goes = session.parent_id is None or session.parent_id in self._containers
            (self._containers if goes else self._left_out).add(session.id)
        self._left_out |= self._incomplete_beliefs()

    @property
    def left_out(self) -> int:
        return len(self._left_out)

    def every(self, model: type[R]) -> Iterator[R]:
        return filter(self.holds, self._graph.scan(model, "project_id", [self._space_id], self._sight))

    def holds(self, record: Owned) -> bool:
        if isinstance(record, SourceRecord):
            return record.binding_id in self._containers and self._sight.admits(record)
        if isinstance(record, Message) and record.session_id not in self._containers:
            return False
        return self._in_space.admits(record) and record.id not in self._left_out and not _has_no_force(record)

    def among(self, model: type[R], ids: Iterable[str]) -> set[str]:
        """Those that go."""
        found = (each for batch in batches(ids) for each in self._graph.get_many(model, set(batch)).values())
        return {each.id for each in found if self.holds(each)}

    def citations(self, beliefs: list[R]) -> defaultdict[str, list[tuple[Edge, Evidence]]]:
        """Each belief's edges from its sources, with those sources."""
        edges = sorted(self._graph.links([each.id for each in beliefs], RELATIONS, "upstream"))
        sources, cited = self._graph.get_many(Evidence, {edge.source for edge in edges}), defaultdict(list)
        for edge in edges:
            cited[edge.target].append((edge, sources[edge.source]))
        return cited

    def _incomplete_beliefs(self) -> set[str]:
        """And all that rests on them. One that lost a hidden contradiction would arrive undisputed."""
        lacking = [
            belief_id
            for model in belief_types()
            for beliefs in batches(self.every(model))
            for belief_id, cited in self.citations(beliefs).items()
            if not self._is_complete(cited)
        ]
        resting = self._graph.walk(Walk(lacking, RELATIONS, "downstream", where=self._in_space))
        return {
            each.id
            for each in resting.nodes.values()
            if isinstance(each, Belief) and self.holds(each) and not _bars_a_file(each)
        }.union(self._notes_without_their_text())

    def _notes_without_their_text(self) -> Iterator[str]:
        """Only a note that is proposed or rejected can do without the observation of its file."""
        accepted = (note for note in self.every(KnowledgeItem) if note.status not in ("proposed", "rejected"))
        for notes in batches(accepted):
            going = self.among(Observation, (note.observation_id for note in notes if note.observation_id))
            yield from (note.id for note in notes if note.observation_id not in going)

    def _is_complete(self, cited: list[tuple[Edge, Evidence]]) -> bool:
        supports = [source for edge, source in cited if edge.type == SUPPORTS]
        if supports and not any(map(self.holds, supports)):
            return False
        return all(
            self.holds(source) or (isinstance(source, Observation) and _has_no_force(source))
            for _, source in cited
        )


def _bars_a_file(record: Owned) -> bool:
    """Without an erased note, indexing the new Space would read its file again."""
    return isinstance(record, KnowledgeItem) and record.erased_at is not None


def _has_no_force(record: Owned) -> bool:
    """It is in the trash, or is an approval, which does not travel."""
    if not isinstance(record, Observation):
        return record.in_trash and not _bars_a_file(record)
    # An erased note goes even from the trash, and needs the observation of its file.
    needed = record.source_type == "note" and record.erased_at is not None
    return record.approved_as is not None or (record.in_trash and not needed)
