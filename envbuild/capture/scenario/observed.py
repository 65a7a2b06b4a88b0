"""What the browser showed, held in memory until every secret is known.

Records are plain JSON with these wrappers wherever the application chose the content. `publish` redacts the
wrappers and nothing else, so even a one-letter secret cannot damage the structure around them.
"""

import base64
import hashlib
import json
from abc import ABC, abstractmethod
from dataclasses import dataclass
from urllib.parse import parse_qsl

from envbuild.capture.scenario.redaction import Redactor
from envbuild.capture.scenario.urls import origin_of, without_userinfo
from envbuild.codecs.text import to_bytes
from envbuild.jsontypes import Json, JsonObject

CREDENTIAL_HEADERS = frozenset({"authorization", "proxy-authorization", "cookie", "set-cookie"})


class Observed(ABC):
    @abstractmethod
    def publish(self, redactor: Redactor) -> Json: ...


def publish(record: Json, redactor: Redactor) -> Json:
    if isinstance(record, Observed):
        return record.publish(redactor)
    if isinstance(record, dict):
        return {key: publish(value, redactor) for key, value in record.items()}
    return [publish(value, redactor) for value in record] if isinstance(record, list) else record


def allocation(record: Json) -> int:
    """The estimate that the allocation limits bound: two bytes for each character of the record's JSON."""
    return 2 * len(json.dumps(publish(record, Redactor())))


def body_allocation(size: int) -> int:
    """A body is held once as bytes and once as base64."""
    return size + (size + 2) // 3 * 4


def digest(value: Json) -> str:
    """The SHA-256 of canonical JSON: sorted keys, no spaces, UTF-8."""
    text = json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return hashlib.sha256(to_bytes(text)).hexdigest()


def encoded(data: bytes) -> JsonObject:
    content = base64.b64encode(data).decode()
    return {"content": content, "encoding": "base64", "bytes": len(data), "sha256": hashlib.sha256(data).hexdigest()}


def unavailable(reason: str, message: str, **facts: int) -> JsonObject:
    return {"state": "unavailable", "reason": reason, "message": message, **facts}


def oversized(size: int, limit: int) -> JsonObject:
    message = "The body is larger than capture.limits.max_network_body_bytes."
    return unavailable("body-size-limit", message, limit_bytes=limit, observed_bytes=size)


@dataclass(frozen=True)
class Text(Observed):
    text: str

    def publish(self, redactor: Redactor) -> str:
        return redactor.text(self.text)


@dataclass(frozen=True)
class Document(Observed):
    text: str

    def publish(self, redactor: Redactor) -> JsonObject:
        text = redactor.text(self.text)
        return {"sha256": hashlib.sha256(to_bytes(text)).hexdigest(), "bytes": len(to_bytes(text)), "text": text}


@dataclass(frozen=True)
class Url(Observed):
    url: str

    def publish(self, redactor: Redactor) -> JsonObject:
        url = redactor.text(without_userinfo(self.url))
        query = url.partition("#")[0].partition("?")[2]
        names = sorted({name for name, _ in parse_qsl(query, keep_blank_values=True)})
        return {"url": url, "origin": origin_of(url), "query_parameter_names": names, "redacted": url != self.url}


@dataclass(frozen=True)
class HeaderLine(Observed):
    name: str
    value: str

    def publish(self, redactor: Redactor) -> JsonObject:
        value = None if self.name.lower() in CREDENTIAL_HEADERS else redactor.text(self.value)
        return {"name": redactor.text(self.name), "value": value, "redacted": value != self.value}


@dataclass(frozen=True)
class Bytes(Observed):
    data: bytes

    def publish(self, redactor: Redactor) -> JsonObject:
        data = redactor.body(self.data)
        return {**encoded(data), "redacted": data != self.data}


@dataclass(frozen=True)
class HttpBody(Bytes):
    media_type: str | None
    representation: str
    limit: int

    def publish(self, redactor: Redactor) -> JsonObject:
        kept = super().publish(redactor)
        if kept["bytes"] > self.limit:  # markers can be longer than what they replace
            return oversized(kept["bytes"], self.limit)
        media_type = self.media_type and redactor.text(self.media_type)
        return {"state": "captured", **kept, "media_type": media_type, "representation": self.representation}


@dataclass(frozen=True)
class StorageEntry(Observed):
    """A cookie or web storage entry. Its value is kept as a fingerprint, and a secret not even as that."""

    name: str
    value: str
    scope: JsonObject

    def publish(self, redactor: Redactor) -> JsonObject:
        secret = redactor.text(self.value) != self.value
        return {
            "name": redactor.text(self.name),
            **publish(self.scope, redactor),
            "value_state": "redacted-secret" if secret else "hashed",
            "value_sha256": None if secret else _fingerprint(self.value),
        }


def _fingerprint(value: str) -> str:
    try:
        data = value.encode()
    except UnicodeEncodeError:  # an unpaired surrogate; no UTF-8 text starts with 0xff
        data = b"\xff" + value.encode("utf-16-le", "surrogatepass")
    return hashlib.sha256(data).hexdigest()
