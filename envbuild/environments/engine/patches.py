"""Read a JSON Patch (RFC 6902) as the object of what it sets, so that its fields are learned like any others."""

from dataclasses import replace

from jsonpointer import JsonPointer, JsonPointerException

from envbuild.environments.engine.calls import Call
from envbuild.jsontypes import Json, JsonObject


def with_patch_read(call: Call) -> Call:
    """The same call, unless its body is a patch that only adds, replaces and removes, each at a place of its own."""
    changes = _changes(call.body) if call.method == "PATCH" and type(call.body) is list else None
    return replace(call, body=changes) if changes else call


def _changes(operations: list[Json]) -> JsonObject | None:
    """A removal is null, and an item that is added to the end of a list is its member `-`."""
    changes: JsonObject = {}
    made = {id(changes)}  # the objects made here; a sent one is never added to
    for each in operations:
        if type(each) is not dict or type(each.get("path")) is not str:
            return None
        if each.get("op") != "remove" and not (each.get("op") in ("add", "replace") and "value" in each):
            return None
        try:
            *parents, last = JsonPointer(each["path"]).parts
        except (JsonPointerException, ValueError):
            return None
        holder = changes
        for name in parents:
            if name not in holder:
                made.add(id(holder.setdefault(name, {})))
            if id(holder := holder[name]) not in made:
                return None
        if last in holder:
            return None
        holder[last] = None if each["op"] == "remove" else each["value"]
    return changes
