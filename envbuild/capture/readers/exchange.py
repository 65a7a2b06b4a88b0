"""One entry as a reader found it, and the field conversions that readers share."""

import base64
import math
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from envbuild import decimals
from envbuild.codecs.text import utf8_or_latin1
from envbuild.jsontypes import Json, JsonObject

# Why an entry is skipped. These words are the keys of `Capture.skipped`.
MALFORMED = "malformed entry"
NO_ANSWER = "no answer"
NOT_HTTP = "not HTTP"
WEBSOCKET = "WebSocket"
EVENT_STREAM = "event stream"
TUNNEL = "proxy tunnel"
PARTIAL = "part of a file"
NOT_MODIFIED = "304 without an earlier body"
REDACTED_URL = "redacted URL"
INCOMPLETE = "request not recorded"
STUB = "stub, not a recording"

_SURROGATE = re.compile("[\ud800-\udfff]")
_YEAR_9999 = 253_370_764_800


class SkippedError(Exception):
    """The entry is not an exchange to learn from; the one argument is the reason."""


class MalformedError(SkippedError):
    """A field is missing or cannot be read. `field` is its name in the file, or `method`, `url` or `status`."""

    def __init__(self, field: str) -> None:
        super().__init__(MALFORMED)
        self.field = field


@dataclass(slots=True)
class Payload:
    """A body as the file holds it. `content` is None when the file does not say what it was."""

    content: bytes | str | None = None
    content_type: str = ""
    size: int = -1  # as the producer declared it
    flaw: str = ""  # why the content cannot be used: a warning code of `payloads`


@dataclass(slots=True)
class Exchange:
    method: str
    url: str
    status: int
    request_headers: list[tuple[str, str]]
    response_headers: list[tuple[str, str]]
    request: Payload
    response: Payload
    started: float | None = None
    elapsed: float | None = None
    step: str | None = None
    resource_type: str = ""
    cached: bool = False


def as_object(value: Json) -> JsonObject:
    return value if isinstance(value, dict) else {}


def object_at(holder: Json, field: str, *, optional: bool = False) -> JsonObject:
    """The object under the last name of the dotted `field`. Raises `MalformedError` for anything else."""
    value = as_object(holder).get(field.rpartition(".")[2])
    if not isinstance(value, dict) and (value or not optional):
        raise MalformedError(field)
    return as_object(value)


def as_list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else []


def as_text(value: Json) -> str:
    """Text for a field that should have been text; it always encodes as UTF-8."""
    if isinstance(value, str):
        return value if value.isascii() else _SURROGATE.sub("\ufffd", value)
    if isinstance(value, bytes):
        return utf8_or_latin1(value)
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float) else ""


def as_amount(value: Json) -> float | None:
    """A size, time or status. Producers write -1, null or nothing for one they do not know."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if 0 <= number < math.inf else None


def as_size(value: Json) -> int:
    amount = as_amount(value)
    return -1 if amount is None else int(amount)


def as_status(value: Json) -> int:
    """-1 for a call without an answer. Raises `MalformedError` for what is no number at all."""
    if as_amount(value) is None and value not in (None, "", "-1") and not (isinstance(value, int) and value < 0):
        raise MalformedError("status")
    return as_size(value)


def seconds(milliseconds: Json) -> float | None:
    amount = as_amount(milliseconds)
    return None if amount is None else amount / 1000


def instant(value: Json) -> float | None:
    """Seconds since the epoch, from ISO 8601, an HTTP date or a number. A time without a zone is read as UTC."""
    if isinstance(value, str):
        try:
            moment = datetime.fromisoformat(value.strip().upper())
        except ValueError:
            try:
                moment = parsedate_to_datetime(value)
            except (ValueError, OverflowError):
                return None
        number: float | None = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    else:
        number = as_amount(value)
        if number and number > _YEAR_9999:
            number /= 1000
    return number if number and 0 < number < _YEAR_9999 else None


def from_base64(text: str) -> bytes:
    """Decode either alphabet, with or without padding and line breaks. Raises `ValueError`."""
    try:
        return base64.b64decode(text, validate=True)
    except ValueError:
        compact = "".join(text.split()).rstrip("=")
        return base64.b64decode(compact + "=" * (-len(compact) % 4), altchars=b"-_", validate=True)


def json_payload(data: Json) -> Payload:
    """A body that the file holds as parsed JSON."""
    try:
        return Payload(decimals.dumps(data, ensure_ascii=False, separators=(",", ":")), "application/json")
    except (TypeError, RecursionError):  # YAML may hold bytes, such as those of an upload.
        return Payload()


def header_pairs(headers: Json) -> list[tuple[str, str]]:
    """Headers from `{name, value}` objects, pairs or a mapping; a value may be a list, or several on separate lines."""
    pairs = []
    for header in headers.items() if isinstance(headers, dict) else as_list(headers):
        if isinstance(header, dict):
            name, value = header.get("name"), header.get("value")
        elif isinstance(header, list | tuple) and len(header) == 2:
            name, value = header
        else:
            continue
        if type(name) is str and type(value) is str and name.isascii() and value.isascii() and "\n" not in value:
            pairs.append((name.lower(), value))  # Nearly every header, so it is spared the conversions below.
            continue
        for each in value if isinstance(value, list) else [value]:
            lines = [line.strip() for line in as_text(each).split("\n") if line.strip()]
            pairs += [(as_text(name).lower(), line) for line in lines or [""]]
    return pairs
