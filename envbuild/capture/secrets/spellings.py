"""The ways in which URLs, JSON and HTML spell a character, one inside another to any depth."""

import base64
import html
import json
import re
from collections.abc import Iterator
from functools import lru_cache
from html.entities import html5
from urllib.parse import quote, quote_plus, unquote

from envbuild.codecs.text import to_bytes

_JSON_ESCAPE = re.compile(r"\\(?:u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|[\\\"'/nrt])")
_CONTROL = {"n": "\n", "r": "\r", "t": "\t"}
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z]{2,8});")
_ENDS_IN_ESCAPE = re.compile(r"(?:%(?:25)*[0-9A-Fa-f]{2}|\\[nrt]|\\u[0-9A-Fa-f]{4}|\\x[0-9A-Fa-f]{2})\Z")
_LONGEST_SPELLING = 40
# Spellings that may as well be two characters, which only a pattern of the whole text can tell.
_DOUBLED = {"'": "|''", "\n": "|\r\n|(?i:%0D%0A)"}
# Shorter values would match by chance once shifted into base64; longer ones would be slow to compile.
_BASE64_FROM = 8
_PATTERN_UP_TO = 4096


def unescape_json(text: str) -> str:
    return _JSON_ESCAPE.sub(lambda match: _json_character(match[0]), text) if "\\" in text else text


@lru_cache(maxsize=4096)
def _json_character(escape: str) -> str:
    if escape[1] not in "ux":
        return _CONTROL.get(escape[1], escape[1])
    try:
        return bytes.fromhex(re.sub(r"\\[ux]", "", escape).zfill(4)).decode("utf-16-be", "surrogatepass")
    except ValueError:
        return escape


def unescape_html(text: str) -> str:
    # Only whole entities: `html.unescape` also reads the `&copy` of `?a=1&copy=2`.
    return _ENTITY.sub(lambda match: _html_character(match[0]), text) if "&" in text else text


_html_character = lru_cache(maxsize=4096)(html.unescape)


def unescape_url(text: str) -> str:
    return unquote(text, errors="surrogateescape")


def common_spellings(text: str) -> list[str]:
    """The text as the usual encoders write the whole of it."""
    escaped, encoded = json.dumps(text)[1:-1], quote(to_bytes(text), safe="")
    in_urls = [encoded, percent_encode(text), quote_plus(to_bytes(text))]
    other_case = [re.sub(r"%..|(?<=\\u)....", lambda code: code[0].swapcase(), each) for each in (encoded, escaped)]
    entities = [html.escape(text), text.encode("ascii", "xmlcharrefreplace").decode()]
    in_json = [escaped, json.dumps(text, ensure_ascii=False)[1:-1]]
    return list(dict.fromkeys([text, *in_json, *in_urls, *other_case, *entities]))


def percent_encode(text: str) -> str:
    """As JavaScript's `encodeURIComponent`."""
    return quote(to_bytes(text), safe="!*'()")


def standard_spellings(secret: str) -> set[str]:
    """Raw, percent-encoded, form-encoded and JSON-escaped; also trimmed, as `fetch` sends a header."""
    return {
        spelling
        for text in {secret, secret.strip(" \t")} - {""}
        for spelling in (
            text,
            percent_encode(text),
            quote_plus(to_bytes(text), safe="*").replace("~", "%7E"),
            json.dumps(text, ensure_ascii=False)[1:-1],
        )
    }


class Spellings:
    """Finds one secret in bytes."""

    def __init__(self, secret: str) -> None:
        trimmed = secret.strip(" \t") or secret
        whole = standard_spellings(secret).union(common_spellings(trimmed))
        self._literals = {*map(to_bytes, whole), *_base64_cores(to_bytes(trimmed))}
        # Encoders disagree on which characters they escape, so each character may take any of its forms.
        self._mixed = None
        if len(trimmed) <= _PATTERN_UP_TO and not (trimmed.isascii() and trimmed.isalnum()):
            self._mixed = re.compile(to_bytes(_pattern_of(trimmed)))

    def spans(self, data: bytes) -> Iterator[tuple[int, int]]:
        for literal in self._literals:
            start = data.find(literal)
            while start >= 0:
                yield start, start + len(literal)
                start = data.find(literal, start + len(literal))
        if self._mixed:
            yield from (match.span() for match in self._mixed.finditer(data))


