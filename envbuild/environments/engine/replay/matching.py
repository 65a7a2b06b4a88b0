"""Find the calls of a tape that a request repeats. Where a tape has a stand-in, the client may send the real value."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache

from envbuild.capture.secrets.standins import ANY_STAND_IN
from envbuild.codecs.files import content_of, described_files
from envbuild.environments.engine.answering import Engine
from envbuild.environments.engine.calls import Call
from envbuild.environments.engine.recordings import digest, identity
from envbuild.environments.engine.replay.tapes import TapedCall
from envbuild.jsontypes import Json

_ADDRESS = 4  # the parts of an identity before its body
_SHORTEST_SECRET = 6  # in a path, where a shorter value is more likely another entity's key


class Matcher:
    def __init__(self, engine: Engine, calls: Mapping[int, TapedCall], any_body: bool) -> None:
        """`calls` are by their moments. With `any_body`, a call's method and address are enough."""
        self._engine = engine
        described = {moment: self._described(engine.decode(call.request)) for moment, call in calls.items()}
        self._whole = _Index((at, each) for at, each in described.items() if calls[at].body)
        self._addresses = _Index(
            (at, each[:_ADDRESS]) for at, each in described.items() if any_body or not calls[at].body
        )

    def moments(self, call: Call) -> tuple[list[int], list[int]]:
        """The calls that it repeats, and those that need only have its address."""
        described = self._described(call)
        return self._whole.moments(described), self._addresses.moments(described[:_ADDRESS])

    def _described(self, call: Call) -> list[Json]:
        # Rules know a form's file by its name and size, but a tape may go on to show its bytes.
        files = [(content_of(call.sent, each) or b"").decode("latin-1") for each in described_files(call.sent)]
        return [*identity(call, self._engine.router.canonical(call.segments)), files]


class _Index:
    def __init__(self, identities: Iterable[tuple[int, list[Json]]]) -> None:
        self._exact: dict[str, list[int]] = defaultdict(list)
        self._redacted: dict[tuple[str, int], list[tuple[int, list[Json]]]] = defaultdict(list)
        for moment, described in identities:
            if ANY_STAND_IN.search(repr(described)):
                self._redacted[_outline(described)].append((moment, described))
            else:
                self._exact[digest(described)].append(moment)

    def moments(self, sent: list[Json]) -> list[int]:
        redacted = self._redacted.get(_outline(sent), ())
        alike = [
            moment
            for moment, recorded in redacted
            if _is_alike(recorded[:2], sent[:2], _SHORTEST_SECRET) and _is_alike(recorded[2:], sent[2:], 1)
        ]
        return sorted([*self._exact.get(digest(sent), ()), *alike])


def _outline(described: list[Json]) -> tuple[str, int]:
    return described[0], len(described[1])


def _is_alike(recorded: Json, sent: Json, shortest: int) -> bool:
    if type(recorded) is dict and type(sent) is dict:
        return recorded.keys() == sent.keys() and all(_is_alike(recorded[key], sent[key], shortest) for key in sent)
    if type(recorded) is list and type(sent) is list:
        pairs = zip(recorded, sent, strict=False)
        return len(recorded) == len(sent) and all(_is_alike(one, other, shortest) for one, other in pairs)
    if type(recorded) is not type(sent) or recorded == sent:
        return type(recorded) is type(sent)
    if type(sent) not in (str, int) or not ANY_STAND_IN.search(str(recorded)):
        return False
    # Another stand-in is another secret.
    return not ANY_STAND_IN.search(str(sent)) and _holds_in_order(_around_stand_ins(str(recorded)), str(sent), shortest)


@lru_cache(maxsize=4096)
def _around_stand_ins(text: str) -> list[str]:
    return re.split(ANY_STAND_IN, text)


def _holds_in_order(pieces: list[str], text: str, gap: int) -> bool:
    """Whether the text is these pieces, with at least `gap` characters between each two."""
    at = len(pieces[0])
    for piece in pieces[1:-1]:
        if (at := text.find(piece, at + gap)) < 0:
            return False
        at += len(piece)
    return text.startswith(pieces[0]) and text.endswith(pieces[-1]) and at + gap <= len(text) - len(pieces[-1])
