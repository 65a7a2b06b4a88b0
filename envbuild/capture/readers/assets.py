"""Which answers are static files, and which of their bodies fit in memory."""

import hashlib
import heapq
from typing import NamedTuple

from envbuild import limits
from envbuild.codecs.bodies import decode_body
from envbuild.wire import Body

# A page needs its scripts and styles to work at all, and the rest only to look right.
_CODE, _FONT, _IMAGE, _MEDIA = range(4)
_BY_RESOURCE_TYPE = {"script": _CODE, "stylesheet": _CODE, "font": _FONT, "image": _IMAGE, "media": _MEDIA}
_BY_MEDIA_TYPE = {
    **dict.fromkeys(("javascript", "ecmascript", "text/css", "application/wasm"), _CODE),
    "font": _FONT,
    "image/": _IMAGE,
    **dict.fromkeys(("audio/", "video/"), _MEDIA),
}
_BY_EXTENSION = {
    **dict.fromkeys(("js", "mjs", "css", "wasm"), _CODE),
    **dict.fromkeys(("woff", "woff2", "ttf", "otf", "eot"), _FONT),
    **dict.fromkeys(("png", "jpg", "jpeg", "gif", "webp", "avif", "svg", "ico", "bmp"), _IMAGE),
    **dict.fromkeys(("mp3", "mp4", "ogg", "wav", "webm", "m4s"), _MEDIA),
}


def asset_rank(method: str, path: str, media_type: str, resource_type: str) -> int | None:
    """None for an answer that is no static file; else how early its body gives way to others, from 0."""
    if method not in ("GET", "HEAD"):
        return None
    if resource_type in _BY_RESOURCE_TYPE:
        return _BY_RESOURCE_TYPE[resource_type]
    if path.endswith((".js.map", ".mjs.map", ".css.map")):
        return _MEDIA
    if "json" in media_type:
        return None
    rank = next((rank for mark, rank in _BY_MEDIA_TYPE.items() if mark in media_type), None)
    if rank is None and "." in path and media_type != "text/html":
        return _BY_EXTENSION.get(path.rpartition(".")[2].lower())
    return rank


class AssetKey(NamedTuple):
    """Names a body, and orders bodies from the most wanted to the least."""

    rank: int
    size: int
    digest: int


class AssetStore:
    """Keeps one copy of each body, and the most wanted ones that fit the budget, whatever order they come in."""

    def __init__(self) -> None:
        self._bodies: dict[AssetKey, Body] = {}
        self._least_wanted_first: list[tuple[int, int, int, AssetKey]] = []
        self._held = 0
        self._cutoff: AssetKey | None = None

    def offer(self, raw: bytes, content_type: str, rank: int) -> AssetKey:
        digest = hashlib.sha256(raw)
        digest.update(content_type.encode())
        key = AssetKey(rank, len(raw), int.from_bytes(digest.digest()))
        if key in self._bodies or (self._cutoff and key >= self._cutoff):
            return key
        body = self._bodies[key] = decode_body(raw, content_type)
        self._held += _weight(body)
        heapq.heappush(self._least_wanted_first, (-key.rank, -key.size, -key.digest, key))
        while self._held > limits.ASSET_BUDGET_BYTES:
            self._cutoff = heapq.heappop(self._least_wanted_first)[-1]
            self._held -= _weight(self._bodies.pop(self._cutoff))
        return key

    def get(self, key: AssetKey) -> Body | None:
        return self._bodies.get(key)


def _weight(body: Body) -> int:
    """About how much memory a body takes: its bytes and its decoded form."""
    if body.kind == "binary":
        return len(body.raw)
    return len(body.raw) * (2 if body.raw.isascii() else 3)
