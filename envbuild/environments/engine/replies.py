"""Turn a reply's template, a recording or a refusal into an answer."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from urllib.parse import quote

import orjson
from jsonpointer import escape

from envbuild import decimals, effort
from envbuild.codecs.xml.layout import Layout
from envbuild.codecs.xml.writing import write
from envbuild.environments.engine.echoes import is_markup, text_of
from envbuild.environments.engine.messages import Answer, Refusal
from envbuild.environments.model import Reply
from envbuild.jsontypes import Json
from envbuild.rules.compiling import compiled
from envbuild.rules.expressions import Const
from envbuild.rules.functions.files import bytes_of
from envbuild.rules.scope import Scope
from envbuild.rules.values import ABSENT, UNKNOWN, Marker, Ref, as_text, holds_unknown
from envbuild.wire import Pairs, first

SOURCE, WITHHELD = "x-envbuild-source", "x-envbuild-withheld"
WITHHELD_HEADERS = "x-envbuild-withheld-headers"
_LONGEST_POINTER_HEADER = 6000  # some clients refuse a header line over 8 KB
_STATUSES = range(200, 600)
_SCALARS = frozenset({str, int, bool, float, type(None)})
_PLAIN_POINTERS = re.compile(r"[\w./~:@$-]*", re.ASCII)
_MANY_STEPS = 1000  # Measuring every answer would slow the ordinary ones.
_ESSENTIAL_HEADER = re.compile(r"location|.*(total|count|pages?).*")
_NAMES_A_NAMESPACE = re.compile(rb"""(?:xmlns[\w:.-]*|[nN]amespace)=["']\Z""")
_UNSAFE_IN_HEADER = re.compile(r"[^\t\x20-\x7e]+")


class Replier:
    """A reply with its rules compiled, and its status and headers written if they never vary."""

    def __init__(self, reply: Reply) -> None:
        self.reply, self.page, self.message = reply, reply.page, reply.message
        self._status, self._status_by = reply.status, reply.status_by and compiled(reply.status_by)
        self._headers = [(name, compiled(rule)) for name, rule in reply.headers.items()]
        self.body = None if reply.text and not reply.file else compiled(reply.body)
        constants = {name: rule.value for name, rule in reply.headers.items() if type(rule) is Const}
        is_fixed = len(constants) == len(self._headers) and UNKNOWN not in constants.values() and not reply.status_by
        self.fixed_head = (
            (reply.status, _written(constants.items())) if is_fixed and reply.status in _STATUSES else None
        )
        is_typed = type(typed := constants.get("content-type")) is str and not is_markup(header_text(typed))
        self.is_plain_json = is_typed and not (reply.text or reply.file or reply.xml or reply.prefix)

    def head(self, scope: Scope) -> tuple[int, Pairs]:
        status = self._status_by(scope) if self._status_by else self._status
        if type(status) is not int or status not in _STATUSES:
            raise Refusal("the answer's status is not known", "this call once more")
        return status, _written((name, rule(scope)) for name, rule in self._headers)


def render(reply: Reply | Replier, scope: Scope, operation: str) -> Answer:
    ready = reply if isinstance(reply, Replier) else Replier(reply)
    status, headers = ready.fixed_head or ready.head(scope)
    data = ready.body(scope) if ready.body else text_of(ready.reply.body, scope, first(headers, "content-type") or "")
    if effort.steps_taken() > _MANY_STEPS:
        effort.require_small(data)
    if ready.is_plain_json:
        try:
            return Answer(status, headers, orjson.dumps(data), "state", (), operation)
        except TypeError:  # as in `_encoded`
            pass
    if ready.reply.file:
        if (content := bytes_of(data)) is None:
            raise Refusal("the file's content is not known", "a download of it")
        return Answer(status, headers, content, "state", (), operation, verbatim=True)
    body, pointers = _in_its_form(data, ready.reply, first(headers, "content-type") or "")
    if pointers:
        headers += ((WITHHELD, pointer_header(pointers)),)
    return Answer(status, headers, body, "state", pointers, operation)


def _written(values: Iterable[tuple[str, Json]]) -> Pairs:
    headers, unknown = [(SOURCE, "state")], []
    for name, value in values:
        if type(value) is str and value.isascii() and value.isprintable():
            headers.append((name, value.strip()))
            continue
        if value is UNKNOWN and _ESSENTIAL_HEADER.fullmatch(name):
            raise Refusal(f"the answer's {name} header is not known", "this call once more, with other values")
        if holds_unknown(value):
            unknown.append(name)
        if type(value) is list and name == "link":
            value = ", ".join(each for each in value if type(each) is str) or None
        if value is not None and not isinstance(value, Marker):
            headers.append((name, header_text(as_text(value))))
    if unknown:
        headers.append((WITHHELD_HEADERS, ", ".join(unknown)))
    return tuple(headers)


def _in_its_form(data: Json, reply: Reply, content_type: str) -> tuple[bytes, tuple[str, ...]]:
    if reply.text or data is ABSENT:
        body = data.encode(errors="replace") if isinstance(data, str) else b""
        return reply.prefix.encode() + body, ("/*",) if data is UNKNOWN else ()
    if data is UNKNOWN:
        raise Refusal("the answer's body is not known", "this call once more, keeping the body")
    body, pointers = _as_xml(data, reply.xml) if reply.xml else _encoded(data)
    if is_markup(content_type) and not reply.xml:  # Some applications call their JSON a page.
        body = body.replace(b"<", rb"\u003c")
    return reply.prefix.encode() + body, pointers


