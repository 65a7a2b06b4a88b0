"""JSON pointers (RFC 6901), and a walk over decoded JSON that yields them."""

import re
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from jsonpointer import escape, unescape

from envbuild.jsontypes import Json

Steps: TypeAlias = tuple[str | int, ...]

_INDEX = re.compile("0|[1-9][0-9]{0,9}")


def join(steps: Iterable[str | int]) -> str:
    return "".join("/" + escape(str(step)) for step in steps)


def split(pointer: str) -> list[str]:
    return [unescape(step) for step in pointer.split("/")[1:]]


def resolve(value: Json, pointer: str) -> Json:
    """The value at the pointer, or None. Unlike the library's own, it never takes a text for a list of letters."""
    for step in split(pointer):
        if isinstance(value, list) and _INDEX.fullmatch(step) and int(step) < len(value):
            value = value[int(step)]
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


def leaves(value: Json) -> Iterator[tuple[Steps, Json]]:
    """Each scalar with the way to it, in the order of the document, however deep it is."""
    pending: list[tuple[Steps, Json]] = [((), value)]
    while pending:
        steps, each = pending.pop()
        if isinstance(each, dict):
            pending += [((*steps, key), member) for key, member in reversed(each.items())]
        elif isinstance(each, list):
            pending += [((*steps, index), each[index]) for index in reversed(range(len(each)))]
        else:
            yield steps, each


def names(steps: Steps) -> list[str]:
    return [step for step in steps if isinstance(step, str)]
