"""Who was given these beliefs."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.evidence.citations import RETRIEVED_INTO
from claimgraph.graph.store.protocol import Edge, Walk
from claimgraph.graph.store.reader import Reader


@dataclass(slots=True)
class Recipient:
    actor_id: str
    run_id: str | None
    contexts: int
    claims: int
    claims_that_fall: int
    last_context_id: str
    last_told_at: str


def recipients(graph: Reader, caller: Caller, beliefs: Collection[str], falling: set[str]) -> list[Recipient]:
    """One for each principal and run. Whoever was told the most that falls comes first."""
    ever_given = {edge.source for edge in graph.links(beliefs, (RETRIEVED_INTO,), "downstream")}
    nodes, _, edges = graph.walk(Walk(ever_given, (RETRIEVED_INTO,), "downstream", 1, None, caller.sight))
    told: defaultdict[tuple[str, str | None], list[Edge]] = defaultdict(list)
    for edge in edges:
        manifest = vars(nodes[edge.target])
        told[manifest["actor_id"], manifest["run_id"]].append(edge)
    found = []
    for who, given in told.items():
        contexts, claims = {edge.target for edge in given}, {edge.source for edge in given}
        at, last = max((vars(nodes[context])["created_at"], context) for context in contexts)
        found.append(Recipient(*who, len(contexts), len(claims), len(claims & falling), last, at))
    return sorted(found, key=lambda each: (-each.claims_that_fall, each.last_context_id))
