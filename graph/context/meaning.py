"""Joins what an embedding model makes of a task to what its words found."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

from claimgraph.graph.context.matching import CONTEXT_WEIGHT, EVIDENCE_WEIGHT, Match, Test, Weights, best_of
from claimgraph.graph.context.nodes import Facts, Node
from claimgraph.graph.context.shard import Shard
from claimgraph.graph.context.words import without

if TYPE_CHECKING:
    from claimgraph.graph.context.vectors import Likeness, Model

LEAST_COSINE = 0.3
"""A belief that has no word of the task needs a statement or evidence this close to it."""
MEANING_WEIGHT = 3
"""Of the mean cosine, beside 1 for the best match by words. Cosines seldom differ by more than a third."""
FULL_MATCH = 2


def matches_by_meaning_too(
    model: "Model",
    shards: Sequence[Shard],
    task: str,
    weights: Weights,
    by_words: list[Match],
    most: int,
    eligible: Test,
    withheld: Test,
) -> list[Match] | None:
    """None while some texts have no vector yet, since the rest would have an unfair start."""
    embedded = [(shard, shard.vectors) for shard in shards if shard.vectors]
    if not all([vectors.complete() for _, vectors in embedded]):  # noqa: C419 - each must begin its backlog
        return None
    # A name that is all over the subject would otherwise be most of what the model hears.
    vector = model.blend([task, without(task, weights.in_more_than(0.1))])
    word_scores = {node: score for score, node, _ in by_words}
    leading = best_of(by_words, most)
    best = leading[0][0] if leading else 1
    matches: list[Match] = []
    for shard, vectors in embedded:
        likeness = vectors.compare(vector)
        for node in _nearest(likeness, most, eligible, withheld) | {
            node for _, node, home in leading if home is shard
        }:
            score = word_scores.get(node, 0) / best + MEANING_WEIGHT * _mean_cosine(node, likeness, withheld)
            matches.append((score, node, shard))
    return matches


def _nearest(likeness: "Likeness", most: int, eligible: Test, withheld: Test) -> set[Node]:
    found: set[Node] = set()
    for text in likeness.nearest(LEAST_COSINE):
        if withheld(text):
            continue
        found.update(node for node in (text, *text.citers) if node.facts and eligible(node))
        if len(found) >= most:
            break
    return found


def _mean_cosine(belief: Node, likeness: "Likeness", withheld: Test) -> float:
    sources = [
        source for source in cast("Facts", belief.facts).sources if source.live and not withheld(source)
    ]
    evidence = max(map(likeness.of, sources), default=0)
    around = (near for source in sources for near in source.surroundings() if not near.stale)
    context = max(map(likeness.of, around), default=0)
    total = likeness.of(belief) + EVIDENCE_WEIGHT * evidence + CONTEXT_WEIGHT * context
    return total / (1 + EVIDENCE_WEIGHT + CONTEXT_WEIGHT)
