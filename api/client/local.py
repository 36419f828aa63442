"""Links to the routes inside this process. They run on a loop of their own, so the caller's is left alone."""

import asyncio
import secrets
import time
import weakref
from collections.abc import AsyncGenerator, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from threading import Lock, Thread
from typing import Any, TypeVar

from starlette.types import Message, Send

from claimgraph.api.client.failures import failure
from claimgraph.api.client.headers import bearer
from claimgraph.api.client.operations import Request
from claimgraph.api.routes import ROUTES
from claimgraph.api.settings import Settings
from claimgraph.api.wire.dispatch import Dispatcher
from claimgraph.api.wire.operations import Operations, OperatorSettings
from claimgraph.graph.access import organizations
from claimgraph.graph.access.caller import Caller
from claimgraph.graph.errors import NotFound
from claimgraph.graph.service import ClaimGraph
from claimgraph.graph.serving import ServedGraph
from claimgraph.graph.store.reader import Reader

T = TypeVar("T")


class _HeldGraph(ServedGraph):
    """Whoever holds the store needs no key. As with the owner's key, the wider view must be asked for."""

    def __init__(self, graph: ClaimGraph, org_id: str | None) -> None:
        super().__init__(graph)
        self._holder = graph.operator(org_id, create=True)

    async def authenticate(self, secret: str) -> Caller:
        self._holder = await self.read(self._holder, _as_of_now)
        return self._holder


def _as_of_now(graph: Reader, holder: Caller) -> Caller:
    if holder.access_sequence == graph.head.access_sequence:
        return holder
    return replace(
        organizations.operator(graph), view="principal", access_sequence=graph.head.access_sequence
    )


class _Host:
    """The routes, on their own thread."""

    def __init__(self, settings: Settings, key: str | None) -> None:
        token = secrets.token_urlsafe() if key is None else None
        self._authorization = bearer(token or key or "")
        if key is not None and not settings.has_store:
            raise NotFound(f"There is no store in {settings.folder}.")
        graph = settings.open_graph()
        try:
            self._served = _HeldGraph(graph, settings.org) if key is None else ServedGraph(graph)
        except BaseException:
            graph.store.close()
            raise
        operations = Operations(self._served, OperatorSettings(token, settings.backups))
        self._dispatch = Dispatcher(self._served, ROUTES, operations)
        self._loop, self._stopping, self._admission = asyncio.new_event_loop(), asyncio.Event(), Lock()
        self._open, self._calls = True, set[asyncio.Task[Any] | None]()
        self.stopped: Future[None] = Future()
        self.stopped.set_running_or_notify_cancel()
        Thread(target=self._run, name="claimgraph", daemon=True).start()

    def start(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        with self._admission:
            if self._open:
                return asyncio.run_coroutine_threadsafe(work, self._loop)
        work.close()
        raise RuntimeError("The client is closed.")

    def stop(self) -> None:
        with self._admission:
            if self._open:
                self._open = False
                self._loop.call_soon_threadsafe(self._stopping.set)

    async def answer(self, request: Request) -> bytes:
        messages: list[Message] = []

        async def send(message: Message) -> None:
            messages.append(message)

        self._calls.add(call := asyncio.current_task())
        try:
            await self._exchange(request, send)
        finally:
            self._calls.discard(call)
        start, body = messages
        content: bytes = body["body"]
        if start["status"] >= 300:
            raise failure(start["status"], content)
        return content

    async def pour(self, request: Request, messages: asyncio.Queue[Message]) -> None:
        """An empty message marks the end."""
        await self._exchange(request, messages.put)
        await messages.put({})

    async def take(self, messages: asyncio.Queue[Message]) -> Message:
        """Stopping ends the stream, and must not look to its reader as if the reader had been cancelled."""
        with suppress(asyncio.CancelledError):
            return await messages.get()
        return {}

    async def _exchange(self, request: Request, send: Send) -> None:
        unread = [{"type": "http.request", "body": request.body}]

        async def receive() -> Message:
            # After the body comes only a disconnection, which here is a cancellation.
            return unread.pop() if unread else await asyncio.Future[Message]()

        headers = request.headers | {"authorization": self._authorization}
        scope = {
            "type": "http",
            "method": request.method,
            "raw_path": request.path.encode(),
            "query_string": request.query.encode(),
            "headers": [(name.encode(), value.encode()) for name, value in headers.items()],
        }
        await self._dispatch(scope, receive, send)

    def _run(self) -> None:
        try:
            # On leaving, the runner cancels the streams that are still open.
            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                runner.run(self._serve())
        finally:
            self.stopped.set_result(None)

    async def _serve(self) -> None:
        await self._stopping.wait()
        await asyncio.gather(*filter(None, self._calls), return_exceptions=True)
        await self._served.close()


class _Local:
    lossy = False

    def __init__(self, settings: Settings, key: str | None) -> None:
        self.place, self._host = settings.place, _Host(settings, key)
        # A notebook's cell that is run again drops its client without closing it.
        weakref.finalize(self, self._host.stop).atexit = False

    async def send(self, request: Request, timeout: float) -> bytes:
        return await self._result(self._host.start(self._host.answer(request)))

    async def stream(self, request: Request, timeout: float) -> AsyncGenerator[bytes, None]:
        messages = asyncio.Queue[Message](1)
        pouring = self._host.start(self._host.pour(request, messages))
        try:
            status = 0
            while message := await self._result(self._host.start(self._host.take(messages))):
                status = message.get("status", status)
                if status >= 300 and "body" in message:
                    raise failure(status, message["body"])
                yield message.get("body", b"")
        finally:
            pouring.cancel()

    async def close(self) -> None:
        self._host.stop()
        await self._result(self._host.stopped)

    async def _result(self, future: Future[T]) -> T:
        raise NotImplementedError


class BlockingLocal(_Local):
    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    async def _result(self, future: Future[T]) -> T:
        return future.result()


class AwaitedLocal(_Local):
    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def _result(self, future: Future[T]) -> T:
        return await asyncio.wrap_future(future)
