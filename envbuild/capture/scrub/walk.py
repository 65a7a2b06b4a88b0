"""Visit every text in a capture's data, and keep the data whole when a text changes.

The formats differ in their outline but share their parts: headers, cookies, `{name, value}` pairs and bodies. The
walk knows the parts by their shape, so it also reaches what no reader uses: frames, snapshots, a vendor's extras.
"""

import base64
import hashlib
import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Literal, NamedTuple, TypeAlias

from envbuild import pointers
from envbuild.capture.readers.exchange import as_text, from_base64, header_pairs
from envbuild.capture.readers.nock import paired
from envbuild.capture.readers.vcrpy import is_pairs
from envbuild.capture.scrub.codings import rewrite_bytes
from envbuild.capture.scrub.wrapped import Wrapped, nock_body, wrapped_bodies
from envbuild.capture.secrets.literals import literal_credentials, typed_into
from envbuild.jsontypes import Json, JsonObject
from envbuild.names import word_set
from envbuild.pointers import Steps

Part: TypeAlias = Literal["url", "header", "cookie", "parameter", "body", "member", "key"]


class Spot(NamedTuple):
    part: Part
    name: str
    sent: bool
    steps: Steps


Visit: TypeAlias = Callable[[str, Spot], str]

_HEADERS = ("headers", "trailers", "trailer", "extraHTTPHeaders", "requestHeaders", "responseHeaders")
_URLS = ("url", "uri", "path", "redirectURL", "request_uri", "urlPath", "proxyBaseUrl")
_BODIES = ("text", "body", "content", "string", "postData")
# WireMock says how a header, a parameter or a body is matched, and the value stands under that word.
_MATCHERS = word_set("equalTo equalToXml contains matches doesNotContain doesNotMatch hasExactly includes and or not")
_PARAMETERS = ("queryParameters", "formParameters", "pathParameters")
_NOCK_SIDES = (("body", ("reqheaders",)), ("response", ("rawHeaders", "headers")))
_ANSWERS = ("response", "artifacts", "storageSnapshots")
_REQUESTS = ("request", "requests", "parameters")
# The format's own vocabulary, which a masked word must not change.
_STRUCTURE = word_set(
    "method kind state phase type operation mimeType media_type encoding httpVersion http_version scheme action "
    "source resourceType resource_type _resourceType startedDateTime transaction_id step_id _file _sha1 sha256"
)
_TYPED_VALUES = ("value", "text", "__playwright_value_")
_CHUNKS = re.compile(r'\[\s*"[A-Za-z0-9+/=]+"(?:\s*,\s*"[A-Za-z0-9+/=]*")*+\s*\]')


class _Where(NamedTuple):
    steps: Steps
    sent: bool
    coding: str = ""

    def at(self, step: str | int) -> "_Where":
        sent = step in _REQUESTS or (self.sent and step not in _ANSWERS)
        return _Where((*self.steps, step), sent, self.coding)