def _base64_cores(secret: bytes) -> Iterator[bytes]:
    """The characters that the secret alone decides, at each of the three offsets it can have in base64."""
    if len(secret) < _BASE64_FROM:
        return
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        yield encode(secret)
        for offset in range(3):
            yield encode(bytes(offset) + secret)[(offset * 8 + 5) // 6 : (offset + len(secret)) * 8 // 6]


def is_word_start(text: str, position: int) -> bool:
    """Whether no letter or digit precedes, apart from the end of an escape such as `%20`."""
    if not position or not text[position - 1].isalnum():
        return True
    return bool(_ENDS_IN_ESCAPE.search(text, max(0, position - 9), position))


def spelled_like(substitute: str, value: str, written: str) -> str:
    """The substitute with its punctuation escaped as that of `value` is in `written`."""
    if written == value or substitute.isalnum():
        return substitute
    spellings = {each: quote(each, safe="") for each in "+/="} if "%" in written else {}
    position = 0
    for each in value:
        end = position + 1 if each.isascii() and each.isalnum() else spelled_from(written, position, each)
        if end < 0:
            break
        spellings[each], position = written[position:end], end
    return "".join(spellings.get(each, each) for each in substitute)


def spelled_from(text: str, start: int, character: str) -> int:
    """Where a spelling of the character that begins at `start` ends, or -1."""
    match = _patterns(character)[0].match(text, start)
    return match.end() if match else -1


def spelled_until(text: str, end: int, character: str) -> int:
    """Where a spelling of the character that stops at `end` begins, or -1."""
    match = _patterns(character)[1].search(text, max(0, end - _LONGEST_SPELLING), end)
    return match.start() if match else -1


@lru_cache(maxsize=256)
def any_spelling(*texts: str) -> re.Pattern[str]:
    """The texts in a row, each in a group. Slow to make, but it can tell whose backslash is whose."""
    return re.compile("".join(f"({_pattern_of(text)})" for text in texts))


def _pattern_of(text: str) -> str:
    def spelled(each: str) -> str:
        return f"(?:{_patterns(each)[0].pattern}{_DOUBLED.get(each, '')})"

    return "".join(each if each.isascii() and each.isalnum() else spelled(each) for each in text)


@lru_cache(maxsize=4096)
def _patterns(character: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    # A form writes a space as `+`, and we cannot always tell which of the two was meant.
    spelling = "|".join(map(_spellings, "+ " if character in "+ " else character))
    return re.compile(spelling), re.compile(f"(?:{spelling})\\Z")


def _spellings(character: str) -> str:
    code, slash = ord(character), r"(?:\\|%(?:25)*5[cC])"
    utf8 = character.encode("utf-8", "surrogateescape" if 0xDC80 <= code <= 0xDCFF else "surrogatepass")
    percent = "".join(f"%(?:25)*{byte:02x}" for byte in utf8)
    units = character.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    entities = "|".join([f"#0*{code}", f"#x0*{code:x}", *_entity_names().get(character, ())])
    escapes = [
        percent,
        "".join(f"{slash}{{1,16}}u{unit}" for unit in units),
        rf"(?:&|\\{{1,16}}u0026)(?:amp;)*(?:{entities});",
    ]
    if code < 256:
        escapes += [f"%{code:02x}", f"{slash}{{1,16}}x{code:02x}"]
    escapes += [f"{slash}{{1,16}}{letter}" for letter, control in _CONTROL.items() if control == character]
    spelling = f"(?i:{'|'.join(escapes)})|{re.escape(character)}"
    if character == "\\":
        return f"{slash}{{4}}|{slash}{{2}}|{spelling}"
    if character in "\"'/":
        return f"{slash}{{0,15}}(?:{spelling})"
    return spelling


@lru_cache(maxsize=1)
def _entity_names() -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for name, character in html5.items():
        if name.endswith(";"):
            names.setdefault(character, []).append(name[:-1])
    return names
