"""Keep the digests that pin scripts and styles true of the bytes that are served (Subresource Integrity).

Writing the stand-in's origin into a file changes its digest, and a browser then refuses to run it.
"""

import base64
import hashlib
import re
from collections.abc import Callable, Iterable
from functools import cache, lru_cache

from envbuild.environments.engine.messages import Answer
from envbuild.environments.engine.recordings import Recording
from envbuild.environments.engine.replies import with_origin

_PINNING_TYPES = re.compile(r"html|(java|ecma)script|css", re.IGNORECASE)
_DIGEST = re.compile(rb"(sha(?:256|384|512))-[A-Za-z0-9+/]{43,86}={0,2}")
_TAG = re.compile(rb"<(?:script|link)\s[^<>]*>", re.IGNORECASE)
_INTEGRITY = re.compile(rb"""\sintegrity\s*=\s*("[^"]*"|'[^']*'|[^\s>]+)""", re.IGNORECASE)
_HOST = re.compile(rb"""\s(?:src|href)\s*=\s*["']?(?:https?:)?//([^/"'\s>]*)""", re.IGNORECASE)
_INLINE = re.compile(rb"<(script|style)\b[^<>]*>(.*?)(?:</\1|\Z)", re.IGNORECASE | re.DOTALL)
_FILES_KEPT = 4096


class Pins:
    def __init__(self, recordings: Iterable[Recording], origins: tuple[str, ...]) -> None:
        self._origins = origins
        files = [each for each in recordings if re.search(r"(java|ecma)script|css", each.content_type)]

        def by_digest(algorithm: bytes) -> dict[bytes, Callable[[], bytes]]:
            return {_digest(algorithm, each.body()): each.body for each in files}

        self._files = cache(by_digest)
        self._as_served = lru_cache(_FILES_KEPT)(self._served_digest)

    def relocate(self, answer: Answer, served: str) -> Answer:
        """`with_origin`, and then each digest of something that it changes is made anew."""
        pins = answer.body.find(b"sha") >= 0 and not answer.verbatim
        kind = _PINNING_TYPES.search(answer.header("content-type") or "") if pins else None
        if kind is None or not _DIGEST.search(answer.body):
            return with_origin(answer, self._origins, served)
        if kind[0].lower() == "html":
            answer.body = self._with_inline_pinned(_TAG.sub(self._checked, answer.body), served)
        answer.body = self._repinned(answer.body, served)
        return with_origin(answer, self._origins, served)

    def _repinned(self, body: bytes, served: str) -> bytes:
        return _DIGEST.sub(lambda pin: self._as_served(pin[1], pin[0], served), body)

    def _served_digest(self, algorithm: bytes, pin: bytes, served: str) -> bytes:
        """A bundle pins its chunks in turn. No file can hold its own digest, so this ends."""
        file = self._files(algorithm).get(pin)
        return _digest(algorithm, self._moved(self._repinned(file(), served), served)) if file else pin

    def _moved(self, body: bytes, served: str) -> bytes:
        return with_origin(Answer(200, (), body, "recording"), self._origins, served).body

    def _checked(self, tag: re.Match[bytes]) -> bytes:
        """Without a pin that fits no file of the application's, as when a secret in the file was replaced."""
        stated, host = _INTEGRITY.search(tag[0]), _HOST.search(tag[0])
        if not stated or (host and not any(each.encode().endswith(b"//" + host[1]) for each in self._origins)):
            return tag[0]
        pins = list(_DIGEST.finditer(stated[1]))
        fits = pins and all(pin[0] in self._files(pin[1]) for pin in pins)
        return tag[0] if fits else tag[0].replace(stated[0], b"")

    def _with_inline_pinned(self, page: bytes, served: str) -> bytes:
        """A policy in a `<meta>` allows the page's own scripts by their digests."""
        algorithms = {pin[1] for pin in _DIGEST.finditer(page)}
        for _, code in _INLINE.findall(page):
            if (moved := self._moved(self._repinned(code, served), served)) != code:
                for algorithm in algorithms:
                    page = page.replace(_digest(algorithm, code), _digest(algorithm, moved))
        return page


def _digest(algorithm: bytes, body: bytes) -> bytes:
    return algorithm + b"-" + base64.b64encode(hashlib.new(algorithm.decode(), body).digest())
