"""Long work that nobody waits for must not slow requests, with which it shares one interpreter."""

from threading import Event
from time import perf_counter, process_time, thread_time
from typing import NamedTuple, ParamSpec, TypeVar

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.errand import Question
from claimgraph.graph.service import ClaimGraph, Steps

P = ParamSpec("P")
T = TypeVar("T")

SHARE_WHILE_BUSY = 0.05
BUSY_SHARE = 0.1
"""The process is busy when its other threads work for this much of the time."""


class Stopping(Exception):
    """The errand was left between two steps, for the next start to take up."""


class Clocks(NamedTuple):
    wall: float
    thread: float
    process: float

    @classmethod
    def now(cls) -> "Clocks":
        return cls(perf_counter(), thread_time(), process_time())

    def rest_owed_since(self, before: "Clocks") -> float:
        own = self.thread - before.thread
        busy = self.process - before.process - own > BUSY_SHARE * (self.wall - before.wall)
        return own / SHARE_WHILE_BUSY - own if busy else 0


class Unhurried(Steps):
    """Rests before each read while the process has other work. It must stay in the thread that made it."""

    def __init__(self, graph: ClaimGraph, caller: Caller, stopping: Event) -> None:
        super().__init__(graph, caller)
        self._stopping, self._clocks = stopping, Clocks.now()

    def read(self, question: Question[P, T], *args: P.args, **options: P.kwargs) -> T:
        before, self._clocks = self._clocks, Clocks.now()
        if self._stopping.wait(self._clocks.rest_owed_since(before)):
            raise Stopping
        return super().read(question, *args, **options)
