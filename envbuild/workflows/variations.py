"""Other values for a parameter, like enough to its example that an application should accept them."""

import re
from collections.abc import Iterator
from itertools import islice

from envbuild.environments.engine.sandbox import Environment
from envbuild.jsontypes import Json
from envbuild.workflows.model import Parameter
from envbuild.workflows.template import Upload, as_text

MOST_KEYS = 24
_PLAIN: dict[str, Json] = {"integer": 1, "number": 1, "boolean": True, "array": [], "object": {}}


def example_of(parameter: Parameter) -> Json:
    if parameter.type == "file":
        return Upload(as_text(parameter.example) or "example.txt", b"example")
    return _PLAIN.get(parameter.type, "example") if parameter.example is None else parameter.example


def variations(value: Json) -> Iterator[Json]:
    if isinstance(value, bool):
        yield not value
    elif isinstance(value, int | float):
        yield from (value + 1, value - 1)
    elif isinstance(value, str):
        yield from _text_variations(value)
    elif isinstance(value, Upload):
        yield Upload(f"other-{value.filename}", value.content + b" again")
    elif isinstance(value, list):
        yield from ([other, *value[1:]] for other in islice(variations(value[0] if value else "example"), 2))
        yield from [value[1:]] if value else []
    elif isinstance(value, dict):
        yield from ({**value, key: other} for key in list(value)[:4] for other in islice(variations(value[key]), 1))
        yield from [] if value else [{"example": "example"}]


def _text_variations(text: str) -> Iterator[str]:
    if date := re.match(r"\d{4}-\d\d-(\d\d)", text):
        day = int(date[1])
        yield from (f"{text[:8]}{other:02}{text[10:]}" for other in (day + 1, day - 1) if 1 <= other <= max(28, day))
    elif re.fullmatch(r"[0-9]{1,18}", text):
        yield from (str(int(text) + 1), str(abs(int(text) - 1)))
    elif re.fullmatch(r"#?[0-9a-fA-F-]{6,}", text):
        yield text[:-1] + ("1" if text[-1] == "0" else "0")
    else:
        # The second form keeps the ending of an address or a file name, and the last finds more in a search.
        yield from (f"{text}x", f"x{text}", text[: len(text) // 2])


def held_keys(environment: Environment, name: str, example: Json) -> list[Json]:
    """The starting state's keys that look like `example`, those of a type named like the parameter first."""
    if isinstance(example, list):
        return [[key] for key in held_keys(environment, name, example[0])] if example else []
    if isinstance(example, bool) or not isinstance(example, str | int):
        return []
    entities = environment.sandbox().state()["entities"]
    letters = re.sub("[^a-z]", "", name.lower())
    found: dict[str, None] = {}
    for kind in sorted(entities, key=lambda kind: (re.sub("[^a-z]", "", kind.lower()) not in letters, -len(kind))):
        keys = (entity["fields"].get(key) for entity in entities[kind] for key in environment.model.types[kind].keys)
        found |= {str(key): None for key in keys if type(key) in (str, int) and _form(str(key)) == _form(str(example))}
    return [type(example)(key) for key in islice(found, MOST_KEYS)]


def _form(key: str) -> str:
    return (
        "number" if re.fullmatch(r"-?[0-9]{1,18}", key) else "hex" if re.fullmatch(r"[0-9a-f-]{16,}", key) else "text"
    )
