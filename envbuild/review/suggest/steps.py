"""Write calls down as a scenario's request steps."""

import re
from urllib.parse import quote

from envbuild.capture.secrets.names import is_credential_name
from envbuild.environments.engine.calls import is_noise
from envbuild.environments.engine.router import parameter_names, unescape_segment
from envbuild.environments.model import Model, Operation
from envbuild.environments.shown import is_for_pages
from envbuild.jsontypes import Json, JsonObject
from envbuild.names import words
from envbuild.rules.values import ABSENT, as_list, as_text

_SAVED = re.compile(r"\{saved:\w+\}")
_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
_API_WORDS = frozenset(["api", "rest", "json"])
_TIMEOUT_MS = 30_000


def scriptable(model: Model) -> list[Operation]:
    """Beside an API, the routes of pages take other credentials, and redirect to the sign-in page without them."""
    usable = [each for each in model.operations if each.type and recorded_request(each) is not None]
    in_api = [each for each in usable if not _API_WORDS.isdisjoint(words(each.path.split("/")[1]))]
    is_guarded = model.access.credentials or model.access.hidden
    return in_api if is_guarded and 2 * len(in_api) > len(usable) else usable


def recorded_request(operation: Operation) -> JsonObject | None:
    """The operation's recorded call as `path`, `query` and `body`; None if a request step cannot send its like."""
    example = operation.example
    body = example.get("body", ABSENT)
    if is_for_pages(operation):
        return None
    if operation.method not in _METHODS or example.get("encoding", "json") != "json" or _has_credential(body):
        return None
    # A request step fails on a redirect, and would end the run.
    replies = [operation.reply, *(each.reply for each in operation.guards), *(each.missing for each in operation.find)]
    if any(reply and 300 <= reply.status < 400 for reply in replies):
        return None
    if "{saved:" in repr(example) or (body is ABSENT and any(name.startswith("body") for name in operation.inputs)):
        return None
    # The model does not say whether a structured parameter was JSON, Rison or brackets.
    query = {name: value for name, value in example.get("query", {}).items() if not is_noise(name)}
    plain = {name: value for name, value in query.items() if not any(isinstance(v, dict) for v in as_list(value))}
    if (plain != query or _has_credential(example.get("query"))) and operation.kind not in ("read", "list"):
        return None
    request = {"path": dict(example.get("path", {})), "query": plain}
    if operation.variant:
        request["query"] |= {key: value for key, value in example.get("sent_query", {}).items() if key not in query}
        body = example.get("sent_body", body)
    return request if body is ABSENT or operation.method == "GET" else request | {"body": body}


def _has_credential(data: Json) -> bool:
    return isinstance(data, dict) and any(
        (is_credential_name(key) and bool(value)) or _has_credential(value) for key, value in data.items()
    )


def _encoded(value: Json) -> str:
    text = as_text(value)
    return text if _SAVED.fullmatch(text) else quote(text, safe="")


def request_step(step_id: str, operation: Operation, request: JsonObject, saves: dict[str, str]) -> JsonObject:
    segments = []
    for segment in operation.path.split("/"):
        if names := parameter_names(segment):
            segments.append(_encoded(request["path"].get(names[0], "")) + segment.partition("}")[2])
        else:
            segments.append(quote(unescape_segment(segment), safe=":@$,=+()"))
    pairs = [(name, each) for name, value in request["query"].items() for each in as_list(value)]
    query = "&".join(f"{quote(name, safe='')}={_encoded(value)}" for name, value in pairs)
    step = {"step_id": step_id, "action": "request", "method": operation.method}
    step["path"] = "/".join(segments) + (f"?{query}" if query else "")
    body = {"json": request["body"]} if "body" in request else {}
    save = {"save": [{"name": name, "json_pointer": pointer} for name, pointer in saves.items()]} if saves else {}
    return {**step, **body, **save, "timeout_ms": _TIMEOUT_MS}
