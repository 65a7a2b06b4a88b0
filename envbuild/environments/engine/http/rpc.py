"""JSON-RPC: a request's `id` is the client's to choose, and the answer repeats it."""

from collections.abc import Callable
from dataclasses import replace

from envbuild import decimals
from envbuild.environments.engine.calls import Call
from envbuild.environments.engine.messages import Answer, Refusal, Request
from envbuild.environments.engine.replies import SOURCE, WITHHELD, pointer_header
from envbuild.jsontypes import Json


def ids_of(call: Call) -> list[Json]:
    """The id of the request, or of each one in a batch. Empty for any other call."""
    if call.rpc:
        return [call.body["id"]] if "id" in call.body else []
    requests = call.body if type(call.body) is list else [call.body]
    return [each["id"] for each in requests if "id" in each] if all(map(_is_request, requests)) else []


def is_batch(data: Json) -> bool:
    return type(data) is list and bool(data) and all(map(_is_request, data))


def answer_batch(requests: list[Json], answer: Callable[[bytes], Answer]) -> Answer:
    """The answers to each request in turn, as one. If one is withheld, that is the answer."""
    answers = []
    for request in requests:
        if (latest := answer(decimals.dumps(request).encode())).source == "withheld":
            return latest
        if "id" in request:
            if latest.status != 200 or not latest.body.lstrip().startswith(b"{"):
                raise Refusal("how the application answers such a request in a batch is not known")
            answers.append(latest)
    if not answers:
        raise Refusal("how the application answers a batch of notifications is not known")
    withheld = tuple(f"/{at}{pointer}" for at, each in enumerate(answers) for pointer in each.withheld)
    headers = [(SOURCE, "state"), *(pair for pair in answers[0].headers if pair[0] == "content-type")]
    headers += [(WITHHELD, pointer_header(withheld))] if withheld else []
    return Answer(200, tuple(headers), b"[%s]" % b",".join(each.body for each in answers), "state", withheld)


def answer_by_parts(whole: Request, requests: list[Json], answer: Callable[[Request], Answer]) -> Answer:
    """`answer_batch`, with each request sent as the whole was."""
    return answer_batch(requests, lambda body: answer(replace(whole, body=body, origin="")))


def without_ids(call: Call) -> Call:
    if not ids_of(call):
        return call
    if type(call.body) is list:
        return replace(call, body=[{**each, "id": "id" in each} for each in call.body])
    return replace(call, body={**call.body, "id": True})


def with_ids(body: bytes, recorded: list[Json], sent: list[Json]) -> bytes:
    """A recorded answer, as the answer to the same requests under other ids."""
    renamed = dict(zip(map(repr, recorded), sent, strict=False))
    try:
        data = decimals.loads(body) if repr(recorded) != repr(sent) else None
    except ValueError:
        return body
    answers = [each for each in (data if type(data) is list else [data]) if type(each) is dict and "id" in each]
    for each in answers:
        each["id"] = renamed.get(repr(each["id"]), each["id"])
    return decimals.dumps(data).encode() if answers else body


def _is_request(data: Json) -> bool:
    """Version 1 does not name itself, so it is known by its three members."""
    if type(data) is not dict or type(data.get("method")) is not str:
        return False
    return "jsonrpc" in data or data.keys() == {"method", "params", "id"}
