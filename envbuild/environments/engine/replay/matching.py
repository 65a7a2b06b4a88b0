"""Find the calls of a tape that a request repeats. Where a tape has a stand-in, the client may send the real value."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from envbuild.capture.secrets.standins import ANY_STAND_IN
from envbuild.environments.engine.recordings import digest
from envbuild.jsontypes import Json

_SHORTEST_SECRET = 6  # in a path, where a shorter value is more likely another entity's key


class Matcher:
    def __init__(self, identities: Iterable[tuple[int, list[Json]]]) -> None:
        """`identities` are each call's moment, and what `identity` gives for it."""
        self._exact: dict[str, list[int]] = defaultdict(list)
        self._redacted: dict[tuple[str, int], list[tuple[int, list[Json]]]] = defaultdict(list)
        for moment, identity in identities:
            if ANY_STAND_IN.search(repr(identity)):
                self._redacted[_outline(identity)].append((moment, identity))
            else:
                self._exact[digest(identity)].append(moment)

    def moments(self, sent: list[Json]) -> list[int]:
        redacted = self._redacted.get(_outline(sent), ())
        alike = [
            moment
            for moment, recorded in redacted
            if _is_alike(recorded[:2], sent[:2], _SHORTEST_SECRET) and _is_alike(recorded[2:], sent[2:], 1)
        ]
        return sorted([*self._exact.get(digest(sent), ()), *alike])


def _outline(identity: list[Json]) -> tuple[str, int]:
    return identity[0], len(identity[1])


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
