"""Cut the texts that stand at one place of several pages into what they share and what varies."""

import html
import json
import re
from collections.abc import Callable, Iterable
from difflib import SequenceMatcher
from itertools import takewhile
from urllib.parse import unquote, unquote_plus

import ahocorasick_rs

from envbuild.codecs.pages.addresses import KEY, Addresses
from envbuild.codecs.pages.keys import places_in
from envbuild.codecs.pages.parts import Block, Context, Fill, Piece, Row, Section
from envbuild.codecs.pages.template import literal

# A time is one token, so that no part of it passes for a constant.
_TOKEN = re.compile(r"\d+(?:(?:[-/.:T]|, | )\d+)+(?:Z| ?[+-]\d\d:?\d\d)?|\w+|\W")
_LITERAL = re.compile(r"""("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\b\d+\b)""")
_COUNTED = re.compile(r"(\d+)(\s+[^\W\d]+)((?:\s.*)?)", re.DOTALL)
_ADDRESS_PARTS = re.compile(r"([^?#]*)(.*)", re.DOTALL)
_SHORTEST_INSIDE = 8
Texts = dict[Row, str]


class Live:
    """Values that belong to entities. Where one stands, the page has a slot, even if no recorded page differed."""

    def __init__(
        self,
        values: Iterable[str],
        keys: Callable[[int], set[str]] = lambda page: set(),
        paging: Iterable[str] = (),
        addresses: Addresses | None = None,
    ) -> None:
        self.addresses = addresses or Addresses()
        self.paging = set(paging)  # the parameters that turn the page
        self.values, self.keys = set(values), keys  # `keys` gives those that a page is about
        spelled = sorted({each for value in self.values for each in _in_markup(value)})
        self._in_markup = ahocorasick_rs.AhoCorasick(spelled) if spelled else None
        long = sorted(each for each in self.values if _is_telling(each))
        self._inside = ahocorasick_rs.AhoCorasick(long) if long else None

    def shows_in(self, markup: str) -> bool:
        return bool(self._in_markup and self._in_markup.find_matches_as_indexes(markup))

    def span(self, text: str) -> tuple[int, int] | None:
        """From the start of the first that it holds to the end of the last."""
        if text in self.values:
            return 0, len(text)
        found = self._inside.find_matches_as_indexes(text, overlapping=True) if self._inside else []
        return (min(start for _, start, _ in found), max(end for _, _, end in found)) if found else None


def _is_telling(value: str) -> bool:
    """A short value, or one plain word, may stand in a longer text by chance."""
    return len(value) >= _SHORTEST_INSIDE and not value.isalpha()


def _in_markup(value: str) -> list[str]:
    text, attribute = html.escape(value, quote=False), html.escape(value, quote=False).replace('"', "&quot;")
    if _is_telling(value):
        return [text, attribute, value.replace("&", "&amp;")]
    return [f">{text}<", f'"{attribute}"', f"\t{text}\n", f" {text}\n"]


def text_pieces(texts: Texts, block: Block, live: Live, hint: str, context: Context = "") -> list[Piece]:
    distinct = list(dict.fromkeys(texts.values()))
    spans = [(text, span) for text in distinct if (span := live.span(text))]
    if len(distinct) == 1 and not spans:
        return [literal(distinct[0], context)]
    counted = {row: found for row, text in texts.items() if (found := _COUNTED.fullmatch(text))}
    if (
        len(counted) == len(texts)
        and not spans
        and not context
        and len({each[2].strip()[0] for each in counted.values()}) == 1
    ):
        numbers, units, rests = ({row: each[at] for row, each in counted.items()} for at in (1, 2, 3))
        number = Fill(block.add(hint, dict(numbers)))
        return [number, *text_pieces(units, block, live, f"{hint}_unit"), *text_pieces(rests, block, live, hint)]
    tokens = [_TOKEN.findall(each) for each in distinct]
    start = min([_shared_length(tokens), *(span[0] for _, span in spans)])
    ends = [_TOKEN.findall(each[start:])[::-1] for each in distinct]
    end = min([_shared_length(ends), *(len(text) - span[1] for text, span in spans)])
    middles = {row: text[start : len(text) - end] for row, text in texts.items()}
    before, after = distinct[0][:start], distinct[0][len(distinct[0]) - end :]
    return [literal(before, context), *_varying(middles, block, hint, context), literal(after, context)]


def _varying(texts: Texts, block: Block, hint: str, context: Context) -> list[Piece]:
    spellings = sorted(set(texts.values()))
    if [each.lower() for each in spellings] == ["false", "true"]:
        flag = block.add(hint, {row: text == spellings[1] for row, text in texts.items()})
        return [Section(flag, [spellings[1]]), Section(flag, [spellings[0]], inverted=True)]
    return [
        Fill(block.add(hint, {row: _from_script(text) if context else text for row, text in texts.items()}), context)
    ]


def _shared_length(tokens: list[list[str]]) -> int:
    """In characters: of the tokens that all begin with."""
    return sum(len(each[0]) for each in takewhile(lambda column: len(set(column)) == 1, zip(*tokens, strict=False)))


def script_pieces(texts: Texts, block: Block, live: Live) -> list[Piece]:
    """Line by line. Lines that only some pages have are left out, and a slot that is never known says so."""
    lines = {text: text.splitlines(keepends=True) for text in dict.fromkeys(texts.values())}
    shortest = min(lines.values(), key=len)
    twins = {text: _twin_lines(shortest, each) for text, each in lines.items()}
    pieces: list[Piece] = []
    for at, line in enumerate(shortest):
        if all(at in each for each in twins.values()):
            pieces += _code_pieces({row: twins[text][at] for row, text in texts.items()}, block, live)
        else:
            pieces.append("\n" if live.span(line) else literal(line, "js"))
    whole = all(len(each) == len(lines[text]) for text, each in twins.items())
    return pieces if whole else [*pieces, Fill(block.add("script", dict.fromkeys(texts, None)), "js")]


