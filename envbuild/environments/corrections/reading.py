"""Read `overrides.yaml`. A typing error is reported with its line and the nearest valid word."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from unicodedata import normalize

from rapidfuzz import fuzz

from envbuild.environments.corrections.document import Written
from envbuild.environments.corrections.entries import Entry, TypeEntry, read_operation, read_type
from envbuild.environments.engine.router import parameter_names
from envbuild.environments.storage.confinement import inside
from envbuild.environments.storage.overrides import OVERRIDES, read_overrides
from envbuild.environments.storage.templates import corrected_templates
from envbuild.rules.expressions import NOT_KNOWN, Expr
from envbuild.safe_yaml import FEW_ALIASES, compose_yaml, load_yaml

_FORMAT = 1
_ALIKE = 75
_SECTIONS = ("envbuild", "operations", "fields", "routes", "types", "ignore")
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

    @property
    def label(self) -> str:
        return self.parameter


@dataclass
class Corrections:
    path: Path
    text: str = ""
    routes: list[RouteCorrection] = field(default_factory=list)
    renames: list[Rename] = field(default_factory=list)
    edits: list[FieldCorrection | Ignore] = field(default_factory=list)
    templates: dict[str, str] = field(default_factory=dict)
    types: list[TypeEntry] = field(default_factory=list)
    operations: list[Entry] = field(default_factory=list)


def read_corrections(folder: Path) -> Corrections:
    corrections = Corrections(inside(folder, OVERRIDES), read_overrides(folder), templates=corrected_templates(folder))
    root, data = (
        read(corrections.text, str(corrections.path), aliases=FEW_ALIASES) for read in (compose_yaml, load_yaml)
    )
    if root is None:
        return corrections
    sections = Written(corrections.path, root, data).members(_SECTIONS)
    if "envbuild" in sections and str(sections["envbuild"].data) != str(_FORMAT):
        raise sections["envbuild"].error(f"this release reads only format {_FORMAT}", "upgrade envbuild")
    for name, section in sections.items():
        if name == "fields":
            corrections.edits += [each for label, part in section.members().items() for each in _fields(label, part)]
        elif name == "routes":
            lists = section.members(("merge", "split")).items()
            corrections.routes += [_route(part, action) for action, parts in lists for part in parts.items()]
        elif name == "types":
            for label, part in section.members().items():
                if isinstance(part.data, dict):
                    corrections.types.append(read_type(_type_name(section.key(label)), part))
                else:
                    corrections.renames.append(Rename(part.line, label, _type_name(part)))
        elif name == "operations":
            corrections.operations += map(read_operation, section.items())
        elif name == "ignore":
            corrections.edits += map(_ignore, section.items())
    return corrections


def _fields(label: str, part: Written) -> Iterator[FieldCorrection]:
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
            each.require_quotes()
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


def _ruled(label: str, part: Written, where: str | None) -> FieldCorrection:
    rule = part.rule()
    return FieldCorrection(part.line, label, rule, _WITHHELD if rule == NOT_KNOWN else None, where)


def _route(part: Written, action: str) -> RouteCorrection:
    template = part.text("a path")
    if not re.fullmatch(r"/[^\s?]*", template):
        raise part.error(f"`{template}` is not a path", "leave out the method and the query, as in /users/{name}")
    names = parameter_names(template)
    if len(set(names)) != template.count("{") or len(names) != template.count("}"):
        raise part.error("each parameter begins a segment, and has a name of its own", "write it as /users/{name}")
    if action == "merge" and not names:
        raise part.error("a merged route needs a parameter", "write {name} for the segment that varies")
    return RouteCorrection(part.line, template)


def _type_name(part: Written) -> str:
    new = part.text("the type's new name")
    if not re.fullmatch(r"[A-Za-z_]\w*", new, re.ASCII):
        raise part.error(f"`{new}` cannot name a type", "use letters, digits and `_`")
    return new


def _ignore(part: Written) -> Ignore:
    members = part.members(("parameter", "in")) if isinstance(part.data, dict) else {"parameter": part}
    if "parameter" not in members:
        raise part.error("`parameter` is missing")
    name = members["parameter"].text("a parameter's name")
    where = members["in"].text("a route") if "in" in members else None
    return Ignore(part.line, name if name.startswith(("query.", "body.")) else f"query.{name}", where)
