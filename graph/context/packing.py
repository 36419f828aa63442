"""Fits a ranking into a budget. An item is never cut short."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from claimgraph.graph.context.ranking import Candidate
from claimgraph.graph.context.records import Omission, Policy

RESERVED_TOKENS = 114
"""For what a pack says besides its items."""
SMALLEST_ITEM_TOKENS = 100
"""An item's field names alone come to more."""


class Packed(NamedTuple):
    taken: list[Candidate]
    omitted: dict[Omission, list[str]]


def pack(
    ranking: Sequence[Candidate], policy: Policy, cost: Callable[[Candidate], int], spent: int
) -> Packed:
    considered = ranking[: policy.top_k]
    distinct, duplicates = _without_duplicates(considered)
    room = policy.max_tokens - RESERVED_TOKENS - spent
    taken, left = _fill(distinct, room, policy.max_per_kind, cost)
    if left["budget"]:
        # Room is short, so each kind gets one place before any gets a second.
        one_each, _ = _fill(distinct, room, 1, cost)
        first = {candidate.id for candidate in one_each}
        reordered = [*one_each, *(candidate for candidate in distinct if candidate.id not in first)]
        taken, left = _fill(reordered, room, policy.max_per_kind, cost)
    left |= {"duplicate": duplicates, "top_k": [candidate.id for candidate in ranking[len(considered) :]]}
    return Packed(taken, {reason: ids for reason, ids in left.items() if ids})


def _without_duplicates(ranking: Sequence[Candidate]) -> tuple[list[Candidate], list[str]]:
    """Disputed claims are never merged: each has its own disagreement to show."""
    said, distinct, duplicates = set(), [], []
    for candidate in ranking:
        if candidate.facts.disputed:
            distinct.append(candidate)
        elif candidate.facts.statement in said:
            duplicates.append(candidate.id)
        else:
            said.add(candidate.facts.statement)
            distinct.append(candidate)
    return distinct, duplicates


def _fill(
    candidates: Sequence[Candidate], room: int, per_kind: int, cost: Callable[[Candidate], int]
) -> Packed:
    packed = Packed([], {"kind_cap": [], "budget": []})
    kinds = Counter[str]()
    for candidate in candidates:
        if kinds[candidate.facts.kind] >= per_kind:
            packed.omitted["kind_cap"].append(candidate.id)
        elif room < SMALLEST_ITEM_TOKENS or (tokens := cost(candidate)) > room:
            packed.omitted["budget"].append(candidate.id)
        else:
            room -= tokens
            kinds[candidate.facts.kind] += 1
            packed.taken.append(candidate)
    return packed
