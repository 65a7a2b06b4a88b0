"""Narrowing the ways to spell a slug to those that explain every title seen."""

import re
from collections.abc import Sequence
from functools import lru_cache

from envbuild.rules.slug.characters import ASCII_NAMES, UNKNOWN, classes_in
from envbuild.rules.slug.dialects import DIALECTS
from envbuild.rules.slug.likeness import resembles
from envbuild.rules.slug.repair import Pair, explains, repair
from envbuild.rules.slug.speller import SEPARATORS
from envbuild.rules.slug.style import Variant, write_style

_PERCENT_ENCODED = re.compile("%[0-9A-Fa-f]{2}")
_JOINT = re.compile("([a-z0-9]{1,2}) (?=([a-z0-9]{1,2}))")
# A title for each class of characters in each position, and for each setting.
_PROBES = [
    *(
        shape.replace("X", character)
        for character in [*ASCII_NAMES, *"\t’“–…€🚀♥™éüế\u0301øßм東"]
        for shape in ("aXb", "a X b", "aX b", "Xa", "aX")
    ),
    *("a  b", " a ", "a &amp; b", "<i>a</i>", "aB", "a1", "AB1", "1,000", "it's", "???"),
    *("word " * count + "end" for count in (*range(3, 26), 30, 40, 60, 100)),
]


def fit(pairs: Sequence[Pair]) -> str | None:
    """The style of every way to spell that explains all `(title, slug)` pairs, or None when there is none."""
    distinct = sorted(set(pairs), key=lambda pair: (len(pair[0]), pair))
    worded = [(title, slug) for title, slug in distinct if any(map(str.isalnum, title))]
    if not any(slug for _, slug in worded) or len(dict(distinct)) < len(distinct):
        return None
    if not all(resembles(title, slug) or (not slug and not title.isascii()) for title, slug in worded):
        return None
    basics = _basics(distinct)
    starts = [Variant(dialect).changed(basics) for dialect in DIALECTS]
    survivors = [variant for variant in starts if explains(variant.speller, distinct)] or repair(starts, distinct)
    if not survivors:
        return None
    left_open = {
        variant: sum(variant.speller.spell(title) != slug for title, slug in distinct) for variant in survivors
    }
    fewest = min(left_open.values())
    if fewest == len(distinct) and not any(re.search("[A-Za-z0-9]", title) for title, _ in distinct):
        return None
    survivors = [variant for variant in survivors if left_open[variant] == fewest]
    return write_style(_representatives(survivors), _unsettled(survivors[0], distinct))


def _basics(pairs: Sequence[Pair]) -> dict[str, str]:
    """The separator and the case, which any library lets its caller choose."""
    basics = {}
    slugs = _PERCENT_ENCODED.sub("", " ".join(slug for _, slug in pairs))
    if slugs != slugs.lower():
        titles = " ".join(title for title, _ in pairs)
        basics["case"] = "upper" if slugs == slugs.upper() and titles != titles.upper() else "keep"
    separator = _separator(pairs)
    return basics if separator == "hyphen" else basics | {"separator": separator}


def _separator(pairs: Sequence[Pair]) -> str:
    """The mark that most often joins the words of the titles or, where none has two, that the slugs add."""
    joints = [(joint, slug.lower()) for title, slug in pairs for joint in _JOINT.findall(title.lower())]
    votes = {
        name: (
            sum(before + mark + after in slug for (before, after), slug in joints),
            sum(slug.count(mark) > title.count(mark) for title, slug in pairs if mark),
        )
        for name, mark in SEPARATORS.items()
    }
    return max(votes, key=votes.__getitem__)


def _representatives(survivors: list[Variant]) -> list[Variant]:
    """A few survivors that disagree wherever any two do, so that the style stays short enough to read."""
    if len(survivors) <= 2:
        return survivors
    first, *others = survivors
    usual = _probe_spellings(first)
    disputes = {
        variant: {
            index
            for index, (ours, theirs) in enumerate(zip(usual, _probe_spellings(variant), strict=True))
            if ours != theirs and UNKNOWN not in ours
        }
        for variant in others
    }
    chosen, uncovered = {first}, set().union(*disputes.values())
    while uncovered:
        widest = max(others, key=lambda variant: len(disputes[variant] & uncovered))
        chosen.add(widest)
        uncovered -= disputes[widest]
    # The limits at both ends of a range are kept, because no probe falls between every two.
    limited = [variant for variant in survivors if "length" in dict(variant.changes)]
    if limited:
        chosen |= {pick(limited, key=lambda variant: int(dict(variant.changes)["length"])) for pick in (min, max)}
    return [variant for variant in survivors if variant in chosen]


@lru_cache(maxsize=256)
def _probe_spellings(variant: Variant) -> list[str]:
    return list(map(variant.speller.spell, _PROBES))


def _unsettled(survivor: Variant, pairs: Sequence[Pair]) -> dict[str, str]:
    """What applications often set for themselves, so that no dialect may stand in for evidence of it."""
    seen = classes_in("".join(title for title, _ in pairs))
    unseen = {"ampersand", "accents" if "letters" in seen else "letters"} - seen
    unsettled = {"unseen": ",".join(sorted(unseen))} if unseen else {}
    for name, usual, other in (("case", "lower", "keep"), ("separator", "hyphen", "underscore")):
        if survivor.speller.options[name] == usual and explains(survivor.changed({name: other}).speller, pairs):
            unsettled[name] = f"{usual},{other}"
    return unsettled
