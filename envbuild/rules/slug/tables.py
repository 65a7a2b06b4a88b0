"""Closing what a variant leaves open, from the titles that show it.

Libraries spell some characters from tables of their own. A title shows the entries for its characters, and where a
library does one thing to a whole class, it shows that too.
"""

import re
from collections.abc import Iterator, Sequence

from envbuild.rules.slug.characters import UNKNOWN, class_of
from envbuild.rules.slug.repair import Pair, explains
from envbuild.rules.slug.style import Variant

# Tables hold all of such a class or none of it. They hold a few signs and currencies, each in its own way.
_WHOLE_CLASSES = ("emoji", "cjk", "alphabets")
_MOST_OPEN_IN_A_WORD = 4  # with more, there are too many ways to share the word's letters among them


def filled(variant: Variant, pairs: Sequence[Pair]) -> list[Variant]:
    """The variant with each open class or character spelled as the pairs show.

    A sign between spaces does not show whether it parts its neighbours, so there may be two results.
    """
    joined = _closed(variant, pairs, ("drop", "split"), ("join", "word"))
    parted = _closed(variant, pairs, ("split", "drop"), ("word", "join"))
    return list(dict.fromkeys([joined, parted]))


def _closed(variant: Variant, pairs: Sequence[Pair], removals: Sequence[str], wordings: Sequence[str]) -> Variant:
    for name in _WHOLE_CLASSES:
        showing = [pair for pair in pairs if name in map(class_of, _open(variant, pair[0]))]
        for treatment in (*removals, "keep") if showing else ():
            closer = variant.changed({name: treatment})
            if explains(closer.speller, pairs) and all(closer.speller.spell(title) == slug for title, slug in showing):
                variant = closer
                break
    for pair in pairs:
        for character, word in _entries(variant, *pair):
            ways = [f"{way}:{word}" for way in wordings] if word else removals
            ways = [f"join:{word}" if word else "drop"] if character.isalpha() else ways
            closers = (variant.changed({character: way}) for way in ways)
            variant = next((each for each in closers if explains(each.speller, pairs)), variant)
    return variant


def _open(variant: Variant, text: str) -> list[str]:
    return [each for each in text if not each.isascii() and UNKNOWN in each.translate(variant.speller)]


def _entries(variant: Variant, title: str, slug: str) -> Iterator[tuple[str, str]]:
    """The open characters that have only one possible spelling in their word."""
    unknown, separator = set(_open(variant, title)), variant.speller.separator
    if not unknown or not separator or variant.speller.options["case"] != "lower":
        return
    unknown = {each.lower() for each in unknown}
    ours = variant.changed(dict.fromkeys(unknown, "keep")).speller.spell(title).split(separator)
    theirs = slug.split(separator)
    for word, real in zip(ours, theirs, strict=True) if len(ours) == len(theirs) else ():
        gaps = [each for each in word if each in unknown]
        if 0 < len(gaps) <= _MOST_OPEN_IN_A_WORD:
            most, least = (
                re.fullmatch("".join(gap if each in unknown else re.escape(each) for each in word), real)
                for gap in ("([a-z0-9]{0,12})", "([a-z0-9]{0,12}?)")
            )
            if most and least:
                spans = enumerate(gaps, 1)
                yield from ((each, most[at]) for at, each in spans if most.span(at) == least.span(at))
