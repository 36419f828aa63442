"""Recomputes standings. Supports form no cycle, so if each follows from its own sources, all are right."""

from collections import defaultdict
from collections.abc import Sequence

from claimgraph.graph.audit.faults import Faults
from claimgraph.graph.evidence import rivals
from claimgraph.graph.evidence.citations import CONTRADICTS, SUPPORTS, Citation
from claimgraph.graph.evidence.records import COMPUTED, Belief, Claim, Evidence
from claimgraph.graph.evidence.standing import Standing, standing
from claimgraph.graph.store.reader import Reader


def check_standings(graph: Reader, beliefs: Sequence[tuple[Belief, int]], faults: Faults) -> None:
    """Each belief comes with the event that last wrote it."""
    edges = graph.links([belief.id for belief, _ in beliefs], (SUPPORTS, CONTRADICTS), "upstream")
    sources = graph.get_many(Evidence, {edge.source for edge in edges})
    citations = defaultdict(list)
    for edge in edges:
        if edge.source in sources:
            citations[edge.target].append(Citation(sources[edge.source], edge))
    claims = [belief for belief, _ in beliefs if type(belief) is Claim and belief.topic]
    contested = rivals.contested(claims, rivals.live_claims_on(graph, {str(c.topic) for c in claims}))

    for belief, sequence in beliefs:
        due = standing(belief.ceiling, citations[belief.id], has_rival=belief.id in contested)
        if belief.status not in COMPUTED:
            due = Standing(belief.status, due.trust, belief.dispute_reasons, belief.stale)
        stored = Standing(belief.status, belief.trust, belief.dispute_reasons, belief.stale)
        if stored != due:
            faults.add(sequence, belief.id, f"is stored as {_words(stored)}, but works out as {_words(due)}")


def _words(found: Standing) -> str:
    remarks = [found.trust, *(found.dispute_reasons or ()), *(["stale"] if found.stale else [])]
    return f"{found.status} ({', '.join(remarks)})"
