"""YAML as workflows use it: the values of JSON, with none of the surprises (`no` is text, and so is `2031-12-01`)."""

import re
from typing import Any

import yaml

from envbuild import decimals
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json, JsonObject
from envbuild.safe_yaml import YamlSyntaxError, load_strict_yaml, represent_decimal


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_str(self, data: str) -> Any:
        # Only double quotes can spell the line breaks that are not `\n`.
        style = '"' if re.search("[\x85\u2028\u2029]", data) else "|" if "\n" in data else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)
_Dumper.add_representer(decimals.LongDecimal, represent_decimal)


def parse_yaml(content: bytes, name: str = "the workflow") -> Json:
    """Raises `EnvbuildError`."""
    try:
        return load_strict_yaml(content, name)
    except YamlSyntaxError as error:
        advice = "correct the file, or write it again with `envbuild distill`"
        raise EnvbuildError(f"{name}:{error.line}:{error.column}: {error.problem}", advice) from None


def dump_yaml(document: JsonObject) -> str:
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)
