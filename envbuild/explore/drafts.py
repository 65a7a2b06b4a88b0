"""A request that can be edited as data, and written again in the encodings in which it was recorded."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import TypeAlias
from urllib.parse import quote, urlencode

import httpx
import prison

from envbuild import decimals
from envbuild.capture.transaction import Transaction
from envbuild.codecs.bodies import FORM, decode_body
from envbuild.codecs.multipart import read_files
from envbuild.environments.engine.calls import decode_query, nested
from envbuild.environments.engine.router import parameter_names, unescape_segment
from envbuild.jsontypes import Json, JsonObject
from envbuild.rules.values import ABSENT, as_text
from envbuild.wire import Pairs, first

Place: TypeAlias = tuple[str, ...]  # `("body", "posts", "0", "title")`
ENCODINGS = ("none", "json", "form", "multipart")
_MULTIPART = "multipart/form-data; boundary=envbuild-4f1c9b27e6a3"


@dataclass(frozen=True)
class Draft:
    method: str
    template: str
    parts: JsonObject  # `path`, `query` and `body`
    encoding: str = "none"
    headers: Pairs = ()
    deep: bool = False  # a value in the path may hold slashes
    written: dict[str, str] = field(default_factory=dict)  # the recorded text of each parameter and form field
    files: dict[str, list[bytes]] = field(default_factory=dict)

    @classmethod
    def of(cls, sent: Transaction, template: str, path: dict[str, str], deep: bool = False) -> "Draft":
        body = sent.request_body
        is_form = body.kind in ("form", "multipart")
        parts: JsonObject = {"path": path, "query": decode_query(sent.query)}
        parts |= {} if body.kind == "none" else {"body": nested(body.data) if is_form else body.data}
        written = dict.fromkeys(body.data if is_form else (), "") | dict(sent.query)
        files = read_files(body.raw) if body.kind == "multipart" else {}
        return cls(sent.method, template, parts, body.kind, sent.request_headers, deep, written, files)

    def get(self, place: Place) -> Json:
        return at(self.parts, place)

    def set(self, place: Place, value: Json) -> "Draft":
        """A copy with one value set, or removed if it is `ABSENT`."""
        parts = copy.deepcopy(self.parts)
        node: Json = parts
        for step, inner in pairwise(place):
            if type(node) is dict and value is not ABSENT and not inner.isdecimal():  # A list left out stays out.
                node.setdefault(step, {})
            node = at(node, (step,))
        if type(node) is list and at(node, place[-1:]) is not ABSENT:
            node[int(place[-1]) : int(place[-1]) + 1] = [] if value is ABSENT else [value]
        elif type(node) is dict and value is ABSENT:
            node.pop(place[-1], None)
        elif type(node) is dict:
            node[place[-1]] = value
        return replace(self, parts=parts)

    def with_header(self, name: str, value: str) -> "Draft":
        return replace(self, headers=(*(each for each in self.headers if each[0] != name), (name, value)))

    def leaves(self) -> list[tuple[Place, Json]]:
        return list(leaves(self.parts))

    @property
    def path(self) -> str:
        segments = []
        for segment in self.template.split("/"):
            if names := parameter_names(segment):
                value = quote(as_text(self.get(("path", names[0]))), safe="/" if self.deep else "")
                segments.append(value + segment.partition("}")[2])
            else:
                segments.append(quote(unescape_segment(segment), safe=":@$,=+()"))
        return "/".join(segments)

    @property
    def query(self) -> Pairs:
        return tuple((name, as_text(value)) for name, value in self._fields(self.parts["query"]))

    @property
    def target(self) -> str:
        return self.path + (f"?{urlencode(self.query, quote_via=quote)}" if self.query else "")

    def content(self) -> tuple[bytes, str]:
        """The body and its media type."""
        body = self.get(("body",))
        if body is ABSENT:
            return b"", ""
        if self.encoding == "json":
            return decimals.dumps(body).encode(), first(self.headers, "content-type") or "application/json"
        fields = list(self._fields(body))
        if self.encoding == "form":
            return urlencode([(name, as_text(value)) for name, value in fields]).encode(), FORM
        parts = [
            (name, (value["filename"], self.files.get(name, [b""])[0], value["content_type"]))
            if type(value) is dict
            else (name, (None, as_text(value).encode(), None))
            for name, value in fields
        ]
        return httpx.Request("POST", "/", files=parts, headers={"content-type": _MULTIPART}).read(), _MULTIPART

    def transaction(self, origin: str) -> Transaction:
        """The request as a capture would hold it, still without an answer."""
        headers, body = self.headers, decode_body(*self.content())
        return Transaction("", 0, self.method, origin, self.path, 200, self.query, headers, body)

    def _fields(self, fields: JsonObject, above: str = "") -> Iterator[tuple[str, Json]]:
        for key, value in fields.items():
            name = f"{above}[{key}]" if above else key
            opening = self.written.get(name, "")[:1]
            if type(value) in (dict, list) and opening and opening in "{[(!":
                yield name, decimals.dumps(value) if opening in "{[" else prison.dumps(value)
            elif type(value) is dict and name not in self.files and "filename" not in value:
                yield from self._fields(value, name)
            elif type(value) is list:
                yield from ((f"{name}[]" if f"{name}[]" in self.written else name, each) for each in value)
            else:
                yield name, "" if value is None else value


def at(data: Json, place: Place) -> Json:
    for step in place:
        if type(data) is list:
            data = data[int(step)] if step.isdecimal() and int(step) < len(data) else ABSENT
        else:
            data = data.get(step, ABSENT) if type(data) is dict else ABSENT
    return data


def leaves(data: Json, above: Place = ()) -> Iterator[tuple[Place, Json]]:
    if type(data) not in (dict, list):
        yield above, data
        return
    for key, member in data.items() if type(data) is dict else enumerate(data):
        yield from leaves(member, (*above, str(key)))


def name_of(place: Place) -> str:
    """The last step that is a name and no position."""
    return next(step for step in reversed(place) if not step.isdecimal())
