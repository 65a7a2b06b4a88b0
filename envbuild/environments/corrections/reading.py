"""Read `overrides.yaml`. A typing error is reported with its line and the nearest valid word."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from unicodedata import normalize

import yaml
from rapidfuzz import fuzz

from envbuild.environments.engine.router import parameter_names
from envbuild.environments.storage.overrides import OVERRIDES, read_overrides
from envbuild.environments.storage.templates import corrected_templates
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json
from envbuild.rules import clock, slug, text, tokens
from envbuild.rules.expressions import NOT_KNOWN, Call, Const, Expr
from envbuild.rules.syntax import RuleError, parse
from envbuild.safe_yaml import compose_yaml, load_yaml
from envbuild.wording import near_match

_FORMAT = 1
_ALIKE = 75
_SHAPES = "docs/review.md shows each kind of correction"
_WITHHELD = "a correction withholds it"


@dataclass(frozen=True)
class FieldCorrection:
    line: int
    label: str  # `TYPE.FIELD`
    rule: Expr
    withheld: str | None
    where: str | None  # `read`, `create`, `update`, `write` or an operation


@dataclass(frozen=True)
class RouteCorrection:
    line: int
    template: str


@dataclass(frozen=True)
class Rename:
    line: int
    old: str
    new: str


@dataclass(frozen=True)
class Ignore:
    line: int
    parameter: str  # `query.NAME` or `body.NAME`
    where: str | None


@dataclass
class Corrections:
    path: Path
    text: str = ""
    routes: list[RouteCorrection] = field(default_factory=list)
    renames: list[Rename] = field(default_factory=list)
    edits: list[FieldCorrection | Ignore] = field(default_factory=list)
    templates: dict[str, str] = field(default_factory=dict)


def read_corrections(folder: Path) -> Corrections:
    corrections = Corrections(folder / OVERRIDES, read_overrides(folder), templates=corrected_templates(folder))
    root, data = (read(corrections.text, str(corrections.path)) for read in (compose_yaml, load_yaml))
    if root is None:
        return corrections
    sections = _Part(corrections.path, root, data).members(("envbuild", "fields", "routes", "types", "ignore"))
    if "envbuild" in sections and sections["envbuild"].data != _FORMAT:
        raise sections["envbuild"].error(f"this release reads only format {_FORMAT}", "upgrade envbuild")
    for name, section in sections.items():
        if name == "fields":
            corrections.edits += [each for label, part in section.members().items() for each in _fields(label, part)]
        elif name == "routes":
            lists = section.members(("merge", "split")).items()
            corrections.routes += [_route(part, action) for action, parts in lists for part in parts.items()]
        elif name == "types":
            corrections.renames += [_rename(old, part) for old, part in section.members().items()]
        elif name == "ignore":
            corrections.edits += map(_ignore, section.items())
    return corrections


@dataclass(frozen=True)
class _Part:
    """A value of the document, beside the node that knows its line."""

    path: Path
    node: yaml.Node
    data: Json

    @property
    def line(self) -> int:
        return int(self.node.start_mark.line) + 1

    def error(self, cause: str, advice: str = _SHAPES) -> EnvbuildError:
        return EnvbuildError(f"cannot read {self.path}: line {self.line}: {cause}", advice)

    def members(self, allowed: Collection[str] = ()) -> dict[str, "_Part"]:
        if self.data is None:
            return {}
        if not isinstance(self.data, dict):
            raise self.error("expected lines of the form `name: value`")
        members = {}
        for key, value in self.node.value:
            name = _Part(self.path, key, key.value)
            if allowed and key.value not in allowed:
                raise name.error(f"there is no key `{key.value}` here", near_match(str(key.value), allowed))
            if key.value in members:
                raise name.error(f"`{key.value}` is given twice", "keep one; a field's several rules go in a list")
            if key.value not in self.data:
                raise name.error(f"`{key.value}` is not a name", "put it in quotes")
            members[key.value] = _Part(self.path, value, self.data[key.value])
        return members

    def items(self) -> list["_Part"]:
        if not isinstance(self.data, list):
            return [] if self.data is None else [self]
        return [_Part(self.path, node, data) for node, data in zip(self.node.value, self.data, strict=True)]

    def text(self, what: str) -> str:
        if not isinstance(self.data, str) or not self.data.strip():
            raise self.error(f"expected {what}")
        return self.data.strip()


def _fields(label: str, part: _Part) -> Iterator[FieldCorrection]:
    if not all(label.partition(".")):
        raise part.error(f"`{label}` is not a field", "write TYPE.FIELD, as `envbuild show ENV TYPE` lists them")
    if part.data in (None, []):
        raise part.error(f"`{label}` has no rule", "give one; for a constant null or list, write `rule:` before it")
    for each in part.items():
        if each.data in ("withhold", "withheld"):
            yield FieldCorrection(each.line, label, NOT_KNOWN, _WITHHELD, None)
        elif isinstance(each.data, str) and fuzz.ratio(normalize("NFKC", each.data).lower(), "withhold") >= _ALIKE:
            raise each.error(
                "this word would be served as text", "did you mean `withhold`? If not, put it under `rule`"
            )
        elif not isinstance(each.data, dict) and each is part:
            yield _ruled(label, each, None)
        else:
            _require_quotes(each)
            members = each.members(("rule", "withhold", "in"))
            where = members["in"].text("`read`, `create`, `update`, `write` or a route") if "in" in members else None
            if ("rule" in members) == ("withhold" in members):
                raise each.error(f"`{label}` needs either `rule` or `withhold`")
            if "rule" in members:
                yield _ruled(label, members["rule"], where)
            else:
                why = members["withhold"]
                reason = _WITHHELD if why.data is True else why.text("`true` or a reason")
                yield FieldCorrection(why.line, label, NOT_KNOWN, reason, where)


def _require_quotes(part: _Part) -> None:
    """YAML takes a bare `{slug(name)}` for a mapping."""
    node = part.node
    if isinstance(node, yaml.MappingNode) and node.flow_style and {str(value.value) for _, value in node.value} == {""}:
        raise part.error("a rule that begins with `{` needs quotes", 'write it as "{...}"')


def _ruled(label: str, part: _Part, where: str | None) -> FieldCorrection:
    _require_quotes(part)
    try:
        rule = parse(part.data)
        for node in rule.walk():
            _try_style(node)
    except RuleError as error:
        raise part.error(error.message, error.help) from None
    except ValueError as error:
        raise part.error(str(error), "docs/spelling.md lists the styles") from None
    if isinstance(part.data, str) and re.fullmatch(r"(body|query|path|old)\.\S+|\w+\([^ ].*\)", part.data):
        raise part.error("this rule would be served as plain text", 'put an expression between braces: "{...}"')
    return FieldCorrection(part.line, label, rule, _WITHHELD if rule == NOT_KNOWN else None, where)


def _try_style(node: Expr) -> None:
    """Evaluation turns a mistyped style into an unknown value, so it is tried here, where it raises."""
    match node:
        case Call(name="slug", arguments=(_, Const(value=str() as style))):
            slug.apply("a", style)
        case Call(name="text", arguments=(_, Const(value=str() as style))):
            text.apply("a", style)
        case Call(name="time", arguments=(_, Const(value=str() as style))):
            clock.apply("2030-01-02T03:04:05Z", style)
        case Call(name="token", arguments=(Const(value=str() as form),)):
            tokens.generate(form, bytes(32), 0)


def _route(part: _Part, action: str) -> RouteCorrection:
    template = part.text("a path")
    if not re.fullmatch(r"/[^\s?]*", template):
        raise part.error(f"`{template}` is not a path", "leave out the method and the query, as in /users/{name}")
    names = parameter_names(template)
    if len(set(names)) != template.count("{") or len(names) != template.count("}"):
        raise part.error("each parameter begins a segment, and has a name of its own", "write it as /users/{name}")
    if action == "merge" and not names:
        raise part.error("a merged route needs a parameter", "write {name} for the segment that varies")
    return RouteCorrection(part.line, template)


def _rename(old: str, part: _Part) -> Rename:
    new = part.text("the type's new name")
    if not re.fullmatch(r"[A-Za-z_]\w*", new, re.ASCII):
        raise part.error(f"`{new}` cannot name a type", "use letters, digits and `_`")
    return Rename(part.line, old, new)


def _ignore(part: _Part) -> Ignore:
    members = part.members(("parameter", "in")) if isinstance(part.data, dict) else {"parameter": part}
    if "parameter" not in members:
        raise part.error("`parameter` is missing")
    name = members["parameter"].text("a parameter's name")
    where = members["in"].text("a route") if "in" in members else None
    return Ignore(part.line, name if name.startswith(("query.", "body.")) else f"query.{name}", where)
