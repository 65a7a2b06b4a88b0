"""Run an environment's tools, whatever protocol asks. A tool's call goes to a sandbox, never to a control route."""

from dataclasses import replace

from envbuild.environments.engine.calls import Call
from envbuild.environments.engine.messages import Request
from envbuild.environments.engine.sandbox import Sandbox
from envbuild.environments.shown import is_for_pages
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import JsonObject
from envbuild.serving.mcp.catalog import Tool, target_of
from envbuild.serving.mcp.reports import report_of
from envbuild.wire import Pairs


def run_tool(
    tool: Tool, arguments: JsonObject, sandbox: Sandbox, headers: Pairs = (), origin: str = ""
) -> tuple[JsonObject, float]:
    """The report, and the seconds by which a fault delays it. Raises `EnvbuildError` for arguments that will not do."""
    call = tool.call(arguments)
    _require_own_route(tool, call, sandbox, headers)
    answer, delay = sandbox.respond(Request(call.method, target_of(call), headers, b"", origin), call)
    return report_of(answer, tool.body_schema), delay


def _require_own_route(tool: Tool, call: Call, sandbox: Sandbox, headers: Pairs) -> None:
    """A path parameter may spell another route. If that wrote, the tool's hints would be untrue."""
    for reached in sandbox.environment.engine.router.of(replace(call), headers)[0]:
        if reached.label != tool.operation.label and (reached.effects or is_for_pages(reached)):
            raise EnvbuildError(f"with these arguments {tool.name} would call {reached.label}", "use that call's tool")
