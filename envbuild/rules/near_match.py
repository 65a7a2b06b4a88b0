"""The error for a word that a hand-typed style does not know."""

from collections.abc import Iterable
from difflib import get_close_matches

_MOST_LISTED = 80


def unknown_word(kind: str, word: str, choices: Iterable[str]) -> ValueError:
    known = sorted(choices)
    close = get_close_matches(word, known, n=1)
    advice = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(known[:_MOST_LISTED])}"
    return ValueError(f"unknown {kind} {word!r}: {advice}")
