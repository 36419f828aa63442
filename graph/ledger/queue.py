"""Gathers the commands that arrive together on an event loop into shared commits."""

import asyncio
from concurrent.futures import Executor
from typing import Any, TypeVar

from claimgraph.graph.errors import Busy
from claimgraph.graph.ledger.commands import Command, Ledger, Outcome
from claimgraph.graph.store.patience import BRIEF_SECONDS, Patience

T = TypeVar("T")
Waiting = list[tuple[Command[Any], asyncio.Future[None]]]

LARGEST_BATCH = 64
MOST_WAITING = 2000
"""In each organization, so that one cannot crowd out another."""


class CommandQueue:
    def __init__(self, ledger: Ledger, threads: Executor) -> None:
        self._ledger, self._threads = ledger, threads
        self._waiting: dict[str, Waiting] = {}
        self._drains: set[asyncio.Task[None]] = set()

    async def submit(self, org_id: str, command: Command[T]) -> Outcome[T]:
        loop = asyncio.get_running_loop()
        if org_id not in self._waiting:
            self._waiting[org_id] = []
            drain = loop.create_task(self._drain(org_id))
            self._drains.add(drain)
            drain.add_done_callback(self._drains.discard)
        elif len(self._waiting[org_id]) >= MOST_WAITING:
            raise Busy(f"This organization already has {MOST_WAITING:,} writes waiting.")
        settled = loop.create_future()
        self._waiting[org_id].append((command, settled))
        await settled
        return command.outcome()

    async def _drain(self, org_id: str) -> None:
        waiting = self._waiting[org_id]
        try:
            while waiting:
                batch = waiting[:LARGEST_BATCH]
                del waiting[:LARGEST_BATCH]
                await self._commit(org_id, [command for command, _ in batch])
                for _, settled in batch:
                    if not settled.cancelled():
                        settled.set_result(None)
                if waiting:
                    await asyncio.sleep(0)
        finally:
            del self._waiting[org_id]

    async def _commit(self, org_id: str, commands: list[Command[Any]]) -> None:
        # On a slow disk even a small commit would hold up reads.
        if self._ledger.last_commit_seconds < BRIEF_SECONDS:
            self._ledger.commit(org_id, commands, Patience())
        if unsettled := [command for command in commands if command.settled is None]:
            loop = asyncio.get_running_loop()
            await loop.run_in_executor(self._threads, self._ledger.commit, org_id, unsettled)
