"""JSON pointers (RFC 6901), and a walk over decoded JSON that yields them."""

from collections.abc import Iterable, Iterator
from typing import TypeAlias

from envbuild.jsontypes import Json

Steps: TypeAlias = tuple[str | int, ...]


def join(steps: Iterable[str | int]) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in steps)


def split(pointer: str) -> list[str]:
    return [step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")[1:]]


def resolve(value: Json, pointer: str) -> Json:
    """The value at the pointer, or None."""
    for step in split(pointer):
        if isinstance(value, list) and step.isdecimal() and int(step) < len(value):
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
