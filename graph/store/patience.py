"""Lets work start on the event loop, and move to a thread only if it turns out to be slow.

Most requests take less time than a hop to a thread. Reads and commands have no side effects until
they commit, so one that runs out of patience is simply run again.
"""

from time import perf_counter

BRIEF_SECONDS = 0.003


class Impatient(Exception):
    """The work would hold up the event loop."""


class Patience:
    def __init__(self) -> None:
        self.renew()

    def renew(self) -> None:
        self._deadline = perf_counter() + BRIEF_SECONDS

    def spent(self) -> bool:
        return perf_counter() > self._deadline
