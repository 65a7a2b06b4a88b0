"""Turn a body as a file holds it into a `Body`, telling empty from unknown and whole from damaged."""

import re
from dataclasses import dataclass

from envbuild import limits
from envbuild.capture.readers.containers import expands_too_far
from envbuild.capture.readers.exchange import Payload, as_size, from_base64
from envbuild.codecs.bodies import (
    charset_of,
    decode_body,
    has_too_many_values,
    is_binary_type,
    media_type_of,
    nests_too_deeply,
    with_utf8_charset,
)
from envbuild.codecs.compression import GZIP_MAGIC, TooLargeError, decompress
from envbuild.jsontypes import Json
from envbuild.wire import Body

# Warning codes for a body that is there but cannot be used.
CUT_SHORT = "body-cut-short"
DAMAGED = "body-damaged"
TOO_LARGE = "body-too-large"
TOO_DEEP = "body-too-deep"
OVER_SCENARIO_LIMIT = "body-over-scenario-limit"
MISSING_FILE = "body-file-missing"

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0e-\x1a]")
_BEYOND_LATIN1 = re.compile(r"[^\x00-\xff]")
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")
_LAST_TAG = re.compile(rb"</(?:html|body)>|</svg>\s*$", re.IGNORECASE)
_FIREFOX_LIMIT = 1024 * 1024
_NO_TYPE = ("x-unknown", "undefined", "null")


@dataclass(slots=True)
class Content:
    """A body's plain bytes. `raw` is None when they are unknown, and `flaw` says why if the file did hold some."""

    raw: bytes | None
    content_type: str
    flaw: str = ""
    still_encoded: bool = False


class BodyDecoder:
    """Decodes the bodies of one capture. Equal bodies share one `Body`, so polling costs no memory."""

    def __init__(self) -> None:
        self._bodies: dict[tuple[bytes, str], Body] = {}
        self._packed = self._expanded = 0

    def content(self, payload: Payload, headers: dict[str, str]) -> Content:
        content_type = headers.get("content-type") or payload.content_type
        if content_type in _NO_TYPE:
            content_type = ""
        held = payload.content
        if payload.flaw or held is None:
            return Content(None, content_type, payload.flaw)
        if not held:
            sent = payload.size > 0 or (as_size(headers.get("content-length")) > 0)
            # An empty body still has a length on the wire once it is compressed.
            empty = not sent or (payload.size <= 0 and "content-encoding" in headers and _is_tiny(headers))
            return Content(b"" if empty else None, content_type)
        if len(held) > limits.MAX_BODY_BYTES:
            return Content(None, content_type, TOO_LARGE)
        if isinstance(held, str):
            if not _is_one_character_a_byte(held, content_type, headers):
                return _from_text(held, content_type, payload.size)
            held = held.encode("latin-1")
        return self._decompressed(held, content_type, headers.get("content-encoding"))

    def body(self, content: Content, declared_size: int) -> Body:
        """The decoded body; an unknown one, with `content.flaw` set, if decoding shows that it cannot be used."""
        if content.raw is None:
            return Body("unknown", media_type_of(content.content_type))
        key = (content.raw, content.content_type)
        body = self._bodies.get(key)
        if body is None:
            body = self._bodies[key] = decode_body(*key)
        if body.kind in ("text", "binary", "form") and not content.still_encoded:
            unparsed_json = body.kind == "text" and "json" in body.media_type
            if is_cut_short(content, declared_size) or (unparsed_json and declared_size > len(body.raw)):
                content.flaw = CUT_SHORT
            elif body.kind == "text" and body.data[:1] in "[{" and has_too_many_values(body.data):
                content.flaw = TOO_LARGE
            elif unparsed_json and nests_too_deeply(body.data):
                content.flaw = TOO_DEEP
        return Body("unknown", body.media_type) if content.flaw else body

    def _decompressed(self, raw: bytes, content_type: str, coding: str | None) -> Content:
        if not coding:
            # Without a header value only a type that cannot be gzip shows that the gzip is a content coding.
            coded = coding is not None or any(mark in content_type for mark in ("json", "text/"))
            if not (coded and raw.startswith(GZIP_MAGIC)):
                return Content(raw, content_type)
            coding = "gzip"
        try:
            if expands_too_far(self._packed, self._expanded + limits.MAX_BODY_BYTES):
                plain = decompress(raw, coding, min(limits.MAX_BODY_BYTES, len(raw) * limits.MAX_EXPANSION_RATIO))
            else:
                plain = decompress(raw, coding, limits.MAX_BODY_BYTES)
        except TooLargeError:
            self._expanded += limits.MAX_BODY_BYTES
            return Content(None, content_type, TOO_LARGE)
        if plain is None:  # Usually the producer has decompressed it already.
            return Content(raw, content_type, still_encoded="gzip" in coding and raw.startswith(GZIP_MAGIC))
        self._packed += len(raw)
        self._expanded += len(plain)
        return Content(plain, content_type)


def base64_payload(text: Json) -> Payload:
    try:
        return Payload(from_base64(text)) if isinstance(text, str) else Payload(flaw=DAMAGED)
    except ValueError:
        return Payload(flaw=DAMAGED)


def is_cut_short(content: Content, declared_size: int) -> bool:
    """Sizes often disagree a little with the text, by line endings or charset, so only a wide gap counts."""
    raw = content.raw or b""
    held = len(raw)
    if declared_size <= held or not held or _LAST_TAG.search(raw[-512:]):
        return False
    at_firefox_limit = any(0 <= held - limit < limit // 50 for limit in (_FIREFOX_LIMIT, _FIREFOX_LIMIT * 3 // 4))
    return declared_size > held * 1.25 + 128 or (at_firefox_limit and declared_size > held + 1024)


def _is_tiny(headers: dict[str, str]) -> bool:
    return as_size(headers.get("content-length")) <= 20  # gzip of nothing


def _is_one_character_a_byte(text: str, content_type: str, headers: dict[str, str]) -> bool:
    """Some producers store binary content as Latin-1 text."""
    binary = text.startswith("\x1f\x8b") or is_binary_type(media_type_of(content_type))
    upload = content_type.startswith("multipart/") and as_size(headers.get("content-length")) == len(text)
    return (binary or upload) and not _BEYOND_LATIN1.search(text)


def _from_text(text: str, content_type: str, declared_size: int) -> Content:
    # A lone surrogate becomes its JSON escape, which is what stood on the wire.
    raw = text.encode("utf-8", "backslashreplace")
    if len(raw) == len(text):
        return Content(raw, content_type)
    media_type = media_type_of(content_type)
    if media_type.startswith("multipart/"):  # Its files are often mangled, and only their names are used.
        return Content(raw, content_type)
    if b"\\udc" in raw and _UNDECODED_BYTE.search(text):
        return Content(None, content_type, DAMAGED)
    if "\ufffd" in text:
        # U+FFFD takes three bytes, so where it replaced one the text outgrows the size it was sent with.
        grew = 0 < declared_size < len(raw)
        if grew or is_binary_type(media_type) or _CONTROL_CHARACTERS.search(text, 0, 4096):
            return Content(None, content_type, DAMAGED)
    if charset_of(content_type) not in ("", "utf-8"):
        content_type = with_utf8_charset(content_type)
    return Content(raw, content_type)
