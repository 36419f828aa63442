"""The searchable picture of what one circle of readers knows about a subject.

Each shard has a text index of its own, so nothing that its readers cannot see moves their scores. Statements
and evidence are indexed once each, and joined along the graph's edges when a search runs.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from claimgraph.graph.access.caller import Circle, shelf
from claimgraph.graph.context.nodes import Facts, Node
from claimgraph.graph.context.records import Usefulness
from claimgraph.graph.context.text_index import TextIndex
from claimgraph.graph.context.words import month_of
from claimgraph.graph.evidence.citations import RELATIONS, SUPPORTS
from claimgraph.graph.evidence.curated import LABELS
from claimgraph.graph.evidence.records import ENDED, About, Belief, Evidence, Observation, belief_types
from claimgraph.graph.ledger.secrets import REDACTED
from claimgraph.graph.managed.records import Sensitivity
from claimgraph.graph.store.filters import Filter
from claimgraph.graph.store.patience import Impatient
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.store.records import EVERY, Record

if TYPE_CHECKING:
    from claimgraph.graph.context.vectors import Vectors

A = TypeVar("A", bound=About)

_FALLEN = ("unsupported", *ENDED)
_LABELLED: dict[str | None, Sensitivity] = {label: level for level, label in LABELS.items()}


class Scope(NamedTuple):
    subject_id: str | None
    """None for every subject."""
    projects: tuple[str | None, ...] | None
    """None for every project; `(None,)` for the records that are in none."""
    everything: bool = False
    """Also search fallen claims and uncited observations, as a list does and a context must not."""
    fallen: bool = False
    """Only the statements of fallen beliefs, which a context's shards lack, to tell if one is restated."""

    def narrowing(self, where: Filter) -> Filter:
        return where.where(subject_id=self.subject_id, project_id=self.projects)


