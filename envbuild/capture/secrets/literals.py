"""The passwords and tokens that a scenario spells out."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from envbuild import pointers
from envbuild.capture.secrets.detector import Detector
from envbuild.capture.secrets.names import Role, role_of
from envbuild.capture.secrets.saves import objects
from envbuild.jsontypes import Json, JsonObject
from envbuild.pointers import Steps

_SELECTED_NAMES = re.compile(r"[A-Za-z_][\w-]*")


class Literal(NamedTuple):
    steps: Steps
    name: str  # one under which the detector knows the value for what it is
    value: str


def literal_credentials(scenario: JsonObject) -> list[Literal]:
    found = []
    for steps, value in pointers.leaves({key: scenario.get(key) for key in ("start_url", "storage", "actions")}):
        if isinstance(value, str) and (name := _credential_name(scenario, steps, value)) is not None:
            found.append(Literal(steps, name, value))
    return found


def typed_into(selector: str) -> str | None:
    """The credential that a field takes, going by the last thing that its selector names."""
    target = re.split(r"\s+(?![^\[(]*[\])])", re.sub(r"\s*>>\s*(?:nth|visible)=\w+", "", selector).strip())[-1]
    labels = re.findall(r"""["']([^"']+)["']""", target)
    return next((name for name in [*labels, *_SELECTED_NAMES.findall(target)] if _takes_credential(name)), None)


def _takes_credential(name: str) -> bool:
    return role_of(name) in (Role.PASSWORD, Role.KEY) or (role_of(name) is Role.TOKEN and "token" in name.lower())


def _credential_name(scenario: JsonObject, steps: Steps, value: str) -> str | None:
    detector = Detector()
    name = "secret"
    if "json" in steps[2:3]:
        name = pointers.names(steps)[-1]
        detector.member(name, value, True)
    elif steps[-1] in ("url", "path"):
        detector.text(value, True)
    elif steps[-1] == "value" and _at(scenario, steps[:-1]).get("source") == "literal":
        name = _show_literal(detector, steps, _at(scenario, steps[:-2]), value)
    return name if detector.findings().secrets else None


def _show_literal(detector: Detector, steps: Steps, owner: JsonObject, value: str) -> str:
    name = str(owner.get("name", ""))
    if "parts" in steps:
        name = "password" if steps[-2] == 1 else ""
        detector.member(name, value, True)
    elif "headers" in steps:
        detector.header(name, f"{owner.get('prefix') or ''}{value}", True)
    elif "query" in steps:
        detector.field(name, value, True)
    elif "cookies" in steps:
        detector.cookie(name, value, owner.get("http_only") is True)
    else:
        name = next(_typed_names(owner), name)
        detector.member("password" if "locator" in owner and name else name, value, True)
    return name


def _typed_names(action: JsonObject) -> Iterator[str]:
    for _, locator in objects([action.get("locator")] if action.get("action") == "fill" else []):
        if isinstance(selector := locator.get("selector"), str):
            yield from filter(None, [typed_into(selector)])
        else:
            label = str(locator.get("name") or locator.get("value"))
            yield from filter(_takes_credential, [re.sub(r"(?i)[ _-]?(?:input|field|box)\W*$", "", label)])


def _at(scenario: JsonObject, steps: Steps) -> JsonObject:
    value: Json = pointers.resolve(scenario, pointers.join(steps))
    return value if isinstance(value, dict) else {}
