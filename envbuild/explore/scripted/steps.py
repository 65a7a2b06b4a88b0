"""Which calls a request step can send, and how one is written."""

import json

from envbuild.capture.scenario.fields import BROWSER_HEADERS
from envbuild.capture.scenario.placeholders import URL_PLACEHOLDER
from envbuild.capture.secrets.names import is_credential_name
from envbuild.capture.secrets.standins import ANY_STAND_IN
from envbuild.environments.model import Model, Operation
from envbuild.explore.drafts import Draft
from envbuild.explore.repertoire import Example
from envbuild.jsontypes import JsonObject
from envbuild.names import words
from envbuild.rules.values import ABSENT

_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
_API_WORDS = frozenset(["api", "rest", "json"])
_TIMEOUT_MS = 30_000


def can_be_written(model: Model, example: Example) -> bool:
    draft, reply = example.draft, example.operation.reply
    is_json = draft.encoding == "none" or (draft.encoding == "json" and draft.method != "GET")
    sent = repr(draft.parts)
    if draft.method not in _METHODS or not is_json or (reply and 300 <= reply.status < 400):
        return False
    if "{saved:" in sent and not example.guessed:  # A guess is made from one of our own, with its saved keys.
        return False
    # A read can do without a credential in its query, since the user gives one in a header.
    if ANY_STAND_IN.search(repr(_without_secrets(example, draft).parts) if example.reads else sent):
        return False
    # Beside an API, the routes of pages take other credentials, and redirect to the sign-in page without them.
    typed = [each for each in model.operations if each.type]
    is_guarded = model.access.credentials or model.access.hidden
    return _is_in_api(example.operation) or not (is_guarded and 2 * sum(map(_is_in_api, typed)) > len(typed))


def _is_in_api(operation: Operation) -> bool:
    return not _API_WORDS.isdisjoint(words(operation.path.split("/")[1]))


def _without_secrets(example: Example, draft: Draft) -> Draft:
    for slot in (each for each in example.having("secret") if each.place[0] == "query"):
        draft = draft.set(slot.place, ABSENT)
    return draft


def request_step(step_id: str, example: Example, draft: Draft) -> JsonObject:
    """It is optional, since any call may be refused."""
    draft = _without_secrets(example, draft)
    step: JsonObject = {"step_id": step_id, "action": "request", "method": draft.method}
    step["path"] = URL_PLACEHOLDER.sub(r"{saved:\1}", draft.target)
    if draft.encoding == "json" and draft.get(("body",)) is not ABSENT:
        step["json"] = json.loads(draft.content()[0])
    if headers := {name: value for name, value in draft.headers if _is_part_of_the_call(name, value)}:
        step["headers"] = [
            {"name": name, "value": {"source": "literal", "value": each}} for name, each in headers.items()
        ]
    return step | {"optional": True, "timeout_ms": _TIMEOUT_MS}


def _is_part_of_the_call(name: str, value: str) -> bool:
    """A tape keeps only credentials and the headers that decide an answer, such as one that names the operation."""
    if name == "content-type":
        return "json" in value and not value.startswith("application/json")
    is_secret = name == "authorization" or is_credential_name(name) or ANY_STAND_IN.search(value)
    is_settable = value.isascii() and value.isprintable() and not BROWSER_HEADERS.fullmatch(name)
    return is_settable and not is_secret and not name.startswith("if-")
