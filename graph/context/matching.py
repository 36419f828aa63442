"""Scores beliefs by the words in them, in their evidence, and in what was observed around that evidence."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from heapq import merge
from itertools import accumulate
from math import log
from operator import itemgetter
from typing import NamedTuple, Protocol

from claimgraph.graph.context.nodes import Node
from claimgraph.graph.context.shard import Shard
from claimgraph.graph.context.text_index import Hits, TextIndex
from claimgraph.graph.store.patience import Impatient, Patience

EVIDENCE_WEIGHT, CONTEXT_WEIGHT = 0.75, 0.6
"""Beside 1 for the statement."""
REPEAT_WEIGHT = 0.2
"""A term counts in full where it is strongest, and this much in the other two places."""
MOST_TERMS = 32
FEW_MATCHES = 3000
"""Up to here each term is followed by itself. Past it, only the best texts are, with their terms summed."""
FEWEST_TEXTS = 200
TEXTS_SCORED = 4000
"""The rarest terms choose about so many texts. If those are enough, the others only add to scores."""
ORDINARY_BREVITY = 75

Match = tuple[float, Node, Shard]
Scores = dict[Node, float]
Test = Callable[[Node], bool]


class Listable(Protocol):
    """What a list needs of a shard."""

    text: TextIndex

    def texts(self, numbers: Sequence[int]) -> list[Node]: ...


class Weights(NamedTuple):
    """How telling each term is, among the texts that the caller can read."""

    of: dict[str, int]
    """Rarest first, and only the terms that are in some text."""
    counts: dict[str, int]
    texts: int
    dropped: int

    def in_more_than(self, share: float) -> list[str]:
        """Among few texts, no term is common."""
        return [term for term, count in self.counts.items() if count > max(self.texts * share, 20)]

    @property
    def full_match(self) -> int:
        """The score of a statement of ordinary length that has every term."""
        return sum(self.of.values()) * ORDINARY_BREVITY


def weigh(shards: Sequence[Listable], terms: Sequence[str]) -> Weights:
    indexes = [shard.text for shard in shards if shard.text.size]
    texts = sum(index.size for index in indexes)
    counts = {term: count for term in terms if (count := sum(index.matching(term) for index in indexes))}
    rarest = {term: counts[term] for term in sorted(counts, key=counts.__getitem__)[:MOST_TERMS]}
    return Weights(
        {term: 1 + round(100 * log((texts + 1) / (count + 0.5))) for term, count in rarest.items()},
        rarest,
        texts,
        len(counts) - len(rarest),
    )


def matches_by_words(
    shards: Sequence[Shard],
    weights: Weights,
    most: int,
    eligible: Test,
    withheld: Test,
    patience: Patience | None,
) -> list[Match]:
    """At least the `most` best among the eligible, however many better ones are not. In no order."""
    found: list[Match] = []
    for shard in shards:
        if shard.text.size and weights.of:
            for scores in _ever_wider(shard, weights, max(most, FEWEST_TEXTS), withheld, patience):
                matches = [(score, node, shard) for node, score in scores.items() if eligible(node)]
                if len(matches) >= most:
                    break
            found += matches
    return found


def best_of(matches: list[Match], most: int) -> list[Match]:
    matches.sort(key=itemgetter(0), reverse=True)
    if len(matches) <= most:
        return matches
    # Ids settle a tie at the cut, so that the same records always give the same candidates.
    last = matches[most - 1][0]
    better = [match for match in matches if match[0] > last]
    tied = sorted((match for match in matches if match[0] == last), key=lambda match: match[1].id)
    return better + tied[: most - len(better)]


def every_match(
    shards: Sequence[Listable], terms: Sequence[str], patience: Patience | None, *, beliefs: bool
) -> Iterator[str]:
    """The beliefs or observations that have all of the terms in one text. If none does, those with any."""
    weights = weigh(shards, terms)
    complete = len(weights.of) + weights.dropped == len(terms)
    for all_needed in (True, False) if complete and len(terms) > 1 else (False,):
        listings = [_listed(shard, weights.of, patience, all_needed, beliefs) for shard in shards]
        ranked = merge(*listings)
        if weights.of and (first := next(ranked, None)):
            yield first[1]
            yield from (record_id for _, record_id in ranked)
            return


def _ever_wider(
    shard: Shard, weights: Weights, depth: int, withheld: Test, patience: Patience | None
) -> Iterator[Scores]:
    """Each yield has looked at more of the matching texts, and the last at all of them."""
    if sum(weights.counts.values()) <= FEW_MATCHES:
        each = [shard.text.search({term: weight}, [term], FEW_MATCHES) for term, weight in weights.of.items()]
        yield _spread(shard, each, withheld)
        return
    terms, so_far = list(weights.of), accumulate(weights.counts.values())
    needed = terms[: max(1, sum(total <= TEXTS_SCORED for total in so_far))]
    idle = set(weights.in_more_than(1 / 3))
    while True:
        scored = {term: weight for term, weight in weights.of.items() if term in needed or term not in idle}
        hits = shard.text.search(scored, needed, depth)
        yield _spread(shard, [hits], withheld)
        if not hits.unseen and needed == terms:
            return
        _stay_brief(patience, depth)
        if hits.unseen:
            depth *= 4
        else:
            needed = terms[: len(needed) + 1]


def _spread(shard: Shard, searches: Sequence[Hits], withheld: Test) -> Scores:
    """From texts to beliefs. Only the best evidence counts, so that a belief cannot win by citing much."""
    totals: Scores = {}
    found: set[Node] = set()
    for hits in searches:
        stated: Scores = {}
        cited: Scores = {}
        around: Scores = {}
        for score, number in reversed(hits.best):  # So the best is written last.
            text = shard.numbered[number]
            if text.sensitivity and withheld(text):
                continue
            if text.facts:
                stated[text] = score
            for belief in text.citers:
                cited[belief] = score
            # Context that counts for less than the evidence that was left out is not worth following.
            if CONTEXT_WEIGHT * score > EVIDENCE_WEIGHT * hits.unseen and not text.stale:
                for near in text.surroundings():
                    if near.live:
                        for belief in near.citers:
                            around[belief] = score
                # An answer rarely repeats the question before it. Other context finds nothing by itself.
                if text.following and text.following.live:
                    found.update(text.following.citers)
        found.update(stated, cited)
        for belief in found if len(searches) == 1 else {*stated, *cited, *around}:
            own, evidence = stated.get(belief, 0), EVIDENCE_WEIGHT * cited.get(belief, 0)
            context = CONTEXT_WEIGHT * around.get(belief, 0)
            best = max(own, evidence, context)
            totals[belief] = totals.get(belief, 0) + best + REPEAT_WEIGHT * (own + evidence + context - best)
    return totals if len(searches) == 1 else {belief: totals[belief] for belief in found}


def _listed(
    shard: Listable, weights: Mapping[str, int], patience: Patience | None, all_needed: bool, beliefs: bool
) -> Iterator[tuple[float, str]]:
    """Each record by its best text, in an order that looking deeper never changes. Scores are negated."""
    depth, given = FEWEST_TEXTS, 0
    while True:
        hits = shard.text.search(weights, weights, depth, all_needed=all_needed)
        best: dict[str, float] = {}
        for (score, _), text in zip(hits.best, shard.texts([number for _, number in hits.best]), strict=True):
            if text.member and bool(text.facts) == beliefs:
                best[text.id] = max(best.get(text.id, 0), score)
            for belief in text.citers if beliefs and text.live else ():
                best.setdefault(belief.id, EVIDENCE_WEIGHT * score)
        certain = sorted((-score, record_id) for record_id, score in best.items() if score > hits.unseen)
        yield from certain[given:]
        if not hits.unseen:
            return
        _stay_brief(patience, depth)
        depth, given = depth * 4, len(certain)


def _stay_brief(patience: Patience | None, depth: int) -> None:
    if patience and (patience.spent() or depth > FEW_MATCHES):
        raise Impatient
