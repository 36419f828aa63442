"""The ranked candidates for a task: found by words and meaning, and passed by the Spaces' policies."""

from collections.abc import Sequence
from typing import NamedTuple, cast

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.context import matching, meaning, ranking
from claimgraph.graph.context.gates import Gates
from claimgraph.graph.context.index import SearchIndex
from claimgraph.graph.context.nodes import Facts, Node
from claimgraph.graph.context.ranking import Candidate
from claimgraph.graph.context.records import Policy
from claimgraph.graph.context.shard import Shard
from claimgraph.graph.store.reader import Reader


class Found(NamedTuple):
    ranking: list[Candidate]
    kept_out: list[str]
    """By a Space's policy."""
    unconsolidated: int
    vector: str
    terms_dropped: int


def search(
    graph: Reader,
    caller: Caller,
    index: SearchIndex,
    shards: list[Shard],
    task: str,
    terms: list[str],
    policy: Policy,
    gates: Gates,
) -> Found:
    at, most, kept_out = policy.as_of, policy.max_candidates, set[str]()

    def eligible(node: Node) -> bool:
        facts = cast("Facts", node.facts)
        if not (node.live and facts.valid_from <= at and (facts.valid_to is None or at < facts.valid_to)):
            return False
        if not (admitted := gates.admit(facts)):
            kept_out.add(node.id)
        return admitted

    weights = matching.weigh(shards, terms)
    matches = matching.matches_by_words(shards, weights, most, eligible, gates.withhold, graph.patience)
    full_match, vector = weights.full_match, "enabled" if index.model else "disabled"
    if index.model and terms:
        fused = meaning.matches_by_meaning_too(
            index.model, shards, task, weights, matches, most, eligible, gates.withhold
        )
        vector = "building" if fused is None else "used"
        if fused is not None:
            matches, full_match = fused, meaning.FULL_MATCH
    if short := gates.short_of_origins(caller, matches):
        kept_out |= short
        matches = [match for match in matches if match[1].id not in short]
    ranked = ranking.rank(matching.best_of(matches, most), full_match, at)
    return Found(ranked, sorted(kept_out)[:most], _unconsolidated(shards), vector, weights.dropped)


def _unconsolidated(shards: Sequence[Shard]) -> int:
    """Observations in sight that no claim in sight cites."""
    total = 0
    for n, shard in enumerate(shards):
        cited_elsewhere = set[str]().union(
            *(shard.uncited & narrower.borrowed for narrower in shards[n + 1 :])
        )
        total += len(shard.uncited) - len(cited_elsewhere)
    return total
