"""Offer a folder of workflows as MCP tools."""

import json
import time
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import anyio
import anyio.to_thread
from mcp import types
from mcp.server import Server, ServerRequestContext

from envbuild.errors import EnvbuildError
from envbuild.jsontypes import JsonObject
from envbuild.serving.mcp.results import unknown_tool
from envbuild.workflows.files import Tool, load_tool
from envbuild.workflows.outcome import explain_failure
from envbuild.workflows.parameters import input_schema
from envbuild.workflows.request import target_origin
from envbuild.workflows.run import Running, start

CODE_ARGUMENT = "one_time_code"
CODE_WAIT_SECONDS = 600


@dataclass(frozen=True, slots=True)
class _Paused:
    running: Running
    arguments: JsonObject
    since: float


def workflow_server(folder: Path, url: str | None = None) -> Server[Any]:
    """A server with one tool for each workflow in `folder`.

    Tools send to `url`, or without it each to the origin in its file; a caller can never choose where credentials go.
    """
    toolbox = _Toolbox(folder, url)
    return Server(
        "envbuild-workflows",
        version=version("envbuild"),
        instructions="Each tool acts on a real application. After a failure, read `writes` before calling again.",
        on_list_tools=toolbox.list_tools,
        on_call_tool=toolbox.call_tool,
    )


def _load_folder(folder: Path) -> dict[str, Tool]:
    tools: dict[str, Tool] = {}
    for path in sorted([*folder.glob("*.yaml"), *folder.glob("*.yml")]):
        tool = load_tool(path)
        if tool.workflow.kind == "tool" and (other := tools.setdefault(tool.workflow.name, tool)) is not tool:
            raise EnvbuildError(f"{other.path} and {path} are both named {tool.workflow.name}", "change one's `name`")
        if _asks_for_code(tool) and CODE_ARGUMENT in tool.workflow.parameters:
            raise EnvbuildError(f"{path}: the name {CODE_ARGUMENT} is kept for the sign-in", "rename the parameter")
    if not tools:
        raise EnvbuildError(f"{folder} holds no workflow", "give the folder that `envbuild distill -o` wrote to")
    return tools


def _asks_for_code(tool: Tool) -> bool:
    return tool.sign_in is not None and any(credential.one_time for credential in tool.sign_in.credentials.values())


def _origin(tool: Tool, url: str | None) -> str:
    if not (chosen := url or tool.workflow.origin):
        raise EnvbuildError(f"{tool.path} has no `origin`", "give --url")
    return target_origin(chosen)


class _Toolbox:
    def __init__(self, folder: Path, url: str | None) -> None:
        self._tools = _load_folder(folder)
        self._origins = {name: _origin(tool, url) for name, tool in self._tools.items()}
        self._paused: dict[str, _Paused] = {}
        # One run at a time, so that calls made together sign in once and share the session.
        self._turn = anyio.Lock()

    async def list_tools(self, context: ServerRequestContext[Any], _: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_describe(tool) for tool in self._tools.values()])

    async def call_tool(
        self, context: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if call.name not in self._tools:
            raise unknown_tool(call.name, self._tools)
        try:
            async with self._turn:
                report = await anyio.to_thread.run_sync(self._run, call.name, dict(call.arguments or {}))
        except EnvbuildError as error:
            text = error.message + (f"\nhelp: {error.help}" if error.help else "")
            return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)
        texts = [json.dumps(report), *([explain_failure(report)] if "failure" in report else [])]
        return types.CallToolResult(
            content=[types.TextContent(text=text) for text in texts],
            structured_content=report,
            is_error="failure" in report,
        )

    def _run(self, name: str, arguments: JsonObject) -> JsonObject:
        code = arguments.pop(CODE_ARGUMENT, None) if _asks_for_code(self._tools[name]) else None
        paused = self._paused.pop(name, None)
        # A code continues the sign-in that asked for it, because a new sign-in may have a new code sent.
        waiting = paused and code and time.monotonic() - paused.since < CODE_WAIT_SECONDS
        if paused and waiting and arguments not in (paused.arguments, {}):
            self._paused[name] = paused
            raise EnvbuildError(f"{name} is paused with other arguments", f"repeat them with {CODE_ARGUMENT}")
        if paused and not waiting:
            paused.running.close()
        running = paused.running if paused and waiting else start(self._tools[name], self._origins[name], arguments)
        try:
            if not waiting:
                next(running)
            if code:
                running.send(str(code))
        except StopIteration as stop:
            report: JsonObject = stop.value
            return report
        self._paused[name] = _Paused(running, paused.arguments if paused and waiting else arguments, time.monotonic())
        advice = (
            f"Signing in needs a one-time code. Ask the user for it, then repeat this call with {CODE_ARGUMENT} added."
        )
        return {"ok": False, "workflow": name, "needs": CODE_ARGUMENT, "message": advice}


def _describe(tool: Tool) -> types.Tool:
    workflow = tool.workflow
    schema = input_schema(workflow)
    if _asks_for_code(tool):
        schema["properties"][CODE_ARGUMENT] = {"type": "string", "description": "Only after a call has asked for it."}
    annotations = types.ToolAnnotations(
        read_only_hint=workflow.read_only, destructive_hint=not workflow.read_only, idempotent_hint=workflow.read_only
    )
    description = workflow.description or workflow.name
    return types.Tool(name=workflow.name, description=description, input_schema=schema, annotations=annotations)
