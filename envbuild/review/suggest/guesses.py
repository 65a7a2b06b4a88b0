"""Calls that were never recorded, but that a type's other routes make likely."""

from collections import Counter

from envbuild.environments.model import Locator, Model, Operation
from envbuild.jsontypes import JsonObject
from envbuild.rules.expressions import Path


def guess_operations(model: Model, create: Operation, item: Operation | None, kind: str) -> list[Operation]:
    """`item` is a recorded operation on one entity. A wrong guess costs one refused call."""
    type_name, keys = create.type or "", model.types[create.type or ""].keys
    if create.variant or create.method != "POST" or not keys:
        return []
    if kind == "list":
        return [Operation(route=f"GET {create.path}", name=f"list_{type_name}", kind="list", find=create.find)]
    if item and item.path.rstrip("/").endswith("}"):
        path, find = item.path, item.find
    elif item is None:
        path = create.path.rstrip("/") + "/{this}" + "/" * create.path.endswith("/")
        find = [*create.find, Locator(name="this", type=type_name, by=[{keys[0]: Path("path", ("this",))}])]
    else:
        return []
    usual = Counter(each.method for each in model.operations if each.kind == "update" and each.path.endswith("}"))
    del usual["DELETE"]
    updating = [method for method, _ in usual.most_common(1)] or ["PATCH", "PUT"]
    methods = {"read": ["GET"], "update": updating, "delete": ["DELETE"]}.get(kind, [])
    sent: JsonObject = {}
    if kind == "update":
        sent = {"example": {"body": create.example.get("body", {})}, "effects": create.effects}
    elif kind == "delete":  # An application's deletes tend to share their switches.
        queries = (
            each.example.get("query") for each in model.operations if each.kind == "delete" and each.path.endswith("}")
        )
        sent = {"example": {"query": next(queries, None) or {}}}
    return [
        Operation.model_validate(
            {"route": f"{method} {path}", "name": f"{method.lower()}_{type_name}", "kind": kind, "type": type_name}
            | {"find": find, **sent}
        )
        for method in methods
    ]
