"""Find the origin of calls that were recorded without one."""

import re
from collections import Counter
from dataclasses import replace

from envbuild.capture.readers.urls import origin_of
from envbuild.capture.transaction import Capture

NO_ORIGIN = "http://wiremock.invalid"

_ADDRESS = re.compile(rb"(https?://[\w.:-]+)(/[^\s\"'<>?#\\]+)")
_LINKS = ("location", "content-location", "link")


def name_origins(captures: list[Capture]) -> None:
    """Answers link to their own service, so its origin is the one that stands before the paths that were called.

    Without it, a served answer would keep those links and lead its client to the real service. A capture that shows
    no such link takes the origin that most of the others show.
    """
    unnamed = [capture for capture in captures if any(each.origin == NO_ORIGIN for each in capture.transactions)]
    shown = list(map(_linked_origin, unnamed))
    usual = _commonest(Counter(filter(None, shown))) or NO_ORIGIN
    for capture, origin in zip(unnamed, shown, strict=True):
        capture.transactions = [
            replace(each, origin=origin or usual) if each.origin == NO_ORIGIN else each for each in capture.transactions
        ]


def _linked_origin(capture: Capture) -> str:
    called = {each.path.encode() for each in capture.transactions}
    links: set[tuple[bytes, bytes]] = set()
    for call in capture.transactions:
        texts = [value.encode() for name, value in call.response_headers if name in _LINKS]
        for text in (*texts, call.response_body.raw.replace(b"\\/", b"/")):
            links.update(link for link in _ADDRESS.findall(text) if link[1] in called)
    return _commonest(Counter(filter(None, (origin_of(origin.decode()) for origin, _ in links))))


def _commonest(origins: Counter[str]) -> str:
    return max(sorted(origins), key=origins.__getitem__, default="")
