"""The error for a word that a hand-typed style does not know."""

from collections.abc import Iterable

from envbuild.wording import closest

_MOST_LISTED = 80


def unknown_word(kind: str, word: str, choices: Iterable[str]) -> ValueError:
    known = sorted(choices)
    close = closest(word, known)
    advice = f"did you mean {close!r}?" if close else f"choose from {', '.join(known[:_MOST_LISTED])}"
    return ValueError(f"unknown {kind} {word!r}: {advice}")
