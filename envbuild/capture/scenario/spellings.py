"""The ways in which one secret can be spelt on the wire."""

import base64
import html
import json
import re
from collections.abc import Iterator
from html.entities import codepoint2name
from urllib.parse import quote, quote_plus

# Shorter values would match by chance once shifted into base64; longer ones would be slow to compile.
_BASE64_FROM = 8
_PATTERN_UP_TO = 4096


def to_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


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
        others = {json.dumps(trimmed)[1:-1], html.escape(trimmed), quote(to_bytes(trimmed), safe="")}
        self._literals = {*map(to_bytes, standard_spellings(secret) | others), *_base64_cores(to_bytes(trimmed))}
        # Encoders disagree on which characters they escape, so each character may take any of its forms.
        self._mixed = None
        if len(trimmed) <= _PATTERN_UP_TO and not (trimmed.isascii() and trimmed.isalnum()):
            self._mixed = re.compile(b"".join(map(_character_pattern, trimmed)))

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


def _character_pattern(character: str) -> bytes:
    if character.isascii() and character.isalnum():
        return character.encode()
    code, units = ord(character), character.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    backslash = r"(?:\\{1,2}|%5C)"
    escapes = [
        "".join(f"%(?:25)?{byte:02x}" for byte in to_bytes(character)),
        "".join(f"{backslash}u{unit}" for unit in units),
        f"&#0*{code};",
        f"&#x0*{code:x};",
        *([f"&{codepoint2name[code]};"] if code in codepoint2name else []),
        *{
            " ": [r"\+", "%2B"],
            "'": ["&apos;", r"\\'", "''"],
            "/": [r"\\/", "%5C%2F"],
            '"': [r'\\{1,3}"', "%5C%22"],
            "\\": [r"\\\\", "%5C%5C"],
            "\n": [r"\\n", "\r\n", "%0D%0A"],
            "\r": [r"\\r"],
            "\t": [r"\\t"],
        }.get(character, []),
    ]
    return b"(?:(?i:%b)|%b)" % ("|".join(escapes).encode(), re.escape(to_bytes(character)))
