"""The service as an ASGI application."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from fastapi import FastAPI
from starlette.types import Receive, Scope, Send

from claimgraph.api.routes import ROUTES
from claimgraph.api.wire.description import describe
from claimgraph.api.wire.dispatch import Dispatcher
from claimgraph.graph.service import ClaimGraph
from claimgraph.graph.serving import ServedGraph


class Service(FastAPI):
    def __init__(self, graph: ClaimGraph) -> None:
        # FastAPI's documentation pages load their scripts from another host.
        super().__init__(docs_url=None, redoc_url=None, lifespan=_lifespan)
        self.graph = ServedGraph(graph)
        self._dispatch = Dispatcher(self.graph, ROUTES)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["path"] != self.openapi_url:
            await self._dispatch(scope, receive, send)
        else:
            await super().__call__(scope, receive, send)

    def openapi(self) -> dict[str, Any]:
        self.openapi_schema = self.openapi_schema or describe(ROUTES)
        return self.openapi_schema


@asynccontextmanager
async def _lifespan(service: Service) -> AsyncIterator[None]:
    sweeping = asyncio.create_task(service.graph.sweep_forever())
    yield
    sweeping.cancel()
    await service.graph.close()
