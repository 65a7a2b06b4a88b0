"""Every value that a request sends or an answer holds, with the place where it stands."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

import prison
from jsonpointer import escape
from selectolax.lexbor import LexborHTMLParser

from envbuild.capture.transaction import Transaction
from envbuild.jsontypes import Json
from envbuild.wire import Body

LONGEST_VALUE = 8192

# What browsers, proxies and servers add to every message, whatever the application does.
_TRANSPORT_HEADER = re.compile(
    r":.*|(accept|access-control|content|cross-origin|proxy|sec|x-forwarded)(-.*)?|age|allow|alt-svc|cache-control"
    r"|connection|date|dnt|expires|host|if-modified-since|if-none-match|keep-alive|last-modified|origin|pragma|priority"
    r"|(permissions|referrer)-policy|referer|server|strict-transport-security|te|transfer-encoding|upgrade.*|user-agent"
    r"|vary|via|x-(content-type|frame)-options|x-powered-by|x-xss-protection"
)
# Tokens are looked for in two alphabets, because `=`, `/` and `+` are both base64 and the punctuation of a link.
_TOKENS = (re.compile(r"[\w.~-]{8,}", re.ASCII), re.compile(r"[\w.~+/:|-]{16,}={0,2}", re.ASCII))


class Place(NamedTuple):
    """`part` is the kind of place, `name` the place within it; `build_graph` lists both."""

    part: str
    name: str

    def __str__(self) -> str:
        return f"{self.part} {self.name}".rstrip()


def is_transport_header(name: str) -> bool:
    return _TRANSPORT_HEADER.fullmatch(name) is not None


def is_html(body: Body) -> bool:
    return body.kind == "text" and "html" in body.media_type


def scalar_text(value: Json) -> str | None:
    """How a JSON value would be spelled in a path, or None for one that cannot flow, such as a flag."""
    if isinstance(value, str):
        return value if 0 < len(value) <= LONGEST_VALUE else None
    return str(value) if type(value) is int else None


def embedded(text: str) -> tuple[str, Json] | None:
    """The dialect (`json` or `rison`) and content of a parameter that holds a whole document."""
    try:
        if text.startswith(("{", "[")):
            return "json", json.loads(text)
        if text.endswith(")") and re.match(r"!\(|\(\w+:", text):
            return "rison", prison.loads(text)
    except (ValueError, LookupError, TypeError, RecursionError, prison.decoder.ParserException):
        pass
    return None


def split_scheme(header_value: str) -> tuple[str, str]:
    """`Bearer abc` as its scheme, with the space, and the rest."""
    scheme = re.match(r"[A-Za-z][\w-]* +(?=\S+$)", header_value)
    return (scheme[0], header_value[scheme.end() :]) if scheme else ("", header_value)


def consumed(transaction: Transaction) -> Iterator[tuple[Place, str]]:
    """What the request sent."""
    for index, segment in enumerate(transaction.path.split("/")[1:]):
        if segment:
            yield Place("path", str(index)), unquote(segment)
    for name, value in transaction.query:
        yield from _parameter("query", f"/{escape(name)}", value)
    body = transaction.request_body
    if body.kind == "json":
        yield from _leaves("body", "", body.data)
    elif body.kind in ("form", "multipart"):
        for name, value in body.data.items():
            if not isinstance(value, dict):  # a file
                yield from _parameter("body", f"/{escape(name)}", value)
    for name, value in transaction.request_headers:
        if name == "cookie":
            yield from _cookies(value.split(";"))
        elif value and not is_transport_header(name):
            yield Place("header", name), split_scheme(value)[1]


def produced(transaction: Transaction) -> Iterator[tuple[Place, str]]:
    """What the answer held."""
    for name, value in transaction.response_headers:
        if name == "set-cookie":
            yield from _cookies([line.partition(";")[0] for line in value.split("\n")])
        elif name == "location":
            yield from _location(value)
        elif value and not is_transport_header(name):
            yield Place("header", name), value
    body = transaction.response_body
    if body.kind == "json":
        yield from _leaves("body", "", body.data)
    elif body.kind == "text":
        if is_html(body):
            yield from _page_values(body.data)
        for token in dict.fromkeys(token for pattern in _TOKENS for token in pattern.findall(body.data)):
            yield Place("text", ""), token


def _leaves(part: str, pointer: str, document: Json) -> Iterator[tuple[Place, str]]:
    pending = [(pointer, document)]
    while pending:
        pointer, value = pending.pop()
        if isinstance(value, dict):
            pending += [(f"{pointer}/{escape(str(key))}", value[key]) for key in reversed(value)]
        elif isinstance(value, list):
            pending += [(f"{pointer}/{index}", value[index]) for index in reversed(range(len(value)))]
        elif (text := scalar_text(value)) is not None:
            yield Place(part, pointer), text


def _parameter(part: str, pointer: str, value: Json) -> Iterator[tuple[Place, str]]:
    document = embedded(value) if isinstance(value, str) else None
    return _leaves(part, pointer, document[1] if document else value)


def _cookies(pairs: list[str]) -> Iterator[tuple[Place, str]]:
    for pair in pairs:
        name, _, value = pair.strip().partition("=")
        # Clients that copy a cookie into a header decode it first.
        if value := unquote(value.strip('"')):
            yield Place("cookie", name), value


def _location(url: str) -> Iterator[tuple[Place, str]]:
    try:
        target = urlsplit(url)
    except ValueError:
        return
    for index, segment in enumerate(target.path.removeprefix("/").split("/")):
        if segment:
            yield Place("location", str(index)), unquote(segment)
    for name, value in parse_qsl(target.query):
        yield Place("location", f"?{name}"), value


def _page_values(html: str) -> Iterator[tuple[Place, str]]:
    for node in LexborHTMLParser(html).css("input[type=hidden i][name], meta[name][content]"):
        part, attribute = ("field", "value") if node.tag == "input" else ("meta", "content")
        if value := node.attributes.get(attribute):
            yield Place(part, node.attributes["name"] or ""), value
