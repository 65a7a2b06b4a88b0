"""Calls that failed although their status says otherwise, as they do in GraphQL and RPC."""

from envbuild.capture.transaction import Transaction
from envbuild.environments.engine.calls import Call
from envbuild.jsontypes import Json
from envbuild.learn.priors import structure as priors


def is_soft_failure(transaction: Transaction, call: Call) -> bool:
    data = transaction.response_body.data
    if transaction.status >= 300 or transaction.response_body.kind != "json" or type(data) is not dict:
        return False
    if data.get("success", data.get("ok")) is False or data.get("status") in ("error", "fail"):
        return "id" not in data
    result = next((data[name] for name in priors.RESULT_MEMBERS if name in data), None)
    is_entity = "id" in data and "jsonrpc" not in data
    if _reports_an_error(data) and not result and not is_entity and (call.variant or len(data) <= 4):
        return True
    if "jsonrpc" in data:
        return result is False or (result is None and priors.intent_of(call.variant) == "read")
    if not call.variant or type(result) is not dict or len(result) != 1:
        return False
    (payload,) = result.values()
    return payload is None or (type(payload) is dict and _reports_an_error(payload) and "id" not in payload)


def _reports_an_error(data: dict[str, Json]) -> bool:
    return any(data.get(name) for name in priors.ERROR_MEMBERS) or str(data.get("__typename")).endswith("Error")
