"""The service as an ASGI application.

The explorer and the OpenAPI description are loaded when first asked for. Both need FastAPI, which a server
that only agents call would pay for in memory and at each start.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from threading import Lock
from typing import Any

import orjson
from starlette.applications import Starlette
from starlette.types import ASGIApp, Receive, Scope, Send

from claimgraph.api import explorer
from claimgraph.api.mcp import http as mcp
from claimgraph.api.routes import ROUTES
from claimgraph.api.wire.call import Call
from claimgraph.api.wire.dispatch import Dispatcher
from claimgraph.api.wire.envelope import JSON, Document
from claimgraph.api.wire.operations import Operations, OperatorSettings
from claimgraph.api.wire.routes import Route
from claimgraph.graph.service import ClaimGraph
from claimgraph.graph.serving import ServedGraph


class Service(Starlette):
    def __init__(self, graph: ClaimGraph, operator: OperatorSettings | None = None) -> None:
        super().__init__(lifespan=_lifespan)
        self.graph = ServedGraph(graph)
        self.operations = Operations(self.graph, operator or OperatorSettings())
        self.agents = mcp.Endpoint(self.graph, self.operations)
        description = Route("GET", "/openapi.json", self._description, "service", None, public=True)
        self._dispatch = Dispatcher(self.graph, [*ROUTES, description], self.operations)
        self._loading = Lock()
        self._explorer: ASGIApp | None = None
        self._openapi: dict[str, Any] | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await super().__call__(scope, receive, send)
        elif explorer.serves(scope["path"]):
            pages = self._explorer or await asyncio.to_thread(self._load_explorer)
            await pages(scope, receive, send)
        elif mcp.serves(scope["path"]):
            await self.agents(scope, receive, send)
        else:
            await self._dispatch(scope, receive, send)

    def openapi(self) -> dict[str, Any]:
        with self._loading:
            from claimgraph.api.wire.description import describe

            self._openapi = self._openapi or describe(ROUTES)
            return self._openapi

    def _load_explorer(self) -> ASGIApp:
        with self._loading:
            from claimgraph.api.explorer import site

            self._explorer = self._explorer or site.application(self.graph, self.operations)
            return self._explorer

    async def _description(self, call: Call) -> Document:
        return Document(orjson.dumps(await call.graph.in_thread(self.openapi)), JSON)


@asynccontextmanager
async def _lifespan(service: Service) -> AsyncIterator[None]:
    chores = asyncio.create_task(service.graph.do_chores())
    watch = asyncio.create_task(service.operations.keep_watch())
    yield
    watch.cancel()
    chores.cancel()
    await service.agents.close()
    await service.graph.close()
