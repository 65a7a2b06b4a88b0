"""Changing a dialect's options until it explains titles that no dialect explains as it stands."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import starmap

from envbuild.names import word_set
from envbuild.rules.slug.characters import PARENTS, UNKNOWN, class_of, classes_in, lineage
from envbuild.rules.slug.likeness import SHORTEST_LIMIT
from envbuild.rules.slug.speller import ENTITY, REWRITES, SETTINGS, Speller
from envbuild.rules.slug.style import Variant

Pair = tuple[str, str]

_MOST_CHANGES = 16
_BEAM = 6
_LONGEST_SPELLING = 12
_SYMBOL_TREATMENTS = ("drop", "split", "keep", "percent")
_LETTER_TREATMENTS = ("ascii", "decompose", "keep", "drop", "split", "percent", "lower-percent")
# Libraries often make an exception of these, so what they do to one says little of its class.
_SET_APART = word_set(
    "ampersand apostrophe curly-apostrophe underscore hyphen dot slash signs currency umlauts latin eszett accents "
    "alphabets cjk line-breaks"
)
_SYMBOL_WORDS = {
    "ampersand": ("and", "und", "et", "y", "e", "en", "och", "og", "i", "amp"),
    "eszett": ("s",),
    "at": ("at",),
    "percent": ("percent",),
    "plus": ("plus",),
    "dollar": ("dollar", "usd"),
    "hash": ("sharp", "hash", "number"),
    "less": ("less", "less-than"),
    "greater": ("greater", "greater-than"),
    "pipe": ("or",),
    "equals": ("equals",),
    "asterisk": ("star",),
}


def explains(speller: Speller, pairs: Sequence[Pair]) -> bool:
    return all(_matches(speller.spell(title), slug) for title, slug in pairs)


def _matches(spelled: str, slug: str) -> bool:
    """Whether the slug is the spelling, with a few characters in place of each open one."""
    if UNKNOWN not in spelled:
        return spelled == slug
    positions = {0}
    for room, known in _known_runs(spelled):
        positions = {
            start + len(known)
            for position in positions
            for start in range(position, min(position + room, len(slug)) + 1)
            if slug.startswith(known, start)
        }
    return len(slug) in positions


@lru_cache(maxsize=1024)
def _known_runs(spelled: str) -> list[tuple[int, str]]:
    """Each known run and the room before it. Separators beside an open character may collapse, so they are open too."""
    pieces = ["", *re.split(f"([-_.+]*{UNKNOWN}[-_.+{UNKNOWN}]*)", spelled)]
    return [(_LONGEST_SPELLING * len(gap), known) for gap, known in zip(pieces[::2], pieces[1::2], strict=True)]


def _misses(speller: Speller, pairs: Sequence[Pair]) -> tuple[float, list[Pair]]:
    """How many edits the speller is from the slugs, and the pairs that it misspells."""
    from rapidfuzz.distance import Indel

    edits, missed = 0.0, []
    for title, slug in pairs:
        spelled = speller.spell(title)
        if not _matches(spelled, slug):
            edits += max(1, Indel.distance(spelled.replace(UNKNOWN, ""), slug) - 2 * spelled.count(UNKNOWN))
            missed.append((title, slug))
        elif spelled != slug:
            # Leaving a character open explains it less well than spelling it.
            edits += 0.05
    return edits, missed


def repair(starts: Sequence[Variant], pairs: Sequence[Pair]) -> list[Variant]:
    """The variants that explain the pairs with the fewest changes to a dialect, found by a beam search.

    If none does, the one that misses the fewest.
    """
    misses = {variant: _misses(variant.speller, pairs) for variant in starts}
    frontier = list(starts)
    for _ in range(_MOST_CHANGES):
        frontier.sort(key=lambda variant: misses[variant][0])
        closer = []
        for variant in frontier[:_BEAM]:
            edits, missed = misses[variant]
            for candidate in _improvements(variant, missed):
                if candidate not in misses:
                    misses[candidate] = _misses(candidate.speller, pairs)
                    if misses[candidate][0] < edits:
                        closer.append(candidate)
        if found := [variant for variant in closer if not misses[variant][1]]:
            return _broadest(found)
        frontier = closer
    return [min(misses, key=lambda variant: (len(misses[variant][1]), misses[variant][0]))]


def _broadest(variants: list[Variant]) -> list[Variant]:
    """What a title shows of one character holds for its class, so a change to the class ousts one to the character."""
    changes = {change for variant in variants for change in variant.changes}

    def is_narrow(name: str, treatment: str) -> bool:
        return name not in _SET_APART and treatment != "?" and (PARENTS.get(name), treatment) in changes

    return [variant for variant in variants if not any(starmap(is_narrow, variant.changes))] or variants


def _improvements(variant: Variant, missed: Sequence[Pair]) -> Iterator[Variant]:
    """The single changes that bring the variant closer to one of the first pairs that it misses."""
    for pair in missed[:3]:
        edits = _misses(variant.speller, [pair])[0]
        for change in _changes(variant.speller, *pair):
            candidate = variant.changed(change)
            if _misses(candidate.speller, [pair])[0] < edits:
                yield candidate


def _changes(speller: Speller, title: str, slug: str) -> Iterator[dict[str, str]]:
    for name in sorted(classes_in(title) - {"space"}):
        yield from ({name: treatment} for treatment in _treatments(name, title, slug))
    # Beyond ASCII, libraries bring tables of their own. One such character must not cost the whole rule.
    for name in sorted({class_of(character) or "" for character in title if not " " <= character <= "~"} - {"space"}):
        yield {name: "?"}
    settings = {"runs", "ends"} | {name for (name, _), (pattern, _) in REWRITES.items() if pattern.search(title)}
    if not title.isascii():
        settings.add("unicode")
    if not any(map(str.isalnum, title)):
        settings.add("empty")
    yield from ({name: value} for name in sorted(settings) for value in SETTINGS[name])
    yield from _limits(speller, title, slug)


def _treatments(name: str, title: str, slug: str) -> Iterator[str]:
    ancestors = lineage(name)
    for treatment in _LETTER_TREATMENTS if "letters" in ancestors else _SYMBOL_TREATMENTS:
        if "percent" not in treatment or "%" in slug:
            yield treatment
    if "signs" in ancestors:
        yield from ("ascii", "decompose")
    if name == "umlauts":
        yield "german"
    spoken = re.sub("[_.+]", "-", slug.lower())
    for word in _SYMBOL_WORDS.get(name, ()):
        if spoken.count(word) > ENTITY.sub("", title).lower().count(word):
            yield from (f"word:{word}", f"join:{word}")


def _limits(speller: Speller, title: str, slug: str) -> Iterator[dict[str, str]]:
    """Every length limit that would cut the title's whole slug to this one."""
    whole = speller.spell(title)
    if len(slug) < SHORTEST_LIMIT or not whole.startswith(slug):
        return
    yield from ({"length": str(length)} for length in (len(slug), len(slug) + 1))
    if speller.separator and slug.endswith(speller.separator):
        yield {"length": str(len(slug)), "ends": "spaces"}
    elif speller.separator and whole.startswith(slug + speller.separator):
        next_end = (whole + speller.separator).find(speller.separator, len(slug) + 1)
        yield from ({"length": str(length), "cut": "word"} for length in range(len(slug), next_end))
