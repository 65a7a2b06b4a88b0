"""YAML as workflows use it: the values of JSON, with none of the surprises (`no` is text, and so is `2031-12-01`)."""

import re
from typing import Any

import yaml

from envbuild.jsontypes import Json, JsonObject

MAX_DEPTH = 64
_TAG = "tag:yaml.org,2002:"


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers = {}  # noqa: RUF012
    _depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        if isinstance(event, yaml.AliasEvent) or event.tag is not None:
            raise _refusal("tags and aliases are not allowed; quote text that starts with ! or *", event.start_mark)
        if self._depth >= MAX_DEPTH:
            raise _refusal(f"nested more than {MAX_DEPTH} levels deep", event.start_mark)
        if re.search("[\ud800-\udfff]", getattr(event, "value", "")):
            raise _refusal("holds half of a Unicode surrogate pair", event.start_mark)
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        return node

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        members: JsonObject = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise _refusal("a key must be text; inside { } and [ ], put quotes around ${name}", key.start_mark)
            if key.value in members:
                raise _refusal(f"the key {key.value!r} stands twice", key.start_mark)
            members[key.value] = self.construct_object(value, deep=True)
        return members


for _kind, _pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"-?(?:0|[1-9][0-9]{0,99})",
    "float": r"-?[0-9]{1,99}\.[0-9]+(?:e[-+][0-9]{1,2})?",
}.items():
    _Loader.add_implicit_resolver(_TAG + _kind, re.compile(rf"(?:{_pattern})\Z"), None)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_str(self, data: str) -> Any:
        # Only double quotes can spell the line breaks that are not `\n`.
        style = '"' if re.search("[\x85\u2028\u2029]", data) else "|" if "\n" in data else None
        return self.represent_scalar(_TAG + "str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)


def _refusal(problem: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


def parse_yaml(content: bytes) -> Json:
    """Raises `yaml.YAMLError`."""
    return yaml.load(content, _Loader)


def dump_yaml(document: JsonObject) -> str:
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)
