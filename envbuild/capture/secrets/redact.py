"""Replace the secrets of captures that have been read."""

import copy
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from envbuild import decimals, pointers
from envbuild.capture.secrets.calls import Call
from envbuild.capture.secrets.detector import Detector
from envbuild.capture.secrets.literals import literal_credentials
from envbuild.capture.secrets.masks import Masks
from envbuild.capture.secrets.replacer import Replacer
from envbuild.capture.secrets.saves import recorded_saves
from envbuild.capture.transaction import Capture, Transaction
from envbuild.codecs.bodies import decode_body, is_binary_type
from envbuild.jsontypes import JsonObject
from envbuild.wire import Body, Pairs, first


@dataclass(frozen=True, slots=True)
class Redaction:
    """Captures without their secrets, and the stand-ins that credentials became. Masks are not among them."""

    captures: list[Capture]
    stand_ins: frozenset[str]


def redact_captures(captures: list[Capture], mask: Sequence[str] = (), *, apart: bool = False) -> Redaction:
    """Give each secret one stand-in in all the captures. A transaction that holds none stays the same object.

    `apart` numbers each capture's stand-ins by themselves, oldest capture first, so that one more renumbers no others.
    """
    detector = Detector()
    show_captures(detector, captures)
    replacer = Replacer(detector.findings(), Masks(captures, mask).needles())
    redactor = Redactor(replacer)
    redacted, order = list(captures), list(enumerate(captures))
    for at, capture in sorted(order, key=lambda each: _began(each[1])) if apart else order:
        if apart and capture.transactions:
            replacer.count_from(capture.transactions[0].capture)
        transactions = [redactor.transaction(each) for each in capture.transactions]
        redacted[at] = replace(capture, transactions=transactions, scenario=redactor.scenario(capture.scenario))
    return Redaction(redacted, replacer.stand_ins)


def _began(capture: Capture) -> float:
    return next((each.started for each in capture.transactions if each.started), 0)


def show_captures(detector: Detector, captures: Iterable[Capture]) -> None:
    seen: set[tuple[str, str]] = set()
    for capture in captures:
        _show_scenario(detector, capture)
        for each in capture.transactions:
            detector.text(each.path, True)
            for name, value in each.query:
                detector.field(name, value, True)
            for headers, sent in ((each.request_headers, True), (each.response_headers, False)):
                if not seen.issuperset(headers):
                    for pair in headers:
                        if pair not in seen:
                            seen.add(pair)
                            detector.header(*pair, sent)
            request, answer = body_text(each.request_body), _readable(each.response_body)
            detector.text(request, True)
            detector.text(answer, False)
            detector.call(Call(each.path, each.query, request, answer, each.response_headers))


def _readable(body: Body) -> str:
    """A file of settings is often downloaded under a binary type."""
    is_binary = body.kind == "binary" and is_binary_type(body.media_type)
    is_download = body.media_type.endswith("octet-stream") and b"\0" not in body.raw[:512]
    return "" if is_binary and not is_download else body_text(body)


def _show_scenario(detector: Detector, capture: Capture) -> None:
    """A scenario names values that its traffic does not."""
    for literal in literal_credentials(capture.scenario or {}):
        detector.member(literal.name, literal.value, True)
    for save in recorded_saves(capture):
        for value in save.recorded:
            detector.member("secret" if save.is_secret or any(save.uses) else save.name, value, False)


def body_text(body: Body) -> str:
    """The body as one text that `Redactor.body` can turn back into bytes."""
    if not body.raw and body.data is None:
        return ""
    if body.kind == "text" and isinstance(body.data, str):
        return body.data
    if body.kind == "json" and (not body.raw or b"\0" in body.raw[:4]):
        return body.prefix + decimals.dumps(body.data, ensure_ascii=False)
    return body.raw.decode("utf-8", "surrogateescape")


class Redactor:
    """Applies a `Replacer` to transactions. Most headers repeat, so each is looked at once."""

    def __init__(self, replacer: Replacer) -> None:
        self._replacer = replacer
        self._clean: set[tuple[str, str]] = set()
        self._changed: dict[tuple[str, str], tuple[str, str]] = {}

    def transaction(self, old: Transaction) -> Transaction:
        path, query = self._replacer.text(old.path), self.pairs(old.query)
        request_headers, request_body = (
            self.pairs(old.request_headers),
            self.body(old.request_body, old.request_headers),
        )
        response_headers = self.pairs(old.response_headers)
        response_body = self.body(old.response_body, old.response_headers)
        if (
            path is old.path
            and query is old.query
            and request_headers is old.request_headers
            and request_body is old.request_body
            and response_headers is old.response_headers
            and response_body is old.response_body
        ):
            return old
        return replace(
            old,
            path=path,
            query=query,
            request_headers=request_headers,
            request_body=request_body,
            response_headers=response_headers,
            response_body=response_body,
        )

    def pairs(self, pairs: Pairs) -> Pairs:
        if self._clean.issuperset(pairs):
            return pairs
        unsettled = [pair for pair in pairs if pair not in self._clean]
        for pair in unsettled:
            if pair not in self._changed:
                new = (self._replacer.name(pair[0]), self._replacer.field(*pair))
                if new == pair:
                    self._clean.add(pair)
                else:
                    self._changed[pair] = new
        if self._clean.issuperset(unsettled):
            return pairs
        return tuple([self._changed.get(pair, pair) for pair in pairs])

    def body(self, body: Body, headers: Pairs) -> Body:
        old = body_text(body)
        new = old and self._replacer.text(old)
        if new is old:
            return body
        if body.kind == "text":
            return replace(body, data=new, raw=_encode_like(new, old, body.raw))
        raw = _encode_like(new, old, body.raw)
        if body.kind == "binary":
            return replace(body, raw=raw)
        decoded = decode_body(raw, _content_type(body, headers))
        return decoded if decoded.media_type == body.media_type else replace(decoded, media_type=body.media_type)

    def scenario(self, scenario: JsonObject | None) -> JsonObject | None:
        if scenario is None:
            return None
        names = {literal.steps: literal.name for literal in literal_credentials(scenario)}
        redacted = copy.deepcopy(scenario)
        for steps, value in pointers.leaves(scenario):
            if isinstance(value, str):
                holder = pointers.resolve(redacted, pointers.join(steps[:-1]))
                holder[steps[-1]] = self._replacer.field(names.get(steps, ""), value)
        return redacted


def _encode_like(new: str, old: str, raw: bytes) -> bytes:
    for encoding, errors in (("utf-8", "surrogateescape"), ("cp1252", "strict"), ("latin-1", "strict")):
        try:
            if old.encode(encoding, errors) == raw:
                return new.encode(encoding, errors)
        except UnicodeError:
            continue
    return new.encode("utf-8", "replace")


def _content_type(body: Body, headers: Pairs) -> str:
    if body.kind == "multipart" and (boundary := re.search(rb"^--(\S+)\r?$", body.raw, re.MULTILINE)):
        return f'multipart/form-data; boundary="{boundary[1].decode("latin-1")}"'
    if body.kind == "form":
        return "application/x-www-form-urlencoded"
    return "application/json" if body.kind == "json" else first(headers, "content-type") or body.media_type
