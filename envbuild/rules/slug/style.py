"""The text of a slug style: `DIALECT OPTION=VALUE... | DIALECT ...; OPTION=VALUE...`.

Each part between bars is one surviving way to spell. Options after the semicolon hold for all of them.
"""

import html
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import product

from envbuild.rules.near_match import unknown_word
from envbuild.rules.slug.characters import JOINTS, PARENTS, UNKNOWN, classes_in, traits_of
from envbuild.rules.slug.dialects import DEFAULT_DIALECT, DIALECTS
from envbuild.rules.slug.speller import SETTINGS, TREATMENTS, Options, Speller, speller_for

_MOST_SPELLINGS = 4096
_WORD = re.compile(r"(?:word|join):\w+(?:-\w+)*")


@dataclass(frozen=True)
class Variant:
    """A dialect with some of its options changed."""

    dialect: str
    changes: Options = frozenset()

    def changed(self, changes: Mapping[str, str]) -> "Variant":
        return Variant(self.dialect, frozenset((dict(self.changes) | dict(changes)).items()))

    @cached_property
    def speller(self) -> Speller:
        return speller_for(frozenset((_dialect_options(self.dialect) | dict(self.changes)).items()))


def apply(source: str, style: str = "") -> str | None:
    """The slug of `source`, or None where the style's survivors disagree or leave one of its characters open."""
    spellers, unseen = _read_style(style)
    if unseen and not unseen.isdisjoint(classes_in(source + _decoded_letters(source)) | traits_of(source)):
        return None
    slugs = {speller.spell(source) for speller in spellers}
    slug = slugs.pop()
    return None if slugs or UNKNOWN in slug else slug


def _decoded_letters(source: str) -> str:
    return html.unescape(source) if "&" in source else ""


def write_style(variants: Sequence[Variant], unsettled: Mapping[str, str]) -> str:
    shared = frozenset.intersection(*(variant.changes for variant in variants))
    parts = dict.fromkeys(f"{variant.dialect} {_write(variant.changes - shared)}".strip() for variant in variants)
    common = _write(frozenset((dict(shared) | dict(unsettled)).items()))
    return " | ".join(parts) + (f"; {common}" if common else "")


def _write(options: Options) -> str:
    return " ".join(f"{name}={value}" for name, value in sorted(options))


@lru_cache(maxsize=512)
def _read_style(style: str) -> tuple[list[Speller], frozenset[str]]:
    survivors, _, shared = style.partition(";")
    common = _read_options(shared.split())
    unseen: frozenset[str] = frozenset()
    spellers: list[Speller] = []
    for survivor in survivors.split("|"):
        words = survivor.split()
        if not words and "|" in survivors:
            raise ValueError(f"slug style {style!r} has nothing on one side of a '|'")
        dialect = words.pop(0) if words and "=" not in words[0] else DEFAULT_DIALECT
        if dialect not in DIALECTS:
            raise unknown_word("slug dialect", dialect, DIALECTS)
        options = _read_options(words) | common
        if "unseen" in options:
            unseen |= set(options.pop("unseen").split(","))
        for values in product(*(value.split(",") for value in options.values())):
            if len(spellers) >= _MOST_SPELLINGS:
                raise ValueError(f"a slug style stands for more than {_MOST_SPELLINGS:,} ways to spell")
            spellers.append(Variant(dialect, frozenset(zip(options, values, strict=True))).speller)
    return spellers, unseen


@cache
def _dialect_options(dialect: str) -> dict[str, str]:
    return _read_options(DIALECTS[dialect].split())


def _read_options(words: Sequence[str]) -> dict[str, str]:
    options = {}
    for word in words:
        name, equals, values = word.partition("=")
        if not equals:
            raise ValueError(f"slug option {word!r} has no value: write it as NAME=VALUE, such as case=lower")
        for value in values.split(","):
            _check_option(name, value)
        options[name] = values
    return options


def _check_option(name: str, value: str) -> None:
    if name == "length":
        if not re.fullmatch(r"[1-9][0-9]{0,5}", value):
            raise ValueError(f"slug length {value!r} is not a positive whole number")
    elif name == "unseen":
        if value not in PARENTS and value not in JOINTS:
            raise unknown_word("class of characters", value, [*PARENTS, *JOINTS])
    elif name in SETTINGS:
        if value not in SETTINGS[name]:
            raise unknown_word(f"value of slug option {name}:", value, SETTINGS[name])
    elif name not in PARENTS and (len(name) != 1 or name.isascii()):
        raise unknown_word("slug option", name, [*SETTINGS, *PARENTS, "length", "unseen"])
    elif value != "?" and value not in TREATMENTS and not _WORD.fullmatch(value):
        raise unknown_word(f"value of slug option {name}:", value, [*TREATMENTS, "word:and", "join:and", "?"])
