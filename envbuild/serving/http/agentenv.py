"""The AgentEnv protocol: its card, and its JSON-RPC data plane, which counts among the control routes."""

import base64
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import anyio.to_thread
import httpx

from envbuild.codecs.bodies import parse_json
from envbuild.environments.engine.messages import Refusal
from envbuild.environments.engine.sandbox import Sandbox
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json, JsonObject
from envbuild.limits import MAX_STATE_BYTES
from envbuild.rules.values import ABSENT
from envbuild.serving.http.answers import Rejected, json_answer
from envbuild.serving.http.asgi import Message, Receive, Send, read_body, request_of, send_answer
from envbuild.serving.http.control import require_open
from envbuild.serving.http.sandboxes import name_in
from envbuild.serving.http.service import Service, too_large
from envbuild.serving.mcp.catalog import build_catalog
from envbuild.wire import first

_METHODS = ("data/reset", "data/add", "data/get")
_NOT_JSON, _NOT_A_REQUEST, _NO_METHOD, _BAD_PARAMETERS, _FAILED = -32700, -32600, -32601, -32602, -32000
_SEEDS = 'a part holds a state that data/get gave, {"calls": [{"method", "path", "json"}]} or {"task": NAME}'


class _RpcError(Exception):
    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


class AgentEnvRoutes:
    """`name` replaces the environment's on the card. With `downloads`, a file part may be given by an HTTP URL."""

    def __init__(self, service: Service, name: str = "", downloads: bool = False) -> None:
        self._service, self._downloads = service, downloads
        environment = service.sandboxes.default.environment
        tools = [tool.to_json() for tool in build_catalog(environment.model, environment.start).values()]
        self._card = {
            "name": name or environment.name,
            "protocolVersion": "1.0",
            "url": "/agentenv",
            "preferredTransport": "JSONRPC",
            "additionalInterfaces": [{"url": "/mcp", "transport": "mcp"}],
            "capabilities": {"operations": list(_METHODS), "tools": tools},
        }

    async def card(self, scope: Message, send: Send) -> None:
        if scope["method"] not in ("GET", "HEAD"):
            raise Rejected(405, "the card can only be read", "use GET", (("allow", "GET"),))
        await send_answer(json_answer(self._card), send)

    async def data_plane(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["method"] != "POST":
            raise Rejected(405, "the data plane takes JSON-RPC", "use POST", (("allow", "POST"),))
        headers, status = request_of(scope).headers, 200
        reply: JsonObject = {"jsonrpc": "2.0", "id": None}
        try:
            self._service.trust.require_control(headers)
            require_open(self._service.sandboxes)
            message = _message(await read_body(receive, MAX_STATE_BYTES, first(headers, "content-length")))
            reply["id"] = message.get("id")
            reply["result"] = await self._run(self._service.sandboxes.get(name_in(dict(headers))), message)
        except _RpcError as error:
            reply["error"] = {"code": error.code, "message": str(error)}
        except Refusal as refusal:
            reply["error"] = {"code": _FAILED, "message": refusal.reason}
        except EnvbuildError as error:
            reply["error"] = {"code": _FAILED, "message": error.message, "data": error.help}
            status = error.status if isinstance(error, Rejected) else status
        await send_answer(json_answer(reply, status), send)

    async def _run(self, sandbox: Sandbox, message: JsonObject) -> JsonObject:
        method, parameters = message.get("method"), message.get("params") or {}
        if message.get("jsonrpc") != "2.0" or not isinstance(method, str):
            raise _RpcError(_NOT_A_REQUEST, "this is not a JSON-RPC 2.0 request")
        if method not in _METHODS:
            raise _RpcError(_NO_METHOD, f"the methods are {', '.join(_METHODS)}")
        if method == "data/get":
            data = sandbox.state() | {"changes": sandbox.changes()}
            if task := sandbox.task:
                data |= {"task": {"name": task.name, "instruction": task.instruction}, "reward": sandbox.reward()}
            return {"parts": [{"kind": "data", "data": data}]}
        if method == "data/reset":
            sandbox.reset()
            return {}
        parts = parameters.get("parts") if isinstance(parameters, dict) else None
        if not isinstance(parts, list) or not parts:
            raise _RpcError(_BAD_PARAMETERS, "`parts` must list at least one part")
        _seed(sandbox, [await anyio.to_thread.run_sync(self._content, part) for part in parts])
        return {}

    def _content(self, part: Json) -> Json:
        try:
            match part:
                case {"kind": "data", "data": dict() as data}:
                    return data
                case {"kind": "text", "text": str() as text}:
                    return parse_json(text)
                case {"kind": "file", "file": {"bytes": str() as encoded}}:
                    return parse_json(base64.b64decode(encoded).decode("utf-8-sig"))
                case {"kind": "file", "file": {"uri": str() as uri}}:
                    return parse_json(self._fetch(uri).decode("utf-8-sig"))
        except ValueError:
            raise EnvbuildError("a part does not hold valid JSON", _SEEDS) from None
        raise _RpcError(_BAD_PARAMETERS, "each part must be a data, text or file part")

    def _fetch(self, uri: str) -> bytes:
        # No message quotes the URI, because a signed one is a credential.
        address = urlsplit(uri)
        try:
            if address.scheme == "file" and (path := Path(url2pathname(address.path))).is_file():
                if path.stat().st_size > MAX_STATE_BYTES:
                    raise too_large(MAX_STATE_BYTES)
                return path.read_bytes()
            if address.scheme in ("http", "https") and self._downloads:
                return _download(uri)
        except (OSError, httpx.HTTPError, httpx.InvalidURL) as error:
            raise EnvbuildError(f"a file part cannot be read ({type(error).__name__})", "check its `uri`") from None
        raise EnvbuildError("a file part's `uri` is not a file that this server reads", "send its `bytes`")


def _download(url: str) -> bytes:
    content = bytearray()
    with httpx.stream("GET", url, timeout=60) as response:
        for chunk in response.raise_for_status().iter_bytes():
            content += chunk
            if len(content) > MAX_STATE_BYTES:
                raise too_large(MAX_STATE_BYTES)
    return bytes(content)


def _message(body: bytes) -> JsonObject:
    try:
        message = parse_json(body.decode("utf-8-sig"))
    except ValueError:
        raise _RpcError(_NOT_JSON, "the body is not valid JSON") from None
    if not isinstance(message, dict):
        raise _RpcError(_NOT_A_REQUEST, "send one JSON-RPC request, as an object")
    return message


def _seed(sandbox: Sandbox, seeds: list[Json]) -> None:
    """All the seeds or none. `changes` then counts from the seeded state."""
    match seeds:
        case [{"task": str() as name}]:
            sandbox.reset(task=name)
            return
    trial = sandbox.environment.sandbox()
    trial.load_state(sandbox.state())
    for seed in seeds:
        match seed:
            case {"entities": _}:
                trial.load_state(seed)
            case {"calls": list() as calls}:
                for position, call in enumerate(calls):
                    _seed_call(trial, position, call)
            case {"task": _}:
                raise EnvbuildError(
                    "a task is started by its name, in a part of its own", "put other calls in its setup"
                )
            case _:
                raise EnvbuildError("a part holds neither `entities` nor `calls`", _SEEDS)
    sandbox.load_state(trial.state())


def _seed_call(sandbox: Sandbox, position: int, call: Json) -> None:
    match call:
        case {"method": str() as method, "path": str() as path} if isinstance(call.get("form", {}), dict):
            answer = sandbox.call(method, path, json=call.get("json", ABSENT), form=call.get("form"))
        case _:
            raise EnvbuildError(f"/calls/{position} needs a `method` and a `path`", _SEEDS)
    if answer.status >= 400:
        raise EnvbuildError(
            f"/calls/{position} was answered {answer.status}", answer.body[:500].decode(errors="replace")
        )