class Shard:
    def __init__(self, scope: Scope, circle: Circle, vectors: "Vectors | None" = None) -> None:
        self.scope, self._circle = scope, circle
        self._members, self._searched = scope.narrowing(circle.members), scope.narrowing(circle.readable)
        if scope.fallen:
            self._members = self._members.where(status=_FALLEN)
        self.sequence = 0
        """It has everything up to this event."""
        self.glimpsed = 0
        """It has nothing after this one, which is later if a catch-up was interrupted."""
        self.text, self.vectors = TextIndex(), vectors
        self.numbered: list[Node] = []
        self.nodes: dict[str, Node] = {}
        self.feedback: dict[str, tuple[int, int]] = {}
        self.uncited: set[str] = set()
        self.borrowed: set[str] = set()
        self._hidden: set[str] = set()
        self._latest: dict[tuple[str, str, str | None, str], Node] = {}
        self._unsettled: list[Node] = []

    def __del__(self) -> None:
        """Nodes point at one another, and a server seldom runs the collector that frees such cycles."""
        for node in self.nodes.values():
            node.citers, node.previous, node.following = (), None, None

    def build(self, graph: Reader) -> None:
        for model in belief_types():
            for beliefs in self._pages(graph, model):
                self._take_beliefs(graph, beliefs)
                self._unsettled.clear()  # Their sources come in the pages ahead.
                self._settle(graph, beliefs)
        for observations in self._pages(graph, Observation):
            self._take_observations(observations)
            self._settle(graph, observations)
        unread = (node for node in self.nodes.values() if node.live is None)
        while page := list(islice(unread, graph.page_size)):
            self._unsettled += page
            self._settle(graph, [])
        for totals in self._pages(graph, Usefulness):
            self._take_feedback(totals)
        self.finish(graph)

    def follow(self, graph: Reader, changed: Iterable[Record]) -> None:
        """Take in records as they stand at the reader's head. Safe to repeat if it is interrupted."""
        self.glimpsed = graph.head.sequence
        known = [each for each in changed if each.id in self.nodes or self._members.admits(each)]
        members = [each for each in known if self._members.admits(each)]
        evidence = [each for each in known if isinstance(each, Evidence)]
        self._take_observations([each for each in members if isinstance(each, Observation)])
        self._take_beliefs(graph, [each for each in members if isinstance(each, Belief)])
        self._take_feedback([each for each in members if isinstance(each, Usefulness)])
        self._unsettled += [near for each in evidence for near in self.nodes[each.id].surroundings()]
        self._settle(graph, evidence)

    def finish(self, graph: Reader) -> None:
        if graph.patience and self.text.needs_writer:
            raise Impatient
        self.text.commit()
        self.sequence = self.glimpsed = graph.head.sequence

    def texts(self, numbers: Sequence[int]) -> list[Node]:
        return [self.numbered[number] for number in numbers]

    def _pages(self, graph: Reader, model: type[A]) -> Iterator[list[A]]:
        subject, audiences = self.scope.subject_id, self._circle.audiences

        def one_by_one(index: str, values: Iterable[str]) -> Iterator[A]:
            # Together, each page of one value would pass again over the others' records that are not members.
            for value in dict.fromkeys(values):
                yield from graph.scan(model, index, [value], self._members)

        if self.scope.fallen:
            records = one_by_one("unusual_status", _FALLEN if issubclass(model, Belief) else ())
        elif subject is None and (projects := self.scope.projects) and None not in projects:
            records = one_by_one("project_id", map(str, projects))
        elif subject is None:
            records = graph.scan(model, EVERY, where=self._members)
        elif audiences is None:
            records = graph.scan(model, "subject_id", [subject])
        else:
            records = graph.scan(model, "shelf", [shelf(subject, audience) for audience in audiences])
        members = filter(self._members.admits, records)
        while page := list(islice(members, graph.page_size)):
            yield page
            self.text.spill()

    def _take_beliefs(self, graph: Reader, beliefs: Sequence[Belief]) -> None:
        supporting, other = defaultdict[str, list[Node]](list), defaultdict[str, list[Node]](list)
        for source_id, relation, target, _ in graph.links([b.id for b in beliefs], RELATIONS, "upstream"):
            if source_id not in self._hidden:
                (supporting if relation == SUPPORTS else other)[target].append(self._node(source_id))
        for belief in beliefs:
            node, supports = self._node(belief.id), supporting[belief.id]
            sources = tuple(dict.fromkeys(supports + other[belief.id]) if belief.id in other else supports)
            if not node.facts or node.facts.statement != belief.statement:
                self._drop(node)
            before = node.facts.sources if node.facts else ()
            node.member, node.live, node.facts = True, belief.live, Facts(belief, sources, len(supports))
            node.cite(set(sources).difference(before) if before else sources)
            if self.uncited:
                self.uncited.difference_update([source.id for source in sources])
            for source in set(before).difference(sources) if before else ():
                source.citers = [citer for citer in source.citers if citer is not node]
                if not source.citers:
                    self.borrowed.discard(source.id)
                    if source.member and not source.facts:
                        self.uncited.add(source.id)
            for source in sources + before:
                self._unsettled.append(source)
                if source.member:
                    self._unsettled += source.surroundings()

    def _take_observations(self, observations: Iterable[Observation]) -> None:
        for observation in observations:
            node = self._node(observation.id)
            if node.member:
                if REDACTED in observation.content:
                    self._drop(node)  # An erasure may have cut it since it was indexed.
                continue
            node.member = True
            if not node.citers:
                self.uncited.add(node.id)
            if ref := observation.source_ref:
                source = observation.subject_id, observation.source_type, observation.project_id, ref
                before, self._latest[source] = self._latest.get(source), node
                if before:
                    node.previous, before.following = before, node
                    if node.citers and (before.number is None or (before.previous or before).number is None):
                        self._unsettled += node.surroundings()

    def _take_feedback(self, totals: Iterable[Usefulness]) -> None:
        self.feedback |= {total.claim_id: (total.favourable, total.entries) for total in totals}

    def _settle(self, graph: Reader, at_hand: Sequence[Evidence]) -> None:
        """Put in the index the texts that a search should find, and take out the others."""
        records = {self.nodes[record.id]: record for record in at_hand}
        for node, record in records.items():
            self._note(node, record)
        others = [node for node in dict.fromkeys(self._unsettled) if node not in records]
        for node, record in self._read(graph, [node for node in others if node.live is None]):
            self._note(node, record)
            records[node] = record
        lacking = [node for node in others if node.number is None and node not in records]
        records.update(self._read(graph, filter(self._wanted, lacking)))
        for node in others:
            if node.number is not None and not self._wanted(node):
                self._drop(node)
        for node, record in records.items():
            if not (self._wanted(node) and self._usable(node, record)):
                self._drop(node)
            elif node.number is None:
                self._index(node, record)
        self.borrowed.update(node.id for node in others if node.citers and not node.member)
        self._unsettled.clear()

    def _read(self, graph: Reader, nodes: Iterable[Node]) -> list[tuple[Node, Evidence]]:
        found = graph.get_many(Evidence, [node.id for node in nodes])
        return [(self.nodes[record_id], record) for record_id, record in found.items()]

    def _note(self, node: Node, record: Evidence) -> None:
        node.live, node.stale = record.live and self._usable(node, record), bool(record.stale)
        node.sensitivity = (
            _LABELLED.get(record.__dict__.get("metadata")) if type(record) is Observation else None
        )
        if node.member:
            return
        if not self._circle.readable.admits(record):
            self._hidden.add(node.id)
            for citer in node.citers:
                if citer.facts:
                    citer.facts.forget(node)
            node.citers = ()
        elif node.citers:
            self.borrowed.add(node.id)
        # A borrowed belief keeps no statement to compare, and erasure may have changed it.
        self._drop(node)

    def _usable(self, node: Node, record: Evidence) -> bool:
        return (node.member or self._searched.admits(record)) and not record.__dict__.get("purged")

    def _wanted(self, node: Node) -> bool:
        if self.scope.fallen:
            return node.member and not node.live
        if self.scope.everything:
            return node.member or bool(node.citers)
        if not node.live or node.facts:
            return bool(node.live)
        return node.cited or any(near.cited for near in node.surroundings())

    def _index(self, node: Node, record: Evidence) -> None:
        text = dated = record.summary
        if not self.scope.everything and (occurred_at := record.__dict__.get("occurred_at")):
            dated = f"{text} {month_of(occurred_at)}"
        node.number = self.text.add(node.id, dated)
        self.numbered.append(node)
        if self.vectors:
            self.vectors.add(node, text)

    def _drop(self, node: Node) -> None:
        if node.number is not None:
            self.text.remove(node.number)
            node.number = None
            if self.vectors:
                self.vectors.remove(node)

    def _node(self, record_id: str) -> Node:
        if (node := self.nodes.get(record_id)) is None:
            node = self.nodes[record_id] = Node(record_id)
        return node
