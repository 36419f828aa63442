"""What can be proposed with no model: a short observation that already reads as a claim."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from claimgraph.graph.evidence.records import ClaimKind, Observation
from claimgraph.graph.extraction.records import Rule, wording

LONGEST = 300

_PREFERENCE = re.compile(r"(?i)(?:I|we) (?:prefer|would rather) [^.!?]+[.!]?")

Passage = list[Observation]
"""Observations that have the same words. It is read once, and whatever cites it cites them all."""


class Match(NamedTuple):
    rule: Rule
    kind: ClaimKind


def match(observation: Observation) -> Match | None:
    said = observation.content.strip()
    if not 0 < len(said) <= LONGEST or "\n" in said:
        return None
    if observation.kind == "decision":
        return Match("recorded_decision", "decision")
    if observation.kind == "user_statement" and _PREFERENCE.fullmatch(said):
        return Match("stated_preference", "preference")
    return None


def passages(observations: Iterable[Observation]) -> list[Passage]:
    alike: dict[tuple[str, str], Passage] = {}
    for each in observations:
        alike.setdefault((each.kind, wording(each.content)), []).append(each)
    return list(alike.values())
