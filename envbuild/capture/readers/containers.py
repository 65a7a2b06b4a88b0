"""Open what a capture is packed in (nothing, gzip or zip) and find the bodies that are stored beside it."""

import codecs
import gzip
import io
import os
import posixpath
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, Any

from envbuild.codecs.compression import GZIP_MAGIC, TooLargeError
from envbuild.errors import EnvbuildError
from envbuild.limits import EXPANSION_ALLOWANCE_BYTES, MAX_ARCHIVE_MEMBERS, MAX_BODY_BYTES, MAX_EXPANSION_RATIO, in_mib

_ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
# zipfile raises RuntimeError for an encrypted member, and ValueError for impossible offsets and names.
_DAMAGE = (OSError, EOFError, zlib.error, zipfile.BadZipFile, RuntimeError, ValueError)


@dataclass(frozen=True, slots=True)
class Source:
    """One document that may be a capture: a file, the content of a gzip file, or a member of a zip archive."""

    path: Path
    container: str  # "", "gzip" or "zip"
    member: str  # its name inside a zip archive, else ""
    open: Callable[[], IO[bytes]]  # from the start, as often as needed; damaged packing reads as an early end
    read_under: Callable[[PurePath, str], bytes | None]  # a file in a folder, or None; raises `TooLargeError`

    @property
    def place(self) -> PurePath:
        """Where it lies: in its archive, or else on the disk."""
        return PurePosixPath(self.member) if self.member else Path(os.path.abspath(self.path))

    def attachment(self, name: str) -> bytes | None:
        """A file beside it, or None. Raises `TooLargeError`."""
        return self.read_under(self.place.parent, name)

    @property
    def label(self) -> str:
        return f"{self.path} ({self.member})" if self.member else str(self.path)

    def open_text(self) -> IO[str]:
        """The document as text, without a BOM. Bytes that are not UTF-8 become lone surrogates, so they show."""
        with self.open() as stream:
            encoding = text_encoding(stream.read(4))
        return io.TextIOWrapper(self.open(), encoding, errors="surrogateescape" if "8" in encoding else "replace")


def text_encoding(head: bytes) -> str:
    """The encoding of a JSON or YAML document that starts with these four bytes."""
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    zeros = [byte == 0 for byte in head[:4]]
    if zeros == [False, True, False, True]:
        return "utf-16-le"
    return "utf-16-be" if zeros == [True, False, True, False] else "utf-8-sig"


@contextmanager
def open_sources(path: Path) -> Iterator[list[Source]]:
    """The documents in a file: one, or every member of a zip archive by name. Raises `EnvbuildError`."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise EnvbuildError(f"cannot read {path}: it is not a regular file", "name a capture file")
        with path.open("rb") as file:
            magic = file.read(4)
        if magic.startswith(_ZIP_MAGIC):
            with _open_archive(path) as archive:
                yield _Archive(path, archive).sources()
        elif magic.startswith(GZIP_MAGIC):
            yield [Source(path, "gzip", "", partial(_open_gzip, path), _read_under)]
        else:
            yield [Source(path, "", "", lambda: path.open("rb"), _read_under)]
    except FileNotFoundError:
        raise EnvbuildError(f"cannot read {path}: there is no such file or folder", "check the path") from None
    except OSError as error:
        raise EnvbuildError(f"cannot read {path}: {error.strerror}", "check the path and its permissions") from None


def expands_too_far(packed: int, expanded: int) -> bool:
    return expanded > EXPANSION_ALLOWANCE_BYTES + MAX_EXPANSION_RATIO * packed


def _expansion_error(path: Path) -> EnvbuildError:
    limit = f"{in_mib(EXPANSION_ALLOWANCE_BYTES)} plus {MAX_EXPANSION_RATIO} times its packed size"
    message = f"cannot read {path}: it decompresses past the limit of {limit}"
    return EnvbuildError(message, "if you trust the file, unpack it yourself and name the result")


def _read_under(parent: PurePath, name: str) -> bytes | None:
    try:
        folder = Path(parent).resolve()
        file = (folder / name.replace("\\", "/")).resolve()
        if not file.is_relative_to(folder) or not file.is_file():
            return None
        if file.stat().st_size > MAX_BODY_BYTES:
            raise TooLargeError
        return file.read_bytes()
    except (OSError, ValueError, RuntimeError):  # RuntimeError is a loop of links.
        return None


class _Unpacked(io.RawIOBase):
    """Decompressed bytes that end early where the packing is damaged, so that a reader keeps what came before."""

    def __init__(self, stream: Any, packed: IO[bytes] | None, path: Path) -> None:
        self._stream, self._packed, self._path = stream, packed, path
        self._expanded = 0
        self._broken = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = b"" if self._broken else self._stream.read1(len(buffer))
        except _DAMAGE:
            self._broken = True
            return 0
        self._expanded += len(data)
        if self._packed and expands_too_far(self._packed.tell(), self._expanded):
            raise _expansion_error(self._path)
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        self._stream.close()
        if self._packed:
            self._packed.close()
        super().close()


def _open_gzip(path: Path) -> IO[bytes]:
    packed = path.open("rb")
    return io.BufferedReader(_Unpacked(gzip.GzipFile(fileobj=packed), packed, path))


def _open_archive(path: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(path)
    except _DAMAGE:
        message = f"cannot read {path}: the zip archive is damaged or cut short"
        raise EnvbuildError(message, "save it again; Playwright finishes an archive when its context closes") from None


class _Archive:
    def __init__(self, path: Path, archive: zipfile.ZipFile) -> None:
        self._path, self._archive = path, archive
        listed = archive.infolist()
        if len(listed) > MAX_ARCHIVE_MEMBERS:
            message = f"cannot read {path}: its {len(listed):,} members pass the limit of {MAX_ARCHIVE_MEMBERS:,}"
            raise EnvbuildError(message, "unpack it yourself and name the capture inside")
        if expands_too_far(path.stat().st_size, sum(member.file_size for member in listed)):
            raise _expansion_error(path)
        # zipfile bounds how much one read expands for these two methods only.
        methods = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        if any(member.flag_bits & 1 or member.compress_type not in methods for member in listed):
            message = f"cannot read {path}: the zip archive is encrypted, or packed by a method other than deflate"
            raise EnvbuildError(message, "unpack it yourself and name the capture inside")
        self._packed = self._expanded = 0
        self._members = {member.filename.replace("\\", "/"): member for member in listed}

    def sources(self) -> list[Source]:
        return [
            Source(self._path, "zip", name, partial(self._open, name), self._read_under)
            for name in sorted(self._members)
            if not name.endswith("/")
        ]

    def _open(self, name: str) -> IO[bytes]:
        try:
            return io.BufferedReader(_Unpacked(self._archive.open(self._members[name]), None, self._path))
        except _DAMAGE:
            return io.BytesIO()

    def _read_under(self, parent: PurePath, name: str) -> bytes | None:
        member = self._members.get(posixpath.normpath(posixpath.join(parent.as_posix(), name)))
        if member is None:
            return None
        # Any number of entries may name one member, so each reading counts.
        packed, expanded = self._packed + member.compress_size, self._expanded + member.file_size
        if member.file_size > MAX_BODY_BYTES or expands_too_far(packed, expanded):
            raise TooLargeError
        self._packed, self._expanded = packed, expanded
        try:
            with self._archive.open(member) as stream:
                return stream.read(member.file_size + 1)
        except _DAMAGE:
            return None