def header_text(value: str) -> str:
    """Captured or sent text cannot end a header or start another."""
    return _UNSAFE_IN_HEADER.sub(lambda found: quote(found[0], errors="replace"), value).strip()


def _encoded(data: Json) -> tuple[bytes, tuple[str, ...]]:
    try:
        return orjson.dumps(data), ()
    except TypeError:  # an unknown value, a long decimal, an integer beyond 64 bits, or half a surrogate pair
        pointers: list[str] = []
        text = decimals.dumps(_nulled(data, "", pointers), ensure_ascii=False, separators=(",", ":"))
        return text.encode(errors="backslashreplace"), tuple(pointers)


def _as_xml(data: Json, layout: Layout) -> tuple[bytes, tuple[str, ...]]:
    try:
        body, pointers = write(data, layout)
    except ValueError:
        raise Refusal("the answer's root element is not known", "this call once more") from None
    return body, tuple(pointers)


def _nulled(data: Json, pointer: str, pointers: list[str]) -> Json:
    if isinstance(data, Marker | Ref):
        pointers += [] if data is ABSENT else [pointer]
        return None
    if isinstance(data, dict):
        return {
            key: value if type(value) in _SCALARS else _nulled(value, f"{pointer}/{escape(key)}", pointers)
            for key, value in data.items()
        }
    return [_nulled(item, f"{pointer}/{at}", pointers) for at, item in enumerate(data)] if type(data) is list else data


def pointer_header(pointers: tuple[str, ...]) -> str:
    if len(header := ",".join(dict.fromkeys(pointers))) <= _LONGEST_POINTER_HEADER and _PLAIN_POINTERS.fullmatch(
        "".join(pointers)
    ):
        return header

    def spellings() -> Iterator[list[str]]:
        exact = [
            quote(pointer, safe="/~*:@$" if pointer == "/*" else "/~:@$", errors="replace") for pointer in pointers
        ]
        yield exact
        yield [re.sub(r"/\d+(?=/|$)", "/*", pointer) for pointer in exact]
        yield ["/*" * pointer.count("/") for pointer in exact]

    for spelled in spellings():
        if len(header := ",".join(dict.fromkeys(spelled))) <= _LONGEST_POINTER_HEADER:
            break
    return header


def refused(refusal: Refusal, method: str, path: str, operation: str = "") -> Answer:
    what = refusal.record or "this call"
    data = {"error": "withheld", "call": f"{method} {path}", "reason": refusal.reason, "record": f"record {what}"}
    headers = ((SOURCE, "withheld"), ("content-type", "application/json"))
    return Answer(501, headers, json.dumps(data).encode(), "withheld", (), operation)


def with_origin(answer: Answer, recorded: tuple[str, ...], served: str) -> Answer:
    """Write the stand-in's own origin wherever a recorded one stands, however it is escaped."""
    hosts, pattern, spellings = _origin_rewriter(recorded, served)
    for host in () if answer.verbatim else hosts:
        if answer.body.find(host) >= 0:  # `in` takes twice as long with bytes
            answer.body = _respelled(answer.body, pattern, spellings)
            break
    for _, value in answer.headers:
        if "//" in value or "%2F" in value:
            answer.headers = _respelled_headers(answer.headers, pattern, spellings)
            break
    return answer


def _respelled_headers(headers: Pairs, pattern: re.Pattern[bytes], spellings: dict[bytes, bytes]) -> Pairs:
    def respelled(name: str, value: str) -> str:
        if name == "location" and value.startswith("//"):  # It leaves out the scheme, and so could be either.
            absolute = (f"{scheme}:{value}" for scheme in ("https", "http"))
            value = next((each for each in absolute if pattern.match(each.encode())), value)
        return pattern.sub(lambda found: spellings[found[0]], value.encode()).decode()

    return tuple([(name, respelled(name, text) if "//" in text or "%2F" in text else text) for name, text in headers])


def _respelled(body: bytes, pattern: re.Pattern[bytes], spellings: dict[bytes, bytes]) -> bytes:
    def in_markup(found: re.Match[bytes]) -> bytes:
        """A namespace only looks like an address."""
        is_name = _NAMES_A_NAMESPACE.search(body, max(found.start() - 60, 0), found.start())
        return found[0] if is_name else spellings[found[0]]

    if body[:1] == b"<":
        return pattern.sub(in_markup, body)
    pieces = pattern.split(body)
    pieces[1::2] = map(spellings.__getitem__, pieces[1::2])
    return b"".join(pieces)


@lru_cache(maxsize=64)
def _origin_rewriter(
    recorded: tuple[str, ...], served: str
) -> tuple[list[bytes], re.Pattern[bytes], dict[bytes, bytes]]:
    def forms(origin: str) -> list[bytes]:
        return [each.encode() for each in (origin, origin.replace("/", "\\/"), quote(origin, safe=""))]

    spellings = {old: new for origin in recorded for old, new in zip(forms(origin), forms(served), strict=True)}
    choices = b"|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    hosts = [origin.partition("://")[2].partition(":")[0].encode() for origin in recorded]
    return hosts, re.compile(rb"(%s)(?![\w-]|\.\w|:\d|%%3A\d)" % choices), spellings
