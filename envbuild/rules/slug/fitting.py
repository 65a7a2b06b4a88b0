"""Narrowing the ways to spell a slug to those that explain every title seen."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from envbuild.rules.slug.characters import LETTER_CLASSES, UNKNOWN, class_of, lineage
from envbuild.rules.slug.dialects import DIALECTS
from envbuild.rules.slug.likeness import SHORTEST_LIMIT, resembles
from envbuild.rules.slug.speller import ENTITY, REWRITES, SEPARATORS, SETTINGS, Speller
from envbuild.rules.slug.style import Variant, write_style

Pair = tuple[str, str]

_MOST_CHANGES = 8
_BEAM = 6
_SYMBOL_TREATMENTS = ("drop", "split", "keep", "percent")
_LETTER_TREATMENTS = ("ascii", "decompose", "keep", "drop", "split", "percent", "lower-percent")
_SYMBOL_WORDS = {
    "ampersand": ("and", "und", "et", "y", "e", "en", "och", "og", "i", "amp"),
    "at": ("at",),
    "percent": ("percent",),
    "plus": ("plus",),
    "dollar": ("dollar", "usd"),
    "hash": ("sharp", "hash", "number"),
    "less": ("less",),
    "greater": ("greater",),
    "pipe": ("or",),
    "equals": ("equals",),
    "asterisk": ("star",),
    "slash": ("slash",),
    "dot": ("dot",),
}


def fit(pairs: Sequence[Pair]) -> str | None:
    """The style of every way to spell that explains all `(title, slug)` pairs, or None when there is none."""
    distinct = sorted(set(pairs), key=lambda pair: (len(pair[0]), pair))
    if not any(slug for _, slug in distinct) or len(dict(distinct)) < len(distinct):
        return None
    if not all(resembles(title, slug) for title, slug in distinct if slug and _has_letters(slug)):
        return None
    basics = _basics(distinct)
    starts = [Variant(dialect).changed(basics) for dialect in DIALECTS]
    survivors = [variant for variant in starts if _explains(variant.speller, distinct)]
    survivors = survivors or _repair(starts, distinct)
    return write_style(survivors, _unsettled(survivors, distinct)) if survivors else None


def _has_letters(slug: str) -> bool:
    return any(character.isalnum() for character in re.sub("%[0-9A-Fa-f]{2}", "", slug))


def _basics(pairs: Sequence[Pair]) -> dict[str, str]:
    """The separator and the case, which any library lets its caller choose."""
    basics = {}
    slugs = re.sub("%[0-9A-Fa-f]{2}", "", " ".join(slug for _, slug in pairs))
    if slugs != slugs.lower():
        titles = " ".join(title for title, _ in pairs)
        basics["case"] = "upper" if slugs == slugs.upper() and titles != titles.upper() else "keep"
    spaced = [(title, slug) for title, slug in pairs if re.search("[A-Za-z0-9] [A-Za-z0-9]", title)] or pairs
    added = {
        name: sum(slug.count(mark) > title.count(mark) for title, slug in spaced)
        for name, mark in SEPARATORS.items()
        if mark
    }
    separator = max(added, key=added.__getitem__)
    if not added[separator] and spaced is not pairs:
        separator = "none"
    return basics if separator == "hyphen" else basics | {"separator": separator}


def _matches(spelled: str, slug: str) -> bool:
    return spelled == slug or (UNKNOWN in spelled and _open_pattern(spelled).fullmatch(slug) is not None)


@lru_cache(maxsize=1024)
def _open_pattern(spelled: str) -> re.Pattern[str]:
    """Matches the slugs that `spelled` may stand for. Separators beside an open character may collapse."""
    pieces = re.split(f"([-_.+]*{UNKNOWN}[-_.+{UNKNOWN}]*)", spelled)
    return re.compile("".join(f".{{0,{12 * len(p)}}}" if UNKNOWN in p else re.escape(p) for p in pieces))


def _explains(speller: Speller, pairs: Sequence[Pair]) -> bool:
    return all(_matches(speller.spell(title), slug) for title, slug in pairs)


def _misses(speller: Speller, pairs: Sequence[Pair]) -> tuple[int, list[Pair]]:
    """How many edits the speller is from the slugs, and the pairs that it misspells."""
    from rapidfuzz.distance import Indel

    edits, missed = 0, []
    for title, slug in pairs:
        spelled = speller.spell(title)
        if not _matches(spelled, slug):
            edits += Indel.distance(spelled, slug)
            missed.append((title, slug))
    return edits, missed


def _repair(starts: Sequence[Variant], pairs: Sequence[Pair]) -> list[Variant]:
    """The variants that explain the pairs with the fewest changes to a dialect, found by a beam search."""
    misses = {variant: _misses(variant.speller, pairs) for variant in starts}
    frontier = list(starts)
    for _ in range(_MOST_CHANGES):
        frontier.sort(key=lambda variant: misses[variant][0])
        closer = []
        for variant in frontier[:_BEAM]:
            edits, missed = misses[variant]
            for candidate in _improvements(variant, missed[:2]):
                if candidate not in misses:
                    misses[candidate] = _misses(candidate.speller, pairs)
                    if misses[candidate][0] < edits:
                        closer.append(candidate)
        if found := [variant for variant in closer if not misses[variant][1]]:
            return sorted(found, key=lambda variant: (list(DIALECTS).index(variant.dialect), sorted(variant.changes)))
        frontier = closer
    return []


def _improvements(variant: Variant, missed: Sequence[Pair]) -> Iterator[Variant]:
    """The single changes that bring the variant closer to one of these pairs."""
    for pair in missed:
        edits = _misses(variant.speller, [pair])[0]
        for change in _changes(variant.speller, *pair):
            candidate = variant.changed(change)
            if _misses(candidate.speller, [pair])[0] < edits:
                yield candidate


def _changes(speller: Speller, title: str, slug: str) -> Iterator[dict[str, str]]:
    for name in sorted({name for character in set(title) for name in lineage(class_of(character))} - {"space"}):
        treatments = _LETTER_TREATMENTS if name in LETTER_CLASSES else _SYMBOL_TREATMENTS
        yield from ({name: treatment} for treatment in treatments if "percent" not in treatment or "%" in slug)
        for word in _SYMBOL_WORDS.get(name, ()):
            if slug.lower().count(word) > ENTITY.sub("", title).lower().count(word):
                yield from ({name: f"word:{word}"}, {name: f"join:{word}"})
        if name == "umlauts":
            yield {name: "german"}
    settings = {"runs", "ends"} | {name for (name, _), (pattern, _) in REWRITES.items() if pattern.search(title)}
    yield from ({name: value} for name in sorted(settings) for value in SETTINGS[name])
    yield from _limits(speller, title, slug)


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


def _unsettled(survivors: Sequence[Variant], pairs: Sequence[Pair]) -> dict[str, str]:
    """What applications often set for themselves, so that no dialect may stand in for evidence of it."""
    unsettled = {}
    titles = "".join(title for title, _ in pairs)
    seen = {class_of(character) for character in set(titles)}
    if "ampersand" not in seen:
        unsettled["ampersand"] = "?"
    if not seen & {"accents", "umlauts"}:
        unsettled |= dict.fromkeys(_open_letter_classes(survivors, seen), "?")
    for name, usual, other in (("case", "lower", "keep"), ("separator", "hyphen", "underscore")):
        speller = survivors[0].speller
        if speller.options[name] == usual and _explains(survivors[0].changed({name: other}).speller, pairs):
            unsettled[name] = f"{usual},{other}"
    return unsettled


def _open_letter_classes(survivors: Sequence[Variant], seen: set[str | None]) -> set[str]:
    if "latin" in seen:
        return set()
    return {name for name in LETTER_CLASSES - seen if any(name in variant.speller.options for variant in survivors)}
