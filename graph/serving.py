"""The graph for an event loop: brief work runs in place, and nothing slow holds up anyone else."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from threading import Event
from typing import Any, TypeVar

from claimgraph.graph.access import keys
from claimgraph.graph.access.caller import Caller
from claimgraph.graph.access.errand import Action, Question
from claimgraph.graph.access.organizations import SYSTEM, system
from claimgraph.graph.chores import CHORES, Chore, Rest
from claimgraph.graph.errors import Busy, Unavailable
from claimgraph.graph.giving_way import Stopping, Unhurried
from claimgraph.graph.ledger.commands import Command, Outcome
from claimgraph.graph.ledger.queue import CommandQueue
from claimgraph.graph.ledger.replies import Idempotency
from claimgraph.graph.service import ClaimGraph, Steps
from claimgraph.graph.shared_reads import SharedReads
from claimgraph.graph.store.patience import Impatient

T = TypeVar("T")

THREADS = 32
MOST_WAITING = 1000
"""For a thread, in each pool."""
KEY_USE_INTERVAL_SECONDS = 60
CHORE_THREADS = 8

log = logging.getLogger("claimgraph")


class _Pool(ThreadPoolExecutor):
    """Threads that refuse a request's work once too much is waiting for them."""

    def __init__(self, name: str) -> None:
        super().__init__(THREADS, name)
        self._name, self._unfinished = name, 0

    async def run(self, work: Callable[..., T], *args: Any) -> T:
        if self._unfinished >= THREADS + MOST_WAITING:
            raise Busy(f"The server already has {MOST_WAITING:,} slow {self._name}s waiting.")
        self._unfinished += 1
        try:
            return await _in(self, work, *args)
        finally:
            self._unfinished -= 1


class ServedGraph:
    def __init__(self, graph: ClaimGraph) -> None:
        self.graph = graph
        # Apart, so that a crowd of long reads or slow hosts cannot keep a write waiting.
        self._readers = _Pool("read")
        self._writers = ThreadPoolExecutor(THREADS, "write")
        self._errands = _Pool("errand")
        self._consulting = _Pool("model call")
        self._choring = ThreadPoolExecutor(CHORE_THREADS, "chore")
        self._giving_way, self._stopping = ThreadPoolExecutor(1, "chore-unhurried"), Event()
        self._watching = ThreadPoolExecutor(1, "chore-watch")
        self._queue = CommandQueue(graph.ledger, self._writers)
        self._reads = SharedReads(graph)
        self._recently_used: set[str] = set()
        self._notes: set[asyncio.Task[Any]] = set()

    async def in_thread(self, work: Callable[..., T], *args: Any) -> T:
        return await self._readers.run(work, *args)

    async def watching(self, work: Callable[[], T]) -> T:
        """For a quick look at the store that must not wait behind requests or chores."""
        return await _in(self._watching, work)

    async def authenticate(self, secret: str) -> Caller:
        """The caller behind a secret. Each read and write confirms it again."""
        keyring = self.graph.keyring
        return keyring.remembered(secret) or await self.in_thread(keyring.look_up, secret)

    async def read(self, caller: Caller, question: Question[..., T], *args: Any) -> T:
        try:
            answer = await self._reads.submit(caller.org_id, self.graph.asking(caller, question, args, {}))
        except Impatient:
            answer = await self.in_thread(partial(self.graph.read, caller, question, *args))
        self._note_use(caller)
        return answer

    async def write(
        self, caller: Caller, action: Action[..., T], *args: Any, idempotency: Idempotency | None = None
    ) -> Outcome[T]:
        command = self.graph.command(caller, action, args, {}, idempotency)
        outcome = await self._queue.submit(caller.org_id, command)
        self._note_use(caller)
        return outcome

    async def perform(
        self,
        caller: Caller,
        work: Callable[..., T],
        *args: Any,
        idempotency: Idempotency | None = None,
        calls_model: bool = False,
    ) -> Outcome[T]:
        steps = Steps(self.graph, caller, idempotency)
        # The key is confirmed before anything outside is touched in its name.
        await self.read(caller, keys.principal)
        result = await (self._consulting if calls_model else self._errands).run(work, steps, *args)
        finished = steps.finished or Outcome(result, {}, wrote=False)
        return Outcome(result, finished.notes, finished.wrote)

    async def do_chores(self, chores: Iterable[Chore] = CHORES) -> None:
        await asyncio.gather(*map(self._repeat, chores))

    async def close(self) -> None:
        self._stopping.set()
        await asyncio.gather(*self._notes)
        self._readers.shutdown(cancel_futures=True)
        self._watching.shutdown(cancel_futures=True)
        self._choring.shutdown(cancel_futures=True)
        self._giving_way.shutdown(cancel_futures=True)
        self._errands.shutdown(cancel_futures=True)
        self._consulting.shutdown(cancel_futures=True)
        self._writers.shutdown()
        self.graph.store.close()

    def _note_use(self, caller: Caller) -> None:
        key_id = caller.key.id
        if key_id not in self._recently_used and not (caller.operator or caller.local):
            loop = asyncio.get_running_loop()
            self._recently_used.add(key_id)
            loop.call_later(KEY_USE_INTERVAL_SECONDS, self._recently_used.discard, key_id)
            note = partial(keys.note_use, key_id=key_id, at=self.graph.now())
            noting = loop.create_task(
                _unattended(self._queue.submit(caller.org_id, Command(SYSTEM, note, note)))
            )
            self._notes.add(noting)
            noting.add_done_callback(self._notes.discard)

    async def _repeat(self, chore: Chore) -> None:
        loop, busy, at_rest = asyncio.get_running_loop(), dict[str, asyncio.Task[None]](), dict[str, Rest]()

        async def do(org_id: str, sequence: int) -> None:
            until = await _in(self._giving_way if chore.gives_way else self._choring, self._do, chore, org_id)
            if chore.can_rest:
                at_rest[org_id] = Rest(sequence, until)

        while True:
            sequences = await _unattended(self.watching(self.graph.store.sequences)) or {}
            now = self.graph.now()
            for org_id, sequence in sequences.items():
                if org_id in at_rest and at_rest[org_id].lasts(sequence, now):
                    continue
                # One organization's slow host must not hold up the others, or start a second round.
                if org_id not in busy or busy[org_id].done():
                    busy[org_id] = loop.create_task(_unattended(do(org_id, sequence)))
            await asyncio.sleep(chore.every_seconds)

    def _do(self, chore: Chore, org_id: str) -> str | None:
        if not chore.gives_way:
            return self.graph.perform(system(org_id), chore.work)
        with suppress(Stopping):
            return chore.work(Unhurried(self.graph, system(org_id), self._stopping))
        return None


async def _in(threads: ThreadPoolExecutor, work: Callable[..., T], *args: Any) -> T:
    def run() -> T:
        try:
            return work(*args)
        except StopIteration as error:
            # A future cannot carry this one, and whoever awaited it would wait for ever.
            raise RuntimeError("An iterator ran out.") from error

    return await asyncio.get_running_loop().run_in_executor(threads, run)


async def _unattended(work: Awaitable[T]) -> T | None:
    try:
        return await work
    except Unavailable as error:
        log.warning("Background work is put off: %s", error)
    except Exception:
        log.exception("Background work failed")
    return None
