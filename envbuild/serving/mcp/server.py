"""The MCP server of one environment. It has no tool to reset or inspect a sandbox: those are not the agent's."""

from collections.abc import Callable
from typing import Any

import anyio
from mcp import types
from mcp.server import Server, ServerRequestContext

from envbuild.codecs.bodies import decode_body
from envbuild.environments.engine.messages import Answer, Request
from envbuild.environments.engine.sandbox import Sandbox
from envbuild.environments.model import Model
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import JsonObject
from envbuild.serving.interface.inputs import is_offered
from envbuild.serving.mcp.catalog import Tool, build_catalog, target_of
from envbuild.serving.mcp.results import no_such_tool, tool_error, tool_result
from envbuild.wire import Pairs

LONGEST_PAGE = 50_000  # characters of an answer that is not JSON

Context = ServerRequestContext[Any]
Caller = tuple[Sandbox, Pairs, str]  # a caller's sandbox, its headers and the origin that it reached


def environment_server(model: Model, caller_of: Callable[[Context], Caller]) -> Server[Any]:
    tools = build_catalog(model)
    listed = types.ListToolsResult(tools=[_described(tool) for tool in tools.values()])

    async def list_tools(context: Context, _: object) -> types.ListToolsResult:
        return listed

    async def call_tool(context: Context, asked: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            if asked.name not in tools:
                raise no_such_tool(asked.name, tools)
            call = tools[asked.name].call(asked.arguments or {})
            sandbox, headers, origin = caller_of(context)
        except EnvbuildError as error:
            return tool_error(error)
        answer, delay = sandbox.respond(Request(call.method, target_of(call), headers, b"", origin), call)
        await anyio.sleep(delay)
        return tool_result(_report(answer), failed=answer.status >= 400)

    instructions = (
        f"Each tool is one call to a stand-in for the application {model.name}. A result has the HTTP `status` and "
        "`body`. Fields that `withheld` lists are null because they are not known."
    )
    if left_out := sum(map(is_offered, model.operations)) - len(tools):
        instructions += f" {left_out} rarely recorded operations are left out, to keep this catalog small."
    return Server(
        f"envbuild-{model.name}",
        version=str(model.envbuild),
        instructions=instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _described(tool: Tool) -> types.Tool:
    annotations = types.ToolAnnotations(
        read_only_hint=tool.operation.kind in ("read", "list"),
        destructive_hint=any(effect.do != "create" for effect in tool.operation.effects),
        open_world_hint=False,
    )
    return types.Tool(
        name=tool.name, description=tool.description, input_schema=tool.input_schema, annotations=annotations
    )


def _report(answer: Answer) -> JsonObject:
    report: JsonObject = {"status": answer.status, "source": answer.source}
    if answer.source == "withheld":
        return report | dict(answer.json())
    body = decode_body(answer.body, answer.header("content-type") or "")
    if body.kind == "json":
        report["body"] = body.data
    elif body.kind == "binary":
        report["body"] = f"({len(answer.body)} bytes of {body.media_type or 'binary data'})"
    elif answer.body:
        text = body.data if body.kind == "text" else answer.body.decode(errors="replace")
        report |= {"body": text[:LONGEST_PAGE], **({"cut_from": len(text)} if len(text) > LONGEST_PAGE else {})}
    # Where to go next, and how many rows there are, is often said only in a header.
    telling = ("location", "link", "total", "count", "page", "retry-after")
    if headers := {name: value for name, value in answer.headers if any(word in name for word in telling)}:
        report["headers"] = headers
    return report | ({"withheld": list(answer.withheld[:200])} if answer.withheld else {})
