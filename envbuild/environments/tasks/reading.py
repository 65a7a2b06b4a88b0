"""Read a task's text, and check it against the model. Each mistake is told with its line."""

from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import quote

import yaml

from envbuild.environments.engine.messages import Request
from envbuild.environments.model import Field, Model
from envbuild.environments.tasks.task import CHANGES, Change, Expectation, Step, Task, mistake
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json, JsonObject
from envbuild.rules.values import ABSENT, as_list, as_text
from envbuild.safe_yaml import FEW_ALIASES, YamlSyntaxError, compose_yaml, load_strict_yaml, load_yaml
from envbuild.wording import near_match

_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
_FLAGS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)


@dataclass(frozen=True, slots=True)
class _Part:
    """A value of the file, with where it stands."""

    value: Json
    node: yaml.Node | None
    file: str
    line: int
    name: str

    @property
    def place(self) -> str:
        return f"{self.file}, line {self.line}"

    def wrong(self, cause: str, advice: str) -> EnvbuildError:
        return mistake(self.place, cause, advice)

    def members(self, known: Collection[str] | None = None, required: Collection[str] = ()) -> dict[str, "_Part"]:
        if not isinstance(self.value, dict | None):
            raise self.wrong(f"{self.name} must be a mapping", f"write `{next(iter(known or ['name']))}: ...`")
        pairs = self.node.value if isinstance(self.node, yaml.MappingNode) else ()
        nodes = {key.value: (node, key.start_mark.line + 1) for key, node in pairs}
        parts = {}
        for key, value in (self.value or {}).items():
            node, line = nodes.get(name := str(key), (None, self.line))
            parts[name] = _Part(value, node, self.file, line, f"`{name}`")
            if known is not None and name not in known:
                raise parts[name].wrong(f"`{name}` is not a key of {self.name}", near_match(name, known))
        if lacking := next((name for name in required if name not in parts), None):
            raise self.wrong(f"{self.name} has no `{lacking}`", "add it")
        return parts

    def items(self) -> list["_Part"]:
        if not isinstance(self.value, list | None):
            raise self.wrong(f"{self.name} must be a list", "begin each entry with `- `")
        nodes = self.node.value if isinstance(self.node, yaml.SequenceNode) else [None] * len(self.value or ())
        return [
            _Part(value, node, self.file, node.start_mark.line + 1 if node else self.line, f"an entry of {self.name}")
            for value, node in zip(self.value or (), nodes, strict=True)
        ]

    def text(self) -> str:
        if not isinstance(self.value, str) or not self.value.strip():
            raise self.wrong(f"{self.name} must be text", "write it, in quotes if it holds a colon")
        return self.value.strip()


def read_task(name: str, text: str, file: str, model: Model) -> Task:
    whole = _Part(_data(text, file), compose_yaml(text, file, aliases=FEW_ALIASES), file, 1, "a task")
    parts = whole.members(("instruction", "setup", "expect", "solution"), ("instruction", "expect"))
    listed = parts["expect"].members(CHANGES)
    expect = [_expectation(kind, each, model) for kind in CHANGES if kind in listed for each in listed[kind].items()]
    if not expect:
        raise parts["expect"].wrong("the task expects no change", "list what is `created`, `changed` or `deleted`")
    setup, solution = (tuple(map(_step, parts[key].items())) if key in parts else () for key in ("setup", "solution"))
    return Task(name, parts["instruction"].text(), setup, tuple(expect), solution)


def _data(text: str, file: str) -> Json:
    """`no` and `001122` stay text. Programs that write YAML use aliases, and quote such texts."""
    try:
        return load_strict_yaml(text, file)
    except YamlSyntaxError as error:
        if "aliases" not in error.problem:
            raise
        return load_yaml(text, file, aliases=FEW_ALIASES)


def _step(part: _Part) -> Step:
    keys = part.members(("method", "path", "json", "form", "headers"), ("method", "path"))
    method, path = keys["method"].text().upper(), keys["path"].text()
    if method not in _METHODS:
        raise keys["method"].wrong(f"`{method}` is not a method", near_match(method, _METHODS))
    if not path.startswith("/"):
        raise keys["path"].wrong("`path` must begin with /", "leave out the scheme and the host")
    sent = {key: keys[key] for key in ("json", "form") if key in keys and keys[key].value is not None}
    if len(sent) > 1:
        raise keys["form"].wrong("a call has `json` or `form`, not both", "remove one")
    form = {name: _in_form(each) for name, each in sent["form"].members().items()} if "form" in sent else None
    headers = (
        {name: as_text(each.value) for name, each in keys["headers"].members().items()} if "headers" in keys else {}
    )
    target = quote(path, safe="/%?&=+:@,;$!*'()[]~")
    body = sent["json"].value if "json" in sent else ABSENT
    return Step(Request.build(method, target, json=body, form=form, headers=headers), part.place)


def _in_form(part: _Part) -> list[str]:
    if any(isinstance(each, dict | list) for each in as_list(part.value)):
        raise part.wrong(f"{part.name} is nested, and a form is flat", "name each control in full, as `issue[title]`")
    return [as_text(each) for each in as_list(part.value)] if part.value is not None else [""]


def _expectation(change: Change, part: _Part, model: Model) -> Expectation:
    keys = part.members(("type", "fields", "where") if change == "changed" else ("type", "fields"), ("type",))
    type_name = keys["type"].text()
    if type_name not in model.types:
        raise keys["type"].wrong(f"there is no type `{type_name}`", near_match(type_name, model.types))
    fields, where = (_fields(keys[key], type_name, model) if key in keys else {} for key in ("fields", "where"))
    if change == "changed" and not fields:
        raise part.wrong(
            f"the entry does not say how the {type_name} changes", "give its key and new values in `fields`"
        )
    return Expectation(change, type_name, fields, where, part.place)


def _fields(part: _Part, type_name: str, model: Model, prefix: str = "") -> JsonObject:
    """A nested field may be written nested, or with dots as the model does."""
    known, fields = model.types[type_name].fields, {}
    for key, member in part.members().items():
        name = prefix + key
        if name in known:
            fields[name] = _value(member, known[name], model)
        elif isinstance(member.value, dict) and any(each.startswith(f"{name}.") for each in known):
            fields |= _fields(member, type_name, model, f"{name}.")
        else:
            raise member.wrong(f"{type_name} has no field `{name}`", near_match(name, known))
    return fields


def _value(part: _Part, field: Field, model: Model) -> Json:
    value = part.value
    if field.link and isinstance(value, list):
        return [_value(each, field, model) for each in part.items()]
    if field.link and isinstance(value, dict):
        return _fields(part, field.link, model)
    if field.kind == "boolean" and value is not None:
        if as_text(value).lower() not in _FLAGS:
            raise part.wrong(f"{part.name} is true or false", "write one of those")
        return _FLAGS[as_text(value).lower()]
    if field.kind in ("string", "time", "number") and isinstance(value, dict | list):
        raise part.wrong(f"{part.name} holds a {field.kind}", "write one, in quotes if it holds a colon or a bracket")
    return value