def _twin_lines(ours: list[str], theirs: list[str]) -> dict[int, str]:
    """By our line's number: theirs, where it differs in nothing but strings and numbers."""
    one, other = ([tuple(_LITERAL.split(line)[::2]) for line in each] for each in (ours, theirs))
    blocks = SequenceMatcher(None, one, other, autojunk=False).get_matching_blocks()
    return {at + step: theirs[twin + step] for at, twin, size in blocks for step in range(size)}


def _code_pieces(texts: Texts, block: Block, live: Live) -> list[Piece]:
    """Each string and number by itself, so that a value can only ever stand inside quotes, or for a number."""
    split = {row: _LITERAL.split(text) for row, text in texts.items()}
    first = next(iter(split.values()))
    pieces: list[Piece] = []
    for at, part in enumerate(first):
        column, quote = {row: each[at] for row, each in split.items()}, part[:1] if at % 2 and part[0] in "'\"" else ""
        if at % 2 == 0 or (not quote and len(set(column.values())) == 1):
            pieces.append(literal(part, "js"))
        elif quote and all(each[0] == quote for each in column.values()):
            inner = {row: text[1:-1] for row, text in column.items()}
            pieces += [quote, *text_pieces(inner, block, live, _last_word(first[at - 1]), "js"), quote]
        else:
            pieces.append(Fill(block.add(_last_word(first[at - 1]), dict(column)), "number"))
    return pieces


def address_pieces(texts: Texts, block: Block, live: Live, hint: str) -> list[Piece]:
    parts = {row: found.groups() for row, text in texts.items() if (found := _ADDRESS_PARTS.match(text))}
    paths, queries = ({row: each[at] for row, each in parts.items()} for at in (0, 1))
    path = _delimited(paths, "(/)", block, live, hint)
    if not block.place and all(live.paging.intersection(re.findall(r"[?&](\w+)=", each)) for each in queries.values()):
        return [*path, "?", Fill(block.add(f"{hint}_query", {row: text[1:] for row, text in queries.items()}))]
    return [*path, *_delimited(queries, "([?&=#])", block, live, f"{hint}_query")]


def word_pieces(texts: Texts, block: Block, hint: str) -> list[Piece]:
    """For classes and styles: each word by itself, if all have as many."""
    split = {row: text.split() for row, text in texts.items()}
    if len({len(each) for each in split.values()}) > 1:
        shared = [word for word in next(iter(split.values())) if all(word in each for each in split.values())]
        rest = {row: " ".join(word for word in each if word not in shared) for row, each in split.items()}
        return [literal("".join(f"{word} " for word in shared)), Fill(block.add(hint, dict(rest)))]
    columns = ({row: each[at] for row, each in split.items()} for at in range(len(next(iter(split.values())))))
    words = [
        [literal(min(each.values()))] if len(set(each.values())) == 1 else [Fill(block.add(hint, dict(each)))]
        for each in columns
    ]
    return [piece for at, word in enumerate(words) for piece in ([" "] * bool(at) + word)]


def _delimited(texts: Texts, delimiter: str, block: Block, live: Live, hint: str) -> list[Piece]:
    split = {row: re.split(delimiter, text) for row, text in texts.items()}
    first = next(iter(split.values()))
    if any(each[1::2] != first[1::2] for each in split.values()):
        own = block.place.removeprefix("?")
        around = {row: re.split(rf"(?<=[?&]){re.escape(own)}{row.key}(?!\w)", text) for row, text in texts.items()}
        if block.place.startswith("?") and all(len(each) == 2 for each in around.values()):
            # A row's key, among the other parameters that the page carries along.
            before, after = (
                text_pieces({row: each[at] for row, each in around.items()}, block, Live(()), hint) for at in (0, 1)
            )
            return [*before, literal(own), Fill(block.add("id", {row: row.key for row in texts}), "url"), *after]
        return text_pieces(texts, block, Live(()), hint)
    pieces: list[Piece] = []
    decode = unquote if delimiter == "(/)" else unquote_plus
    for at, part in enumerate(first):
        column = {row: each[at] for row, each in split.items()}
        is_own_key = all(decode(text) in live.keys(row.page) for row, text in column.items())
        if at % 2 or (len(set(column.values())) == 1 and not is_own_key and decode(part) not in live.values):
            pieces.append(literal(part))
        elif all(re.fullmatch(KEY, each) for each in column.values()):
            pieces.append(Fill(block.add(f"{_last_word(''.join(first[:at]))}_id", dict(column)), "url"))
        elif any(places_in("id", part)) and not live.addresses.is_named(decode(part)):
            pieces += text_pieces(column, block, live, hint)
        else:
            pieces.append(Fill(block.add(hint, {row: decode(text) for row, text in column.items()}), "url"))
    return pieces


def _last_word(text: str) -> str:
    return str((re.findall(r"[A-Za-z_]{2,}", text[-60:]) or ["value"])[-1])


def _from_script(text: str) -> str:
    try:
        return str(
            json.loads('"' + re.sub(r"\\'|(?<!\\)\"", lambda found: "'" if found[0] != '"' else '\\"', text) + '"')
        )
    except ValueError:
        return text
