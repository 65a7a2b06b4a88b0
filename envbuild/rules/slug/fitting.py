"""Narrowing the ways to spell a slug to those that explain every title seen."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from envbuild.rules.slug.characters import ASCII_NAMES, PARENTS, UNKNOWN, classes_in, traits_of
from envbuild.rules.slug.dialects import DIALECTS
from envbuild.rules.slug.likeness import resembles
from envbuild.rules.slug.repair import Pair, explains, repair
from envbuild.rules.slug.speller import SEPARATORS
from envbuild.rules.slug.style import Variant, write_style
from envbuild.rules.slug.tables import filled

_LEAST_USUAL_SHARE = 0.6  # with fewer titles explained, it is more likely no slug at all
# What a library that is none of the dialects often treats unlike the rest of its class.
_OWN_WAYS = frozenset({"apostrophe", "line-breaks", "currency", "compatible"})
# A setting, its value in the survivors, and another value that stays open until a title tells the two apart.
_RIVAL_SETTINGS = [("case", "lower", "keep"), ("case", "keep", "upper-first"), ("separator", "hyphen", "underscore")]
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
    if not all(resembles(title, slug) or not title.isascii() for title, slug in worded):
        return None
    usual, odd = distinct, set[str]()
    while not explains((survivors := _closest(usual))[0].speller, usual):
        # One odd title costs the titles that share its rarest trait, and not the rule.
        blamed = _blamed(survivors[0], usual)
        usual = [pair for pair in usual if blamed.isdisjoint(traits_of(pair[0]))]
        odd |= blamed
        if not blamed or len(usual) < _LEAST_USUAL_SHARE * len(distinct):
            return None
    left_open = {variant: sum(variant.speller.spell(title) != slug for title, slug in usual) for variant in survivors}
    fewest = min(left_open.values())
    if fewest == len(usual) and not any(re.search("[A-Za-z0-9]", title) for title, _ in usual):
        return None
    survivors = _representatives([variant for variant in survivors if left_open[variant] == fewest])
    closed = [each for variant in survivors for each in filled(variant, usual)]
    return write_style(closed, _unsettled(survivors, usual, odd))


def _closest(pairs: Sequence[Pair]) -> list[Variant]:
    basics = _basics(pairs)
    starts = [Variant(dialect).changed(basics) for dialect in DIALECTS]
    return [variant for variant in starts if explains(variant.speller, pairs)] or repair(starts, pairs)


def _blamed(variant: Variant, pairs: Sequence[Pair]) -> set[str]:
    """Of each title that the variant misspells, the traits that the fewest well-spelled titles have."""
    missed = [pair for pair in pairs if not explains(variant.speller, [pair])]
    cleared = Counter(trait for pair in pairs if pair not in missed for trait in traits_of(pair[0]))
    suspects = [traits_of(title) for title, _ in missed]
    if not all(suspects):
        return set()
    return {trait for traits in suspects for trait in traits if cleared[trait] == min(cleared[each] for each in traits)}


def _basics(pairs: Sequence[Pair]) -> dict[str, str]:
    """The separator and the case, which any library lets its caller choose."""
    basics = {}
    slugs = _PERCENT_ENCODED.sub("", " ".join(slug for _, slug in pairs))
    if slugs != slugs.lower():
        titles = " ".join(title for title, _ in pairs)
        raised = any(title[:1].islower() and slug[:1].isupper() for title, slug in pairs)
        is_upper = slugs == slugs.upper() and titles != titles.upper()
        basics["case"] = "upper" if is_upper else "upper-first" if raised else "keep"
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


def _unsettled(survivors: list[Variant], pairs: Sequence[Pair], odd: set[str]) -> dict[str, str]:
    """What applications often set for themselves, so that no dialect may stand in for evidence of it."""
    seen, survivor = classes_in("".join(title for title, _ in pairs)), survivors[0]
    unseen = {"ampersand", "accents" if "letters" in seen else "letters"} - seen | odd
    if survivor.changes - _basics(pairs).items():
        # No dialect is this library, so the closest one's tables are not its tables.
        worded = {name for name, value in survivor.speller.options.items() if value.startswith(("word:", "join:"))}
        unseen |= (worded & PARENTS.keys() | _OWN_WAYS) - seen
    for joint, name in (("inner-capitals", "camel"), ("inner-digits", "digits")):
        # Few applications split words, so a dialect that does must show it.
        splits = all(each.speller.options[name] != "keep" for each in survivors)
        if splits and explains(survivor.changed({"camel": "keep", "digits": "keep"}).speller, pairs):
            unseen.add(joint)
    unsettled = {"unseen": ",".join(sorted(unseen))} if unseen else {}
    for name, usual, other in _RIVAL_SETTINGS:
        if survivor.speller.options[name] == usual and explains(survivor.changed({name: other}).speller, pairs):
            unsettled[name] = f"{usual},{other}"
    return unsettled
