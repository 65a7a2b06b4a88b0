"""Answers that changed nothing, kept for the state that they were read from. Fresh sandboxes share theirs."""

from collections.abc import Hashable
from typing import Any

from envbuild.environments.engine.messages import Answer, Request
from envbuild.environments.engine.store import Layer, Record
from envbuild.jsontypes import Json
from envbuild.limits import MIB
from envbuild.rules.values import Ref

MAX_MEMO_BYTES = 32 * MIB
_ENTRY_BYTES = 1750  # the objects around a request and an answer


class Memo:
    """One for an environment, emptied when it is full. Threads may share it: at worst an answer is made twice."""

    def __init__(self) -> None:
        self.answers: dict[object, dict[Hashable, Answer]] = {}  # by the state's version, and then by the call
        self._size = 0

    def keep(self, version: object, key: Hashable, request: Request, answer: Answer) -> None:
        size = _ENTRY_BYTES + len(answer.body) + len(request.body) + len(request.target)
        for name, value in request.headers:
            size += len(name) + len(value)
        if size > MAX_MEMO_BYTES // 16:
            return
        if self._size + size > MAX_MEMO_BYTES:
            self.answers, self._size = {}, 0
        self.answers.setdefault(version, {})[key] = copied(answer)
        self._size += size


def copied(answer: Answer) -> Answer:
    own = (answer.withheld, answer.operation, answer.length, answer.verbatim)
    return Answer(answer.status, answer.headers, answer.body, answer.source, *own)


class _Counters(dict[str, int]):
    """Even a read may move a counter, by drawing a token or by taking a recording's turn."""

    __slots__ = ("version",)
    version: object

    def __setitem__(self, name: str, value: int) -> None:
        self.version = object()
        super().__setitem__(name, value)

    def update(self, *arguments: Any, **named: int) -> None:
        self.version = object()
        super().update(*arguments, **named)


class VersionedLayer(Layer):
    """A layer whose `counters.version` is a new object after any change."""

    __slots__ = ()
    counters: _Counters

    def __init__(self, parent: Layer, version: object) -> None:
        super().__init__(parent)
        self.counters = _Counters()
        self.counters.version = version

    def put(self, ref: Ref, record: Record | None) -> None:
        self.counters.version = object()
        super().put(ref, record)

    def take(self, changes: Layer) -> None:
        """As `Layer.take`, with one new version for it all."""
        self.counters.version = object()
        for held in changes.records.values():
            for ref, record in held.items():
                Layer.put(self, ref, record)
        dict.update(self.counters, changes.counters)
        self.notes |= changes.notes

    def set_note(self, name: str, value: Json) -> None:
        self.counters.version = object()
        super().set_note(name, value)
