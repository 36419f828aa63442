"""Rivals: live claims on one topic that give different values for overlapping times."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable

from claimgraph.graph.access.caller import audience_of, audiences_containing
from claimgraph.graph.evidence.records import LIVE, Claim
from claimgraph.graph.store.filters import ANYTHING, Filter
from claimgraph.graph.store.reader import Reader

FOREVER = "~"
"""Sorts after every instant."""


def live_claims_on(
    graph: Reader, topics: Collection[str], sight: Filter = ANYTHING, known_at: int | None = None
) -> list[Claim]:
    return graph.find(Claim, "topic", topics, sight.where(status=LIVE), known_at=known_at)


def is_rival(claim: Claim, other: Claim) -> bool:
    """Whether `other` disputes `claim`. One that the claim's readers cannot all read does not."""
    return (
        other.topic == claim.topic
        and _value(other) != _value(claim)
        and max(claim.valid_from, other.valid_from) < min(_end(claim), _end(other))
        and audience_of(other) in audiences_containing(claim)
    )


def contested(claims: Iterable[Claim], by: Iterable[Claim]) -> dict[str, str]:
    """A rival for each claim that has one, without comparing every pair: a topic may hold years of them."""
    groups = defaultdict(list)
    for claim in by:
        groups[claim.topic, audience_of(claim)].append(claim)
    timelines = {group: _Timeline(members) for group, members in groups.items()}
    return {
        claim.id: other.id
        for claim in claims
        for audience in sorted(audiences_containing(claim))
        if (timeline := timelines.get((claim.topic, audience)))
        for other in timeline.likeliest_rivals(claim)
        if is_rival(claim, other)
    }


class _Timeline:
    def __init__(self, claims: Iterable[Claim]) -> None:
        self._starts: list[str] = []
        # For the claims up to each start: the one that ends last, and the last to end with another value.
        self._longest: list[list[Claim]] = [[]]
        for claim in sorted(claims, key=lambda claim: claim.valid_from):
            first, *rest = sorted([*self._longest[-1], claim], key=_end, reverse=True)
            self._starts.append(claim.valid_from)
            self._longest.append([first, *[other for other in rest if _value(other) != _value(first)][:1]])

    def likeliest_rivals(self, claim: Claim) -> list[Claim]:
        """If any claim here is a rival, one of these two is."""
        return self._longest[bisect_left(self._starts, _end(claim))]


def _end(claim: Claim) -> str:
    return claim.valid_to or FOREVER


def _value(claim: Claim) -> object:
    # In Python, True equals 1.
    return isinstance(claim.value, bool), claim.value
