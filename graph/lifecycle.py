"""A lifecycle is a table of allowed moves. This one check serves every kind of record."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from claimgraph.graph.errors import Conflict, Refusal


@dataclass(frozen=True)
class Lifecycle:
    noun: str
    moves: Mapping[str, Collection[str]]
    """The states that each state can become. A state that is not listed is final."""
    refusal: type[Refusal] = Conflict

    def require_move(self, state: str, to: str) -> None:
        allowed = list(self.moves.get(state, ()))
        if to not in allowed:
            instead = f"It can become {' or '.join(allowed)}." if allowed else "That is final."
            raise self.refusal(
                f"The {self.noun} is {state}, and cannot become {to}. {instead}", allowed=allowed
            )


def require_version(noun: str, current: int, expected: int) -> None:
    if expected != current:
        raise Conflict(f"The {noun} is at version {current}, not {expected}.", current_version=current)
