"""One search without an index, for a process that will make no other.

It passes over every text once, and keeps only those that have a wanted term. For a caller with one circle,
such as the operator, it lists what that circle's shard would.
"""

from collections.abc import Collection, Sequence

from claimgraph.graph.context.nodes import Facts, Node
from claimgraph.graph.context.text_index import TextIndex
from claimgraph.graph.context.words import forms, terms_in
from claimgraph.graph.evidence.citations import RELATIONS
from claimgraph.graph.evidence.records import Belief, Evidence, Observation, belief_types
from claimgraph.graph.store.filters import Filter
from claimgraph.graph.store.reader import Reader
from claimgraph.graph.store.records import EVERY

MOST_WORDS_REMEMBERED = 200_000


class _Sieve:
    """Whether a text has one of some terms. A word's terms are slow to find, so each word is tried once."""

    def __init__(self, terms: Collection[str]) -> None:
        self._forms = {form for term in terms for form in forms(term)}
        self._wanted: set[str] = set()
        self._idle: set[str] = set()

    def catches(self, text: str) -> bool:
        if self._idle.issuperset(words := text.split()):
            return False
        if self._wanted.isdisjoint(words):
            if len(self._idle) > MOST_WORDS_REMEMBERED:
                self._idle.clear()
            for word in set(words) - self._idle:
                (self._idle if self._forms.isdisjoint(terms_in(word)) else self._wanted).add(word)
        return not self._wanted.isdisjoint(words)


class Sweep:
    def __init__(self, graph: Reader, sight: Filter, subject_id: str | None, terms: Collection[str]) -> None:
        self.text, self._graph, self._searched = TextIndex(), graph, sight.where(subject_id=subject_id)
        self._ids: list[str] = []
        sieve = _Sieve(terms)
        by = ("subject_id", subject_id) if subject_id else (EVERY, "")
        fields: dict[type[Evidence], str] = dict.fromkeys(belief_types(), "statement")
        for model, field in (fields | {Observation: "content"}).items():
            for record_id, text, purged in graph.skim(model, (field, "purged"), sight, by=by):
                if purged:
                    continue
                if sieve.catches(text):
                    self.text.add(record_id, text)
                    self._ids.append(record_id)
                    self.text.spill()
                else:
                    self.text.pass_over()
        self.text.commit()

    def texts(self, numbers: Sequence[int]) -> list[Node]:
        ids = [self._ids[number] for number in numbers]
        links = self._graph.links(ids, RELATIONS, "downstream")
        nodes = {}
        for record in self._graph.get_many(Evidence, {*ids, *(link.target for link in links)}).values():
            if self._searched.admits(record):
                node = nodes[record.id] = Node(record.id)
                node.member, node.live = True, record.live
                node.facts = Facts(record, (), 0) if isinstance(record, Belief) else None
        for link in links:
            if link.target in nodes:
                nodes[link.target].cite([nodes[link.source]])
        return [nodes[record_id] for record_id in ids]
