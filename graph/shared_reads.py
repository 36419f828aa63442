"""Answers the reads that arrive together on an event loop from one snapshot, one after another.

Each arrived before the snapshot was taken, so none misses a write that its caller knew of. Much of the gain
is in the processor's cache, where the code of one read is still warm for the next.
"""

import asyncio
from collections import deque
from collections.abc import Callable
from typing import Any, TypeVar

from claimgraph.graph.errors import Refusal
from claimgraph.graph.service import ClaimGraph
from claimgraph.graph.store.patience import Impatient, Patience
from claimgraph.graph.store.reader import Reader

T = TypeVar("T")
Waiting = deque[tuple[Callable[[Reader], Any], asyncio.Future[Any]]]

LARGEST_BATCH = 32
"""So that a crowd's first answers go out while the rest wait."""


class SharedReads:
    def __init__(self, graph: ClaimGraph) -> None:
        self._graph = graph
        self._waiting: dict[str, Waiting] = {}

    def submit(self, org_id: str, read: Callable[[Reader], T]) -> asyncio.Future[T]:
        """It raises `Impatient` if the read is to be run again, alone and in a thread."""
        loop = asyncio.get_running_loop()
        if org_id not in self._waiting:
            self._waiting[org_id] = deque()
            loop.call_soon(self._answer_batch, org_id)
        self._waiting[org_id].append((read, answer := loop.create_future()))
        return answer

    def _answer_batch(self, org_id: str) -> None:
        waiting = self._waiting[org_id]
        batch = deque(waiting.popleft() for _ in range(min(len(waiting), LARGEST_BATCH)))
        if waiting:
            asyncio.get_running_loop().call_soon(self._answer_batch, org_id)
        else:
            del self._waiting[org_id]
        while batch:
            try:
                self._answer_until_one_fails(org_id, batch)
            except Exception as error:
                # The snapshot may not have survived it, so the rest take another.
                if batch and not (answer := batch.popleft()[1]).cancelled():
                    answer.set_exception(error if isinstance(error, Refusal) else Impatient())

    def _answer_until_one_fails(self, org_id: str, batch: Waiting) -> None:
        patience = Patience()
        with self._graph.store.read(org_id, patience) as session:
            graph = self._graph.reader(org_id, session, patience)
            while batch:
                read, answer = batch[0]
                if not answer.cancelled():
                    patience.renew()
                    answer.set_result(read(graph))
                batch.popleft()
