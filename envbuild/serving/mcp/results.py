"""Tool results, and the stdio transport, as every MCP server of envbuild's uses them."""

import json
from collections.abc import Collection
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server import Server
from mcp.server.stdio import stdio_server

from envbuild.errors import EnvbuildError
from envbuild.jsontypes import JsonObject
from envbuild.serving.mcp.catalog import no_such_tool
from envbuild.serving.mcp.reports import as_text


def tool_result(report: JsonObject, *, failed: bool = False) -> types.CallToolResult:
    text = as_text(report)
    content: list[types.ContentBlock] = [types.TextContent(text=text)]
    return types.CallToolResult(content=content, structured_content=json.loads(text), is_error=failed)


def tool_error(error: EnvbuildError) -> types.CallToolResult:
    return tool_result({"error": error.message, "help": error.help}, failed=True)


def unknown_tool(name: str, names: Collection[str]) -> MCPError:
    """The specification makes this an error of the protocol, not of a tool."""
    error = no_such_tool(name, names)
    return MCPError(types.INVALID_PARAMS, f"{error.message}; {error.help}")


def run_on_stdio(server: Server[Any]) -> None:
    async def serve() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(serve)
