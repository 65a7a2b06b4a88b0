"""`${name}` in a workflow's text. It only ever stands for a value, and a value is never read as a template."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum
from typing import TypeAlias

import prison

from envbuild import decimals
from envbuild.jsontypes import Json
from envbuild.workflows.model import NAME_PATTERN

Lookup: TypeAlias = Callable[[str], Json]

_MARK = re.compile(rf"\$\$|\$\{{({NAME_PATTERN})\}}")
_DIALECT_KEY = re.compile(r"\$+(json|rison)")


class Unset(Enum):
    """The value of an optional parameter that was not given."""

    UNSET = "unset"


UNSET = Unset.UNSET


@dataclass(frozen=True, slots=True)
class Upload:
    """The value of a `file` parameter."""

    filename: str
    content: bytes


def placeholder(name: str) -> str:
    return f"${{{name}}}"


def literal(value: Json) -> Json:
    """The template that renders as `value`."""
    if isinstance(value, dict):
        return {literal_key(key): literal(member) for key, member in value.items()}
    if isinstance(value, list):
        return [literal(member) for member in value]
    return re.sub(r"\$(?=[${]|\Z)", "$$", value) if isinstance(value, str) else value


def literal_key(key: str) -> str:
    return f"${key}" if _DIALECT_KEY.fullmatch(key) else key


def names_in(template: Json) -> Iterator[str]:
    if isinstance(template, str):
        yield from filter(None, _MARK.findall(template))
    elif isinstance(template, dict | list):
        for member in template.values() if isinstance(template, dict) else template:
            yield from names_in(member)


def as_text(value: Json) -> str:
    if value is None or value is UNSET:
        return ""
    return value if isinstance(value, str) else to_json(value)


def to_json(value: Json) -> str:
    return decimals.dumps(value, ensure_ascii=False, separators=(",", ":"), default=lambda upload: upload.filename)


def render_text(template: str, lookup: Lookup, encode: Callable[[str], str] = str) -> str:
    """`encode` spells each value for the place it goes to; the template's own text is left as it is."""
    return _MARK.sub(lambda mark: encode(as_text(lookup(mark[1]))) if mark[1] else "$", template)


def render(template: Json, lookup: Lookup) -> Json:
    """Text that is just one placeholder keeps the value's type, and what is unset is left out."""
    if isinstance(template, str):
        whole = _MARK.fullmatch(template)
        return lookup(whole[1]) if whole and whole[1] else render_text(template, lookup)
    if isinstance(template, list):
        return [value for member in template if (value := render(member, lookup)) is not UNSET]
    if not isinstance(template, dict):
        return template
    members = {key: value for key, member in template.items() if (value := render(member, lookup)) is not UNSET}
    if template and not members:
        return UNSET
    if template.keys() == {"$json"}:
        return to_json(members["$json"])
    if template.keys() == {"$rison"}:
        return prison.dumps(json.loads(to_json(members["$rison"])))
    return {key[1:] if _DIALECT_KEY.fullmatch(key) else key: value for key, value in members.items()}
