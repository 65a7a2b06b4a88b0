"""Undo a `Content-Encoding` without letting a small body become a huge one."""

import sys
import zlib

import brotli

GZIP_MAGIC = b"\x1f\x8b"


class TooLargeError(Exception):
    """Data passes the limit that it was read under."""


def decompress(raw: bytes, content_encoding: str, limit: int) -> bytes | None:
    """The bytes under the named codings, or None if `raw` is not coded so. Raises `TooLargeError` past `limit`."""
    for coding in reversed(content_encoding.lower().split(",")[:4]):
        plain = _undo(raw, coding.strip(), limit)
        if plain is None:
            return None
        raw = plain
    return raw


def _undo(raw: bytes, coding: str, limit: int) -> bytes | None:
    match coding:
        case "" | "identity":
            return raw
        case "gzip" | "x-gzip":
            return _inflate(raw, 16 + zlib.MAX_WBITS, limit)
        case "deflate":  # Servers send it both with and without the zlib wrapper.
            wrapped = _inflate(raw, zlib.MAX_WBITS, limit)
            return _inflate(raw, -zlib.MAX_WBITS, limit) if wrapped is None else wrapped
        case "br":
            return _unbrotli(raw, limit)
        case "zstd":
            return _unzstd(raw, limit)
    return None


def _inflate(raw: bytes, window_bits: int, limit: int) -> bytes | None:
    inflater = zlib.decompressobj(window_bits)
    try:
        plain = inflater.decompress(raw, limit + 1)
    except zlib.error:
        return None
    _check(len(plain), limit)
    return plain if inflater.eof and not inflater.unused_data.strip(b"\0\r\n") else None


def _unbrotli(raw: bytes, limit: int) -> bytes | None:
    decompressor = brotli.Decompressor()
    try:
        plain: bytes = decompressor.process(raw, output_buffer_limit=limit + 1)
    except brotli.error:
        return None
    _check(len(plain), limit)
    return plain if decompressor.is_finished() else None


def _unzstd(raw: bytes, limit: int) -> bytes | None:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    decompressor = zstd.ZstdDecompressor()
    try:
        plain = decompressor.decompress(raw, limit + 1)
    except zstd.ZstdError:
        return None
    _check(len(plain), limit)
    return plain if decompressor.eof and not decompressor.unused_data else None


def _check(size: int, limit: int) -> None:
    if size > limit:
        raise TooLargeError
