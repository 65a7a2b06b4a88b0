"""The requests that a run would send. Nothing is sent, and no credential is read."""

from collections.abc import Mapping
from http.cookiejar import CookieJar

from envbuild import decimals
from envbuild.jsontypes import Json, JsonObject
from envbuild.workflows.files import Tool
from envbuild.workflows.model import Workflow, variable_name
from envbuild.workflows.request import prepare
from envbuild.workflows.scope import Scope
from envbuild.workflows.template import to_json


def preview(tool: Tool, origin: str, arguments: Mapping[str, Json]) -> JsonObject:
    """What only a real run can know stands as `<name>`. Raises when an argument cannot go where it must."""
    report: JsonObject = {"workflow": tool.workflow.name, "dry_run": True}
    provided: list[str] = []
    if tool.sign_in and tool.sign_in is not tool.workflow:
        report["sign_in"] = _requests(tool.sign_in, origin, {})
        provided = tool.sign_in.provides
    return report | {
        "requests": _requests(tool.workflow, origin, {name: f"<{name}>" for name in provided} | {**arguments})
    }


def _requests(workflow: Workflow, origin: str, given: JsonObject) -> list[JsonObject]:
    later = [*workflow.values, *(name for step in workflow.steps for name in step.extract)]
    unknown = {name: f"<{name}>" for name in later} | {
        name: f"<{variable_name(name, credential)}>" for name, credential in workflow.credentials.items()
    }
    scope = Scope(workflow, origin, CookieJar(), unknown | given)
    requests = []
    for step in workflow.steps:
        outgoing = prepare(step, scope)
        url = origin + outgoing.target
        for shown in unknown.values():
            url = url.replace(f"%3C{shown[1:-1]}%3E", shown)
        headers = outgoing.headers | ({"authorization": "Basic <credentials>"} if step.basic_auth else {})
        request = {"step": step.id, "method": step.method, "url": url, "writes": step.is_write}
        requests.append(request | ({"headers": headers} if headers else {}) | decimals.loads(to_json(outgoing.body)))
    return requests
