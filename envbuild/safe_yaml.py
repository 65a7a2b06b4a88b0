"""Load YAML as plain data: no objects are built, and nesting and aliases are limited before anything is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import yaml

from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json
from envbuild.limits import MAX_NESTING, MAX_YAML_ALIAS_BYTES, MAX_YAML_ALIAS_VALUES, in_mib

# A document's own structure stands above the deepest JSON value that it may hold.
_MAX_DEPTH = MAX_NESTING + 32
_Loader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class YamlSyntaxError(EnvbuildError):
    """The text is not YAML from `line` on, counted from 1."""

    def __init__(self, name: str, line: int, problem: str) -> None:
        super().__init__(f"cannot read {name}: line {line} is not valid YAML ({problem})", "correct that line")
        self.line = line


class _PlainLoader(_Loader):  # type: ignore[misc]
    """Leaves dates as the text they were written in."""


class _TagDroppingLoader(_PlainLoader):
    """Reads a value under a tag such as `!!python/tuple` as the text, list or mapping that it is written as."""


def _without_tag(loader: Any, node: yaml.Node) -> Json:
    if isinstance(node, yaml.MappingNode):
        return loader.construct_mapping(node, deep=True)
    if isinstance(node, yaml.SequenceNode):
        return loader.construct_sequence(node, deep=True)
    return loader.construct_scalar(node)


_PlainLoader.add_constructor("tag:yaml.org,2002:timestamp", _without_tag)
_TagDroppingLoader.add_constructor(None, _without_tag)
_TagDroppingLoader.add_constructor("tag:yaml.org,2002:python/bytes", yaml.SafeLoader.construct_yaml_binary)


def load_yaml(text: str, name: str, *, drop_tags: bool = False) -> Json:
    """The one document in `text`. Raises `EnvbuildError`, naming `name` and the line and quoting nothing."""
    return _guarded(text, name, lambda: yaml.load(text, _TagDroppingLoader if drop_tags else _PlainLoader))


def compose_yaml(text: str, name: str) -> yaml.Node | None:
    """The document's nodes, which know their line and column, under the same limits as `load_yaml`."""
    node: yaml.Node | None = _guarded(text, name, lambda: yaml.compose(text, _PlainLoader))
    return node


def _guarded(text: str, name: str, build: Callable[[], Any]) -> Any:
    try:
        _check_limits(text, name)
        return build()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        quotes_input = isinstance(error, yaml.constructor.ConstructorError)
        problem = "a tag or key that is not plain data" if quotes_input else error.problem or "malformed"
        raise YamlSyntaxError(name, line, problem) from None
    except (yaml.YAMLError, ValueError, LookupError, TypeError, AttributeError):
        # PyYAML lets these through for a control character, or a value that does not fit its tag.
        message = f"cannot read {name}: it holds a character or value that YAML does not allow"
        raise EnvbuildError(message, "restore the file, or write it again") from None


@dataclass(slots=True)
class _Extent:
    """How big a node is once its aliases are written out."""

    values: int = 1
    characters: int = 0
    depth: int = 0
    anchor: str | None = None


def _check_limits(text: str, name: str) -> None:
    anchors: dict[str, _Extent] = {}
    open_nodes = [_Extent()]
    added = _Extent(values=0)

    def refuse(cause: str, event: Any) -> EnvbuildError:
        message = f"cannot read {name}: at line {event.start_mark.line + 1}, {cause}"
        return EnvbuildError(message, "write the data out plainly, or split it into several files")

    for event in yaml.parse(text, _Loader):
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
            if added.values > MAX_YAML_ALIAS_VALUES or added.characters > MAX_YAML_ALIAS_BYTES:
                limit = f"{MAX_YAML_ALIAS_VALUES:,} values or {in_mib(MAX_YAML_ALIAS_BYTES)}"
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
