"""Spelling one title under one complete set of options."""

import html
import re
import unicodedata
from collections.abc import Callable, Mapping
from functools import lru_cache

from envbuild.rules.slug.characters import GERMAN, UNKNOWN, class_of, decompose, lineage, transliterate

SEPARATORS = {"hyphen": "-", "underscore": "_", "dot": ".", "plus": "+", "none": ""}
# The first value of each is its default.
SETTINGS = {
    "separator": tuple(SEPARATORS),
    "case": ("lower", "keep", "upper", "upper-first"),
    "runs": ("collapse", "keep", "spaces", "gaps"),
    "ends": ("trim", "keep", "spaces", "underscores"),
    "entities": ("keep", "decode", "drop"),
    "tags": ("keep", "drop"),
    "camel": ("keep", "split"),
    "digits": ("keep", "split", "acronyms"),
    "thousands": ("keep", "join"),
    "contractions": ("keep", "join"),
    "unicode": ("keep", "compose"),
    "empty": ("keep", "?"),
    "cut": ("anywhere", "word"),
}
TREATMENTS = ("drop", "split", "keep", "ascii", "decompose", "german", "percent", "lower-percent")
DEFAULTS = {name: values[0] for name, values in SETTINGS.items()} | {
    "space": "split",
    "hyphen": "split",
    "punctuation": "split",
    "letters": "ascii",
}

ENTITY = re.compile(r"&(?:[A-Za-z][A-Za-z0-9]{1,30}|#\d{1,7}|#[xX][0-9A-Fa-f]{1,6});")
TAG = re.compile(r"</?[A-Za-z][^<>]*>")
# The settings that rewrite the title before its characters are spelled: (setting, value) to (pattern, replacement).
REWRITES: dict[tuple[str, str], tuple[re.Pattern[str], str | Callable[[re.Match[str]], str]]] = {
    ("tags", "drop"): (TAG, ""),
    ("entities", "drop"): (ENTITY, ""),
    ("thousands", "join"): (re.compile(r"(?<=\d),(?=\d)"), ""),
    ("contractions", "join"): (re.compile(r"(?<=[^\W_])['’](?=[st](?:\s|$))"), ""),
    # Libraries differ on the plural of an acronym: `APIs` is `apis` or `ap-is`.
    ("camel", "split"): (
        re.compile(r"(?<=[A-Z])(?=[A-Z]s\b)()|(?<=[a-zß-ÿ])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])"),
        lambda boundary: UNKNOWN if boundary.lastindex else " ",
    ),
    ("digits", "acronyms"): (re.compile(r"(?<=[A-Z]{2})(?=\d)|(?<=\d)(?=[A-Z])"), " "),
    ("digits", "split"): (re.compile(r"(?<=[A-Za-z])(?=\d)|(?<=\d)(?!(?:st|nd|rd|th)\b)(?=[A-Za-z])"), " "),
    ("runs", "spaces"): (re.compile(r"\s+"), " "),
}
_GAP = "\ufdd1"
_GAPS = re.compile(f"{_GAP}+")

Options = frozenset[tuple[str, str]]


class Speller(dict[int, str]):
    """Spells titles. It is its own `str.translate` table, filled as characters are met."""

    def __init__(self, options: Mapping[str, str]) -> None:
        self.options = DEFAULTS | dict(options)
        self.separator = SEPARATORS[self.options["separator"]]
        self._rewrites = [rewrite for (name, value), rewrite in REWRITES.items() if self.options[name] == value]

    def spell(self, title: str) -> str:
        """The slug, with UNKNOWN in place of each character that these options leave open."""
        options, separator = self.options, self.separator
        if options["entities"] == "decode":
            title = ENTITY.sub(lambda entity: html.unescape(entity[0]), title)
        if options["unicode"] == "compose":
            title = unicodedata.normalize("NFKC", title)
        for pattern, replacement in self._rewrites:
            title = pattern.sub(replacement, title)
        if options["ends"] != "keep":
            title = title.strip()
        if options["case"] == "upper-first":
            title = title[:1].upper() + title[1:]
        slug = title.translate(self)
        if options["runs"] == "gaps":
            slug = _GAPS.sub(_GAP, slug)
        slug = slug.replace(_GAP, separator)
        if options["runs"] == "collapse" and separator:
            while separator * 2 in slug:
                slug = slug.replace(separator * 2, separator)
        slug = self._trim(slug)
        if not slug and options["empty"] == "?":
            return UNKNOWN * 4
        return self._shorten(slug, int(options["length"])) if "length" in options else slug

    def treatment(self, character: str) -> str:
        names = (character.lower(), *lineage(class_of(character)))
        return next((self.options[name] for name in names if name in self.options), "keep")

    def _trim(self, slug: str) -> str:
        ends = self.options["ends"]
        if ends in ("keep", "spaces"):
            return slug
        return slug.strip(self.separator + ("_" if ends == "underscores" else ""))

    def _shorten(self, slug: str, length: int) -> str:
        if len(slug) <= length:
            return slug
        if UNKNOWN in slug:
            # Where the cut falls depends on the length of what is unknown.
            return slug[: min(slug.index(UNKNOWN), length)] + UNKNOWN * length
        if self.options["cut"] == "word" and self.separator and self.separator in slug[: length + 1]:
            return slug[: length + 1].rpartition(self.separator)[0]
        return self._trim(slug[:length])

    def _cased(self, text: str) -> str:
        case = self.options["case"]
        return text.lower() if case == "lower" else text.upper() if case == "upper" else text

    def __missing__(self, code: int) -> str:
        self[code] = spelling = self._spell_character(chr(code))
        return spelling

    def _spell_character(self, character: str) -> str:
        if character == UNKNOWN:
            return UNKNOWN
        treatment, _, word = self.treatment(character).partition(":")
        match treatment:
            case "drop":
                return ""
            case "split":
                return self.separator if character == "-" else _GAP
            case "word":
                return _GAP + self._cased(word).replace("-", _GAP) + _GAP
            case "join":
                return self._cased(word).replace("-", _GAP)
            case "percent" | "lower-percent":
                encoded = "".join(f"%{byte:02X}" for byte in self._cased(character).encode(errors="surrogatepass"))
                return encoded if treatment == "percent" else encoded.lower()
            case "ascii" | "german" | "decompose" if not character.isascii():
                return _in_ascii(character, treatment).translate(self)
            case "?":
                return UNKNOWN
        # The lower case of `İ` is a letter and a combining mark.
        cased = self._cased(character)
        return cased[0] + cased[1:].translate(self)


def _in_ascii(character: str, treatment: str) -> str:
    if treatment == "decompose":
        return decompose(character)
    if treatment == "german" and character in GERMAN:
        return GERMAN[character]
    return "" if unicodedata.combining(character) else transliterate(character)


@lru_cache(maxsize=4096)
def speller_for(options: Options) -> Speller:
    return Speller(dict(options))
