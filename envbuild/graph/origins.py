"""Trace each id that a request sent to the answer that first gave it. Equal numbers do not make two things the same."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from urllib.parse import unquote

from envbuild.capture.secrets.standins import ANY_STAND_IN
from envbuild.capture.transaction import Transaction
from envbuild.graph.build import CLIENT
from envbuild.graph.coincidence import is_distinctive, is_id_name, is_key_name, is_version_name, label
from envbuild.graph.places import Place, consumed, produced
from envbuild.names import word_set, words

_ENVELOPES = word_set("data result item row record entry object value node edge content payload response list")
_VERBS = word_set("new create add get list search update edit delete json xml")
_EXTENSION = re.compile(r"\.(json|xml)$")
_ADDRESS = re.compile(r"(?:https?://[^/]+)?((?:/[^/?#\s]+){2,})/?(?:[?#].*)?")
_ANY_KEY = "address"  # An address spells its key as a later path does, whatever the key is called.
_MOST_THINGS = 64  # with one value, which bounds the work for each use of it


@dataclass(frozen=True, slots=True)
class End:
    order: int  # of its transaction
    place: Place


@dataclass(frozen=True, slots=True)
class Link:
    value: str
    thing: str  # what the value is a key of, where the names say
    origin: End
    use: End


@dataclass(frozen=True, slots=True)
class _Key:
    """What a value stands for: the `number` of an `issue` under `tide-tables`."""

    thing: str
    name: str = ""
    parent: str = ""
    spoken: str = field(default="", compare=False)  # the thing's whole name, such as `time entry`

    def may_be(self, other: "_Key") -> bool:
        return self.thing == other.thing != "" and (self.parent == other.parent or not (self.parent and other.parent))


def trace_keys(transactions: Sequence[Transaction]) -> list[Link]:
    """Credentials and cookies are left out, and so is a small number whose thing no earlier answer named."""
    tracer = _Tracer(transactions)
    uses = [use for order in range(len(transactions)) for use in tracer.follow(order)]
    # Whether `/issues/9` takes an `id` or a `number` shows in which of them explains more of such uses.
    explained = Counter((wanted, name) for wanted, found in uses for name in {name for name, _ in found})
    most: Counter[str] = Counter()
    for (wanted, name), count in explained.items():
        most[wanted] = max(most[wanted], count * (name != _ANY_KEY))
    links = []
    for wanted, found in uses:
        if fitting := [link for name, link in found if name == _ANY_KEY or explained[wanted, name] == most[wanted]]:
            links.append(min(fitting, key=lambda link: link.origin.order))
    return links


class _Tracer:
    def __init__(self, transactions: Sequence[Transaction]) -> None:
        self._transactions = transactions
        self._sent = [list(_sent(each)) for each in transactions]
        self._wanted = {value: is_distinctive(value) for request in self._sent for _, value in request}
        self._first: dict[str, tuple[str, End]] = {}  # of values that need no thing to be recognised
        self._keys: dict[str, dict[_Key, End]] = defaultdict(dict)

    def follow(self, order: int) -> Iterator[tuple[str, list[tuple[str, Link]]]]:
        """For each value that the call sent: the kind of use, and each origin that it may have with the key's name."""
        call = self._transactions[order]
        for place, value in self._sent[order]:
            use, wanted = End(order, place), self._asked_for(call, place)
            found = [
                (key.name, Link(value, key.spoken or key.thing, origin, use))
                for key, origin in self._keys.get(value, {}).items()
                if wanted.may_be(key)
            ]
            if found and not self._wanted[value]:
                yield f"{place.part} {wanted.thing} {value.isdecimal()}", found
            elif value in self._first:
                thing, origin = self._first[value]
                if origin.order < order and self._is_key(value, origin, use):
                    yield "", [(_ANY_KEY, Link(value, thing, origin, use))]
            elif self._wanted[value] and place.part != "path":
                self._first[value] = "", End(order, Place(CLIENT, str(place)))
        if call.status < 400:
            self._note_answer(order, call)

    def _note_answer(self, order: int, call: Transaction) -> None:
        noun = _noun(call.path.split("/"))
        echoed = {value for _, value in self._sent[order]}
        in_path = {value for place, value in self._sent[order] if place.part == "path"}
        for place, value, key in self._given(call):
            is_subject = key is not None and key.thing == noun
            is_own = is_subject and place.name.count("/") <= 2
            is_named_here = is_own and call.method == "POST" and not value.isdecimal() and value not in in_path
            if value in echoed and not is_named_here:
                continue
            end = End(order, place)
            if self._wanted[value] or (is_subject and not value.isdecimal()):
                named = key.spoken or key.thing if key else "", end
                thing, first = self._first.setdefault(value, named)
                if key and not thing and first.order == order:  # The body says what `Location` does not.
                    self._first[value] = named
            if key is None:
                continue
            known = self._keys[value]
            if is_own and call.status == 201:  # A key is given again after a delete, or once a database is put back.
                for old in [each for each in known if each == key and known[each].order < order]:
                    del known[old]
            if len(known) < _MOST_THINGS:
                known.setdefault(key, end)

    def _given(self, call: Transaction) -> Iterator[tuple[Place, str, _Key | None]]:
        addresses = [(Place("header", name), value) for name, value in call.response_headers if name == "location"]
        for place, value in produced(call):
            if place.part == "body" and call.method != "GET" and place.name.count("/") == 1:
                addresses.append((place, value))
            if value in self._wanted:
                yield place, value, self._key_at(call, place) if place.part == "body" else None
        for place, text in addresses:
            if address := _ADDRESS.fullmatch(text):
                *before, value = (_EXTENSION.sub("", unquote(each)) for each in address[1].split("/"))
                if value in self._wanted and value.isdecimal():
                    yield place, value, _Key(_noun(before), _ANY_KEY, self._parent(before))

    def _key_at(self, call: Transaction, place: Place) -> _Key | None:
        *around, own = [name for name in map(words, place.name.split("/")) if name] or [()]
        if not is_key_name(own):
            return None
        if len(own) > 1:
            is_count = own[-1] == "number" and len(own) > 2
            return _Key(own[-2], own[-1], spoken=" ".join(own[:-1])) if is_id_name(own) and not is_count else None
        segments = call.path.split("/")
        while len(segments) > 1 and (self._is_value(segments[-1]) or not _noun(segments[-1:])):
            segments.pop()
        noun = _noun(segments)
        holder = next((name for name in reversed(around) if not _ENVELOPES.issuperset(name)), (noun,))
        return _Key(holder[-1], own[-1], self._parent(segments) if holder[-1] == noun else "", " ".join(holder))

    def _asked_for(self, call: Transaction, place: Place) -> _Key:
        segments = call.path.split("/")
        if place.part == "path":
            before = segments[: int(place.name) + 1]
            return _Key(_noun(before[-1:]), parent=self._parent(before))
        *around, own = [name for name in map(words, place.name.split("/")) if name] or [()]
        if len(own) == 1 and is_id_name(own):
            return _Key(around[-1][-1] if around and around[-1][-1] not in _ENVELOPES else _noun(segments))
        return _Key(own[-2] if is_id_name(own) else own[0] if len(own) == 1 else "")

    def _parent(self, segments: list[str]) -> str:
        """The key before the collection that these segments end in."""
        return segments[-2] if len(segments) > 1 and self._is_value(segments[-2]) else ""

    def _is_value(self, segment: str) -> bool:
        value = _EXTENSION.sub("", unquote(segment))
        return value.isdecimal() or value in self._first or is_distinctive(value)

    def _is_key(self, value: str, origin: End, use: End) -> bool:
        """Titles and dates are sent again too, but they name nothing."""
        sent = label(self._transactions[use.order], use.place)
        if use.place.part == "path" or (is_id_name(sent) and "," not in value):
            return True
        if origin.place.part == CLIENT or not self._wanted[value]:
            return False
        given = label(self._transactions[origin.order], origin.place)
        return use.place.part != "body" or is_id_name(given) or is_version_name(sent)


def _sent(call: Transaction) -> Iterator[tuple[Place, str]]:
    for place, value in consumed(call):
        if place.part != "cookie" and not ANY_STAND_IN.search(value):
            yield place, _EXTENSION.sub("", value) if place.part == "path" else value


def _noun(segments: list[str]) -> str:
    """The last word of a path that names a kind of thing."""
    spoken = (word for segment in reversed(segments) for word in reversed(words(segment)))
    return next((word for word in spoken if word not in _VERBS), "")
