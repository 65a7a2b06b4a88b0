"""The MCP server of one environment. It has no tool to reset or inspect a sandbox: those are not the agent's."""

from collections.abc import Callable
from typing import Any

import anyio
from mcp import types
from mcp.server import Server, ServerRequestContext

from envbuild.environments.engine.sandbox import Sandbox
from envbuild.environments.engine.state import State
from envbuild.environments.model import Model
from envbuild.errors import EnvbuildError
from envbuild.serving.interface.inputs import is_offered
from envbuild.serving.mcp.calling import run_tool
from envbuild.serving.mcp.catalog import Tool, build_catalog
from envbuild.serving.mcp.reports import LONGEST_PAGE
from envbuild.serving.mcp.results import tool_error, tool_result, unknown_tool
from envbuild.wire import Pairs

__all__ = ["LONGEST_PAGE", "Caller", "Context", "environment_server"]

Context = ServerRequestContext[Any]
Caller = tuple[Sandbox, Pairs, str]  # a caller's sandbox, its headers and the origin that it reached


def environment_server(
    model: Model,
    caller_of: Callable[[Context], Caller],
    *,
    start: State | None = None,
    instruction: str = "",
    after_call: Callable[[], None] = lambda: None,
) -> Server[Any]:
    """`start` supplies examples for parameters. `instruction` is a task's, for the agent to read."""
    tools = build_catalog(model, start)
    listed = types.ListToolsResult(tools=[_described(tool) for tool in tools.values()])

    async def list_tools(context: Context, _: object) -> types.ListToolsResult:
        return listed

    async def call_tool(context: Context, asked: types.CallToolRequestParams) -> types.CallToolResult:
        if (tool := tools.named(asked.name)) is None:
            raise unknown_tool(asked.name, tools)
        try:
            report, delay = run_tool(tool, asked.arguments or {}, *caller_of(context))
        except EnvbuildError as error:
            return tool_error(error)
        after_call()
        await anyio.sleep(delay)
        return tool_result(report, failed=report["status"] >= 400)

    instructions = (
        f"Each tool is one call to a stand-in for the application {model.name}. A result has the HTTP `status` and "
        "`body`. Fields that `withheld` lists are null "
        "because they are not known, and those that `guessed` lists may be wrong."
    )
    if left_out := sum(map(is_offered, model.operations)) - len(tools):
        instructions += f" {left_out} rarely recorded operations are left out, to keep this catalog small."
    return Server(
        f"envbuild-{model.name}",
        version=str(model.envbuild),
        instructions=instructions + (f"\n\nYour task: {instruction}" if instruction else ""),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _described(tool: Tool) -> types.Tool:
    hints = types.ToolAnnotations(
        read_only_hint=tool.read_only, destructive_hint=tool.destructive, open_world_hint=False
    )
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.input_schema,
        output_schema=tool.output_schema,
        annotations=hints,
    )
