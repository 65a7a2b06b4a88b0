"""The phrases that messages share."""

from collections.abc import Iterable

_MOST_NAMED = 6


def clipped(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[: longest - 1]}…"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def some(names: list[str], most: int = _MOST_NAMED) -> str:
    names = list(dict.fromkeys(names))
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def printable(line: str) -> str:
    """Captured text must not steer the terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in line)


def closest(word: str, choices: Iterable[str], least: int = 60) -> str | None:
    """The choice that `word` may be a slip for; `least` is the likeness that it needs, of 100."""
    from rapidfuzz import fuzz, process  # Only a mistake needs it, so start-up does not wait for it.

    near = process.extractOne(word, list(choices), scorer=fuzz.ratio, processor=str.lower, score_cutoff=least)
    return near[0] if near else None


def near_match(word: str, choices: Iterable[str]) -> str:
    known = list(choices)
    near = closest(word, known)
    return f"did you mean `{near}`?" if near else f"choose from {some(known, 12)}" if known else "there are none"
