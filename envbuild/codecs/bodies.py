"""Decode a body by what its bytes are. The media type is only a hint: captures often have none, or a wrong one."""

import codecs
import json
import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import unquote_to_bytes

import orjson

from envbuild.codecs.text import utf8_or_latin1
from envbuild.decimals import parse_decimal
from envbuild.jsontypes import Json, JsonObject
from envbuild.limits import MAX_JSON_VALUES, MAX_NESTING
from envbuild.wire import NO_BODY, Body, Pairs

FORM = "application/x-www-form-urlencoded"

_SHORT_BODY = 2 * MAX_NESTING  # too short to nest too deeply
_LONG_NUMBER = re.compile(rb"[\d.]{16}")
_BEFORE_A_VALUE = bytes.maketrans(b",[", b"::")
_DELICATE_NUMBER = re.compile(rb":(?=[-\d])(?:-0(?!\.)|[-\d.]{16}|[-\d.]++[eE])")  # which orjson may read otherwise
_XSSI_GUARD = re.compile(r"(?:\)\]\}'?,?|while ?\(1\);|for ?\(;;\);|\{\} ?&&|throw 1; <[^>\n]{0,40}>)\s*")
_OPENS_CONTAINER = re.compile(r"\s*[\[{]")
# `|(?!)` never matches. In early Python 3.11 releases, a possessive group without it can match wrongly.
_LOOKS_LIKE_FORM = re.compile(r"[\w.%\[\]-][\w.%+*$:\[\]-]*=[^\s&=]*(?:&[\w.%+*$:\[\]-]+=[^\s&]*|(?!))*+")
_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)
_CONTROL_BYTES = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_BINARY_TYPES = ("image/", "font/", "audio/", "video/", "application/pdf", "application/zip", "application/wasm")
_PLAIN_JSON = frozenset(f"application/json{each}" for each in ("", "; charset=utf-8", ";charset=UTF-8"))
_MODEST_BODY, _ZERO_OR_TINY = 1024, re.compile(rb"-0(?![.\d])|[eE]-\d{3}")
_AS_PARENTHESES = bytes.maketrans(b"[{]}", b"(())")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))


def decode_body(raw: bytes, content_type: str) -> Body:
    """Decode `raw`. What does not parse stays opaque, as `text` or `binary`; bad content never raises."""
    media_type = media_type_of(content_type)
    if not raw:
        return Body("none", media_type) if media_type else NO_BODY
    if (data := short_json(raw, content_type)) is not None:
        return Body("json", media_type, data, raw)
    if media_type.startswith("multipart/form-data") or (not media_type and raw.startswith(b"--")):
        from envbuild.codecs.multipart import (
            read_parts,  # Its library takes longer to import than the rest of this module.
        )

        if (parts := read_parts(raw, content_type)) is not None:
            return Body("multipart", media_type, group_fields(parts), raw)
    text = _as_text(raw, content_type)
    if text is None:
        return Body("binary", media_type, None, raw)
    guard = _XSSI_GUARD.match(text)
    prefix = guard.group() if guard else ""
    if "json" in media_type or _OPENS_CONTAINER.match(text, len(prefix)):
        try:
            return Body("json", media_type, parse_json(text[len(prefix) :]), raw, prefix)
        except ValueError:
            return Body("text", media_type, text, raw)
    if media_type == FORM or (not media_type and _LOOKS_LIKE_FORM.fullmatch(text)):
        return Body("form", media_type, group_fields(parse_pairs(text)), raw)
    return Body("text", media_type, text, raw)


def short_json(raw: bytes, content_type: str) -> Json:
    """The data of the commonest body of a served call; None for any other.

    orjson is exact here, and refuses what needs more care.
    """
    if len(raw) >= _SHORT_BODY or content_type != "application/json":
        is_modest = len(raw) < _MODEST_BODY and raw.count(b"[") + raw.count(b"{") < MAX_NESTING
        if not is_modest or content_type not in _PLAIN_JSON or _ZERO_OR_TINY.search(raw):
            return None
    if _LONG_NUMBER.search(raw):
        return None
    try:
        return orjson.loads(raw)
    except ValueError:
        return None


@lru_cache(maxsize=256)
def media_type_of(content_type: str) -> str:
    """`text/html` for `Text/HTML; charset=utf-8`."""
    return content_type.partition(";")[0].strip().lower()


