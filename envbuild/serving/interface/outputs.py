"""What a reply's template gives: its JSON Schema, and where in it the keys of entities stand."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from jsonpointer import escape

from envbuild import effort
from envbuild.environments.model import Field, Model, Operation
from envbuild.jsontypes import Json, JsonObject
from envbuild.rules.expressions import Array, Call, Choice, Concat, Const, Expr, Object, Path
from envbuild.rules.values import Marker, kind_of
from envbuild.serving.interface.inputs import JSON_KINDS

_PAGE_NUMBERS = ("total", "size", "number", "count", "offset", "end", "next", "previous", "previous_offset")
_RESULT_KINDS = {"count": "integer", "length": "integer", "slug": "string", "text": "string", "ago": "string"}


@dataclass(frozen=True, slots=True)
class Subject:
    """The types of the entities that an expression can name."""

    this: str | None
    rows: str | None = None
    found: tuple[tuple[str, str], ...] = ()

    @classmethod
    def of(cls, operation: Operation) -> "Subject":
        found = {locator.name: locator.type for locator in operation.find}
        made = next((effect.type for effect in operation.effects if effect.do == "create"), None)
        return cls(found.get("this") or made, operation.type, tuple(found.items()))


class Outputs:
    """`components` collects a schema for each view that a reply uses, by the name that its `$ref` gives."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._names: dict[tuple[str, str], str] = {}
        self.components: dict[str, JsonObject] = {}

    def schema(self, expr: Expr, subject: Subject) -> JsonObject:
        """Any value that is worked out may be withheld, and so may be null."""
        match expr:
            case Const(value=value):
                return schema_of_value(value)
            case Object(members=members):
                return {"type": "object", "properties": {key: self.schema(each, subject) for key, each in members}}
            case Array(items=items):
                return {"type": "array", "items": any_of([self.schema(item, subject) for item in items])}
            case Choice(then=then, otherwise=otherwise):
                return any_of([self.schema(then, subject), self.schema(otherwise, subject), {"type": "null"}])
            case Concat():
                return {"type": ["string", "null"]}
            case Call(name="view", arguments=(entity, Const(value=str() as view))):
                type_name, many = self._entity(entity, subject)
                if type_name is None or view not in self._model.types[type_name].views:
                    return {}
                one = {"$ref": f"#/components/schemas/{self._component(type_name, view)}"}
                return {"type": ["array", "null"], "items": one} if many else any_of([one, {"type": "null"}])
            case Call(name="pick", arguments=(shown, _)):
                return self.schema(shown, subject)
            case Call(name=name) if name in _RESULT_KINDS:
                return {"type": [_RESULT_KINDS[name], "null"]}
            case Path(root="page", parts=(name,)) if name in _PAGE_NUMBERS:
                return {"type": ["integer", "null"]}
            case Path() if (reached := self._field(expr, subject)) and reached[2].kind in JSON_KINDS[:-1]:
                value = {"type": [reached[2].kind, "null"]}
                return {"type": ["array", "null"], "items": value} if reached[3] else value
        return {}

    def keys_shown(self, expr: Expr, subject: Subject, at: str = "", depth: int = 4) -> Iterator[tuple[str, str, str]]:
        """Each type and field that the reply shows outside a list, with its JSON pointer."""
        effort.step()
        match expr:
            case Object(members=members):
                for key, member in members:
                    yield from self.keys_shown(member, subject, f"{at}/{escape(key)}", depth)
            case Call(name="pick", arguments=(shown, _)):
                yield from self.keys_shown(shown, subject, at, depth)
            case Call(name="view", arguments=(entity, Const(value=str() as view))) if depth:
                type_name, many = self._entity(entity, subject)
                if type_name and not many and (template := self._model.types[type_name].views.get(view)):
                    yield from self.keys_shown(template, replace(subject, this=type_name), at, depth - 1)
            case Path() if (reached := self._field(expr, subject)) and not reached[3]:
                yield reached[0], reached[1], at

    def _component(self, type_name: str, view: str) -> str:
        if (type_name, view) not in self._names:
            name = re.sub(r"[^A-Za-z0-9._-]", "_", f"{type_name}.{view}")
            name += f"-{len(self._names)}" if name in self._names.values() else ""
            self._names[type_name, view] = name
            self.components[name] = self.schema(self._model.types[type_name].views[view], Subject(type_name))
        return self._names[type_name, view]

    def _entity(self, expr: Expr, subject: Subject) -> tuple[str | None, bool]:
        """The type of the entity that the expression gives, and whether it gives a list of them."""
        match expr:
            case Path(root="this" | "old", parts=()):
                return subject.this, False
            case Path(root="page", parts=("rows",)):
                return subject.rows, True
            case Path(root="found", parts=(name,)):
                return dict(subject.found).get(name), False
            case Path() if reached := self._field(expr, subject):
                return reached[2].link, reached[2].many or reached[3]
            case Call(name="related", arguments=(Const(value=str() as name), *_)) if name in self._model.types:
                return name, True
            case Call(name="sort" | "reverse" | "last", arguments=(items, *_)):
                return self._entity(items, subject)
        return None, False

    def _field(self, path: Path, subject: Subject) -> tuple[str, str, Field, bool] | None:
        """The type, name and field at the end of a path, and whether the way there led through a list."""
        type_name, parts, many = subject.this if path.root in ("this", "old") else None, path.parts, False
        if path.root == "found" and parts:
            type_name, parts = dict(subject.found).get(parts[0]), parts[1:]
        while type_name and parts:
            fields = self._model.types[type_name].fields
            taken = next((count for count in range(len(parts), 0, -1) if ".".join(parts[:count]) in fields), 0)
            if not taken:
                break
            name, parts = ".".join(parts[:taken]), parts[taken:]
            if not parts:
                return type_name, name, fields[name], many
            type_name, many = fields[name].link, many or fields[name].many
        return None


def schema_of_value(value: Json) -> JsonObject:
    if isinstance(value, Marker):
        return {}
    if isinstance(value, dict):
        return {"type": "object", "properties": {key: schema_of_value(member) for key, member in value.items()}}
    if isinstance(value, list):
        return {"type": "array", "items": any_of([schema_of_value(item) for item in value])}
    return {"type": kind_of(value)}


def any_of(schemas: list[JsonObject]) -> JsonObject:
    distinct = list({repr(schema): schema for schema in schemas}.values())
    return {} if not distinct or {} in distinct else distinct[0] if len(distinct) == 1 else {"anyOf": distinct}
