"""Load YAML as plain data: no objects are built, and nesting and aliases are limited before anything is."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, ClassVar

import yaml

from envbuild.decimals import LongDecimal, parse_decimal
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json, JsonObject
from envbuild.limits import MAX_NESTING, MAX_YAML_ALIAS_BYTES, MAX_YAML_ALIAS_VALUES, MIB, in_mib

# A document's own structure stands above the deepest JSON value that it may hold.
_MAX_DEPTH = MAX_NESTING + 32
_MAX_STRICT_DEPTH = 64
# The values and the characters that aliases may add. An environment's texts are rules, which cost far more than data.
_MANY_ALIASES, FEW_ALIASES = (MAX_YAML_ALIAS_VALUES, MAX_YAML_ALIAS_BYTES), (100_000, MIB)
_STRICT_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"-?(?:0|[1-9][0-9]{0,99})",
    "float": r"-?[0-9]{1,99}\.[0-9]+(?:e[-+][0-9]{1,2})?",
}
_Loader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class YamlSyntaxError(EnvbuildError):
    """The text is not YAML from `line` on, counted from 1."""

    def __init__(self, name: str, line: int, problem: str, column: int = 1) -> None:
        super().__init__(f"cannot read {name}: line {line} is not valid YAML ({problem})", "correct that line")
        self.line, self.column, self.problem = line, column, problem


class _PlainLoader(_Loader):  # type: ignore[misc]
    """Leaves dates as the text they were written in."""


class _TagDroppingLoader(_PlainLoader):
    """Reads a value under a tag such as `!!python/tuple` as the text, list or mapping that it is written as."""


class _StrictLoader(_Loader):  # type: ignore[misc]
    yaml_implicit_resolvers: ClassVar[dict[str, Any]] = {}

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> JsonObject:
        members: JsonObject = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise _refusal("a key must be text; inside { } and [ ], put quotes around ${name}", key)
            if key.value in members:
                raise _refusal(f"the key {key.value!r} stands twice", key)
            members[key.value] = self.construct_object(value, deep=True)
        return members


def _require_json(event: Any, depth: int) -> None:
    if isinstance(event, yaml.AliasEvent) or getattr(event, "tag", None) is not None:
        raise _refusal("tags and aliases are not allowed; quote text that starts with ! or *", event)
    if isinstance(event, yaml.NodeEvent) and depth > _MAX_STRICT_DEPTH:
        raise _refusal(f"nested more than {_MAX_STRICT_DEPTH} levels deep", event)
    if re.search("[\ud800-\udfff]", getattr(event, "value", "")):
        raise _refusal("holds half of a Unicode surrogate pair", event)


def _refusal(problem: str, place: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=place.start_mark)


def _without_tag(loader: Any, node: yaml.Node) -> Json:
    if isinstance(node, yaml.MappingNode):
        return loader.construct_mapping(node, deep=True)
    if isinstance(node, yaml.SequenceNode):
        return loader.construct_sequence(node, deep=True)
    return loader.construct_scalar(node)


def _ruby_string(loader: Any, suffix: str, node: yaml.Node) -> Json:
    """Ruby writes a string that has instance variables as a mapping, with the text under `str`."""
    value = _without_tag(loader, node)
    return value.get("str") if isinstance(value, dict) else value


def _decimal(loader: Any, node: yaml.ScalarNode) -> Json:
    is_plain = re.fullmatch(_STRICT_SCALARS["float"], node.value)
    return parse_decimal(node.value) if is_plain else loader.construct_yaml_float(node)


def represent_decimal(dumper: Any, number: LongDecimal) -> Any:
    """For a dumper's `add_representer`, so that the number is loaded again with all its digits."""
    whole, _, fraction = format(Decimal(number.text), "f").partition(".")
    return dumper.represent_scalar("tag:yaml.org,2002:float", f"{whole}.{fraction or 0}")


_StrictLoader.add_constructor("tag:yaml.org,2002:float", _decimal)
_PlainLoader.add_constructor("tag:yaml.org,2002:float", _decimal)
_PlainLoader.add_constructor("tag:yaml.org,2002:timestamp", _without_tag)
_TagDroppingLoader.add_constructor(None, _without_tag)
_TagDroppingLoader.add_constructor("tag:yaml.org,2002:python/bytes", yaml.SafeLoader.construct_yaml_binary)
_TagDroppingLoader.add_constructor("!binary", yaml.SafeLoader.construct_yaml_binary)
_TagDroppingLoader.add_multi_constructor("!ruby/string", _ruby_string)
for _kind, _pattern in _STRICT_SCALARS.items():
    _StrictLoader.add_implicit_resolver(f"tag:yaml.org,2002:{_kind}", re.compile(rf"(?:{_pattern})\Z"), None)


