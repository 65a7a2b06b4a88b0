"""Sent files. State is JSON, so a stored file is its description with its bytes in `base64`."""

import hashlib
from base64 import b64decode, b64encode
from functools import cache
from pathlib import PurePosixPath

from envbuild.codecs.files import content_of
from envbuild.jsontypes import Json
from envbuild.rules.functions.registry import function
from envbuild.rules.scope import Scope
from envbuild.rules.values import UNKNOWN
from envbuild.wire import NO_BODY

DIGESTS = ("md5", "sha1", "sha256")


def stored(content: bytes) -> dict[str, Json]:
    return {"base64": b64encode(content).decode()}


def bytes_of(file: Json) -> bytes | None:
    """None for what is no stored file, as in a state that was edited."""
    try:
        return b64decode(file["base64"], validate=True)
    except (TypeError, KeyError, ValueError):
        return None


@function
def upload(scope: Scope, file: Json) -> Json:
    """A sent file as it is stored: its `filename`, `content_type` and `size`, and its bytes as `base64`."""
    content = content_of(scope.names.get("sent", NO_BODY), file)
    return UNKNOWN if content is None else file | stored(content)


@function
def digest(scope: Scope, file: Json, algorithm: str) -> Json:
    """The `md5`, `sha1` or `sha256` of a sent file, in hexadecimal."""
    content = content_of(scope.names.get("sent", NO_BODY), file)
    if content is None or algorithm not in DIGESTS:
        return UNKNOWN
    return hashlib.new(algorithm, content, usedforsecurity=False).hexdigest()


@function
def media_type(scope: Scope, filename: Json) -> Json:
    """The media type that a file's extension usually stands for; unknown for a rare one."""
    return _types_by_extension().get(PurePosixPath(filename).suffix.lower(), UNKNOWN)


@cache
def _types_by_extension() -> dict[str, str]:
    from mimetypes import MimeTypes

    return MimeTypes().types_map[True]  # Python's own table, where the module's would take in this machine's.
