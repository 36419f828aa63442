"""The service as an ASGI application."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import orjson
from fastapi import FastAPI
from starlette.types import Receive, Scope, Send

from claimgraph.api.explorer import site
from claimgraph.api.mcp import http as mcp
from claimgraph.api.routes import ROUTES
from claimgraph.api.wire.call import Call
from claimgraph.api.wire.description import describe
from claimgraph.api.wire.dispatch import Dispatcher
from claimgraph.api.wire.envelope import JSON, Document
from claimgraph.api.wire.operations import Operations, OperatorSettings
from claimgraph.api.wire.routes import Route
from claimgraph.graph.service import ClaimGraph
from claimgraph.graph.serving import ServedGraph


class Service(FastAPI):
    def __init__(self, graph: ClaimGraph, operator: OperatorSettings | None = None) -> None:
        # FastAPI's documentation pages load their scripts from another host.
        super().__init__(openapi_url=None, lifespan=_lifespan)
        self.graph = ServedGraph(graph)
        self.operations = Operations(self.graph, operator or OperatorSettings())
        description = Route("GET", "/openapi.json", self._description, "service", None, public=True)
        self._dispatch = Dispatcher(self.graph, [*ROUTES, description], self.operations)
        site.install(self, self.graph, self.operations)
        self.agents = mcp.Endpoint(self.graph, self.operations)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or site.serves(scope["path"]):
            await super().__call__(scope, receive, send)
        elif mcp.serves(scope["path"]):
            await self.agents(scope, receive, send)
        else:
            await self._dispatch(scope, receive, send)

    def openapi(self) -> dict[str, Any]:
        self.openapi_schema = self.openapi_schema or describe(ROUTES)
        return self.openapi_schema

    async def _description(self, call: Call) -> Document:
        # The first request builds it, which is too slow for the event loop.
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
