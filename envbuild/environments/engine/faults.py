"""Failures and delays that a test asks for, so that it can try a client's error handling."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass

from envbuild.codecs.bodies import decode_body, parse_pairs
from envbuild.environments.engine.answering import Engine
from envbuild.environments.engine.calls import Call, decode_call, with_xml_read
from envbuild.environments.engine.messages import Answer, Request
from envbuild.environments.engine.replies import SOURCE, header_text
from envbuild.environments.model import Model
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json, JsonObject
from envbuild.rules.values import ABSENT
from envbuild.wire import HEADER_NAME, Pairs, first
from envbuild.wording import closest

ANY_OPERATION = "*"
MAX_FAULTS = 1000
MAX_DELAY_SECONDS = 600
_HEADER_NAME = re.compile(f"(?!x-envbuild-){HEADER_NAME.pattern}", re.ASCII | re.IGNORECASE)
_PARAMETER = re.compile(r"\{\w*\}")


@dataclass(slots=True)
class Fault:
    operation: str  # as it was asked for
    names: frozenset[str]  # the operations that this stands for
    status: int | None
    delay: float
    times: int | None
    body: bytes
    headers: Pairs

    def answer(self) -> Answer | None:
        if self.status is None:
            return None
        name = next(iter(self.names)) if len(self.names) == 1 else ""
        headers = ((SOURCE, "state"), ("x-envbuild-fault", "true"), *self.headers)
        return Answer(self.status, headers, self.body, "state", (), name)

    def join(self, faults: list["Fault"]) -> None:
        if len(faults) >= MAX_FAULTS:
            raise EnvbuildError(f"a sandbox holds at most {MAX_FAULTS} faults", "clear them, or raise `times`")
        faults.append(self)

    def to_json(self) -> JsonObject:
        return {"operation": self.operation, "status": self.status, "delay": self.delay, "times": self.times}


def make_fault(
    model: Model, operation: Json, status: Json, delay: Json, times: Json, body: Json, headers: Json
) -> Fault:
    def require(condition: object, cause: str) -> None:
        if not condition:
            example = '{"operation": "POST /notes", "status": 503, "delay": 0.5, "times": 2}'
            raise EnvbuildError(f"cannot add the fault: {cause}", f"a fault looks like {example}")

    headers = {} if headers is None else headers
    require(isinstance(operation, str), "`operation` must be a name, a route or `*`")
    require(status is None or (_is_whole(status) and 200 <= status <= 599), "`status` must be from 200 to 599")
    require(type(delay) in (int, float) and 0 <= delay <= MAX_DELAY_SECONDS, "`delay` must be from 0 to 600 seconds")
    require(status or delay, "it needs a `status`, a `delay` or both")
    require(times is None or (_is_whole(times) and times > 0), "`times` must be 1 or more, or null for every call")
    require(
        isinstance(headers, Mapping)
        and all(_HEADER_NAME.fullmatch(name) and isinstance(value, str) for name, value in headers.items()),
        "`headers` must give each header's name a text",
    )
    if isinstance(body, str):
        content, kind = body.encode(errors="replace"), "text/plain; charset=utf-8"
    else:
        content, kind = json.dumps({"error": "fault"} if body is ABSENT else body).encode(), "application/json"
    sent = {"content-type": kind} | {name.lower(): header_text(value) for name, value in headers.items()}
    return Fault(operation, _named(model, operation), status and int(status), delay, times, content, (*sent.items(),))


def _is_whole(value: Json) -> bool:
    return isinstance(value, int) and not isinstance(value, bool)


def _named(model: Model, wanted: str) -> frozenset[str]:
    shape = _PARAMETER.sub("{}", wanted)
    names = frozenset(
        each.name
        for each in model.operations
        if wanted == each.name or shape in (_PARAMETER.sub("{}", each.route), _PARAMETER.sub("{}", each.label))
    )
    if names or wanted == ANY_OPERATION:
        return names
    choices = [text for each in model.operations for text in (each.name, each.route)]
    near = closest(wanted[:200], choices)
    advice = f"did you mean `{near}`?" if near else "`envbuild show` lists the operations"
    raise EnvbuildError(f"cannot add the fault: there is no operation {wanted[:200]!r}", advice)


def decoded(request: Request) -> Call:
    path, _, query = request.target.partition("?")
    body = decode_body(request.body, first(request.headers, "content-type") or "")
    method = "GET" if request.method == "HEAD" else request.method
    return decode_call(method, f"/{path.removeprefix('/')}", parse_pairs(query), request.headers, body)


def take_fault(faults: list[Fault], engine: Engine, call: Call) -> Fault | None:
    """The oldest fault that applies to the call, with one of its times used up."""
    names = [operation.name for operation in engine.router.of(with_xml_read(call, engine.model.xml_namespaces))[0]]
    for position, fault in enumerate(faults):
        if fault.operation == ANY_OPERATION or not fault.names.isdisjoint(names):
            if fault.times == 1:
                del faults[position]
            elif fault.times:
                fault.times -= 1
            return fault
    return None