class Walk:
    """Changes the data in place. `attached` is told of each body in a file of its own, and may change its holder."""

    def __init__(self, visit: Visit, attached: Callable[[JsonObject], None]) -> None:
        self._visit, self._attached = visit, attached
        self._growth = 0  # of the bodies changed so far, in bytes
        self._literals: dict[Steps, str] = {}

    def document(self, data: Json) -> None:
        self._literals = {}
        self._value(data, "", _Where((), False))

    def _value(self, value: Json, key: str, where: _Where) -> Json:
        if isinstance(value, dict):
            self._object(value, key, where)
        elif isinstance(value, list):
            value[:] = [self._value(each, key, where.at(index)) for index, each in enumerate(value)]
        elif isinstance(value, str | bytes) and value and key not in _STRUCTURE:
            if key in _BODIES or (key in _MATCHERS and "bodyPatterns" in where.steps):
                return self._body(value, where)
            if key == "detail" and isinstance(value, str) and value.startswith("{"):
                return self._event_detail(value, where)
            name = self._literals.get(where.steps, key) if self._literals else key
            return self._text(value, "url" if key in _URLS else "member", name, where)
        return value

    def _object(self, data: JsonObject, key: str, where: _Where) -> None:
        # A nock definition holds both messages in one object.
        done = self._nock_messages(data, where) if len(where.steps) == 1 and _is_nock(data) else ()
        growth = self._growth
        if key == "parameters" and "actions" in data:
            self._literals |= {(*where.steps, *each.steps): each.name for each in literal_credentials(data)}
        if "headers" in data:
            headers = data["headers"]
            listed = headers.get("items") if isinstance(headers, dict) and "state" in headers else headers
            where = _Where(
                where.steps, where.sent or data.get("phase") == "request" or "method" in data, _coding(listed)
            )
        if "_file" in data or "_sha1" in data:
            self._attached(data)
        done += self._named_value(data, key, where) or self._encoded_body(data, where)
        done += self._unwrapped(data, wrapped_bodies(data), where)
        for name, each in list(data.items()):
            if name in done or not each:
                continue
            if name in _HEADERS:
                data[name] = self._pairs(each, "header", where.at(name))
            elif name == "cookies" and where.steps[-1:] != ("storage",):
                data[name] = self._pairs(each, "cookie", where.at(name))
            elif name == "body" and "uri" in data and is_pairs(each):
                self._pairs(each, "parameter", where.at(name))
            elif name in _PARAMETERS and isinstance(each, dict):
                self._by_name(each, "parameter", where.at(name))
            elif isinstance(each, str | bytes | dict | list):
                data[name] = self._value(each, as_text(name), where.at(name))
        self._rename_keys(data, where)
        if self._growth != growth or "sha256" in data:
            _correct_sizes(data, self._growth - growth)

    def _named_value(self, data: JsonObject, key: str, where: _Where) -> tuple[str, ...]:
        """A `{name, value}` pair, or what was typed into a field. Returns the keys that it has dealt with."""
        selector = data.get("selector")
        typed = typed_into(selector) if isinstance(selector, str) else None
        if typed or data.get("type") == "password":
            held = tuple(name for name in _TYPED_VALUES if isinstance(data.get(name), str))
            for name in held:
                data[name] = self._text(data[name], "member", typed or "password", where.at(name)._replace(sent=True))
            return held
        if isinstance(data.get("name"), str) and isinstance(data.get("value"), str):
            part: Part = "parameter" if key in ("queryString", "params") else "member"
            data["value"] = self._text(data["value"], part, data["name"], where.at("value"))
            data["name"] = self._text(data["name"], "key", "", where.at("name"))
            return "name", "value"
        return ()

    def _pairs(self, pairs: Json, part: Part, where: _Where) -> Json:
        """Headers or cookies: a mapping, or a list of objects or of pairs."""
        if isinstance(pairs, dict) and "state" in pairs and part == "header":
            self._pairs(pairs.get("items"), part, where.at("items"))
        elif isinstance(pairs, dict) and "name" in pairs and "value" in pairs:
            pairs["value"] = self._text(pairs["value"], part, as_text(pairs["name"]), where.at("value"))
        elif isinstance(pairs, dict):
            self._by_name(pairs, part, where)
        elif isinstance(pairs, list):
            for index, pair in enumerate(pairs):
                if isinstance(pair, list) and len(pair) == 2:
                    pair[1] = self._text(pair[1], part, as_text(pair[0]), where.at(index).at(1))
                else:
                    pairs[index] = self._pairs(pair, part, where.at(index))
        elif isinstance(pairs, str):
            return "\n".join(self._header_line(line, part, where) for line in pairs.split("\n"))
        return pairs

    def _by_name(self, values: JsonObject, part: Part, where: _Where) -> None:
        values.update({name: self._text(each, part, as_text(name), where.at(name)) for name, each in values.items()})

    def _header_line(self, line: str, part: Part, where: _Where) -> str:
        name, colon, value = line.partition(": ") if part == "header" else ("cookie", "", line)
        return f"{name if part == 'header' else ''}{colon}{self._text(value, 'header', name, where)}"

    def _text(self, value: Json, part: Part, name: str, where: _Where) -> Json:
        if isinstance(value, list):
            return [self._text(each, part, name, where.at(index)) for index, each in enumerate(value)]
        if isinstance(value, dict) and value.keys() & _MATCHERS:
            return {word: self._text(each, part, name, where.at(word)) for word, each in value.items()}
        spot = Spot(part, name, where.sent, where.steps)
        if isinstance(value, bytes):
            return rewrite_bytes(value, "", lambda text: self._visit(text, spot))
        return self._visit(value, spot) if isinstance(value, str) else self._value(value, name, where)

    def _nock_messages(self, data: JsonObject, where: _Where) -> tuple[str, ...]:
        done: tuple[str, ...] = ()
        for body, header_keys in _NOCK_SIDES:
            listed = {name: paired(data[name]) for name in header_keys if data.get(name)}
            side = _Where(where.steps, body == "body", next(filter(None, map(_coding, listed.values())), ""))
            before = self._growth
            done += (*self._unwrapped(data, nock_body(data, body), side), *listed)
            for name, headers in listed.items():
                if isinstance(headers, dict):
                    self._by_name(headers, "header", side.at(name))
                else:
                    headers = self._pairs(headers, "header", side.at(name))
                _correct_content_length(headers, self._growth - before)
                was_flat = isinstance(headers, list) and headers is not data[name]
                data[name] = [each for pair in headers for each in pair] if was_flat else headers
        return done

    def _unwrapped(self, data: JsonObject, bodies: Iterable[Wrapped], where: _Where) -> tuple[str, ...]:
        done = []
        for key, body, wrap in bodies:
            if body and (new := self._body(body, where.at(key))) != body:
                data[key] = wrap(new)
            done.append(key)
        return tuple(done)

    def _encoded_body(self, data: JsonObject, where: _Where) -> tuple[str, ...]:
        if as_text(data.get("encoding") or data.get("_encoding")).lower() == "base64":
            for name in _BODIES:
                if isinstance(text := data.get(name), str) and not _CHUNKS.fullmatch(text):
                    with suppress(ValueError):  # Mislabelled, so it is visited as the text that it is.
                        old = from_base64(text)
                        if (new := self._body(old, where.at(name))) is not old:
                            data[name] = base64.b64encode(new).decode()
                            _restate_digest(data, new)
                        return (name,)
        return ()

    def _body(self, body: Json, where: _Where) -> Json:
        spot = Spot("body", "", where.sent, where.steps)
        if isinstance(body, bytes):
            new = rewrite_bytes(body, where.coding, lambda text: self._visit(text, spot))
            self._growth += len(new) - len(body)
            return new
        if body.startswith("\x1f\x8b") and max(body) <= "\xff":
            return self._body(body.encode("latin-1"), where).decode("latin-1")
        if _CHUNKS.fullmatch(body) and (chunks := self._chunks(body, where)):
            return chunks
        text = self._visit(body, spot)
        self._growth += _size(text) - _size(body) if text is not body else 0
        return text

    def _chunks(self, text: str, where: _Where) -> str | None:
        """Polly.JS writes a compressed body as a JSON list of its chunks, in hexadecimal or base64."""
        for decode, encode in ((bytes.fromhex, bytes.hex), (from_base64, lambda raw: base64.b64encode(raw).decode())):
            with suppress(ValueError):
                old = b"".join(map(decode, json.loads(text)))
                new = self._body(old, where)
                return None if new is old else json.dumps([encode(new)])
        return None

    def _event_detail(self, text: str, where: _Where) -> Json:
        """Imprint keeps what was typed and submitted as JSON in a string."""
        try:
            detail = json.loads(text)
        except (ValueError, RecursionError):
            return self._text(text, "member", "", where)
        self._object(detail, "", where._replace(sent=True))
        return text if detail == json.loads(text) else json.dumps(detail, ensure_ascii=False, separators=(",", ":"))

    def _rename_keys(self, data: JsonObject, where: _Where) -> None:
        unusual = [name for name in data if isinstance(name, str) and not name.replace("_", "a").isalpha()]
        renamed = {name: new for name in unusual if (new := self._text(name, "key", "", where)) != name}
        if renamed:
            members = [(renamed.get(name, name), each) for name, each in data.items()]
            data.clear()
            data.update(members)


