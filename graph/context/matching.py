"""Scores claims by the words in them, in their evidence, and in what came just before that evidence."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from claimgraph.graph.context.shard import Node, Shard
from claimgraph.graph.context.text_index import rarity

EVIDENCE_WEIGHT = 0.6
CONTEXT_WEIGHT = 0.4
"""An answer rarely repeats the question that came before it."""
MOST_TERMS = 48
TEXTS_PER_CANDIDATE, FEWEST_TEXTS = 2, 400
TOO_COMMON_FROM = 5000
"""In this many texts, a term that is in a third of them all costs much time and tells little."""


Match = tuple[float, Node, Shard]


@dataclass(slots=True)
class Weights:
    """How telling each term is, among the texts that the caller can read."""

    of: dict[str, float] = field(default_factory=dict)
    dropped: int = 0


def weigh(shards: Sequence[Shard], terms: Sequence[str], *, keep_common: bool = False) -> Weights:
    indexes = [shard.text for shard in shards if shard.text]
    texts = sum(index.size for index in indexes)
    counts = {term: count for term in terms if (count := sum(index.matching(term) for index in indexes))}
    rarest = sorted(counts, key=counts.__getitem__)[:MOST_TERMS]
    kept = [
        term for term in rarest if keep_common or counts[term] < max(TOO_COMMON_FROM, texts / 3)
    ] or rarest
    return Weights({term: rarity(counts[term], texts) for term in kept}, len(counts) - len(kept))


def best_claims(
    shards: Sequence[Shard], weights: Weights, most: int, eligible: Callable[[Node], bool]
) -> list[Match]:
    """The best matches among the eligible, however many better ones are not."""
    found: list[Match] = []
    for shard in shards:
        depth = max(most * TEXTS_PER_CANDIDATE, FEWEST_TEXTS)
        while True:
            texts = _texts(shard, weights, depth)
            totals = _spread(texts, with_context=True)
            matches = [(score, node, shard) for node, score in totals.items() if eligible(node)]
            if len(matches) >= most or len(texts) < depth:
                found += matches
                break
            depth *= 4
    found.sort(key=lambda match: (-match[0], match[1].id))
    return found[:most]


def every_match(shards: Sequence[Shard], terms: Sequence[str], *, claims: bool) -> list[str]:
    """The claims or observations that have all of the terms in one text. If none does, those with any."""
    weights = weigh(shards, terms, keep_common=True)
    complete = len(weights.of) + weights.dropped == len(terms)
    for needs_all in (True, False) if complete and len(terms) > 1 else (False,):
        found: list[tuple[float, str]] = []
        for shard in shards:
            texts = _texts(shard, weights, len(shard.numbered), needs_all=needs_all)
            if claims:
                found += [(-score, node.id) for node, score in _spread(texts, with_context=False).items()]
            else:
                found += [(-score, node.id) for score, node in texts if node.member and not node.facts]
        if found:
            return [record_id for _, record_id in sorted(found)]
    return []


def _texts(shard: Shard, weights: Weights, most: int, *, needs_all: bool = False) -> list[tuple[float, Node]]:
    if not shard.text:
        return []
    scores, numbers = shard.text.search(weights.of, most, needs_all=needs_all)
    return list(zip(scores, map(shard.numbered.__getitem__, numbers), strict=True))


def _spread(texts: Sequence[tuple[float, Node]], *, with_context: bool) -> dict[Node, float]:
    """Only a claim's best evidence counts, so that it cannot win by citing much. The best comes first."""
    totals: dict[Node, float] = {}
    through_evidence: set[Node] = set()
    through_context: set[Node] = set()
    for score, text in texts:
        if text.facts:
            totals[text] = totals.get(text, 0) + score
        for claim in text.citers:
            if claim not in through_evidence:
                through_evidence.add(claim)
                totals[claim] = totals.get(claim, 0) + EVIDENCE_WEIGHT * score
        if with_context and (cited := text.following) and cited.live:
            for claim in cited.citers:
                if claim not in through_context:
                    through_context.add(claim)
                    totals[claim] = totals.get(claim, 0) + CONTEXT_WEIGHT * score
    return totals
