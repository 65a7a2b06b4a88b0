"""Reach the text under a body's bytes, and put changed text back under the same compression and charset."""

import codecs
import gzip
import sys
import zlib
from collections.abc import Callable

import brotli

from envbuild.codecs.compression import GZIP_MAGIC, decompress
from envbuild.limits import MAX_BODY_BYTES

_MAGIC = {GZIP_MAGIC: "gzip", b"\x28\xb5\x2f\xfd": "zstd", b"\x78\x9c": "deflate"}
_UTF16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def rewrite_bytes(raw: bytes, content_encoding: str, rewrite: Callable[[str], str]) -> bytes:
    """`raw` itself if `rewrite` changes nothing. Raises `TooLargeError`."""
    evident = next((coding for magic, coding in _MAGIC.items() if raw.startswith(magic)), "")
    for coding in filter(None, (content_encoding.lower(), evident)):
        if (plain := decompress(raw, coding, MAX_BODY_BYTES)) is not None:
            new = _rewrite_text(plain, rewrite)
            return raw if new is plain else _compress(new, coding)
    return _rewrite_text(raw, rewrite)


def _rewrite_text(raw: bytes, rewrite: Callable[[str], str]) -> bytes:
    is_wide = raw[:2] in _UTF16 and len(raw) % 2 == 0
    charset, errors = (_UTF16[raw[:2]], "surrogatepass") if is_wide else ("utf-8", "surrogateescape")
    old = raw.decode(charset, errors)
    new = rewrite(old)
    return raw if new == old else new.encode(charset, errors)


def _compress(plain: bytes, content_encoding: str) -> bytes:
    for coding in map(str.strip, content_encoding.split(",")):
        if coding in ("gzip", "x-gzip"):
            plain = gzip.compress(plain, 6, mtime=0)
        elif coding == "deflate":
            plain = zlib.compress(plain)
        elif coding == "br":
            plain = brotli.compress(plain, quality=5)
        elif coding == "zstd":
            plain = _zstd(plain)
    return plain


def _zstd(plain: bytes) -> bytes:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    return zstd.compress(plain)
