"""Compare an answer with the application's own. What each side makes up need only match in form, consistently."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from envbuild.jsontypes import Json
from envbuild.rules import clock
from envbuild.rules.tokens import looks_random
from envbuild.rules.values import ABSENT, kind_of

Place = tuple[str | int, ...]
_PIECE = re.compile(r"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[A-Za-z0-9]+)")
_ID = re.compile(r"(?:^|_|[a-z](?=[A-Z]))(?:id|Id|ID|uid|Uid|pk|number|key|Key)$")


@dataclass
class Agreement:
    """`since` is when the application began to make up times: one before that has to be equal."""

    since: float
    ours: dict[str, set[str]] = field(default_factory=dict)  # what the stand-in made up for each of the application's

    def differences(self, real: Json, got: Json, *, creating: bool = False) -> list[Place]:
        pairs = [pair for pair in _leaves(real, got, ()) if not _equal(pair[1], pair[2])]
        for place, theirs, ours in pairs:
            named = bool(place) and bool(_ID.search(str(place[-1])))
            if type(theirs) is type(ours) and (
                (creating and named and len(place) <= 4) or self._are_new_tokens(theirs, ours)
            ):
                if type(theirs) is int or (
                    type(theirs) is str and (theirs.isdecimal() or looks_random(theirs) or looks_random(ours))
                ):
                    self.bind(theirs, ours)
        return [place for place, theirs, ours in pairs if not self._stands_for(theirs, ours)]

    def bind(self, theirs: Json, ours: Json) -> None:
        self.ours.setdefault(str(theirs), set()).add(str(ours))

    def _are_new_tokens(self, theirs: Json, ours: Json) -> bool:
        return (
            type(theirs) is str
            and theirs not in self.ours
            and len(theirs) == len(ours)
            and looks_random(theirs)
            and looks_random(ours)
        )

    def _stands_for(self, theirs: Json, ours: Json) -> bool:
        if kind_of(theirs) != kind_of(ours) or type(theirs) not in (str, int, float):
            return False
        if str(ours) in self.ours.get(str(theirs), ()):
            return True
        if (when := clock.parse(theirs)) and clock.parse(ours):
            return when[0] + clock.resolution(when[1]) >= self.since
        if type(theirs) is not str:
            return False
        if clock.parse_ago(theirs):
            return clock.parse_ago(ours) is not None
        for real in (each for each in self.ours if len(each) > 5 and each in theirs and not each.isalnum()):
            theirs = theirs.replace(real, next((each for each in self.ours[real] if each in ours), real))
        pieces = _PIECE.split(theirs), _PIECE.split(ours)
        return len(pieces[0]) == len(pieces[1]) and all(
            a == b or b in self.ours.get(a, ()) or (len(a) >= 8 and self._are_new_tokens(a, b))
            for a, b in zip(*pieces, strict=True)
        )


def _equal(theirs: Json, ours: Json) -> bool:
    return kind_of(theirs) == kind_of(ours) and bool(theirs == ours)


def _leaves(real: Json, got: Json, place: Place) -> Iterator[tuple[Place, Json, Json]]:
    if type(real) is dict and type(got) is dict:
        for name in real | got:
            if (theirs := real.get(name, ABSENT)) != (ours := got.get(name, ABSENT)) or type(theirs) is not type(ours):
                yield from _leaves(theirs, ours, (*place, name))
    elif type(real) is list and type(got) is list and len(real) == len(got):
        for position, (theirs, ours) in enumerate(zip(real, got, strict=True)):
            yield from _leaves(theirs, ours, (*place, position))
    else:
        yield place, real, got


def pointer(place: Place) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in place)
