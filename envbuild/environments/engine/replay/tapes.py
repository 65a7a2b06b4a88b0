"""Every recorded call in one order, with what the captures show of the state after it. A tape is one capture's part."""

import hashlib
import json
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath

from envbuild.capture.secrets.standins import ANY_STAND_IN
from envbuild.capture.transaction import Transaction
from envbuild.environments.engine.messages import Request
from envbuild.environments.engine.recordings import Recording
from envbuild.environments.engine.replies import WITHHELD
from envbuild.environments.engine.state import State
from envbuild.environments.engine.store import Record
from envbuild.errors import EnvbuildError
from envbuild.rules.values import Ref
from envbuild.wire import Pairs, first
from envbuild.wording import near_match, some

_REGION = ".complete in "


@dataclass(slots=True)
class Facts:
    """How the state differs from before. A field is UNKNOWN if it was lost sight of; None is an entity that is gone."""

    records: dict[Ref, Record | None] = field(default_factory=dict)
    counters: dict[str, int] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.records or self.counters)

    def followed_by(self, later: "Facts") -> "Facts":
        merged = {ref: record and {**(self.records.get(ref) or {}), **record} for ref, record in later.records.items()}
        return Facts(self.records | merged, self.counters | later.counters)


@dataclass(slots=True)
class TapedCall:
    method: str
    target: str
    headers: Pairs  # only those that may decide its answer
    body: Callable[[], bytes] | None  # None if the capture did not keep it; any then matches
    answer: Recording
    writes: bool = False
    facts: Facts = field(default_factory=Facts)

    @property
    def request(self) -> Request:
        return Request(self.method, self.target, self.headers, self.body() if self.body else b"")

    @property
    def capture(self) -> str:
        return self.answer.evidence.rpartition("#")[0]

    @property
    def is_kept(self) -> bool:
        """Whether the capture holds its answer's body."""
        return first(self.answer.headers, WITHHELD) is None


@dataclass(frozen=True, slots=True)
class Tape:
    name: str  # the capture's, as evidence cites it
    files: list[str]  # its name and its copies', each with as many folders as tell it from the other captures
    fingerprint: str

    @property
    def cited(self) -> str:
        """A name that means this tape and no other."""
        return self.files[0] if self.files else self.name


@dataclass
class Tapes:
    tapes: list[Tape] = field(default_factory=list)
    calls: list[TapedCall] = field(default_factory=list)  # a call's position here is its moment
    opening: Facts = field(default_factory=Facts)  # from the starting state to the one before the first call
    start: State | None = None  # the learned starting state, where the environment begins with another

    @cached_property
    def moments(self) -> dict[str, list[int]]:
        """Each tape's calls."""
        found: dict[str, list[int]] = defaultdict(list)
        for moment, call in enumerate(self.calls):
            found[call.capture].append(moment)
        return dict(found)

    def fitting(self, file: str) -> list[Tape]:
        """The tapes that a name may mean: any path that ends in a capture's, with or without the extension."""
        asked = PurePosixPath(unicodedata.normalize("NFC", file).replace("\\", "/"))
        for spelled in (asked.name, f"{asked.name}."):
            held = self._by_name.get(spelled, [])
            if found := {tape.name: tape for folders, tape in held if _end_alike(folders, asked.parts[:-1])}:
                return list(found.values())
        return [tape for tape in self.tapes if tape.name == file]

    def named(self, file: str) -> Tape:
        if len(found := self.fitting(file)) == 1:
            return found[0]
        files = [each for tape in found or self.tapes for each in tape.files]
        if found:
            raise EnvbuildError(f"{file} could be several captures", f"choose from {some(files)}")
        if not self.tapes:
            raise EnvbuildError("this environment holds no captures to replay", "run `envbuild learn` again")
        raise EnvbuildError(f"this environment was not learned from {file}", near_match(file, files))

    @cached_property
    def _by_name(self) -> dict[str, list[tuple[tuple[str, ...], Tape]]]:
        """By a file's name, and by each of its beginnings that ends in a dot."""
        found: dict[str, list[tuple[tuple[str, ...], Tape]]] = defaultdict(list)
        for tape in self.tapes:
            for path in map(PurePosixPath, tape.files):
                stems = (path.name[: at + 1] for at, letter in enumerate(path.name) if letter == ".")
                for name in (path.name, *stems):
                    found[name].append((path.parts[:-1], tape))
        return dict(found)


def region_mark(type_name: str, region: Iterable[str]) -> str:
    """The opening's counter for a complete region under an entity that only the tapes hold."""
    return f"{type_name}{_REGION}{json.dumps(sorted(region))}"


def marked_region(counter: str) -> tuple[str, frozenset[str]] | None:
    type_name, found, terms = counter.partition(_REGION + "[")
    return (type_name, frozenset(json.loads(f"[{terms}"))) if found and " " not in type_name else None


def _end_alike(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    return all(left == right for left, right in zip(reversed(one), reversed(other), strict=False))


def fingerprint(calls: Iterable[Transaction]) -> str:
    """Tells a capture from another recording of the same steps, whatever stand-ins its secrets were given."""
    marks = [
        (each.entry, each.started, first(each.response_headers, "date"), each.method, each.path, each.status)
        for each in calls
    ]
    return hashlib.sha256(ANY_STAND_IN.sub("", ascii(marks)).encode()).hexdigest()[:12]
