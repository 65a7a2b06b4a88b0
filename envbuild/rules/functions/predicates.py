"""Questions that filters and guards ask."""

import fnmatch
import re
from collections import Counter

from envbuild.decimals import parse_decimal
from envbuild.jsontypes import Json
from envbuild.rules import clock, patterns
from envbuild.rules.functions.registry import function
from envbuild.rules.scope import Scope
from envbuild.rules.values import ABSENT, NUMBERS, UNKNOWN, Ref, as_list, as_text, kind_of

TRUTHS = {"True": "true", "False": "false", "1": "true", "0": "false"}
# Applications' engines differ on intricate patterns, and those are the ones that backtrack.
_REPEATED_GROUP = re.compile(r"\)[*+{]")
_MOST_REPEATS, _LONGEST_SEARCHED = 2, 500


@function
def has(scope: Scope, value: Json) -> Json:
    """Whether the value is there at all, even as null."""
    return value is not ABSENT


@function
def kind(scope: Scope, value: Json) -> Json:
    """`string`, `number`, `boolean`, `array`, `object`, `null` or `absent`."""
    return kind_of(value)


def as_named(scope: Scope, held: Json) -> Json:
    """A query names a linked entity by any of its keys or names."""
    refs = [each for each in as_list(held) if type(each) is Ref]
    if not refs:
        return held
    names = [
        *scope.world.keys(refs[0].type),
        *(name for name in ("slug", "name") if name in scope.world.fields(refs[0].type)),
    ]
    return [scope.world.get(ref, name) for ref in refs for name in names]


def _found(held: Json, wanted: Json) -> list[bool]:
    texts = {as_text(each) for each in (held if type(held) is list else [held])}
    asked = [as_text(each) for each in as_list(wanted)]
    if type(held) is bool:
        asked = [TRUTHS.get(each, each) for each in asked]
    elif type(wanted) is str and "," in wanted and wanted not in texts:
        asked = wanted.split(",")
    return [each in texts for each in asked]


@function
def matches(scope: Scope, held: Json, wanted: Json) -> Json:
    """Whether the value, or an item of it, is one of those wanted (a list, or text with commas)."""
    return any(_found(as_named(scope, held), wanted))


@function
def matches_all(scope: Scope, held: Json, wanted: Json) -> Json:
    """Whether the list holds everything wanted."""
    return all(_found(held, wanted))


@function
def selects(scope: Scope, held: Json, wanted: Json, sign: str) -> Json:
    """Whether a map has the entry that is written as its name, the sign and its value."""
    return type(held) is dict and any(f"{name}{sign}{as_text(value)}" == wanted for name, value in held.items())


@function
def contains(scope: Scope, held: Json, wanted: Json, case: str = "any") -> Json:
    """Whether the text, or an item of it, holds the wanted text; in `any` case or in the `same`."""
    fold = str.lower if case == "any" else str
    text = as_text(wanted)
    if any(fold(text) in fold(each) for each in as_list(as_named(scope, held)) if type(each) is str):
        return True
    # Many searches hand the text to SQL as it is, where `%` and `_` stand for anything.
    return UNKNOWN if ("%" in text or "_" in text) and like(scope, held, f"%{text}%") else False


@function
def like(scope: Scope, held: Json, pattern: Json, wildcard: str = "%", case: str = "any") -> Json:
    """Whether the text fits a SQL `LIKE` pattern, or one with another wildcard; in `any` case or in the `same`."""
    fold = str.lower if case == "any" else str
    escaped = re.sub(r"[*?\[]", r"[\g<0>]", fold(pattern.replace(wildcard, "%")))
    texts = (fold(each) for each in as_list(as_named(scope, held)) if type(each) is str)
    return any(_fits_wildcards(each, escaped.replace("%", "*").replace("_", "?")) for each in texts)


