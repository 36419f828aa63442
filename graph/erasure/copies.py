"""Finds every record that holds another's text, or a digest of it, because of how it was made."""

from collections.abc import Callable, Iterable, Iterator

from claimgraph.graph.erasure import trims
from claimgraph.graph.erasure.borrowed import borrowed_wording, borrowed_words
from claimgraph.graph.erasure.parts import Parts
from claimgraph.graph.erasure.redaction import DIGEST
from claimgraph.graph.erasure.trims import Trims
from claimgraph.graph.evidence.citations import RETRIEVED_INTO, SUPPORTS, YIELDED
from claimgraph.graph.evidence.curated import Curated
from claimgraph.graph.evidence.records import Belief, Observation, Retraction
from claimgraph.graph.extraction.records import Extraction, Proposal
from claimgraph.graph.spaces.knowledge.records import FileVersion
from claimgraph.graph.spaces.records import InboxItem, Message
from claimgraph.graph.spaces.sources.records import SourceRecord
from claimgraph.graph.store.protocol import EdgeVersion
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.store.records import Record


class Copies:
    def __init__(
        self,
        graph: Reader,
        named: Iterable[Record],
        *,
        follows: Callable[[Record], bool] = lambda _: True,
        spares: Callable[[Belief], bool] = lambda _: False,
    ) -> None:
        """A copy that `follows` refuses is left alone. A spared belief loses only what it borrowed."""
        self._graph, self._spares = graph, spares
        self.whole = {record.id: record for record in named}
        self.named = frozenset(self.whole)
        self.trims = Trims()
        self.edges: set[EdgeVersion] = set()
        """Every edge that has ever touched a record in `whole`."""
        self.met = dict(self.whole)
        """Those records, and the ones at the other ends."""
        self._parts = Parts(graph, self.trims)
        self._wordings: dict[str, dict[str | None, set[str]]] = {}
        """Each memory's or note's statements, past and present, by the observation of its own words."""
        self._passages: dict[str, set[str]] = {}
        """Each source record's present observations."""

        level = self.whole
        while level := {
            each.id: each for each in self._beside(level) if each.id not in self.whole and follows(each)
        }:
            # Engines return edges in different orders, and a preview lists these as they stand.
            self.whole |= sorted(level.items())
        for edge in graph.links([*self.whole, *self.trims.ids], (RETRIEVED_INTO,), "downstream"):
            self.trims.add(edge.target, trims.context_hash)

    def _beside(self, level: dict[str, Record]) -> Iterator[Record]:
        self.met |= level
        edges = self._graph.edge_versions(level)
        self.edges.update(edges)
        ends = {end for link in edges for end in (link.edge.source, link.edge.target)}
        self.met |= self._graph.get_many(Record, ends.difference(self.met))
        self._read_wordings(ends.difference(self._wordings))
        for link in edges:
            source, target = self.met[link.edge.source], self.met[link.edge.target]
            if source.id in level and self._carries_on(source, link, target):
                yield target
            if target.id in level and self._came_from(source, link, target):
                yield source
        for record in level.values():
            yield from self._parts.of(record)

    def _read_wordings(self, ids: set[str]) -> None:
        for version in self._graph.versions(*(each for each in ids if isinstance(self.met[each], Curated))):
            fields, own_words = vars(version.record), trims.own_words(version.record)
            self._wordings.setdefault(fields["id"], {}).setdefault(own_words, set()).add(fields["statement"])

    def _said_in(self, belief: Belief, observation: Observation) -> set[str]:
        return self._wordings.get(belief.id, {}).get(observation.id, set())

    def _carries_on(self, source: Record, link: EdgeVersion, target: Record) -> bool:
        match source, target:
            case Observation(), Belief() if link.edge.type == SUPPORTS:
                return self._still_says(target, source) if link.ended else self._goes_with(target, source)
            case SourceRecord(), Observation():
                # Otherwise it is erased for the sake of one passage, and its others stay.
                return source.id in self.named or bool(DIGEST.search(source.native_id))
            case Observation(), Extraction() | Proposal():
                return True
            case Retraction(), Observation():
                self.trims.add(target.id, trims.retraction_reasons, [source.id])
        return _is_verbatim(source, link, target)

    def _came_from(self, source: Record, link: EdgeVersion, target: Record) -> bool:
        match source, target:
            case Observation(), Belief():
                return bool(self._said_in(target, source))
            case Proposal(), Belief():
                return True
            case SourceRecord(), Observation():
                self.trims.add(source.id, trims.old_passages, [target.id])
                if source.id not in self._passages:
                    self._passages[source.id] = set(source.observation_ids)
                return target.id in self._passages[source.id] or bool(DIGEST.search(source.native_id))
        return _is_verbatim(source, link, target)

    def _goes_with(self, belief: Belief, support: Observation) -> bool:
        if self._said_in(belief, support) or not self._spares(belief):
            return True
        if not support.erased_at:
            texts = list(filter(None, (support.content, support.metadata)))
            self.trims.add(belief.id, borrowed_words, texts)
            for own_id in filter(None, (*self._wordings.get(belief.id, ()), *self._parts.texts_of(belief))):
                self.trims.add(own_id, borrowed_wording, texts)
        return False

    def _still_says(self, belief: Belief, former: Observation) -> bool:
        """A note or a memory that has since been given other words loses only its old versions."""
        said = self._said_in(belief, former)
        if belief.statement not in said:
            if said:
                self.trims.add(belief.id, trims.old_statement, said)
            return False
        # If `follows` refuses it, it stays in force, and so must keep its present version.
        if trims.own_words(belief) != former.id:
            self.trims.add(belief.id, trims.old_source, [former.id])
        return True


def _is_verbatim(source: Record, link: EdgeVersion, target: Record) -> bool:
    """A summary is yielded by messages too, but in words of its own."""
    return (
        link.edge.type == YIELDED
        and isinstance(source, Message | FileVersion | InboxItem)
        and isinstance(target, Observation | Message)
    )