def _is_nock(data: JsonObject) -> bool:
    return bool(data.keys() & {"scope", "rawHeaders", "reqheaders"})


def _coding(headers: Json) -> str:
    return next((value for name, value in header_pairs(headers) if name == "content-encoding"), "")


def _size(text: str) -> int:
    return len(text.encode("utf-8", "replace"))


def _restate_digest(holder: JsonObject, content: bytes) -> None:
    """The digest of a body that held a weak password would give the password away."""
    if "sha256" in holder and "bytes" in holder:
        holder.update(sha256=hashlib.sha256(content).hexdigest(), bytes=len(content))


def _correct_sizes(data: JsonObject, growth: int) -> None:
    if isinstance(data.get("text"), str) and "content" not in data and data.get("encoding") != "base64":
        _restate_digest(data, data["text"].encode("utf-8", "replace"))
    for name in ("size", "bodySize", "content_length") if growth else ():
        if type(data.get(name)) is int and data[name] > 0:
            data[name] = max(1, data[name] + growth)
    if growth and "headers" in data and "response" not in data:
        _correct_content_length(data["headers"], growth)


def _correct_content_length(headers: Json, growth: int) -> None:
    for steps, value in list(pointers.leaves(headers)):
        length = as_text(value)
        if length.isdecimal() and len(length) < 16 and int(length) and _is_content_length(headers, steps):
            corrected = max(1, int(length) + growth)
            holder = pointers.resolve(headers, pointers.join(steps[:-1]))
            holder[steps[-1]] = str(corrected).encode() if isinstance(value, bytes) else type(value)(corrected)


def _is_content_length(headers: Json, steps: Steps) -> bool:
    holders = [pointers.resolve(headers, pointers.join(steps[:depth])) for depth in range(len(steps))]
    names = [each.get("name") if isinstance(each, dict) else each[0] for each in holders if each]
    return any(as_text(name).lower() == "content-length" for name in [*names, *steps])
