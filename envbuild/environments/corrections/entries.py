"""Read written operations and types into the model's own classes, keeping track of which keys were given."""

import re
from dataclasses import dataclass, replace
from types import NoneType, UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

from pydantic import ValidationError

from envbuild.environments.corrections.document import Written
from envbuild.environments.model import Effect, EntityType, Guard, Locator, Operation, Parameter, Part, Reply, Rule
from envbuild.jsontypes import Json
from envbuild.rules.expressions import NOT_KNOWN, Concat, Expr
from envbuild.wording import closest, near_match

# The keys that the model requires and a person may leave out, each with what stands there until it is inferred.
INFERRED: dict[type[Part], dict[str, Any]] = {
    Operation: {"name": "", "kind": "other"},
    Guard: {"name": "", "when": NOT_KNOWN},
    Effect: {"do": "update", "type": ""},
    Locator: {"name": "this", "type": ""},
    Parameter: {"role": "filter"},
    Reply: {"status": 200},
}
_NEVER_TEXT = ("when", "target", "each", "entity", "status_by")  # so their braces may be left out
_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
_Part = TypeVar("_Part", bound=Part)


@dataclass(frozen=True)
class Entry:
    written: Written
    operation: Operation  # `model_fields_set` of it, and of each of its parts, has the keys that were given

    @property
    def line(self) -> int:
        return self.written.line

    @property
    def label(self) -> str:
        return self.operation.label


@dataclass(frozen=True)
class TypeEntry:
    written: Written
    name: str
    type: EntityType


def read_operation(written: Written) -> Entry:
    operation = _part(Operation, written)
    found = re.fullmatch(r"([A-Za-z-]+)\s+(/[^\s?]*)(?: \((.+)\))?", operation.route.strip())
    if not found:
        advice = "write a method and a path without a query, such as `POST /folders/{id}/archive`"
        raise written.at("route").error(f"`{operation.route}` is not a route", advice)
    method = found[1].upper()
    if method == "HEAD":
        raise written.at("route").error("HEAD is answered as GET is", "write GET")
    if method not in _METHODS and (near := closest(method, _METHODS, 75)):
        raise written.at("route").error(f"there is no method `{method}`", f"did you mean `{near}`?")
    operation.route = f"{method} {found[2]}"
    if found[3]:
        operation.variant = found[3]
    return Entry(written, operation)


def read_type(name: str, written: Written) -> TypeEntry:
    return TypeEntry(written, name, _part(EntityType, written))


def _part(kind: type[_Part], written: Written) -> _Part:
    members = written.members(kind.model_fields)
    if "description" in members and members["description"].data is None:
        del members["description"]
    given = {name: _value(kind.model_fields[name].annotation, each, name) for name, each in members.items()}
    try:
        valid = kind.model_validate(INFERRED.get(kind, {}) | given)
    except ValidationError as error:
        problem = error.errors()[0]
        name, place = problem["loc"][0], written.at(*problem["loc"])
        if problem["type"] == "missing":
            raise written.error(f"`{problem['loc'][-1]}` is missing") from None
        if problem["type"] == "literal_error":
            choices = re.findall(r"'([^']+)'", problem["msg"])
            raise place.error(f"`{name}` cannot be `{place.data}`", near_match(str(place.data), choices)) from None
        raise place.error(f"`{name}` {problem['msg'].removeprefix('Input ')}") from None
    return kind.model_construct(set(given), **dict(iter(valid)))


def _value(annotation: Any, written: Written, key: str) -> Any:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType) and NoneType in arguments:
        return None if written.data is None else _value(arguments[0], written, key)
    if origin is Annotated:
        return _value(arguments[0], written, key)
    if annotation is Expr:
        return _expression(written, key)
    written.require_filled()
    if annotation is Rule and not (isinstance(written.data, dict) and _is_rule(written.data)):
        written.require_as_typed()
        return Rule(rule=written.rule())
    if isinstance(annotation, type) and issubclass(annotation, Part):
        return _part(annotation, written)
    if origin is list and arguments[0] is not Json:
        return [_value(arguments[0], each, "") for each in written.items()]
    if origin is dict and key in ("inputs", "fields") and isinstance(written.data, list):
        return {each.text("a name"): arguments[1]() for each in written.items()}
    if origin is dict:
        return {name: _value(arguments[1], each, "") for name, each in written.members().items()}
    return written.data


def _is_rule(data: dict[str, Json]) -> bool:
    """Whether it is a rule with its keys, perhaps mistyped, and not an object that is the field's value."""
    return any(closest(str(key), ["rule"], 75) for key in data)


def _expression(written: Written, key: str) -> Expr:
    written.require_as_typed()
    if key in _NEVER_TEXT and isinstance(text := written.data, str):
        if not text.strip().startswith("{"):
            return replace(written, data=f"{{{text.strip()}}}").expression()
        written = replace(written, data=text.strip())
        if isinstance(written.expression(), Concat):
            raise written.error(
                f"this `{key}` would be text, which always holds", "put all of it between one pair of braces"
            )
    for each in written.inside()[1:]:
        if isinstance(each.data, str):
            each.expression()  # A mistake in a long body is reported on its own line.
    return written.expression()
