"""Checks of a scenario."""

from envbuild import pointers
from envbuild.capture.secrets.literals import literal_credentials
from envbuild.capture.secrets.saves import saves_of
from envbuild.capture.secrets.wording import counted, safe_pointer
from envbuild.diagnostic import Diagnostic
from envbuild.jsontypes import Json, JsonObject
from envbuild.warnings.codes import LITERAL_CREDENTIAL, NO_BODIES
from envbuild.warnings.saved import unsafe_saves, unused_saves


def is_scenario(document: Json) -> bool:
    return isinstance(document, dict) and "actions" in document and bool({"start_url", "browser"} & document.keys())


def scenario_warnings(scenario: JsonObject, file: str) -> list[Diagnostic]:
    saves = saves_of(scenario)
    return [*unsafe_saves(saves, file), *literals(scenario, file), *unused_saves(saves, file), *_bodies(scenario, file)]


def literals(scenario: JsonObject, file: str, root: str = "") -> list[Diagnostic]:
    found = [root + safe_pointer(literal.steps) for literal in literal_credentials(scenario)]
    claim = counted(len(found), "password or token is", "passwords or tokens are")
    return [LITERAL_CREDENTIAL.warning(f"{claim} written out in the scenario", file, found)] if found else []


def _bodies(scenario: JsonObject, file: str) -> list[Diagnostic]:
    if pointers.resolve(scenario, "/capture/network/response_body") is True:
        return []
    message = "the scenario keeps no response bodies, so nothing can be learned from its Evidence"
    return [NO_BODIES.warning(message, file, ["/capture/network"])]
