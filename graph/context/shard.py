"""The searchable picture of what one circle of readers knows about a subject.

Each shard has a text index of its own, so nothing that its readers cannot see moves their scores. Statements
and evidence are indexed once each, and joined along the graph's edges when a search runs.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from sys import intern
from typing import NamedTuple, TypeVar

from claimgraph.graph.access.caller import Circle, shelf
from claimgraph.graph.context.records import Usefulness
from claimgraph.graph.context.text_index import TextIndex
from claimgraph.graph.evidence.citations import RELATIONS, SUPPORTS
from claimgraph.graph.evidence.records import About, Claim, Evidence, Observation
from claimgraph.graph.store.filters import Filter
from claimgraph.graph.store.reader import LARGEST_SCAN_PAGE, Reader
from claimgraph.graph.store.records import EVERY, Record

A = TypeVar("A", bound=About)


class Scope(NamedTuple):
    subject_id: str | None
    """None for every subject."""
    projects: tuple[str | None, ...] | None
    """None for every project; `(None,)` for the records that are in none."""
    everything: bool = False
    """Also search fallen claims and uncited observations, as a list does and a context must not."""

    def narrowing(self, where: Filter) -> Filter:
        return where.where(subject_id=self.subject_id, project_id=self.projects)


class Facts:
    """What ranking needs of a claim, so that it reads nothing from the store."""

    __slots__ = (
        *("confidence", "created_at", "disputed", "kind", "observer_id", "sources", "statement"),
        *("supports", "trust", "valid_from", "valid_to"),
    )

    def __init__(self, claim: Claim, sources: tuple["Node", ...], supports: int) -> None:
        self.kind, self.statement, self.confidence = claim.kind, claim.statement, claim.confidence
        self.trust, self.disputed, self.observer_id = claim.trust, claim.disputed, claim.observer_id
        self.created_at, self.valid_from = intern(claim.created_at), intern(claim.valid_from)
        self.valid_to, self.sources, self.supports = claim.valid_to, sources, supports


class Node:
    __slots__ = ("citers", "facts", "following", "id", "live", "member", "number", "previous")

    def __init__(self, record_id: str) -> None:
        self.id = record_id
        self.member = False
        """One of the circle's own records, and not a source that it borrows from a wider one."""
        self.live: bool | None = None
        """None until the record has been read."""
        self.number: int | None = None
        """Its place in the text index, while it is there."""
        self.facts: Facts | None = None
        self.citers: list[Node] = []
        self.previous: Node | None = None
        self.following: Node | None = None
        """Its neighbours among the observations from one source."""


