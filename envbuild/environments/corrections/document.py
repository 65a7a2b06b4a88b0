"""The values of `overrides.yaml`, each with its line, so that a mistake is reported where it stands."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import yaml

from envbuild.environments.engine.settling import BLANK
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json
from envbuild.rules import clock, slug, text, tokens
from envbuild.rules.expressions import Call, Const, Expr
from envbuild.rules.syntax import RuleError, parse
from envbuild.wording import near_match

_SHAPES = "docs/overrides.md shows each kind of correction"
# YAML reads these as a boolean or a number that is not what was typed.
_MISREAD = re.compile(r"yes|no|on|off|[-+]?(0\d+|\d+(:\d+)+)", re.IGNORECASE)


@dataclass(frozen=True)
class Written:
    """A value of the document, beside the node that knows its line."""

    path: Path
    node: yaml.Node
    data: Json

    @property
    def line(self) -> int:
        return int(self.node.start_mark.line) + 1

    def error(self, cause: str, advice: str = _SHAPES) -> EnvbuildError:
        return EnvbuildError(f"cannot read {self.path}: line {self.line}: {cause}", advice)

    def members(self, allowed: Collection[str] = ()) -> dict[str, "Written"]:
        if self.data is None:
            return {}
        if not isinstance(self.data, dict):
            raise self.error("expected lines of the form `name: value`")
        members = {}
        for key, value in self.node.value:
            name = Written(self.path, key, key.value)
            if allowed and key.value not in allowed:
                raise name.error(f"there is no key `{key.value}` here", near_match(str(key.value), allowed))
            if key.value in members:
                raise name.error(f"`{key.value}` is given twice", "keep one, and put the entries of both under it")
            if key.value not in self.data:
                raise name.error(f"`{key.value}` is not a name", "put it in quotes")
            members[key.value] = Written(self.path, value, self.data[key.value])
        return members

    def items(self) -> list["Written"]:
        if not isinstance(self.data, list):
            return [] if self.data is None else [self]
        return [Written(self.path, node, data) for node, data in zip(self.node.value, self.data, strict=True)]

    def at(self, *steps: str | int) -> "Written":
        """The value at those keys and positions, or the last one on the way to it."""
        found = self
        for step in steps:
            inner: dict[str, Written] | dict[int, Written] = {}
            if isinstance(step, int):
                inner = dict(enumerate(found.items()))
            elif isinstance(found.data, dict):
                inner = found.members()
            found = next((each for key, each in inner.items() if key == step), found)
        return found

    def key(self, name: str) -> "Written":
        """A member's name, which may stand a line above its value."""
        pairs = self.node.value if isinstance(self.data, dict) else ()
        return next((Written(self.path, key, name) for key, _ in pairs if key.value == name), self)

    def text(self, what: str) -> str:
        if not isinstance(self.data, str) or not self.data.strip():
            raise self.error(f"expected {what}")
        return self.data.strip()

    def inside(self) -> list["Written"]:
        """This value and all those within it."""
        within = self.members().values() if isinstance(self.data, dict) else self.items()
        return [self, *(inner for each in within if each is not self for inner in each.inside())]

    def require_filled(self) -> None:
        if self.data == BLANK:
            raise self.error(f"{BLANK} is still there", "put what the application does in its place")

    def require_quotes(self) -> None:
        """YAML takes a bare `{slug(name)}` for a mapping."""
        node = self.node
        values = [value for _, value in node.value] if isinstance(node, yaml.MappingNode) and node.flow_style else []
        if values and all(each.value == "" and not each.style for each in values):
            raise self.error("a rule that begins with `{` needs quotes", 'write it as "{...}"')

    def require_as_typed(self) -> None:
        for each in self.inside():
            each.require_quotes()
            each.require_filled()
            if isinstance(each.data, int) and _MISREAD.fullmatch(each.node.value):
                raise each.error(
                    f"YAML reads `{each.node.value}` as {str(each.data).lower()}", "write that, or put it in quotes"
                )

    def expression(self) -> Expr:
        self.require_quotes()
        self.require_filled()
        try:
            rule = parse(self.data)
            for node in rule.walk():
                _try_style(node)
        except RuleError as error:
            raise self.error(error.message, error.help) from None
        except ValueError as error:
            raise self.error(str(error), "docs/spelling.md lists the styles") from None
        return rule

    def rule(self) -> Expr:
        """An expression that gives a field its value."""
        if isinstance(self.data, str) and re.fullmatch(r"(body|query|path|old)\.\S+|\w+\([^ ].*\)", self.data):
            raise self.error("this rule would be served as plain text", 'put an expression between braces: "{...}"')
        return self.expression()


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
