"""The values that a scenario saves, and how it uses them. It reads plain JSON, so a faulty scenario is read too."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl

from envbuild import pointers
from envbuild.capture.secrets.names import is_credential_name
from envbuild.jsontypes import Json, JsonObject

if TYPE_CHECKING:
    from envbuild.capture.transaction import Capture

_PLACEHOLDER = re.compile(r"(?:\{|%7[Bb])saved(?::|%3[Aa])([A-Za-z][\w.-]*)(?:\}|%7[Dd])")
_SCHEME = re.compile(r"\s*(?:bearer|token|basic|jwt)\b", re.IGNORECASE)


@dataclass(slots=True)
class Save:
    pointer: str
    name: str
    source: str  # the pointer into the response
    is_secret: bool
    action: JsonObject
    recorded: list[str] = field(default_factory=list)  # in Evidence, what the step's answers hold there
    uses: list[bool] = field(default_factory=list)  # for each use, whether it is sent as a credential


def objects(value: Json) -> Iterator[tuple[int, JsonObject]]:
    """The objects of a list with their indexes; nothing, if it is no list."""
    return ((index, each) for index, each in enumerate(value if isinstance(value, list) else ()) if type(each) is dict)


def saves_of(scenario: JsonObject, root: str = "") -> list[Save]:
    saves: list[Save] = []
    latest: dict[str, Save] = {}
    for number, action in objects(scenario.get("actions")):
        for used, as_credential in _uses(action):
            if used in latest:
                latest[used].uses.append(as_credential)
        for place in ("/save", "/save_response/save"):
            for index, each in objects(pointers.resolve(action, place)):
                if isinstance(name := each.get("name"), str):
                    pointer = f"{root}/actions/{number}{place}/{index}"
                    latest[name] = Save(
                        pointer, name, str(each.get("json_pointer")), each.get("secret") is True, action
                    )
                    saves.append(latest[name])
    return saves


def recorded_saves(capture: "Capture", root: str = "") -> list[Save]:
    """The saves of Evidence, with their values: the file keeps only the answers that they were read from."""
    saves = saves_of(capture.scenario or {}, root)
    answers: dict[str | None, list[Json]] = {}
    for each in capture.transactions if saves else ():
        if each.response_body.kind == "json":
            answers.setdefault(each.step, []).append(each.response_body.data)
    for save in saves:
        held = (pointers.resolve(answer, save.source) for answer in answers.get(str(save.action.get("step_id")), ()))
        save.recorded = [value for value in held if isinstance(value, str)]
    return saves


def _uses(action: JsonObject) -> Iterator[tuple[str, bool]]:
    for _, header in objects(action.get("headers")):
        as_credential = is_credential_name(str(header.get("name"))) or bool(_SCHEME.match(str(header.get("prefix"))))
        for steps, value in pointers.leaves(header.get("value")):
            if steps[-1:] == ("source",) and value == "saved":
                name = pointers.resolve(header["value"], pointers.join([*steps[:-1], "name"]))
                yield str(name), steps[1] == 1 if steps[0] == "parts" else as_credential
    for url in (action.get("path"), pointers.resolve(action, "/destination/url")):
        path, _, query = str(url).partition("?")
        yield from ((name, False) for name in _PLACEHOLDER.findall(path))
        for key, value in parse_qsl(query, keep_blank_values=True):
            yield from ((name, is_credential_name(key)) for name in _PLACEHOLDER.findall(f"{key}={value}"))
    for steps, value in pointers.leaves(action.get("json")):
        as_credential = is_credential_name("".join(pointers.names(steps)[-1:]))
        yield from ((name, as_credential) for name in _PLACEHOLDER.findall(str(value)))
