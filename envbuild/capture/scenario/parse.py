"""Read a scenario from a file, text or decoded JSON, and report every problem in it at once."""

import json
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from envbuild.capture.scenario.problems import InvalidScenario, Place, Problem, did_you_mean
from envbuild.capture.scenario.references import reference_problems, walk
from envbuild.capture.scenario.schema import Part, Scenario
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json

MAX_DEPTH = 100

_SURROGATE = re.compile("[\ud800-\udfff]")
_WORDING = {
    "missing": "is required",
    "model_type": "must be an object",
    "model_attributes_type": "must be an object",
    "list_type": "must be a list",
    "string_too_short": "must not be empty",
}


def load_scenario(source: str | Path) -> Scenario:
    """The scenario in the file `source`, or in `source` itself when that is a string of JSON."""
    if isinstance(source, str) and source.lstrip().startswith(("{", "[")) and not _is_file(source):
        return decode_scenario(source)
    try:
        content = Path(source).read_bytes()
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or "not a file name"
        raise EnvbuildError(
            f"cannot read {source}: {reason}", "give a scenario file, its JSON, or - for stdin"
        ) from None
    return decode_scenario(content, str(source))


def decode_scenario(text: str | bytes, name: str = "the scenario") -> Scenario:
    """The scenario in JSON `text`. Bytes may be UTF-8, -16 or -32, with or without a byte order mark."""
    try:
        document = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        message = f"not JSON: {error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno}"
    except UnicodeDecodeError as error:
        message = f"byte {error.start} is not UTF-8; save the file as UTF-8"
    except RecursionError:
        message = f"is nested more than {MAX_DEPTH} levels deep"
    except ValueError as error:
        message = str(error)
    else:
        return parse_scenario(document, name)
    raise InvalidScenario(name, [Problem((), message)])


def parse_scenario(document: Json, name: str = "the scenario") -> Scenario:
    """The scenario in decoded JSON. Raises `InvalidScenario`; reads no secret and looks for no browser."""
    if problems := list(_unportable_values(document)):
        raise InvalidScenario(name, problems)
    problems = list(reference_problems(document))
    try:
        scenario = Scenario.model_validate(document)
    except ValidationError as error:
        raise InvalidScenario(name, [*map(_explain, error.errors(include_url=False)), *problems]) from None
    if problems:
        raise InvalidScenario(name, problems)
    return scenario


def _is_file(source: str) -> bool:
    try:
        return Path(source).is_file()
    except OSError:
        return False


def _without_repeats(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    members: dict[str, Json] = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f"the key {json.dumps(key)} stands twice in one object")
        members[key] = value
    return members


def _unportable_values(document: Json) -> Iterator[Problem]:
    """What Python's JSON parser lets through, but neither a browser nor an Evidence file can hold."""
    for place, value in walk(document):
        if len(place) > MAX_DEPTH:
            yield Problem(place[:3], f"is nested more than {MAX_DEPTH} levels deep")
            return
        if isinstance(value, float) and not math.isfinite(value):
            yield Problem(place, "must be a finite number")
        elif isinstance(value, str | dict) and _SURROGATE.search(value if isinstance(value, str) else "".join(value)):
            yield Problem(place, "holds half of a Unicode surrogate pair")


def _explain(error: ErrorDetails) -> Problem:
    place, owner = _locate(error["loc"])
    context = error.get("ctx", {})
    match error["type"]:
        case "extra_forbidden":
            names = [name for name in _fields(owner) if not name.startswith("$")]
            return Problem(place, "unknown field" + (did_you_mean(place[-1], names) or f"; use {', '.join(names)}"))
        case "union_tag_not_found":
            return Problem((*place, context["discriminator"].strip("'")), "is required")
        case "union_tag_invalid":
            choices = _one_of(context["tag"], context["expected_tags"])
            return Problem((*place, context["discriminator"].strip("'")), choices)
        case "literal_error":
            return Problem(place, _one_of(error["input"], context["expected"]))
        case "too_short" | "too_long":
            bound = f"least {context['min_length']}" if "min_length" in context else f"most {context['max_length']}"
            return Problem(place, f"must list at {bound}")
    message = error["msg"].removeprefix("Value error, ").replace("Input should", "must").replace("a valid ", "of type ")
    return Problem(place, _WORDING.get(error["type"], message))


def _one_of(given: object, quoted_choices: str) -> str:
    choices = re.findall(r"'([^']*)'", quoted_choices)
    return f"must be one of {', '.join(choices)}{did_you_mean(given, choices)}"


def _locate(location: Place) -> tuple[Place, type[Part]]:
    """The place in the document, without the union tags that pydantic adds, and the class of the object there."""
    place: list[str | int] = []
    owner: type[Part] = Scenario
    candidates = [owner]
    for step in location:
        if isinstance(step, str) and len(candidates) > 1:
            candidates = [part for part in candidates if any(step in get_args(a) for a in _fields(part).values())]
            continue
        place.append(step)
        if isinstance(step, str) and candidates:
            owner = candidates[0]
            candidates = list(_parts_in(_fields(owner).get(step)))
    return tuple(place), owner


def _fields(part: type[Part]) -> dict[str, object]:
    return {field.alias or name: field.annotation for name, field in part.model_fields.items()}


def _parts_in(annotation: object) -> Iterator[type[Part]]:
    if arguments := get_args(annotation):
        for argument in arguments:
            yield from _parts_in(argument)
    elif isinstance(annotation, type) and issubclass(annotation, Part):
        yield annotation
