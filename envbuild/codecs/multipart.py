"""The parts of a `multipart/form-data` body."""

import logging
import re

from python_multipart.multipart import MultipartParser, parse_options_header

from envbuild.codecs.text import utf8_or_latin1
from envbuild.jsontypes import Json

# The library logs each malformed body, which would otherwise reach stderr.
logging.getLogger("python_multipart").addHandler(logging.NullHandler())

_FIRST_BOUNDARY = re.compile(rb"\s*--([^\r\n]{1,200})(\r?\n)")


def read_parts(raw: bytes, content_type: str) -> list[tuple[str, Json]] | None:
    """Each part's name with its text, or with a description of its file. None if the body is malformed."""
    collector = _collected(raw, content_type)
    return collector.parts if collector else None


def read_files(raw: bytes) -> dict[str, list[bytes]]:
    """The bytes of the files that are sent under each name. None are given of a body whose line ends were rewritten."""
    opening = _FIRST_BOUNDARY.match(raw)
    collector = _collected(raw, "") if opening and opening[2] == b"\r\n" else None
    return {name: list(map(bytes, contents)) for name, contents in collector.files.items()} if collector else {}


def filename_in(disposition: bytes) -> str:
    return utf8_or_latin1(parse_options_header(disposition)[1].get(b"filename", b""))


def _collected(raw: bytes, content_type: str) -> "_Collector | None":
    # The body's own first line outranks the header, which a capture may have lost or rewritten.
    opening = _FIRST_BOUNDARY.match(raw)
    collector = _Collector()
    try:
        boundary = opening[1] if opening else parse_options_header(content_type)[1].get(b"boundary")
        if not boundary:
            return None
        if raw.strip() == b"--" + boundary and boundary.endswith(b"--"):
            return collector  # A form without fields is its closing line alone.
        if opening and opening[2] == b"\n":
            raw = raw.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
        collector.parser(boundary).write(raw)
    except ValueError:
        return None
    return collector if collector.complete else None


class _Collector:
    def __init__(self) -> None:
        self.parts: list[tuple[str, Json]] = []
        self.files: dict[str, list[bytearray]] = {}
        self.complete = False
        self._headers: dict[bytes, bytes] = {}
        self._name, self._value, self._content = bytearray(), bytearray(), bytearray()

    def parser(self, boundary: bytes) -> MultipartParser:
        return MultipartParser(
            boundary,
            {
                "on_header_field": lambda data, start, end: self._name.extend(data[start:end]),
                "on_header_value": lambda data, start, end: self._value.extend(data[start:end]),
                "on_part_data": lambda data, start, end: self._content.extend(data[start:end]),
                "on_header_end": self._end_header,
                "on_part_end": self._end_part,
                "on_end": self._end,
            },
        )

    def _end_header(self) -> None:
        self._headers[bytes(self._name).lower()] = bytes(self._value)
        self._name.clear()
        self._value.clear()

    def _end_part(self) -> None:
        _, options = parse_options_header(self._headers.get(b"content-disposition"))
        name = utf8_or_latin1(options.get(b"name", b""))
        value: Json
        if b"filename" in options:
            self.files.setdefault(name, []).append(self._content)
            value = {
                "filename": utf8_or_latin1(options[b"filename"]),
                "content_type": utf8_or_latin1(self._headers.get(b"content-type", b"")),
                "size": len(self._content),
            }
        else:
            value = utf8_or_latin1(bytes(self._content))
        self.parts.append((name, value))
        self._headers.clear()
        self._content = bytearray()

    def _end(self) -> None:
        self.complete = True