def load_yaml(text: str, name: str, *, drop_tags: bool = False, aliases: tuple[int, int] = _MANY_ALIASES) -> Json:
    """The one document in `text`. Raises `EnvbuildError`, naming `name` and the line and quoting nothing."""
    return _guarded(text, name, lambda: yaml.load(text, _TagDroppingLoader if drop_tags else _PlainLoader), aliases)


def load_strict_yaml(text: str | bytes, name: str) -> Json:
    """As `load_yaml`, for the values of JSON alone: no tag, alias or repeated key, and `no` and `012` are text."""
    return _guarded(text, name, lambda: yaml.load(text, _StrictLoader), _MANY_ALIASES, strict=True)


def compose_yaml(text: str, name: str, *, aliases: tuple[int, int] = _MANY_ALIASES) -> yaml.Node | None:
    """The document's nodes, which know their line and column, under the same limits as `load_yaml`."""
    node: yaml.Node | None = _guarded(text, name, lambda: yaml.compose(text, _PlainLoader), aliases)
    return node


def _guarded(
    text: str | bytes, name: str, build: Callable[[], Any], aliases: tuple[int, int], strict: bool = False
) -> Any:
    try:
        _check_limits(text, name, strict, *aliases)
        return build()
    except yaml.MarkedYAMLError as error:
        line, column = (mark.line + 1, mark.column + 1) if (mark := error.problem_mark) else (1, 1)
        quotes_input = isinstance(error, yaml.constructor.ConstructorError)
        problem = "a tag or key that is not plain data" if quotes_input else error.problem or "malformed"
        raise YamlSyntaxError(name, line, problem, column) from None
    except (yaml.YAMLError, ValueError, LookupError, TypeError, AttributeError, OverflowError):
        # PyYAML lets these through for a control character, or a value that does not fit its tag.
        message = f"cannot read {name}: it holds a character or value that YAML does not allow"
        raise EnvbuildError(message, "restore the file, or write it again as UTF-8 text") from None


@dataclass(slots=True)
class _Extent:
    """How big a node is once its aliases are written out."""

    values: int = 1
    characters: int = 0
    depth: int = 0
    anchor: str | None = None


def _check_limits(text: str | bytes, name: str, strict: bool, most_values: int, most_characters: int) -> None:
    anchors: dict[str, _Extent] = {}
    open_nodes = [_Extent()]
    added = _Extent(values=0)

    def refuse(cause: str, event: Any) -> EnvbuildError:
        message = f"cannot read {name}: at line {event.start_mark.line + 1}, {cause}"
        return EnvbuildError(message, "write the data out plainly, or split it into several files")

    for event in yaml.parse(text, _Loader):
        if strict:
            _require_json(event, len(open_nodes))
        if isinstance(event, yaml.ScalarEvent):
            node = _Extent(characters=len(event.value), anchor=event.anchor)
        elif isinstance(event, yaml.CollectionStartEvent):
            if len(open_nodes) > _MAX_DEPTH:
                raise refuse(f"it nests more than {_MAX_DEPTH} levels deep", event)
            open_nodes.append(_Extent(depth=1, anchor=event.anchor))
            continue
        elif isinstance(event, yaml.CollectionEndEvent):
            node = open_nodes.pop()
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise refuse("an alias refers to itself or to nothing", event)
            node = anchors[event.anchor]
            added.values += node.values
            added.characters += node.characters
            if added.values > most_values or added.characters > most_characters:
                limit = f"{most_values:,} values or {in_mib(most_characters)}"
                raise refuse(f"its aliases expand past the limit of {limit}", event)
            if len(open_nodes) + node.depth > _MAX_DEPTH + 1:
                raise refuse(f"its aliases nest more than {_MAX_DEPTH} levels deep", event)
        else:
            continue
        if node.anchor:
            anchors[node.anchor] = node
        parent = open_nodes[-1]
        parent.values += node.values
        parent.characters += node.characters
        parent.depth = max(parent.depth, node.depth + 1)
