"""Where a JSON pointer leads in the text of a JSON document."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from envbuild import pointers

_SPACE = re.compile(r"\s*")
_DECODER = json.JSONDecoder(strict=False)


class Member(NamedTuple):
    step: str
    start: int  # of the key, or of an array's item
    value_start: int
    end: int


def members(text: str, start: int) -> Iterator[Member]:
    """The members of the object or array at `start`. Raises `ValueError` where the text is not JSON."""
    is_object, position, index = text[start] == "{", _skip(text, start + 1), 0
    while text[start] in "{[" and text[position : position + 1] not in "}]":
        step, value_start = str(index), position
        if is_object:
            step, after_key = _DECODER.raw_decode(text, position)
            value_start = _skip(text, _skip(text, after_key) + 1)
        _, end = _DECODER.raw_decode(text, value_start)
        yield Member(step, position, value_start, end)
        position, index = _skip(text, end), index + 1
        if text.startswith(",", position):
            position = _skip(text, position + 1)


def offsets(text: str, wanted: Iterable[str]) -> dict[str, int]:
    """Where each pointer's value starts; for one that leads nowhere, where its nearest ancestor does."""
    listings: dict[int, dict[str, int]] = {}
    found = {}
    for pointer in wanted:
        position = _skip(text, 0)
        for step in pointers.split(pointer):
            if position not in listings:
                listings[position] = {member.step: member.value_start for member in members(text, position)}
            if step not in listings[position]:
                break
            position = listings[position][step]
        found[pointer] = position
    return found


def line_and_column(text: str, offset: int) -> tuple[int, int]:
    return text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)


def _skip(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position
