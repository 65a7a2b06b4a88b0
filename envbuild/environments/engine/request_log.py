"""A sandbox's latest calls. Headers and bodies are not kept, and credentials in a query are masked."""

import json
from collections import deque
from urllib.parse import unquote, unquote_plus

from envbuild.capture.secrets.names import is_credential_name
from envbuild.environments.engine.messages import Answer, Request, Source
from envbuild.environments.engine.watching import watchers
from envbuild.jsontypes import JsonObject
from envbuild.wire import Pairs, first

GUESSED, GUESSED_BECAUSE = "x-envbuild-guessed", "x-envbuild-guessed-because"
MAX_LOGGED_CALLS = 1000
_LONGEST_TEXT = 2000
_MOST_POINTERS = 50

_Entry = tuple[str, str, int, Source, str, tuple[str, ...], bytes, bool, Pairs]


class RequestLog:
    __slots__ = ("_count", "_entries")

    def __init__(self) -> None:
        self._entries: deque[_Entry] = deque(maxlen=MAX_LOGGED_CALLS)
        self._count = 0

    def add(self, request: Request, answer: Answer, faulted: bool, may_guess: bool = True) -> None:
        self._count += 1
        target, status, source = request.target[:_LONGEST_TEXT], answer.status, answer.source
        if not (may_guess or answer.withheld or source == "withheld"):
            self._entries.append((request.method, target, status, source, answer.operation, (), b"", faulted, ()))
            return
        refusal = _short_refusal(answer.body) if source == "withheld" else b""
        pointers, guess = answer.withheld[:_MOST_POINTERS], answer.headers if first(answer.headers, GUESSED) else ()
        guess = guess and tuple(pair for pair in guess if pair[0] in (GUESSED, GUESSED_BECAUSE))
        self._entries.append(
            (request.method, target, status, source, answer.operation, pointers, refusal, faulted, guess)
        )
        for watcher in watchers() if refusal or pointers or guess else ():
            watcher(_shown(self._count, self._entries[-1]))

    def entries(self) -> list[JsonObject]:
        oldest = self._count - len(self._entries) + 1
        return [_shown(number, entry) for number, entry in enumerate(self._entries, oldest)]


def _short_refusal(body: bytes) -> bytes:
    if len(body) <= _LONGEST_TEXT:
        return body
    return json.dumps({name: str(text)[:_LONGEST_TEXT] for name, text in json.loads(body).items()}).encode()


def _shown(number: int, entry: _Entry) -> JsonObject:
    method, target, status, source, operation, pointers, refusal, faulted, guess = entry
    path, _, query = target.partition("?")
    shown: JsonObject = {"number": number, "method": method, "path": path, "query": _masked(query)}
    shown |= {"status": status, "source": source, "operation": operation or None}
    if refusal:
        shown |= {name: text for name, text in json.loads(refusal).items() if name in ("reason", "record")}
    if guessed := first(guess, GUESSED):
        shown["guessed"] = [unquote(each) for each in guessed.split(",")[:_MOST_POINTERS]]
        shown |= {"reason": unquote(reason)} if (reason := first(guess, GUESSED_BECAUSE)) else {}
    return shown | ({"withheld": list(pointers)} if pointers else {}) | ({"fault": True} if faulted else {})


def _masked(query: str) -> str:
    pairs = (pair.partition("=") for pair in query.split("&"))
    return "&".join(
        name + sign + ("***" if value and is_credential_name(unquote_plus(name)) else value)
        for name, sign, value in pairs
    )
