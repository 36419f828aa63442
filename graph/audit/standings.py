"""Recomputes standings. Supports form no cycle, so if each follows from its own sources, all are right."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from claimgraph.graph.audit.faults import Faults
from claimgraph.graph.evidence import rivals
from claimgraph.graph.evidence.citations import CONTRADICTS, SUPPORTS, Citation
from claimgraph.graph.evidence.records import COMPUTED, Belief, Claim, Evidence
from claimgraph.graph.evidence.standing import Standing, standing
from claimgraph.graph.store.reader import Reader

CROWD = 10


class Standings:
    def __init__(self, graph: Reader, faults: Faults) -> None:
        self._graph, self._faults = graph, faults
        self._crowded: dict[str | None, set[str]] = {}
        """The contested claims of each topic that has too many to read again for every batch."""

    def check(self, beliefs: Sequence[tuple[Belief, int]]) -> None:
        """Each belief comes with the event that last wrote it."""
        edges = self._graph.links([belief.id for belief, _ in beliefs], (SUPPORTS, CONTRADICTS), "upstream")
        sources = self._graph.get_many(Evidence, {edge.source for edge in edges})
        citations = defaultdict(list)
        for edge in edges:
            if edge.source in sources:
                citations[edge.target].append(Citation(sources[edge.source], edge))
        contested = self._contested(
            [belief for belief, _ in beliefs if type(belief) is Claim and belief.topic]
        )

        for belief, sequence in beliefs:
            due = standing(belief.ceiling, citations[belief.id], has_rival=belief.id in contested)
            if belief.status not in COMPUTED:
                due = Standing(belief.status, due.trust, belief.dispute_reasons, belief.stale)
            stored = Standing(belief.status, belief.trust, belief.dispute_reasons, belief.stale)
            if stored != due:
                problem = f"is stored as {_words(stored)}, but works out as {_words(due)}"
                self._faults.add(sequence, belief.id, problem)

    def _contested(self, claims: list[Claim]) -> set[str]:
        unread = {str(claim.topic) for claim in claims if claim.topic not in self._crowded}
        live = rivals.live_claims_on(self._graph, unread)
        contested = rivals.contested(live, live)
        sizes = Counter(claim.topic for claim in live)
        for claim in (each for each in live if sizes[each.topic] >= CROWD):
            known = self._crowded.setdefault(claim.topic, set())
            if claim.id in contested:
                known.add(claim.id)
        return {each.id for each in claims if each.id in self._crowded.get(each.topic, contested)}


def _words(found: Standing) -> str:
    remarks = [found.trust, *(found.dispute_reasons or ()), *(["stale"] if found.stale else [])]
    return f"{found.status} ({', '.join(remarks)})"