def is_binary_type(media_type: str) -> bool:
    return media_type.startswith(_BINARY_TYPES) and not media_type.endswith("xml")


def parse_json(text: str) -> Json:
    """Parse strict JSON with exact numbers. Raises `ValueError`, also for NaN and past the limits."""
    if has_too_many_values(text):
        raise ValueError(f"more than {MAX_JSON_VALUES:,} values")
    if nests_too_deeply(text):
        raise ValueError(f"nested more than {MAX_NESTING} levels deep")
    # orjson gives all documents the same objects for their keys, which makes a long capture smaller and faster to use.
    if not _DELICATE_NUMBER.search(b":" + text.encode("ascii", "replace").translate(_BEFORE_A_VALUE, b" \t\r\n")):
        try:
            return orjson.loads(text.encode())
        except ValueError:
            pass
    try:
        return _DECODER.decode(text)
    except RecursionError:  # Brackets that never close.
        raise ValueError(f"nested more than {MAX_NESTING} levels deep") from None


def has_too_many_values(text: str, start: int = 0) -> bool:
    """Whether JSON text passes `MAX_JSON_VALUES`, judged by its commas and brackets so that nothing is built."""
    return len(text) - start > MAX_JSON_VALUES and sum(text.count(mark, start) for mark in ",[{") > MAX_JSON_VALUES


def nests_too_deeply(text: str) -> bool:
    """Whether JSON text passes `MAX_NESTING`, which keeps every later walk over it within Python's stack."""
    if len(text) <= MAX_NESTING:
        return False
    raw = text.encode("utf-8", "replace")
    if b"\\" in raw:
        raw = raw.replace(b"\\\\", b"").replace(b'\\"', b"")
    skeleton = raw.translate(_AS_PARENTHESES, _NOT_STRUCTURE).replace(b'""', b"")
    brackets = b"".join(skeleton.split(b'"')[::2])
    # Each round strips the innermost level. Working on bytes is several times faster than walking the values.
    for levels_left in range(MAX_NESTING, 0, -1):
        if brackets.count(b"(") <= levels_left:
            return False
        brackets = brackets.replace(b"()", b"")
    return b"(" in brackets


def parse_pairs(encoded: str) -> Pairs:
    """The decoded pairs of a query or form, in order, with repeats and blanks."""
    fields = (field.partition("=") for field in encoded.split("&") if field)
    return tuple([(_unquote(name), _unquote(value)) for name, _, value in fields])


def group_fields(pairs: Iterable[tuple[str, Json]]) -> JsonObject:
    """Each name's value, or the list of its values when the name repeats."""
    values: dict[str, list[Json]] = {}
    for name, value in pairs:
        values.setdefault(name, []).append(value)
    return {name: each[0] if len(each) == 1 else each for name, each in values.items()}


@lru_cache(maxsize=256)
def charset_of(content_type: str) -> str:
    """Python's name for the charset that `content_type` states, or ""."""
    stated = _CHARSET.search(content_type)
    try:
        name = codecs.lookup(stated[1]).name if stated else ""
    except LookupError:
        return ""
    # Python also knows codecs such as `zlib` and `punycode`, which are no charsets.
    return name if name.startswith(("utf", "iso", "cp", "gb", "big5", "euc", "shift", "koi", "mac", "tis")) else ""


def with_utf8_charset(content_type: str) -> str:
    return _CHARSET.sub("charset=utf-8", content_type.replace('"', ""))


def _unquote(text: str) -> str:
    text = text.replace("+", " ")
    return utf8_or_latin1(unquote_to_bytes(text.encode("utf-8", "replace"))) if "%" in text else text


def _as_text(raw: bytes, content_type: str) -> str | None:
    charset = charset_of(content_type)
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and not is_binary_type(media_type_of(content_type)):
        candidates = ["utf-16"]
    elif charset.startswith("utf-16") and b"\0" in raw:
        candidates = [charset]
    elif _CONTROL_BYTES.search(raw, 0, 512):
        return None
    else:
        # Bytes that are valid UTF-8 are almost never anything else, whatever the header says.
        candidates = ["utf-8", charset] if charset and not charset.startswith("utf") else ["utf-8"]
    for encoding in candidates:
        try:
            return raw.decode(encoding).removeprefix("\ufeff")
        except UnicodeError:
            continue
    return None


_DECODER = json.JSONDecoder(parse_float=parse_decimal, parse_constant=parse_decimal)
