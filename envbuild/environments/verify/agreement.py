"""Compare an answer with the application's own. What each side makes up need only match in form, consistently."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from envbuild import pointers
from envbuild.codecs.bodies import decode_body
from envbuild.codecs.xml.layout import Layout
from envbuild.codecs.xml.messages import read_message
from envbuild.codecs.xml.reading import read
from envbuild.codecs.xml.tree import parse, xml_text
from envbuild.environments.engine.messages import Answer
from envbuild.jsontypes import Json
from envbuild.rules import clock
from envbuild.rules.tokens import looks_random
from envbuild.rules.values import ABSENT, kind_of
from envbuild.wire import Body

Place = tuple[str | int, ...]
_PIECE = re.compile(r"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[A-Za-z0-9]+)")
_ID = re.compile(r"(?:^|_|[a-z](?=[A-Z]))(?:id|Id|ID|uid|Uid|pk|number|key|Key)$")


@dataclass
class Agreement:
    """`since` is when the application began to make up times: one before that has to be equal.

    It need not be if the stand-in's own is past `ours_since`. A number stands for another only where `may_be_key`.
    """

    since: float
    ours: dict[str, set[str]] = field(default_factory=dict)  # what the stand-in made up for each of the application's
    ours_since: float = math.inf
    may_be_key: Callable[[Place], bool] = lambda place: True

    def differences(self, real: Json, got: Json, *, creating: bool = False) -> list[Place]:
        if repr(real) == repr(got):  # `==` would take 1 for true
            return []
        pairs = [pair for pair in leaves(real, got) if not equal(pair[1], pair[2])]
        for place, theirs, ours in pairs:
            named = bool(place) and is_id_name(str(place[-1]))
            if self._are_new_tokens(theirs, ours) or (
                creating and named and len(place) <= 4 and _are_ids(theirs, ours)
            ):
                self.bind(theirs, ours)
        return [place for place, theirs, ours in pairs if not self._stands_for(place, theirs, ours)]

    def bind(self, theirs: Json, ours: Json) -> None:
        self.ours.setdefault(str(theirs), set()).add(str(ours))

    def _are_new_tokens(self, theirs: Json, ours: Json) -> bool:
        return (
            type(theirs) is type(ours) is str
            and theirs not in self.ours
            and len(theirs) == len(ours)
            and looks_random(theirs)
            and looks_random(ours)
        )

    def _stands_for(self, place: Place, theirs: Json, ours: Json) -> bool:
        if kind_of(theirs) != kind_of(ours) or type(theirs) not in (str, int, float):
            return False
        if str(ours) in self.ours.get(str(theirs), ()):
            return not str(theirs).isdecimal() or self.may_be_key(place)
        if (when := clock.parse(theirs)) and (our_time := clock.parse(ours)):
            slack = clock.resolution(when[1])
            return when[0] + slack >= self.since or our_time[0] + slack >= self.ours_since
        if type(theirs) is not str:
            return False
        if clock.parse_ago(theirs):
            return clock.parse_ago(ours) is not None
        for real in (each for each in self.ours if len(each) > 5 and each in theirs and not each.isalnum()):
            theirs = theirs.replace(real, next((each for each in self.ours[real] if each in ours), real))
        pieces = paired_pieces(theirs, ours)
        return bool(pieces) and all(
            a == b or b in self.ours.get(a, ()) or (len(a) >= 8 and self._are_new_tokens(a, b)) for a, b in pieces
        )


def xml_data(body: Body, layout: Layout | None) -> Json:
    """The data of an XML body, read plainly where no layout fits; ABSENT for any other body."""
    document = parse(xml_text(body))
    if document is None or (message := read_message(document)) is None:
        return ABSENT
    is_rpc = document.root.tag == "methodResponse"
    return read(document, layout) if layout and layout.rpc is None and not is_rpc else message.data


def answered_xml(answer: Answer, layout: Layout | None) -> Json:
    """As `xml_data`, with null for what is withheld, as in JSON."""
    data = xml_data(decode_body(answer.body, answer.header("content-type") or ""), layout)
    for *steps, last in map(pointers.split, answer.withheld):
        holder = pointers.resolve(data, pointers.join(steps))
        if type(holder) is dict:
            holder[last] = None
        elif type(holder) is list and last.isdecimal() and int(last) < len(holder):
            holder[int(last)] = None
    return data


def is_id_name(name: str) -> bool:
    return bool(_ID.search(name))


def _are_ids(theirs: Json, ours: Json) -> bool:
    if type(theirs) is type(ours) is str:
        return bool(theirs.isdecimal() or looks_random(theirs) or looks_random(ours))
    return type(theirs) is type(ours) is int


def paired_pieces(theirs: str, ours: str) -> list[tuple[str, str]]:
    """The words, UUIDs and separators of two strings side by side; none if they have different numbers of them."""
    pieces = _PIECE.split(theirs), _PIECE.split(ours)
    return list(zip(*pieces, strict=True)) if len(pieces[0]) == len(pieces[1]) else []


def equal(theirs: Json, ours: Json) -> bool:
    return kind_of(theirs) == kind_of(ours) and bool(theirs == ours)


def leaves(real: Json, got: Json, place: Place = ()) -> Iterator[tuple[Place, Json, Json]]:
    """The values of two answers side by side. Lists of different lengths are one value."""
    if type(real) is dict and type(got) is dict:
        for name in real | got:
            yield from leaves(real.get(name, ABSENT), got.get(name, ABSENT), (*place, name))
    elif type(real) is list and type(got) is list and len(real) == len(got):
        for position, (theirs, ours) in enumerate(zip(real, got, strict=True)):
            yield from leaves(theirs, ours, (*place, position))
    else:
        yield place, real, got


def pointer(place: Place) -> str:
    return pointers.join(place)
