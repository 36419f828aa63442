"""The tools on the official SDK, for either transport."""

import logging
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from claimgraph.api.mcp.tools import INSTRUCTIONS, TOOLS, Tool
from claimgraph.graph.access.caller import Caller
from claimgraph.graph.agents.connection import Connection
from claimgraph.graph.errors import NotFound, Refusal
from claimgraph.graph.serving import ServedGraph

Context = ServerRequestContext[Any]

log = logging.getLogger("claimgraph")


async def serve_standard_streams(graph: ServedGraph, caller: Caller, connection: Connection) -> None:
    server = _server(graph, lambda _: (caller, connection))
    try:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())
    finally:
        await graph.close()


def http_transport(graph: ServedGraph) -> StreamableHTTPSessionManager:
    """It keeps no sessions. `http.py` checks each request, and puts who sent it in its scope."""
    server = _server(graph, lambda context: context.request.scope["agent"])  # type: ignore[union-attr]
    return StreamableHTTPSessionManager(server, json_response=True, stateless=True)


def _server(graph: ServedGraph, agent_of: Callable[[Context], tuple[Caller, Connection]]) -> Server[Any]:
    listed = [_listed(name, tool) for name, tool in TOOLS.items()]

    async def list_tools(context: Context, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listed)

    async def call_tool(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            return _result(await _call(graph, *agent_of(context), params))
        except Refusal as refusal:
            return _result(refusal.message, failed=True)
        except Exception:
            log.exception("A tool failed", extra={"operation": "mcp"})
            return _result("Something unexpected went wrong. The server's log has more.", failed=True)

    return Server(
        "claimgraph",
        version=version("claimgraph"),
        instructions=INSTRUCTIONS,
        # Without this, the SDK lists every tool again before each call.
        get_tool_input_schema={tool.name: tool.input_schema for tool in listed}.get,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


async def _call(
    graph: ServedGraph, caller: Caller, connection: Connection, params: types.CallToolRequestParams
) -> str:
    if (tool := TOOLS.get(params.name)) is None:
        raise NotFound(f"There is no such tool. These exist: {', '.join(TOOLS)}.")
    return (await graph.perform(caller, tool.work, connection, tool.parse(params.arguments or {}))).result


def _listed(name: str, tool: Tool) -> types.Tool:
    hints = types.ToolAnnotations(
        read_only_hint=tool.effect == "reads",
        destructive_hint=tool.effect == "ends",
        idempotent_hint=True,
        open_world_hint=False,
    )
    return types.Tool(
        name=name, title=tool.title, description=tool.description, input_schema=tool.schema, annotations=hints
    )


def _result(text: str, *, failed: bool = False) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)
