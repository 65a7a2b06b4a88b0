"""An OAuth sign-in (RFC 6749, 4.1) with a new `state`.

The steps between the first request and the redirect back to the client are served as recorded, recorded `state` and
all. The client's own is remembered meanwhile, and put into that last redirect.
"""

import re
from collections.abc import Collection
from dataclasses import replace
from urllib.parse import quote, unquote_plus

from envbuild.environments.engine.calls import Call
from envbuild.environments.engine.messages import Answer
from envbuild.environments.engine.store import Layer

_MADE_UP = ("state", "nonce", "code_challenge")
_NOTE = "oauth state"
_OUTCOME = re.compile(r"[?&#](code|error)=")
_STATE = re.compile(r"(?<=[?&#]state=)[^&#]*")


def state_of(call: Call) -> str | None:
    """The `state` of an authorization request: empty if it has none, and None for any other call."""
    if "response_type" not in call.query or "client_id" not in call.query:
        return None
    return state if type(state := call.query.get("state", "")) is str else ""


def without_state(call: Call) -> Call:
    if state_of(call) is None:
        return call
    return replace(call, query={name: name in _MADE_UP or value for name, value in call.query.items()})


def follow(call: Call, query: str, answer: Answer, recorded: Collection[str], layer: Layer) -> None:
    """Remember the state that the call sends, or give it back in the answer."""
    if state_of(call) is not None and (found := _STATE.search(f"?{query}")):
        sent = unquote_plus(found[0])
        if sent not in recorded or layer.note(_NOTE) is None:  # A recorded one may be a step that leads back here.
            layer.set_note(_NOTE, sent)
    location, own = answer.header("location") or "", layer.note(_NOTE)
    found = _STATE.search(location) if own is not None and _OUTCOME.search(location) else None
    if found and unquote_plus(found[0]) in recorded:
        location = location[: found.start()] + quote(own, safe="", errors="replace") + location[found.end() :]
        answer.headers = tuple((name, location if name == "location" else value) for name, value in answer.headers)
        layer.set_note(_NOTE, None)
