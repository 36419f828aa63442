"""Server-sent events. A stream holds one page and its place in the ledger, and reads on once that is sent."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable, MutableMapping, Sequence
from typing import Any, Protocol, TypeVar

from pydantic_core import to_json
from sse_starlette import EventSourceResponse, ServerSentEvent
from starlette.types import Receive, Scope, Send

from claimgraph.api.wire.call import Call
from claimgraph.graph.access import events
from claimgraph.graph.access.caller import Caller
from claimgraph.graph.errors import Busy, Refusal
from claimgraph.graph.store.reader import Reader

EVENT_STREAM = "text/event-stream"
POLL_SECONDS = 0.2
MOST_STREAMS_OF_A_KEY = 100

Q = TypeVar("Q")


class Message(Protocol):
    @property
    def id(self) -> str:
        """The event after which a client resumes."""


Source = Callable[[Reader, Caller, Q, int], tuple[Sequence[Message], int]]
"""Gives what follows a sequence, and the sequence that it has read through."""


class Stream(EventSourceResponse):
    _open = Counter[str]()
    """In this process, by key."""

    def __init__(self, key_id: str, pages: AsyncIterator[bytes]) -> None:
        if self._open[key_id] >= MOST_STREAMS_OF_A_KEY:
            raise Busy(f"This key already has {MOST_STREAMS_OF_A_KEY} streams open.")
        super().__init__(pages, sep="\n")
        self._key_id = key_id

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        unfinished = False

        async def noting(message: MutableMapping[str, Any]) -> None:
            nonlocal unfinished
            await send(message)
            unfinished = message.get("more_body", True)

        self._open[self._key_id] += 1
        try:
            await super().__call__(scope, receive, noting)
            if unfinished:
                # A stop cut a send short. This waits until the client reads on, or is dropped for being slow.
                await send({"type": "http.response.body", "body": b"", "more_body": False})
        finally:
            self._open[self._key_id] -= 1
            if not self._open[self._key_id]:
                del self._open[self._key_id]


async def follow(call: Call, source: Source[Q], query: Q, cursor: str | None) -> Stream:
    """A client that reconnects sends its first URL again, so `Last-Event-ID` outranks the cursor."""
    start = (call.last_event_id, "Last-Event-ID") if call.last_event_id else (cursor, "cursor")
    after = await call.graph.read(call.caller, events.position, *start)
    return Stream(call.caller.key.id, _pages(call, source, query, after))


async def _pages(call: Call, source: Source[Q], query: Q, after: int) -> AsyncIterator[bytes]:
    # A client that is cut off before its first event still knows where it began.
    yield ServerSentEvent(id=events.place(after), sep="\n").encode()
    while True:
        try:
            messages, after = await call.graph.read(call.caller, source, query, after)
        except Refusal as refusal:
            error = {"code": refusal.code, "message": refusal.message}
            yield ServerSentEvent(to_json(error).decode(), event="refused", sep="\n").encode()
            return
        if messages:
            yield b"".join(ServerSentEvent(to_json(m).decode(), id=m.id, sep="\n").encode() for m in messages)
        await asyncio.sleep(0 if messages else POLL_SECONDS)
