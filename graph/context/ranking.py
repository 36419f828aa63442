"""Orders candidates by six components, each from 0 to 1."""

from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple, cast

from claimgraph.graph.access.levels import TRUST_RANK
from claimgraph.graph.context.matching import Match
from claimgraph.graph.context.nodes import Facts
from claimgraph.graph.context.records import Number

HALF_LIFE_DAYS = 90
LEAST_FEEDBACK = 3

_TRUST = {trust: round(rank / 3, 6) for trust, rank in TRUST_RANK.items()}


class Candidate(NamedTuple):
    id: str
    score: float
    parts: tuple[float, ...]
    """In the order of the fields of `Components`."""
    facts: Facts


def rank(matches: Sequence[Match], full_match: float, at: str) -> list[Candidate]:
    """Relevance is a share of the best match, or of `full_match` if even the best falls short of that."""
    scale = max(matches[0][0], full_match) if matches else 1
    now = _seconds(at)
    candidates = []
    for match, node, shard in matches:
        facts = cast("Facts", node.facts)
        favourable, entries = shard.feedback.get(node.id, (0, 0))
        parts = relevance, trust, recency, utility, conflict, confidence = (
            round(match / scale * 1e6) / 1e6,
            _TRUST[facts.trust],
            _recency((now - _seconds(facts.created_at)) // 86_400),
            round(favourable / entries, 6) if entries >= LEAST_FEEDBACK else 0.5,
            int(facts.disputed),
            _rounded(facts.confidence),
        )
        score = (
            0.40 * relevance
            + 0.20 * trust
            + 0.15 * recency
            + 0.10 * utility
            + 0.05 * (1 - conflict)
            + 0.10 * confidence
        )
        candidates.append(Candidate(node.id, round(score, 6), parts, facts))
    candidates.sort(key=lambda c: (-c.score, -c.facts.supports, c.facts.statement.encode("utf-16-be"), c.id))
    return candidates


def plain(number: float) -> Number:
    """Whole numbers are written `1` and not `1.0`, which is how tokens are counted."""
    return int(number) if number == int(number) else number


@lru_cache(maxsize=65_536)
def _seconds(instant: str) -> float:
    return datetime.fromisoformat(instant).timestamp()


@lru_cache(maxsize=4096)
def _recency(days: float) -> float:
    return round(float(0.5 ** (max(days, 0) / HALF_LIFE_DAYS)), 6)


@lru_cache(maxsize=1024)
def _rounded(confidence: float) -> float:
    return round(confidence, 6)
