"""The official MCP client, over each transport, for tests that are not themselves asynchronous."""

import re
from contextlib import asynccontextmanager, contextmanager

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.servers import COMMAND, environment


def claim_in(answer):
    return re.search(r"claim_[0-9a-f]{32}", answer)[0]


def observation_in(answer):
    return re.search(r"obs_[0-9a-f]{32}", answer)[0]


def line_of(record_id, answer):
    """The one line that describes a record."""
    (line,) = [line for line in answer.splitlines() if f"{record_id} [" in line]
    return line


class Agent:
    def __init__(self, portal, client):
        self._portal, self.client = portal, client

    def result(self, tool, **arguments):
        return self._portal.call(self.client.call_tool, tool, arguments)

    def call(self, tool, **arguments):
        result = self.result(tool, **arguments)
        assert not result.is_error, result.content[0].text
        return result.content[0].text

    def refusal(self, tool, **arguments):
        result = self.result(tool, **arguments)
        assert result.is_error, result.content[0].text
        return result.content[0].text

    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self.client.list_tools).tools}

    def remember(self, statement, **arguments):
        usual = {} if "based_on" in arguments else {"evidence": f"I said: {statement}"}
        return claim_in(self.call("remember", statement=statement, **usual | arguments))


@contextmanager
def _connected(connecting):
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(connecting) as client:
        yield Agent(portal, client)


def over_stdio(settings, *arguments, mode="auto"):
    process = StdioServerParameters(command=COMMAND, args=["mcp", *arguments], env=environment(settings))
    return _connected(Client(process, mode=mode))


def over_http(url, secret, mode="auto", **options):
    @asynccontextmanager
    async def connecting():
        headers = {"authorization": f"Bearer {secret}"}
        async with (
            httpx2.AsyncClient(headers=headers, timeout=120, trust_env=False, **options) as http,
            Client(streamable_http_client(url, http_client=http), mode=mode) as client,
        ):
            yield client

    return _connected(connecting())
