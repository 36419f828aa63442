"""Answers that read the whole organization. They are worked out apart from the request, and kept a while."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar
from weakref import WeakValueDictionary

from claimgraph.graph.access.caller import Caller
from claimgraph.graph.audit.currency import currency_of, sequence_now
from claimgraph.graph.serving import ServedGraph

T = TypeVar("T")

AT_ONCE = 4
MOST_UNFINISHED_IN_AN_ORGANIZATION = 8
MOST_KEPT = 128
LARGEST_TOTAL_SIZE = 500_000
KEPT_SECONDS = 600


@dataclass(frozen=True)
class Computation(Generic[T]):
    operation: str
    """The API's operation, whose scope it needs."""
    arguments: Hashable
    work: Callable[[], Awaitable[T]]
    size: Callable[[T], int] = lambda _: 1000
    """Roughly how many ids' worth of memory an answer holds."""
    reusable: bool = True
    """Whether the answer holds for as long as the ledger stands still. If not, it is given once."""


@dataclass(frozen=True)
class Computed(Generic[T]):
    value: T
    at: str
    outdated: bool


class _Key(NamedTuple):
    org_id: str
    operation: str
    arguments: Hashable
    viewer: Hashable


class _Kept(NamedTuple):
    value: Any
    at: str
    sequence: int
    size: int


_Job = asyncio.Task[_Kept]


class Computations:
    """Only for the event loop's thread."""

    def __init__(self, graph: ServedGraph) -> None:
        self._graph = graph
        self._jobs: dict[_Key, _Job] = {}
        self._expiries: dict[_Key, asyncio.TimerHandle] = {}
        self._room = asyncio.Semaphore(AT_ONCE)
        self._turns: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()

    async def answer(
        self, caller: Caller, computation: Computation[T], since: str, seconds: float
    ) -> Computed[T] | None:
        """One that is current, or was begun no earlier than `since`. None if `seconds` pass without one."""
        viewer = caller.key.id, caller.view, caller.sight
        key = _Key(caller.org_id, computation.operation, computation.arguments, viewer)
        loop = asyncio.get_running_loop()
        deadline = loop.time() + seconds
        while job := self._jobs.get(key) or self._start(key, caller, computation):
            if not job.done():
                await asyncio.wait([job], timeout=max(deadline - loop.time(), 0))
            if not job.done():
                break
            kept = job.result()
            currency = await self._graph.read(caller, currency_of, kept.sequence)
            recent = kept.at >= since and currency != "withdrawn"
            usable = recent or (currency == "current" and computation.reusable)
            if not (usable and computation.reusable) and self._jobs.get(key) is job:
                self._forget(key)
            if usable:
                return Computed(kept.value, kept.at, currency != "current")
        return None

    def _start(self, key: _Key, caller: Caller, computation: Computation[Any]) -> _Job | None:
        unfinished = sum(each.org_id == key.org_id and not job.done() for each, job in self._jobs.items())
        if unfinished >= MOST_UNFINISHED_IN_AN_ORGANIZATION:
            return None
        job = self._jobs[key] = asyncio.create_task(self._work_out(caller, computation))
        job.add_done_callback(partial(self._keep, key))
        return job

    async def _work_out(self, caller: Caller, computation: Computation[Any]) -> _Kept:
        # An organization does one of a kind at a time, so that its crowd cannot take every place.
        turn = self._turns.setdefault((caller.org_id, computation.operation), asyncio.Lock())
        async with turn, self._room:
            # Both are read first, so a write that lands meanwhile makes the answer outdated.
            at, sequence = self._graph.graph.now(), await self._graph.read(caller, sequence_now)
            value = await computation.work()
        return _Kept(value, at, sequence, computation.size(value))

    def _keep(self, key: _Key, job: _Job) -> None:
        failed = job.cancelled() or job.exception() is not None
        if self._jobs.get(key) is not job:
            return
        if failed:
            self._forget(key)
            return
        self._expiries[key] = asyncio.get_running_loop().call_later(KEPT_SECONDS, self._forget, key)
        while len(self._expiries) > MOST_KEPT or (
            len(self._expiries) > 1 and self._size() > LARGEST_TOTAL_SIZE
        ):
            self._forget(next(iter(self._expiries)))

    def _size(self) -> int:
        return sum(self._jobs[key].result().size for key in self._expiries)

    def _forget(self, key: _Key) -> None:
        del self._jobs[key]
        if expiry := self._expiries.pop(key, None):
            expiry.cancel()
