"""Answers that changed nothing, kept for the state that they were read from. Fresh sandboxes share theirs."""

from collections.abc import Hashable
from typing import Any

from envbuild.environments.engine.messages import Answer, Request
from envbuild.environments.engine.store import Layer
from envbuild.jsontypes import Json
from envbuild.limits import MIB

MAX_MEMO_BYTES = 32 * MIB
_ENTRY_BYTES = 1750  # the objects around a request and an answer


class Memo:
    """One for an environment, emptied when it is full. Threads may share it: at worst an answer is made twice."""

    def __init__(self) -> None:
        self.answers: dict[object, dict[Hashable, Answer]] = {}  # by the state's version, and then by the call
        self._size = 0

    def get(self, key: Hashable, version: object = None) -> Answer | None:
        try:
            kept = self.answers[version].get(key)
        except KeyError:
            return None
        return kept and _with_body(kept, kept.body)

    def keep(self, key: Hashable, request: Request, answer: Answer, version: object = None) -> None:
        size = _ENTRY_BYTES + len(answer.body) + len(request.body) + len(request.target)
        for name, value in request.headers:
            size += len(name) + len(value)
        if size > MAX_MEMO_BYTES // 16:
            return
        if self._size + size > MAX_MEMO_BYTES:
            self.answers, self._size = {}, 0
        body = bytes(memoryview(answer.body))  # What orjson gives holds on to 4 KB or more, however short it is.
        self.answers.setdefault(version, {})[key] = _with_body(answer, body)
        self._size += size


def _with_body(answer: Answer, body: bytes) -> Answer:
    return Answer(
        answer.status,
        answer.headers,
        body,
        answer.source,
        answer.withheld,
        answer.operation,
        answer.length,
        answer.verbatim,
    )


class _Counters(dict[str, int]):
    """Even a read may move a counter, by drawing a token or by taking a recording's turn."""

    __slots__ = ("version",)
    version: object

    def __setitem__(self, name: str, value: int) -> None:
        self.version = object()
        super().__setitem__(name, value)

    def update(self, changes: Any = (), /, **named: int) -> None:
        self.version = object()
        dict.update(self, changes, **named)


class _Notes(dict[str, Json]):
    __slots__ = ("counters",)
    counters: _Counters

    def __setitem__(self, name: str, value: Json) -> None:
        self.counters.version = object()
        super().__setitem__(name, value)


class VersionedLayer(Layer):
    """Gives a layer whose `counters.version` is a new object after `take`, or a change of a counter or a note.

    That is a plain `Layer`, as its drafts are: Python runs a method much faster if it always meets the same class.
    """

    __slots__ = ()
    counters: _Counters

    def __new__(cls, parent: Layer, version: object) -> Any:
        layer, counters, notes = Layer(parent), _Counters(), _Notes()
        counters.version, notes.counters = version, counters
        layer.counters, layer.notes = counters, notes
        return layer
