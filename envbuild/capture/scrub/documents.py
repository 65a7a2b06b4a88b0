"""Load the whole of a capture file as plain data, and write that data back in the file's own format."""

import base64
import gzip
import io
import json
import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePath, PurePosixPath

import yaml

from envbuild import decimals
from envbuild.capture.readers.containers import Source, open_sources
from envbuild.capture.readers.detect import NotACaptureError, detect_format
from envbuild.capture.readers.exchange import as_object, as_text
from envbuild.capture.readers.tnetstring import BrokenRecordError, read_records
from envbuild.capture.readers.wiremock_sets import body_file, mappings_in, read_body_file
from envbuild.codecs.compression import TooLargeError
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json, JsonObject
from envbuild.limits import MAX_BODY_BYTES, in_mib
from envbuild.safe_yaml import load_yaml, represent_decimal

_DECODER = json.JSONDecoder(strict=False)
_INDENT = re.compile(r"\s*[{\[]\r?\n([ \t]*)")
_JSON_LINES = ("playwright-trace", "imprint-stream")
_TRACE_SUFFIXES = (".trace", ".network", ".stacks")


class DamagedError(EnvbuildError):
    """What cannot be parsed cannot be shown to be free of secrets, so it is not written again."""

    def __init__(self, label: str, cause: str) -> None:
        super().__init__(f"cannot scrub {label}: it {cause}", "export the capture again, or cut it at a whole entry")


@dataclass(slots=True)
class Document:
    name: str  # inside a zip archive, else ""
    data: Json
    dump: Callable[[Json], bytes]


@dataclass(slots=True)
class Package:
    """A file's documents and, for an archive, its other members."""

    path: Path
    container: str
    documents: list[Document] = field(default_factory=list)
    members: dict[str, bytes] = field(default_factory=dict)
    inlined: set[PurePath] = field(default_factory=set)  # WireMock's body files, which are now in their mappings
    beside: Callable[[str], bytes | None] = lambda name: None

    def packed(self) -> bytes:
        written = {document.name: document.dump(document.data) for document in self.documents}
        if self.container != "zip":
            return gzip.compress(written[""], 6, mtime=0) if self.container else written[""]
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, content in (written | self.members).items():
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
        return buffer.getvalue()


def load_package(path: Path) -> Package:
    with open_sources(path) as sources:
        package = Package(path, sources[0].container if sources else "zip")
        if package.container != "zip":
            package.documents.append(_load(sources[0], detect_format(sources[0]), package))
            package.beside = partial(_attachment, sources[0], sources[0].attachment)
            return package
        for source in sources:
            if format := _format_of_member(source):
                package.documents.append(_load(source, format, package))
            else:
                with source.open() as stream:
                    package.members[source.member] = stream.read()
        package.members = {
            name: each for name, each in package.members.items() if PurePosixPath(name) not in package.inlined
        }
        return package


def _attachment(source: Source, read: Callable[[str], bytes | None], name: str) -> bytes | None:
    try:
        return read(name)
    except TooLargeError:
        raise DamagedError(source.label, f"names a body over the limit of {in_mib(MAX_BODY_BYTES)}") from None


def _format_of_member(source: Source) -> str | None:
    if source.member.endswith(_TRACE_SUFFIXES):
        return "playwright-trace"
    # A body is named by its digest, and stays a body even if it reads like a capture.
    if re.search(r"(?:\A|/)[0-9a-f]{40}\b", source.member):
        return None
    try:
        return detect_format(source)
    except NotACaptureError:
        return None


def _load(source: Source, format: str, package: Package) -> Document:
    if format == "mitmproxy":
        return Document(source.member, _flows(source), lambda flows: b"".join(map(_tnetstring, flows)))
    with source.open_text() as file:
        text = file.read()
    if format in _JSON_LINES:
        return Document(source.member, _lines(text, source.label), _dump_lines)
    if format == "cassette" and not text.lstrip().startswith("{"):
        return Document(source.member, load_yaml(text, source.label, drop_tags=True), _dump_yaml)
    indent = _INDENT.match(text)
    data = _json(text, source.label)
    if format == "wiremock":
        for mapping in mappings_in(data):
            _inline_body(source, as_object(mapping.get("response")), package)
    return Document(source.member, data, partial(_dump_json, indent=indent[1] if indent else None))


def _inline_body(source: Source, response: JsonObject, package: Package) -> None:
    """A scrubbed mapping must be whole without `__files`, since it may be written anywhere."""
    name = as_text(response.get("bodyFileName"))
    file, content = body_file(source, name), _attachment(source, partial(read_body_file, source), name)
    if file is None or content is None:
        return
    package.inlined.add(file)
    del response["bodyFileName"]
    try:
        response["body"] = content.decode()
    except UnicodeDecodeError:
        response["base64Body"] = base64.b64encode(content).decode()


def _json(text: str, label: str, first_line: int = 1) -> Json:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise DamagedError(label, f"is cut short or not valid JSON at line {first_line + error.lineno - 1}") from None
    except (ValueError, RecursionError):
        raise DamagedError(label, "holds JSON that is nested too deeply or a number that is too long") from None


def _lines(text: str, label: str) -> list[Json]:
    *whole, last = text.split("\n")
    lines = [_json(line, label, number) for number, line in enumerate(whole, 1) if line.strip()]
    try:
        return [*lines, _json(last, label)]
    except DamagedError:  # A recorder that is killed leaves half a line, which may hold half a secret.
        return lines


def _flows(source: Source) -> list[Json]:
    flows = []
    with source.open() as stream:
        try:
            for flow in read_records(stream):
                if isinstance(flow, BrokenRecordError):
                    raise flow
                flows.append(flow)
        except BrokenRecordError as error:
            raise DamagedError(source.label, str(error)) from None
    return flows


def _dump_json(data: Json, indent: str | None = None) -> bytes:
    separators = (",", ":" if indent is None else ": ")
    text = json.dumps(data, ensure_ascii=False, indent=indent, separators=separators)
    return f"{text}\n".encode("utf-8", "backslashreplace")


def _dump_lines(lines: list[Json]) -> bytes:
    return b"".join(map(_dump_json, lines))


class _Dumper(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):  # type: ignore[misc]
    """Our own, so that the representer below does not reach other users of the library."""


_Dumper.add_representer(decimals.LongDecimal, represent_decimal)


def _dump_yaml(data: Json) -> bytes:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False).encode()


def _tnetstring(value: Json) -> bytes:
    match value:
        case None:
            payload, mark = b"", b"~"
        case bool():
            payload, mark = str(value).lower().encode(), b"!"
        case int() | float():
            payload, mark = repr(value).encode(), b"#" if isinstance(value, int) else b"^"
        case str():
            payload, mark = value.encode("utf-8", "replace"), b";"
        case bytes():
            payload, mark = value, b","
        case dict():
            payload, mark = b"".join(_tnetstring(each) for pair in value.items() for each in pair), b"}"
        case _:
            payload, mark = b"".join(map(_tnetstring, value)), b"]"
    return b"%d:%s%s" % (len(payload), payload, mark)