def _fits_wildcards(text: str, pattern: str) -> bool:
    """`fnmatch` takes up to the product of their lengths, so only long ones need the time limit."""
    if len(pattern) <= _LONGEST_SEARCHED and len(pattern) * len(text) <= 1_000_000:
        return fnmatch.fnmatchcase(text, pattern)
    if len(pattern) > patterns.MAX_SIZE:
        raise ValueError("the pattern is too long")
    return patterns.fullmatch(fnmatch.translate(pattern), text)


@function
def starts(scope: Scope, held: Json, wanted: Json) -> Json:
    """Whether the text begins with the wanted text, in any case."""
    return type(held) is str and held.lower().startswith(as_text(wanted).lower())


@function
def ends(scope: Scope, held: Json, wanted: Json) -> Json:
    """Whether the text ends with the wanted text, in any case."""
    return type(held) is str and held.lower().endswith(as_text(wanted).lower())


@function
def mentions(scope: Scope, texts: Json, wanted: Json, by: str = "phrase") -> Json:
    """Whether a search finds the wanted text in any of the texts: as a `phrase`, or by its `terms` or whole `words`."""
    held = [each for text in texts for each in as_list(text)]
    known = "\n".join(each.lower() for each in held if type(each) is str)
    terms = as_text(wanted).lower().split()
    if by == "words":
        found = set(re.findall(r"\w+", " ".join(terms))) <= set(re.findall(r"\w+", known))
    else:
        found = all(term in known for term in terms) or contains(scope, known, wanted)
        if found and by == "phrase" and " ".join(terms) not in known:
            return UNKNOWN  # Many searches take each term by itself.
    return found or (UNKNOWN if UNKNOWN in held else found)


@function
def finds(scope: Scope, held: Json, pattern: Json, case: str = "same") -> Json:
    """Whether a sent regular expression is found in the text; unknown for one that could take long."""
    if len(pattern) > _LONGEST_SEARCHED or _REPEATED_GROUP.search(pattern):
        return UNKNOWN
    plain = re.sub(r"\\Q(.*?)\\E", lambda found: re.escape(found[1]), pattern)
    if len(re.findall(r"[*+?{|]", pattern)) > _MOST_REPEATS or patterns.flaw(plain):
        return UNKNOWN
    texts = [each for each in as_list(held) if type(each) is str]
    if any(len(each) > _LONGEST_SEARCHED for each in texts):
        return UNKNOWN
    return any(patterns.search(plain, each, re.I * (case == "any")) for each in texts)


@function
def member(scope: Scope, linked: Json, name: str) -> Json:
    """A field of a linked entity, or of each of several; unknown if its type has no such field."""
    held = [scope.world.get(ref, name) if name in scope.world.fields(ref.type) else UNKNOWN for ref in as_list(linked)]
    return UNKNOWN if UNKNOWN in held else held if type(linked) is list else next(iter(held), None)


@function
def beside(scope: Scope, shown: Json, name: str, values: Json) -> Json:
    """Each of a list of objects with a member set to its own of the values, as an edge holds its cursor."""
    return [each | {name: value} for each, value in zip(shown, values, strict=True)]


@function
def tally(scope: Scope, values: Json) -> Json:
    """How often each value occurs, as an object."""
    return dict(Counter(as_text(item) for each in values for item in as_list(each)))


@function
def add_up(scope: Scope, values: Json) -> Json:
    """The sum of the numbers in a list."""
    return round(sum(each for each in values if each), 9)


@function
def fits(scope: Scope, value: Json, pattern: str) -> Json:
    """Whether the whole text fits a regular expression."""
    try:
        return type(value) is str and patterns.fullmatch(pattern, value, re.DOTALL)
    except ValueError:
        return UNKNOWN


@function
def measure(scope: Scope, value: Json) -> Json:
    """A number or a time as a number, for comparing; null for anything else."""
    if type(value) is not str:
        return value if type(value) in NUMBERS else None
    try:
        return parse_decimal(value)
    except ValueError:
        return parsed[0] if (parsed := clock.parse(value)) else None
