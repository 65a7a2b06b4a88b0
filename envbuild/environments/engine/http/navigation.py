"""Tell a browser's navigation from a script's call, and find the shell that a single-page application gives it."""

import mimetypes
from collections.abc import Iterable, Mapping
from functools import cache

from envbuild.capture.readers.assets import asset_rank
from envbuild.environments.engine.recordings import Recording

SHELL = "shell "  # with its evidence, the key of a shell's recording
_PAGE_TYPES = ("text/html", "application/xhtml+xml")


def is_navigation(sent: Mapping[str, str]) -> bool:
    """Whether a request with these headers loads a tab or a frame."""
    if mode := sent.get("sec-fetch-mode"):
        return mode == "navigate"
    # Browsers leave that header out over plain HTTP. Some API clients also put HTML first, but never add XHTML.
    wanted = [each.partition(";")[0].strip() for each in sent.get("accept", "").lower().split(",")]
    return "x-requested-with" not in sent and tuple(wanted[:2]) in (_PAGE_TYPES, _PAGE_TYPES[:1])


def steps_of(path: str) -> tuple[str, ...]:
    return tuple(filter(None, path.split("/")))


class Shells:
    """`places` is the model's `http.shells`."""

    def __init__(self, places: Mapping[str, str | None], recordings: Iterable[Recording]) -> None:
        held = {each.evidence: each for each in recordings if each.key.startswith(SHELL)}
        self._places = {steps_of(path): held.get(evidence or "") for path, evidence in places.items()}
        self._deepest = max(map(len, self._places), default=0)

    def at(self, path: str) -> Recording | None:
        steps = steps_of(path)
        around = (steps[:depth] for depth in range(self._deepest, -1, -1))
        shell = next((self._places[each] for each in around if each in self._places), None)
        return None if shell is None or _names_a_file(path) else shell


def _names_a_file(path: str) -> bool:
    _, dot, extension = path.rpartition("/")[2].lower().rpartition(".")
    return bool(dot) and (f".{extension}" in _extensions() or asset_rank("GET", path, "", "") is not None)


@cache
def _extensions() -> frozenset[str]:
    return frozenset(mimetypes.MimeTypes().types_map[True])  # Python's own, which are the same on every machine
