"""The MCP SDK's own client, called from plain tests."""

import os
from contextlib import asynccontextmanager, contextmanager

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import Implementation

from tests.support.helpers import COMMAND
from tests.support.serving import bearer

NAME = Implementation(name="helper-bot", version="1")


class Agent:
    def __init__(self, portal, client):
        self._portal, self._client = portal, client

    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self._client.list_tools).tools}

    def call(self, tool, **arguments):
        return self._portal.call(self._client.call_tool, tool, arguments)

    def data(self, tool, **arguments):
        result = self.call(tool, **arguments)
        assert not result.is_error, result.content
        return result.structured_content["data"]

    def error(self, tool, **arguments):
        result = self.call(tool, **arguments)
        assert result.is_error, result.content
        return result.content[0].text


@contextmanager
def _agent(client):
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client) as connected:
        yield Agent(portal, connected)


def over_stdio(*options, command=COMMAND, cwd=None, **variables):
    words = [*map(str, command), "mcp", *options]
    program = StdioServerParameters(command=words[0], args=words[1:], env=os.environ | variables, cwd=cwd)
    return _agent(Client(program, client_info=NAME))


def over_http(url, token=None, **options):
    @asynccontextmanager
    async def client():
        async with (
            httpx2.AsyncClient(headers=bearer(token)) as http,
            Client(streamable_http_client(f"{url}/mcp", http_client=http), client_info=NAME, **options) as connected,
        ):
            yield connected

    return _agent(client())


def confirmed_origins(agent):
    """From "what is broken?" to the command that rebuilds, by each confirmed origin."""
    details = (agent.data("get_incident", id=each["id"]) for each in agent.data("list_incidents")["incidents"])
    return {each["investigation"]["origin"]: each["command"] for each in details if each["confirmed"]}
