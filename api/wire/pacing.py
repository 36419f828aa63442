"""Bounds what a client can hold by being slow. uvicorn alone would wait for it for ever."""

import asyncio
import sys
from collections.abc import Iterator
from functools import cache
from time import monotonic
from weakref import WeakSet

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

SECONDS_PER_CHECK = 30.0
SECONDS_PER_CHECK_WHILE_STOPPING = 2.0
LEAST_BYTES_PER_CHECK = 16_384
MOST_PIPELINED = 100
MOST_CONNECTIONS = 4000
MOST_UNREAD_BYTES = 268_435_456
FILES_FOR_THE_REST = 400
"""Each thread may hold a connection to the store, and a crowd must not take the files that those need."""


@cache
def most_connections() -> int:
    """Also raises this process's limit on open files, which often starts at 1,024 or less."""
    if sys.platform == "win32":
        return MOST_CONNECTIONS
    import resource

    wanted, limits = MOST_CONNECTIONS + FILES_FOR_THE_REST, resource.getrlimit(resource.RLIMIT_NOFILE)
    soft, hard = (wanted if each == resource.RLIM_INFINITY else min(each, wanted) for each in limits)
    if soft < hard:
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, limits[1]))
    return max(hard - FILES_FOR_THE_REST, min(hard // 2, MOST_CONNECTIONS))


class Paced(HttpToolsProtocol):
    """Time that the server spends on an answer never counts against the client."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._received = self._drains = 0
        self._ahead: WeakSet[RequestResponseCycle] = WeakSet()
        self._heard_at = monotonic()  # The loop's clock would give a burst of connections one time.
        self._check_after(SECONDS_PER_CHECK)
        if len(self.connections) > most_connections():
            self._make_room()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        self._disconnect_those_ahead()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._received += len(data)
        self._heard_at = monotonic()
        super().data_received(data)

    def on_headers_complete(self) -> None:
        if len(self.pipeline) >= MOST_PIPELINED:
            self._drop()
        else:
            if self.cycle and not self.cycle.response_complete:
                self._ahead.add(self.cycle)
            super().on_headers_complete()

    def pause_writing(self) -> None:
        super().pause_writing()
        self.loop.call_soon(self._shed_unread)

    def resume_writing(self) -> None:
        self._drains += 1
        self._heard_at = monotonic()
        super().resume_writing()

    def shutdown(self) -> None:
        self._timer.cancel()
        self._check_after(SECONDS_PER_CHECK_WHILE_STOPPING)
        super().shutdown()

    def _waits_for_client(self) -> bool:
        if self.flow.write_paused or self.transport.is_closing():
            return True
        if self.cycle is None or self.cycle.response_complete:
            return True
        return self.cycle.more_body and not (self.flow.read_paused or self.cycle.waiting_for_100_continue)

    def _stage(self) -> object:
        """Stays the same for as long as the client owes the same thing."""
        return self.cycle, self.cycle and self.cycle.response_started, self._drains

    def _check_after(self, seconds: float) -> None:
        stage = self._stage() if self._waits_for_client() else None
        before = self._received, self.transport.get_write_buffer_size()
        self._timer = self.loop.call_later(seconds, self._check, seconds, stage, *before)

    def _check(self, seconds: float, stage: object, received: int, unsent: int) -> None:
        moved = unsent - self.transport.get_write_buffer_size() if unsent else self._received - received
        if stage == self._stage() and self._waits_for_client() and moved < LEAST_BYTES_PER_CHECK:
            self._drop()
        else:
            self._check_after(seconds)

    def _make_room(self) -> None:
        """If the server is at work for all the others, the newcomer is the one to go."""
        waiting = (each for each in self._all() if each._waits_for_client())
        min(waiting, key=lambda each: each._heard_at)._drop()

    def _shed_unread(self) -> None:
        """The latest answer is spared, so that one of any size can be sent."""
        unread = {each: size for each in self._all() if (size := each.transport.get_write_buffer_size())}
        total = sum(unread.values())
        for each in sorted(unread.keys() - {self}, key=lambda each: each._heard_at):
            if total <= MOST_UNREAD_BYTES:
                return
            total -= unread[each]
            each._drop()

    def _all(self) -> Iterator["Paced"]:
        return (each for each in self.connections if isinstance(each, Paced))

    def _drop(self) -> None:
        # Closing would first wait for the client to read what is left.
        self.transport.abort()
        self.connections.discard(self)
        if self.cycle:
            self.cycle.disconnected = True
        self._disconnect_those_ahead()

    def _disconnect_those_ahead(self) -> None:
        """Of pipelined requests, uvicorn tells only the last, while the first is being answered."""
        for cycle in self._ahead:
            cycle.disconnected = True
            cycle.message_event.set()
