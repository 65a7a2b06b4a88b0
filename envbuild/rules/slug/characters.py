"""The classes of characters that slug libraries treat alike, and their ASCII spellings."""

import re
import unicodedata
from functools import cache, lru_cache

# Stands in a spelling for a character whose treatment is not known. It is a Unicode noncharacter.
UNKNOWN = "\ufdd0"

ASCII_NAMES = {
    "!": "exclamation", '"': "quote", "#": "hash", "$": "dollar", "%": "percent", "&": "ampersand",
    "'": "apostrophe", "(": "parentheses", ")": "parentheses", "*": "asterisk", "+": "plus", ",": "comma",
    "-": "hyphen", ".": "dot", "/": "slash", ":": "colon", ";": "semicolon", "<": "less", "=": "equals",
    ">": "greater", "?": "question", "@": "at", "[": "brackets", "]": "brackets", "\\": "backslash",
    "^": "caret", "_": "underscore", "`": "backtick", "{": "braces", "}": "braces", "|": "pipe", "~": "tilde",
}  # fmt: skip

# A class with no option of its own is treated as its parent is.
PARENTS: dict[str, str | None] = {
    "punctuation": None,
    **dict.fromkeys(ASCII_NAMES.values(), "punctuation"),
    "space": None,
    "line-breaks": "space",
    "signs": "punctuation",
    **dict.fromkeys(["curly-apostrophe", "curly-quotes", "dashes", "ellipsis", "currency", "emoji"], "signs"),
    **dict.fromkeys(["compatible", "symbols"], "signs"),
    "letters": None,
    **dict.fromkeys(["accents", "alphabets"], "letters"),
    **dict.fromkeys(["diacritics", "umlauts", "tones", "marks", "latin"], "accents"),
    "eszett": "latin",
    "cjk": "alphabets",
}

# Places between letters and digits at which some libraries begin a new word.
JOINTS = {
    "inner-capitals": re.compile("[a-zA-Z][A-Z][a-z]|[a-z][A-Z]"),
    "inner-digits": re.compile("[a-zA-Z][0-9]|[0-9][a-zA-Z]"),
}
_TYPOGRAPHY = {
    **dict.fromkeys("’‘", "curly-apostrophe"),
    **dict.fromkeys("“”„«»", "curly-quotes"),
    **dict.fromkeys("–—", "dashes"),
    "…": "ellipsis",
}
GERMAN = {"ä": "ae", "ö": "oe", "ü": "ue", "Ä": "Ae", "Ö": "Oe", "Ü": "Ue"}
# Transliteration tables agree on these Cyrillic and Greek letters and differ on the rest (щ is shch, sh or sch).
_AGREED_LETTERS = frozenset("абвгдезиклмнопрстуфчшαγδεζικλμνοπρσςτάέίό")
_DISPUTED_LATIN = frozenset("đĐðÐþÞəƏŋŊĸ")
_CURRENCIES = {"€": "EUR"}


@lru_cache(maxsize=4096)
def class_of(character: str) -> str | None:
    """The narrowest class of a character; None for ASCII letters and digits, which every slug keeps."""
    if character.isspace():
        return "line-breaks" if character < " " else "space"
    if character.isascii():
        return None if character.isalnum() else ASCII_NAMES.get(character, "punctuation")
    if character in _TYPOGRAPHY:
        return _TYPOGRAPHY[character]
    category = unicodedata.category(character)
    if category == "Sc":
        return "currency"
    if character >= "\U0001f000" and category in ("So", "Sk", "Cn"):
        return "emoji"
    # Ligatures, full-width forms and ordinals are letters to Unicode, but are missing from most tables.
    if unicodedata.decomposition(character)[:1] == "<":
        return "compatible"
    if category[0] not in "LM" or "\ufe00" <= character <= "\ufe0f":
        return "symbols"
    if character in GERMAN:
        return "umlauts"
    if character == "ß":
        return "eszett"
    if "\u0300" <= character <= "\u036f":
        return "marks"
    if "\u1e00" <= character <= "\u1eff":
        return "tones"
    if unicodedata.normalize("NFD", character)[0].isascii():
        return "diacritics"
    if "LATIN" in unicodedata.name(character, ""):
        return "latin"
    return "cjk" if unicodedata.east_asian_width(character) == "W" else "alphabets"


@cache
def lineage(name: str | None) -> tuple[str, ...]:
    """A class and its ancestors, narrowest first."""
    return (name, *lineage(PARENTS[name])) if name else ()


def classes_in(text: str) -> set[str]:
    """The class of each character of the text, with its ancestors."""
    return {name for character in set(text) for name in lineage(class_of(character))}


def traits_of(text: str) -> set[str]:
    """What a library may stumble on in the text: the narrowest class of each character, and its joints."""
    joints = {name for name, pattern in JOINTS.items() if pattern.search(text)}
    return joints | {name for name in map(class_of, set(text)) if name and name != "space"}


def decompose(character: str) -> str:
    """What is left in ASCII after compatibility decomposition: `é` gives `e`, and `ø` nothing."""
    return unicodedata.normalize("NFKD", character).encode("ascii", "ignore").decode()


def transliterate(character: str) -> str:
    """The ASCII spelling on which transliteration tables agree, or UNKNOWN."""
    from anyascii import anyascii

    if character.isascii():
        return character
    match class_of(character):
        case "latin" if character in _DISPUTED_LATIN:
            return UNKNOWN
        case "alphabets" if character.lower() not in _AGREED_LETTERS:
            return UNKNOWN
        case "cjk" if unicodedata.name(character, "").startswith("CJK"):
            return anyascii(character) + " "
        case "currency":
            return _CURRENCIES.get(character, UNKNOWN)
        case "latin" if character in "ÆŒ":
            return anyascii(character).upper()
        case "emoji":
            return ""
        case "compatible" | "symbols":
            return anyascii(character) if decompose(character).strip() else UNKNOWN
    return anyascii(character)
