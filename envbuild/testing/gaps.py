"""The withheld and guessed answers that tests met, and their wording in pytest's reports."""

from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from envbuild.jsontypes import JsonObject
from envbuild.wording import printable, some

_MOST_GAPS, _MOST_TESTS, _MOST_FIELDS = 20, 3, 8


class Gap(NamedTuple):
    kind: Literal["withheld", "guessed"]
    call: str
    reason: str
    help: str = ""


class Gaps:
    """Those of one test. A server's thread may add to them."""

    def __init__(self) -> None:
        self._all: dict[Gap, None] = {}
        self._withheld: dict[str, None] = {}

    def add(self, entry: JsonObject) -> None:
        for gap in _gaps_of(entry):
            self._all[gap] = None
            if gap.kind == "withheld":
                self._withheld[gap.call] = None

    def all(self) -> list[Gap]:
        return list(self._all)

    def take_withheld(self) -> list[str]:
        """The calls that were withheld, wholly or in part, since this was last asked."""
        calls, self._withheld = self._withheld, {}
        return [printable(call) for call in list(calls)]


def _gaps_of(entry: JsonObject) -> Iterator[Gap]:
    call = f"{entry['method']} {entry['path']}"
    if entry["source"] == "withheld":
        yield Gap("withheld", call, entry["reason"], entry["record"])
    elif fields := some(entry.get("withheld", []), _MOST_FIELDS):
        yield Gap("withheld", call, f"null, because not known: {fields}", "record a read that shows them")
    if fields := some(entry.get("guessed", []), _MOST_FIELDS):
        yield Gap("guessed", call, entry.get("reason") or f"the value of {fields}")


def sections(tests: Mapping[Gap, list[str]], whole: bool) -> Iterator[tuple[str, list[str]]]:
    """A title and lines for each kind. `tests` has each gap with the tests that met it; `whole` leaves none out."""
    for kind in ("withheld", "guessed"):
        gaps, lines = [gap for gap in tests if gap.kind == kind], []
        for gap in gaps if whole else gaps[-_MOST_GAPS:]:
            lines.append(f"{gap.call}: {gap.reason}")
            lines += [f"  help: {gap.help}"] if gap.help else []
            if met_by := sorted(tests[gap]):
                lines.append(f"  met by: {some(met_by, len(met_by) if whole else _MOST_TESTS)}")
        if not whole and len(gaps) > _MOST_GAPS:
            lines.append(f"and {len(gaps) - _MOST_GAPS} more, which the summary lists with -v")
        if lines:
            yield f"envbuild {kind} these answers", list(map(printable, lines))
