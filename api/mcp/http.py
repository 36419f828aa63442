"""`/mcp`: the API's own checks, and then the SDK, which is loaded for the first request that passes them."""

import asyncio
import re
from importlib import import_module
from time import perf_counter

from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from claimgraph.api.mcp.sessions import Session, session_of
from claimgraph.api.wire import envelope, request
from claimgraph.api.wire.envelope import STATUS_OF, MethodNotAllowed
from claimgraph.api.wire.operations import Operations
from claimgraph.graph.access import keys
from claimgraph.graph.agents.connection import Connection, Options
from claimgraph.graph.errors import Forbidden, Refusal
from claimgraph.graph.inputs import parse
from claimgraph.graph.serving import ServedGraph
from claimgraph.graph.store.records import new_id

OPERATION = "mcp"

_NOT_A_WEB_SITE = re.compile(
    rb"https?://(localhost|127\.0\.0\.1|\[::1])(:\d+)?|(?!https?:)[a-z][a-z0-9+.-]*://.*", re.IGNORECASE
)
_WITH_STATUS = {401: {"www-authenticate": "Bearer"}, 405: {"allow": "POST"}}


def serves(path: str) -> bool:
    return path in ("/mcp", "/mcp/")


class Endpoint:
    def __init__(self, graph: ServedGraph, operations: Operations) -> None:
        self._graph, self._operations = graph, operations
        self._transport: asyncio.Future[ASGIApp] | None = None
        self._running: asyncio.Task[None] | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request_id, started = new_id("req"), perf_counter()
        added = envelope.usual_headers(request_id)
        added.append((b"cache-control", b"no-store"))

        async def answer(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *added]
                self._operations.note_answer(
                    request_id, OPERATION, message["status"], perf_counter() - started
                )
            await send(message)

        try:
            body, session = await self._admit(scope, receive)
        except request.Disconnected:
            return
        except Refusal as refusal:
            status, document = STATUS_OF[refusal.code], envelope.failure(refusal, request_id)
            response = Response(document.content, status, _WITH_STATUS.get(status), "application/json")
            added += document.headers
            await response(scope, receive, answer)
            return
        added += session.headers
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await (await self._loaded())(scope, replay, answer)

    async def close(self) -> None:
        if self._running:
            self._running.cancel()
            await asyncio.wait([self._running])

    async def _admit(self, scope: Scope, receive: Receive) -> tuple[bytes, Session]:
        headers = dict(scope["headers"])
        # A page that rebinds its name to this address controls Host, but must still send its own Origin.
        # So Host is left alone, for proxies to set as they like.
        if b"origin" in headers and not _NOT_A_WEB_SITE.fullmatch(headers[b"origin"]):
            raise Forbidden("A web page may not call /mcp, unless it is served from localhost.")
        if scope["method"] != "POST":
            raise MethodNotAllowed("This route allows only POST.")
        secret = request.bearer_secret(headers)
        caller = await self._graph.authenticate(secret)
        await self._graph.read(caller, keys.principal)  # It was only remembered, and may have been revoked.
        options = parse(Options, request.query_fields(scope))
        body = await request.read_body(headers, receive, request.LARGEST_BODY)
        session = session_of(headers, body, secret, f"mcp-{caller.key.id}-{self._graph.graph.now()[:10]}")
        scope["agent"] = caller, Connection(self._graph.graph.index, options, session.label)
        return body, session

    async def _loaded(self) -> ASGIApp:
        if self._transport is None:
            self._transport = asyncio.get_running_loop().create_future()
            self._running = asyncio.create_task(self._run(self._transport))
        return await asyncio.shield(self._transport)

    async def _run(self, ready: asyncio.Future[ASGIApp]) -> None:
        try:
            server = await self._graph.in_thread(import_module, "claimgraph.api.mcp.server")
            transport = await self._graph.in_thread(server.http_transport, self._graph)
        except Exception as error:
            self._transport = None
            ready.set_exception(error)
            return
        async with transport.run():
            ready.set_result(transport.handle_request)
            await asyncio.Event().wait()
