"""Find many known strings in a text in one pass, however the text spells their punctuation.

Escaping leaves ASCII letters and digits alone. So each string is indexed by one run of them, and the rest of it is
compared outwards from wherever that run turns up.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from ahocorasick_rs import AhoCorasick

from envbuild.capture.secrets.spellings import (
    any_spelling,
    common_spellings,
    is_word_start,
    spelled_from,
    spelled_until,
)

T = TypeVar("T")

_PIECES = re.compile(r"[A-Za-z0-9]{1,24}|.", re.DOTALL)
_ESCAPE = re.compile(r"[%\\&+]")
_SHORTEST_ANCHOR = 4
_CROWD = 8  # strings that may share a run
_LONGEST_PATTERN = 200


@dataclass(frozen=True, slots=True)
class Needle(Generic[T]):
    """`value`, where it stands between `before` and `after`."""

    value: str
    meaning: T
    before: str = ""
    after: str = ""
    whole_word: bool = False


class Found(NamedTuple, Generic[T]):
    start: int
    end: int
    needle: Needle[T]


class _Indexed(NamedTuple, Generic[T]):
    needle: Needle[T]
    whole: str
    offset: int  # of the anchor in `whole`
    anchor: int  # which piece it is


class Search(Generic[T]):
    def __init__(self, needles: Iterable[Needle[T]] = ()) -> None:
        self._indexes: list[tuple[AhoCorasick, list[list[_Indexed[T]]]]] = []
        self.add(needles)

    def add(self, needles: Iterable[Needle[T]]) -> None:
        by_anchor: dict[str, list[_Indexed[T]]] = {}
        for needle in needles:
            pieces = _pieces(needle)
            whole = "".join(pieces)
            runs = [index for index, piece in enumerate(pieces) if len(piece) >= _SHORTEST_ANCHOR]
            # Tokens of one issuer share a prefix, so prefer a run that no other string has taken.
            anchor = min(runs, key=lambda run: (len(by_anchor.get(pieces[run], ())), -len(pieces[run])), default=-1)
            if runs and len(by_anchor.get(pieces[anchor], ())) < _CROWD:
                entry = _Indexed(needle, whole, sum(map(len, pieces[:anchor])), anchor)
                by_anchor.setdefault(pieces[anchor], []).append(entry)
            else:
                # A string with no run of its own to index, such as a name in Cyrillic, goes by its start.
                for opening in common_spellings(_well_formed(whole if runs else whole[:8])):
                    by_anchor.setdefault(opening, []).append(_Indexed(needle, whole, 0, 0))
        if by_anchor:
            self._indexes.append((AhoCorasick(list(by_anchor), store_patterns=False), list(by_anchor.values())))

    def find(self, text: str) -> list[Found[T]]:
        """The values in the text, from the left; of two that overlap, the one that starts first or is longer."""
        if not self._indexes:
            return []
        searchable = text if text.isascii() else _well_formed(text)
        found: list[Found[T]] = []
        for automaton, entries in self._indexes:
            for index, start, _ in automaton.find_matches_as_indexes(searchable, overlapping=True):
                for entry in entries[index]:
                    is_repeat = found and found[-1].needle is entry.needle and start < found[-1].end
                    if not is_repeat and (each := _at(text, start, entry)):
                        found.append(each)
        if len(found) < 2:
            return found
        kept: list[Found[T]] = []
        for each in sorted(found, key=lambda each: (each.start, -each.end)):
            if not kept or each.start >= kept[-1].end:
                kept.append(each)
        return kept


def _well_formed(text: str) -> str:
    return text.encode("utf-8", "replace").decode()


def _pieces(needle: Needle[T]) -> list[str]:
    return [*_PIECES.findall(needle.before), *_PIECES.findall(needle.value), *_PIECES.findall(needle.after)]


def _at(text: str, position: int, entry: _Indexed[T]) -> Found[T] | None:
    needle, first = entry.needle, position - entry.offset
    # An escape may begin with the character that it spells, as `%25` and `&amp;` do.
    if first >= 0 and text.startswith(entry.whole, first) and entry.whole[-1] not in "%&\\":
        last = first + len(entry.whole)
        start, end = first + len(needle.before), last - len(needle.after)
    elif "\\" in entry.whole and len(entry.whole) <= _LONGEST_PATTERN:
        pattern, reach = any_spelling(needle.before, needle.value, needle.after), 12 * len(entry.whole)
        nearby = pattern.finditer(text, max(0, position - 12 * entry.offset), position + reach)
        match = next((each for each in nearby if each.start() <= position < each.end()), None)
        if match is None:
            return None
        (first, last), (start, end) = match.span(), match.span(2)
    elif _may_be_escaped(text, first, entry.whole):
        edges = _edges(text, position, _pieces(needle), entry.anchor)
        if edges is None:
            return None
        first, last = edges[0], edges[-1]
        start, end = edges[len(_PIECES.findall(needle.before))], edges[-1 - len(_PIECES.findall(needle.after))]
    else:
        return None
    if needle.whole_word:
        if entry.whole[0].isalnum() and not is_word_start(text, first):
            return None
        if entry.whole[-1].isalnum() and text[last : last + 1].isalnum():
            return None
    return Found(start, end, needle)


def _may_be_escaped(text: str, first: int, whole: str) -> bool:
    if whole.isascii() and whole.isalnum():
        return False
    return "+" in whole or bool(_ESCAPE.search(text, max(0, first - 12), first + len(whole)))


def _edges(text: str, position: int, pieces: list[str], anchor: int) -> list[int] | None:
    """Where each piece starts in the text, and where the last one ends."""
    edges = [position]
    for piece in reversed(pieces[:anchor]):
        if piece.isascii() and piece.isalnum():
            edges.append(edges[-1] - len(piece) if text.endswith(piece, 0, edges[-1]) else -1)
        else:
            edges.append(spelled_until(text, edges[-1], piece))
        if edges[-1] < 0:
            return None
    edges.reverse()
    for piece in pieces[anchor:]:
        if piece.isascii() and piece.isalnum():
            edges.append(edges[-1] + len(piece) if text.startswith(piece, edges[-1]) else -1)
        else:
            edges.append(spelled_from(text, edges[-1], piece))
        if edges[-1] < 0:
            return None
    return edges
