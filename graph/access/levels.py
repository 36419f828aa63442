"""The two ordered scales: how far a record is trusted, and how widely it is seen."""

from collections.abc import Iterable
from typing import Literal, get_args

Trust = Literal["unverified", "asserted", "verified", "policy_approved"]
Visibility = Literal["private", "team", "organization"]

TRUST_RANK: dict[Trust, int] = {trust: rank for rank, trust in enumerate(get_args(Trust))}
VISIBILITY_RANK: dict[Visibility, int] = {name: rank for rank, name in enumerate(get_args(Visibility))}


def outranks(trust: Trust, other: Trust) -> bool:
    return TRUST_RANK[trust] > TRUST_RANK[other]


def lower(trust: Trust, other: Trust) -> Trust:
    return other if outranks(trust, other) else trust


def highest(trusts: Iterable[Trust]) -> Trust:
    return max(trusts, key=TRUST_RANK.__getitem__, default="unverified")


def narrowest(visibilities: Iterable[Visibility]) -> Visibility:
    return min(visibilities, key=VISIBILITY_RANK.__getitem__, default="organization")
