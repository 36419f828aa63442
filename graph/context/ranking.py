"""Orders candidates by six components, each from 0 to 1."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple, cast

from claimgraph.graph.access.levels import TRUST_RANK, Trust
from claimgraph.graph.context.matching import Match
from claimgraph.graph.context.nodes import Facts, seconds
from claimgraph.graph.context.records import Number

HALF_LIFE_DAYS = 90
LEAST_FEEDBACK = 3


class Candidate(NamedTuple):
    score: float
    id: str
    relevance: float
    others: tuple[float, ...]
    """The other components, in the order of the fields of `Components`."""
    facts: Facts


def rank(matches: Sequence[Match], full_match: float, at: str) -> list[Candidate]:
    """Relevance is a share of the best match, or of `full_match` if even the best falls short of that."""
    scale = 1e6 / max(matches[0][0], full_match) if matches else 1
    now = seconds(at)
    candidates = []
    for match, node, shard in matches:
        facts = cast("Facts", node.facts)
        feedback = shard.feedback.get(node.id) if shard.feedback else None
        days = (now - facts.created) // 86_400
        others, prior = _apart_from_relevance(facts.trust, days, feedback, facts.disputed, facts.confidence)
        relevance = round(match * scale)
        candidates.append(
            Candidate(round(0.40 * relevance + prior) / 1e6, node.id, relevance / 1e6, others, facts)
        )
    candidates.sort(key=itemgetter(0), reverse=True)
    ranking: list[Candidate] = []
    for _, equals in groupby(candidates, itemgetter(0)):
        tied = list(equals)
        ranking += sorted(tied, key=_tie_break) if len(tied) > 1 else tied
    return ranking


@lru_cache(maxsize=65_536)
def _apart_from_relevance(
    trust: Trust, days: float, feedback: tuple[int, int] | None, disputed: bool, confidence: float
) -> tuple[tuple[float, ...], float]:
    """The five other components, and their part of the score in millionths."""
    favourable, entries = feedback or (0, 0)
    trusted, recency, utility, conflict, sure = others = (
        round(TRUST_RANK[trust] / 3, 6),
        round(float(0.5 ** (max(days, 0) / HALF_LIFE_DAYS)), 6),
        round(favourable / entries, 6) if entries >= LEAST_FEEDBACK else 0.5,
        int(disputed),
        round(confidence, 6),
    )
    return others, 1e6 * (
        0.20 * trusted + 0.15 * recency + 0.10 * utility + 0.05 * (1 - conflict) + 0.10 * sure
    )


def _tie_break(candidate: Candidate) -> tuple[int, bytes, str]:
    return -candidate.facts.supports, candidate.facts.statement.encode("utf-16-be"), candidate.id


def plain(number: float) -> Number:
    """Whole numbers are written `1` and not `1.0`, which is how tokens are counted."""
    return int(number) if number == int(number) else number
