"""Headers as they stood on the wire, and which of them a proxy passes on."""

from typing import TypeAlias

from envbuild.codecs.text import utf8_or_latin1
from envbuild.names import word_set

Headers: TypeAlias = list[tuple[bytes, bytes]]

_HOP_BY_HOP = word_set(
    "connection keep-alive proxy-authenticate proxy-authorization proxy-connection te trailer transfer-encoding upgrade"
)


def value_of(headers: Headers, wanted: str) -> str:
    """The values of a header as one list, or "" if it is absent."""
    return ", ".join(utf8_or_latin1(value) for name, value in headers if name.decode().lower() == wanted)


def without(headers: Headers, *names: str) -> Headers:
    return [(name, value) for name, value in headers if name.decode().lower() not in names]


def end_to_end(headers: Headers) -> Headers:
    named = [name.strip() for name in value_of(headers, "connection").lower().split(",")]
    # Beside chunks a length means nothing, and the next hop might believe it.
    overruled = ["content-length"] if value_of(headers, "transfer-encoding") else []
    return without(headers, *_HOP_BY_HOP, *named, *overruled)


def with_length(headers: Headers, body: bytes) -> Headers:
    return [*without(headers, "content-length"), (b"content-length", b"%d" % len(body))]
