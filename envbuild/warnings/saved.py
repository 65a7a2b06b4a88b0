"""Checks of the values that a scenario saves. They read plain JSON, so a scenario with other faults is still linted."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl

from envbuild.capture.secrets import pointers
from envbuild.capture.secrets.names import is_credential_name
from envbuild.capture.secrets.values import has_credential_form
from envbuild.diagnostic import Diagnostic
from envbuild.jsontypes import Json, JsonObject
from envbuild.warnings.codes import LIKE_SAVES, NAMED_SAVES, UNUSED_SAVE
from envbuild.warnings.wording import counted, listed, safe_name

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


def unsafe_saves(
    saves: list[Save], file: str, recorded: Callable[[Save], list[Json]] | None = None
) -> list[Diagnostic]:
    unmarked = [save for save in saves if not save.is_secret]
    named = [save for save in unmarked if is_credential_name(save.name)]
    like = [
        (save, reason)
        for save in unmarked
        if not is_credential_name(save.name) and (reason := _likeness(save, recorded(save) if recorded else []))
    ]
    warnings = []
    if named:
        claim = counted(len(named), "saved value is named like a credential", "saved values are named like credentials")
        message = f"{claim} and not marked secret: {listed(f'`{safe_name(save.name)}`' for save in named)}"
        warnings.append(NAMED_SAVES.warning(message, file, (save.pointer for save in named)))
    if like:
        claim = counted(len(like), "saved value looks like a credential", "saved values look like credentials")
        reasons = listed(f"`{safe_name(save.name)}` {reason}" for save, reason in like)
        warnings.append(LIKE_SAVES.warning(f"{claim}: {reasons}", file, (save.pointer for save, _ in like)))
    return warnings


def unused_saves(saves: list[Save], file: str) -> list[Diagnostic]:
    # Saving a value as secret hides it from the Evidence, which is a use of its own.
    unused = [save for save in saves if not save.uses and not save.is_secret]
    if not unused:
        return []
    names = listed(f"`{safe_name(save.name)}`" for save in unused)
    message = f"{counted(len(unused), 'saved value is', 'saved values are')} never used: {names}"
    return [UNUSED_SAVE.warning(message, file, (save.pointer for save in unused))]


def unsafe_saves_in_evidence(capture: "Capture") -> list[Diagnostic]:
    saves = saves_of(capture.scenario or {}, "/parameters")
    if not saves:
        return []
    answers: dict[str | None, list[Json]] = {}
    for each in capture.transactions:
        if each.response_body.kind == "json":
            answers.setdefault(each.step, []).append(each.response_body.data)

    def recorded(save: Save) -> list[Json]:
        return [pointers.resolve(answer, save.source) for answer in answers.get(str(save.action.get("step_id")), ())]

    return unsafe_saves(saves, str(capture.path), recorded)


def _likeness(save: Save, recorded: list[Json]) -> str | None:
    source = [step for step in pointers.split(save.source) if not step.isdigit()]
    if source and (is_credential_name(source[-1]) or _names_a_credential(source[-2:])):
        return "is read from a credential's field"
    if any(save.uses):
        return "is later sent as a credential"
    if any(isinstance(value, str) and has_credential_form(value) for value in recorded):
        return "was recorded with a credential's form"
    return None


def _names_a_credential(steps: list[str]) -> bool:
    """`/token/value` and `/api_keys/0/key` name one in two steps; `/session/id` may be any session's id."""
    return steps[-1] in ("value", "key") and is_credential_name("_".join([steps[0].removesuffix("s"), steps[-1]]))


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
