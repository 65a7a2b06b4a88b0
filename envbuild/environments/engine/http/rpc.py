"""JSON-RPC: a request's `id` is the client's to choose, and the answer repeats it."""

from dataclasses import replace

from envbuild import decimals
from envbuild.environments.engine.calls import Call
from envbuild.jsontypes import Json


def ids_of(call: Call) -> list[Json]:
    """The id of the request, or of each one in a batch. Empty for any other call."""
    if call.rpc:
        return [call.body["id"]] if "id" in call.body else []
    requests = call.body if type(call.body) is list else [call.body]
    return [each["id"] for each in requests if "id" in each] if all(map(_is_request, requests)) else []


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
