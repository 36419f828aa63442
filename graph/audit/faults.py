"""What a verification found wrong."""

from bisect import insort
from dataclasses import dataclass

MOST_KEPT = 20


@dataclass(frozen=True, slots=True)
class Fault:
    sequence: int | None
    """The event at which it lies, if it lies at one."""
    subject: str
    """A record's id, an edge, an event or a checkpoint."""
    problem: str


class Faults:
    """Counts them all, and keeps the earliest in the ledger."""

    def __init__(self) -> None:
        self.count = 0
        self.earliest: list[Fault] = []

    def add(self, sequence: int | None, subject: str, problem: str) -> None:
        self.count += 1
        insort(self.earliest, Fault(sequence, subject, problem), key=_place)
        del self.earliest[MOST_KEPT:]


def _place(fault: Fault) -> tuple[bool, int]:
    return fault.sequence is None, fault.sequence or 0
