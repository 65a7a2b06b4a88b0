"""Typed netstrings, the `LENGTH:PAYLOAD TYPE` records of mitmproxy's flow files."""

from collections.abc import Iterator
from typing import IO, Any

from envbuild.limits import MAX_ENTRY_BYTES, MAX_NESTING, MIB, in_mib

_LENGTH_DIGITS = 12


class BrokenRecordError(Exception):
    """A record cannot be read. The message completes the sentence "the file ..."."""


def read_records(stream: IO[bytes]) -> Iterator[Any | BrokenRecordError]:
    """Each record, or an error for one that is damaged. Raises when the next record cannot be found."""
    offset = 0
    while digits := _read_length(stream, offset):
        length = int(digits) + 1
        if length > MAX_ENTRY_BYTES:
            remaining = length
            while remaining and (passed := len(stream.read(min(remaining, MIB)))):
                remaining -= passed
            if remaining:
                raise BrokenRecordError(f"is cut short in the flow at byte {offset}")
            yield BrokenRecordError(f"holds a flow over the limit of {in_mib(MAX_ENTRY_BYTES)} at byte {offset}")
        else:
            record = stream.read(length)
            if len(record) < length:
                raise BrokenRecordError(f"is cut short in the flow at byte {offset}")
            try:
                yield _decode(record, 0, length - 1, 0)
            except (ValueError, TypeError):
                yield BrokenRecordError(f"is damaged in the flow at byte {offset}")
        offset += len(digits) + 1 + length


def _read_length(stream: IO[bytes], offset: int) -> bytes:
    digits = b""
    while (byte := stream.read(1)).isdigit() and len(digits) < _LENGTH_DIGITS:
        digits += byte
    if digits and byte == b":":
        return digits
    if digits or (byte + stream.read(16)).strip():  # An editor may have added a line break at the end.
        raise BrokenRecordError(f"is damaged at byte {offset}")
    return b""


def _decode(data: bytes, start: int, end: int, depth: int) -> Any:
    """The value whose payload is `data[start:end]`; its type is the byte at `end`."""
    match data[end : end + 1]:
        case b",":
            return data[start:end]
        case b";":
            return data[start:end].decode("utf-8", "replace")
        case b"#":
            return int(data[start:end])
        case b"^":
            return float(data[start:end])
        case b"!":
            return data[start:end] == b"true"
        case b"~":
            return None
        case b"]":
            return _decode_items(data, start, end, depth)
        case b"}":
            items = _decode_items(data, start, end, depth)
            # Files from the days of Python 2 have bytes for keys.
            keys = (key.decode("latin-1") if isinstance(key, bytes) else key for key in items[::2])
            return dict(zip(keys, items[1::2], strict=True))
    raise ValueError("unknown type")


def _decode_items(data: bytes, start: int, end: int, depth: int) -> list[Any]:
    if depth > MAX_NESTING:
        raise ValueError("nested too deeply")
    items = []
    while start < end:
        colon = data.index(b":", start, start + _LENGTH_DIGITS + 1)
        stop = colon + 1 + int(data[start:colon])
        if not colon < stop < end:
            raise ValueError("a length that leaves its container")
        items.append(_decode(data, colon + 1, stop, depth + 1))
        start = stop + 1
    return items
