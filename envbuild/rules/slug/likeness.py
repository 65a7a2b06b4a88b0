"""A quick test of whether one string could be a slug of another under any options."""

import re
import unicodedata
from functools import lru_cache
from urllib.parse import unquote

from envbuild.rules.slug.speller import ENTITY, TAG

# A shorter prefix of a title is more likely a name of its own than a slug cut to a limit.
SHORTEST_LIMIT = 20
_LONGEST_TITLE = 2000
_MOST_GROWTH = 16  # a character becomes at most a word, or four percent-encoded bytes, between separators
_PIECE = re.compile(r"([^a-z0-9]*)([a-z0-9]*)")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_WHITESPACE = re.compile(r"\s")
_WORDY_SYMBOLS = frozenset("&@%$+<>|#=*")


def resembles(source: str, result: str) -> bool:
    """True when the ASCII letters and digits of `source` are in `result`, with little else between them."""
    if not result or len(source) > _LONGEST_TITLE or len(result) > _MOST_GROWTH * (len(source) + 1):
        return False
    letters = _letters(result)
    if not letters:
        return False
    cut = len(result) >= SHORTEST_LIMIT
    readings = _readings(source)
    # Most calls are about unrelated text, and end here.
    if not any(pieces[0][0] or letters.startswith(pieces[0][1][:SHORTEST_LIMIT]) for pieces in readings):
        return False
    return any(_follows(pieces, letters, cut) for pieces in readings)


@lru_cache(maxsize=8192)
def _letters(result: str) -> str:
    return "" if _WHITESPACE.search(result) else _NOT_ALPHANUMERIC.sub("", unquote(result).lower())


@lru_cache(maxsize=8192)
def _readings(source: str) -> list[list[tuple[int, str]]]:
    """The title with and without its markup, each as runs of ASCII and the most letters that may precede each."""
    # Composing keeps an accent with its letter; the lower case of `İ` would start with an ASCII `i`.
    title = unicodedata.normalize("NFC", source).replace("İ", "É")
    texts = dict.fromkeys([title, ENTITY.sub("&é", TAG.sub("", title)), ENTITY.sub("&é", title)])
    return [[(sum(map(_room, other)), run) for other, run in _PIECE.findall(text.lower())] for text in texts]


def _room(character: str) -> int:
    if character.isascii():
        return 11 if character in _WORDY_SYMBOLS else 0
    return 2 if character < "\u0370" and character.isalpha() else 7


def _follows(pieces: list[tuple[int, str]], letters: str, may_be_cut: bool) -> bool:
    positions = {0}
    for room, run in pieces:
        starts = {start for position in positions for start in range(position, min(position + room, len(letters)) + 1)}
        if may_be_cut and any(start > room and run.startswith(letters[start:]) for start in starts):
            return True
        positions = {start + len(run) for start in starts if letters.startswith(run, start)}
        if not positions:
            return False
    return len(letters) in positions