class Shard:
    def __init__(self, scope: Scope, circle: Circle) -> None:
        self.scope, self._audiences = scope, circle.audiences
        self._members, self._readable = scope.narrowing(circle.members), scope.narrowing(circle.readable)
        self.sequence = 0
        self.text: TextIndex | None = None
        self.numbered: dict[int, Node] = {}
        self.nodes: dict[str, Node] = {}
        self.feedback: dict[str, tuple[int, int]] = {}
        self.uncited: set[str] = set()
        self.borrowed: set[str] = set()
        self._latest: dict[tuple[str, str, str | None, str], Node] = {}
        self._numbers_used = 0

    def build(self, graph: Reader) -> None:
        for claims in self._pages(graph, Claim):
            self._take_claims(graph, claims)
            self._settle(graph, [self.nodes[claim.id] for claim in claims], claims)
        for observations in self._pages(graph, Observation):
            self._settle(graph, self._take_observations(observations), observations)
        unread = (node for node in list(self.nodes.values()) if node.live is None)
        while page := list(islice(unread, LARGEST_SCAN_PAGE)):
            self._settle(graph, page, [])
        for totals in self._pages(graph, Usefulness):
            self._take_feedback(totals)
        self.finish(graph)

    def follow(self, graph: Reader, changed: Iterable[Record]) -> None:
        """Take in records as they stand at the reader's head. Safe to repeat if it is interrupted."""
        known = [each for each in changed if each.id in self.nodes or self._members.admits(each)]
        members = [each for each in known if self._members.admits(each)]
        evidence = [each for each in known if isinstance(each, Evidence)]
        touched = self._take_observations([each for each in members if isinstance(each, Observation)])
        touched += self._take_claims(graph, [each for each in members if isinstance(each, Claim)])
        self._take_feedback([each for each in members if isinstance(each, Usefulness)])
        self._settle(graph, [*touched, *(self.nodes[each.id] for each in evidence)], evidence)

    def finish(self, graph: Reader) -> None:
        if self.text:
            self.text.commit()
        self.sequence = graph.head.sequence

    def _pages(self, graph: Reader, model: type[A]) -> Iterator[list[A]]:
        subject = self.scope.subject_id
        if subject is None:
            records = graph.scan(model, EVERY, where=self._members)
        elif self._audiences is None:
            records = graph.scan(model, "subject_id", [subject])
        else:
            records = graph.scan(model, "shelf", [shelf(subject, audience) for audience in self._audiences])
        members = filter(self._members.admits, records)
        while page := list(islice(members, LARGEST_SCAN_PAGE)):
            yield page

    def _take_claims(self, graph: Reader, claims: Sequence[Claim]) -> list[Node]:
        """Gives the sources that may now belong in the index, or no longer do."""
        cited, supports = defaultdict(set), defaultdict[str, int](int)
        for source_id, relation, target, _ in graph.links(
            [claim.id for claim in claims], RELATIONS, "upstream"
        ):
            cited[target].add(self._node(source_id))
            supports[target] += relation == SUPPORTS
        touched: list[Node] = []
        for claim in claims:
            node, sources = self._node(claim.id), cited[claim.id]
            before = set(node.facts.sources) if node.facts else set()
            node.member, node.live = True, claim.live
            node.facts = Facts(claim, tuple(sources), supports[claim.id])
            for source in sources - before:
                source.citers.append(node)
                self.uncited.discard(source.id)
            for source in before - sources:
                source.citers.remove(node)
                if not source.citers:
                    self.borrowed.discard(source.id)
                    if source.member and not source.facts:
                        self.uncited.add(source.id)
            touched += sources | before
        return touched + [source.previous for source in touched if source.previous]

    def _take_observations(self, observations: Iterable[Observation]) -> list[Node]:
        touched = []
        for observation in observations:
            node = self._node(observation.id)
            if not node.member:
                node.member = True
                if not node.citers:
                    self.uncited.add(node.id)
                if ref := observation.source_ref:
                    source = observation.subject_id, observation.source_type, observation.project_id, ref
                    node.previous, self._latest[source] = self._latest.get(source), node
                    if node.previous:
                        node.previous.following = node
                        touched.append(node.previous)
            touched.append(node)
        return touched

    def _take_feedback(self, totals: Iterable[Usefulness]) -> None:
        self.feedback |= {total.claim_id: (total.favourable, total.entries) for total in totals}

    def _settle(self, graph: Reader, nodes: Collection[Node], at_hand: Sequence[Evidence]) -> None:
        """Put in the text index those of these nodes that a search should find, and take out the others."""
        records: dict[str, Evidence] = {record.id: record for record in at_hand}
        absent = [
            node.id
            for node in nodes
            if node.id not in records and node.number is None and (node.live is None or self._wanted(node))
        ]
        records |= graph.get_many(Evidence, absent)
        for node in nodes:
            self._place(node, records)

    def _place(self, node: Node, records: Mapping[str, Evidence]) -> None:
        record = records.get(node.id)
        usable = True
        if record is not None:
            usable = (node.member or self._readable.admits(record)) and not getattr(record, "purged", False)
            node.live = usable and record.live
        if node.citers and not node.member:
            self.borrowed.add(node.id)
        wanted = usable and self._wanted(node)
        if self.text and node.number is not None and not wanted:
            self.text.remove(node.number)
            del self.numbered[node.number]
            node.number = None
        elif record is not None and node.number is None and wanted:
            self.text = self.text or TextIndex()
            node.number = self._numbers_used = self._numbers_used + 1
            self.numbered[node.number] = node
            self.text.add(node.number, record.summary)

    def _wanted(self, node: Node) -> bool:
        if self.scope.everything:
            return node.member or bool(node.citers)
        if not node.live or node.facts:
            return bool(node.live)
        return _cited(node) or (node.following is not None and _cited(node.following))

    def _node(self, record_id: str) -> Node:
        if (node := self.nodes.get(record_id)) is None:
            node = self.nodes[record_id] = Node(record_id)
        return node


def _cited(node: Node) -> bool:
    for citer in node.citers:  # noqa: SIM110 - several times faster than any() for the usual one or two
        if citer.live:
            return True
    return False
