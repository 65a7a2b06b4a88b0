"""The control routes, under `/__envbuild/`."""

import json
from collections.abc import Callable
from urllib.parse import unquote

from envbuild.codecs.bodies import parse_json, parse_pairs
from envbuild.environments.engine.messages import Answer, Refusal, Request
from envbuild.environments.engine.request_log import MAX_LOGGED_CALLS
from envbuild.environments.engine.sandbox import Sandbox
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json
from envbuild.serving.http.answers import Rejected, json_answer
from envbuild.serving.http.sandboxes import Sandboxes
from envbuild.wire import first

PREFIX = "/__envbuild/"
_FAULT_MEMBERS = ("operation", "status", "delay", "times", "body", "headers")


def require_open(sandboxes: Sandboxes) -> None:
    if not sandboxes.default.control:
        raise Rejected(403, "the control routes are closed", "use the application's own routes")


def control(sandboxes: Sandboxes, name: str, request: Request) -> Answer:
    """Answer a control request about the sandbox `name`. Raises `Rejected`."""
    require_open(sandboxes)
    path = request.target.partition("?")[0]
    route, _, rest = path.removeprefix(PREFIX).partition("/")
    method = "GET" if request.method == "HEAD" else request.method
    try:
        if route == "sandboxes":
            return json_answer(_sandboxes(sandboxes, method, sandbox_meant(path, name)))
        if route not in _ROUTES or rest:
            raise Rejected(404, "there is no such control route", f"there are {', '.join([*_ROUTES, 'sandboxes'])}")
        if method not in _ROUTES[route]:
            raise _wrong_method(*_ROUTES[route])
        result = _ROUTES[route][method](sandboxes.get(name), request)
    except Rejected:
        raise
    except EnvbuildError as error:
        raise Rejected(400, error.message, error.help) from None
    except Refusal as refusal:
        raise Rejected(507, refusal.reason) from None
    return json_answer({"ok": True} if result is None else result)


def sandbox_meant(path: str, selected: str) -> str:
    """The sandbox that a control route is about: the one in its path, or else the one that the header selects."""
    route, _, rest = path.removeprefix(PREFIX).partition("/")
    return unquote(rest, "latin-1") if route == "sandboxes" and rest else selected


def _wrong_method(*allowed: str) -> Rejected:
    return Rejected(
        405, "this route does not take that method", f"use {' or '.join(allowed)}", (("allow", ", ".join(allowed)),)
    )


def _sandboxes(sandboxes: Sandboxes, method: str, name: str) -> Json:
    if method == "GET":
        return {"sandboxes": sandboxes.names(), "limit": sandboxes.limit}
    if method != "DELETE":
        raise _wrong_method("GET", "DELETE")
    if not name:
        raise Rejected(400, "no sandbox is named", "DELETE /__envbuild/sandboxes/NAME")
    return {"deleted": sandboxes.delete(name)}


def json_body(body: bytes) -> Json:
    try:
        return parse_json(body.decode("utf-8-sig"))
    except ValueError as error:
        place = f" at line {error.lineno}, column {error.colno}" if isinstance(error, json.JSONDecodeError) else ""
        raise Rejected(400, f"the body is not valid JSON{place}", "send UTF-8 JSON") from None


def _requests(sandbox: Sandbox, _: Request) -> Json:
    entries = sandbox.requests()
    return {"requests": entries, "dropped": entries[0]["number"] - 1 if entries else 0, "limit": MAX_LOGGED_CALLS}


def _reset(sandbox: Sandbox, request: Request) -> Json:
    asked = parse_pairs(request.target.partition("?")[2])
    if (
        slip := next((name for name, _ in asked if name.lower() in ("at", "any_body", "any-body")), None)
    ) and not first(asked, "at"):
        raise Rejected(400, f"`{slip}` is given, but no capture is named", "write reset?at=FILE")
    task = first(asked, "task")
    if not task and (slip := next((name for name, _ in asked if name.lower() in ("task", "tasks")), None)):
        raise Rejected(400, f"`{slip}` is given, but no task is named", "write reset?task=NAME")
    sandbox.reset(first(asked, "at"), any_body=first(asked, "any_body") in ("", "1", "true"), task=task)
    started = sandbox.task
    return started and {"ok": True, "task": started.name, "instruction": started.instruction}


def _tasks(sandbox: Sandbox, _: Request) -> Json:
    tasks = sandbox.environment.tasks().values()
    return {"tasks": [{"name": task.name, "instruction": task.instruction} for task in tasks]}


def _add_fault(sandbox: Sandbox, request: Request) -> Json:
    asked = json_body(request.body)
    if not isinstance(asked, dict) or "operation" not in asked or not asked.keys() <= set(_FAULT_MEMBERS):
        raise Rejected(400, "a fault is an object with an `operation`", f"its members are {', '.join(_FAULT_MEMBERS)}")
    sandbox.add_fault(**asked)
    return {"faults": sandbox.faults()}


_ROUTES: dict[str, dict[str, Callable[[Sandbox, Request], Json]]] = {
    "reset": {"POST": _reset},
    "state": {
        "GET": lambda sandbox, _: sandbox.state(),
        "PUT": lambda sandbox, request: sandbox.load_state(json_body(request.body)),
    },
    "changes": {"GET": lambda sandbox, _: sandbox.changes()},
    "tasks": {"GET": _tasks},
    "reward": {"GET": lambda sandbox, _: sandbox.reward()},
    "requests": {"GET": _requests},
    "faults": {
        "GET": lambda sandbox, _: {"faults": sandbox.faults()},
        "POST": _add_fault,
        "DELETE": lambda sandbox, _: sandbox.clear_faults(),
    },
}
