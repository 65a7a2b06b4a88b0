"""What every capture format becomes, so that nothing downstream sees a format."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from envbuild.diagnostic import Diagnostic
from envbuild.jsontypes import JsonObject
from envbuild.wire import NO_BODY, Body, Pairs


@dataclass(frozen=True, slots=True)
class Transaction:
    """One request and its answer. Header names are lower case; a header whose value was not kept has ""."""

    capture: str  # the file's name without its folder, so that a model does not depend on where it was learned
    entry: int  # position in the file, from 0
    method: str
    origin: str  # scheme://host[:port]
    path: str  # percent-encoded, as sent
    status: int
    query: Pairs = ()  # decoded, in order, with repeats and blanks
    request_headers: Pairs = ()
    request_body: Body = NO_BODY
    response_headers: Pairs = ()
    response_body: Body = NO_BODY
    started: float | None = None  # seconds since the epoch
    elapsed: float | None = None  # seconds
    step: str | None = None  # the scenario step that made it
    resource_type: str = ""
    cached: bool = False  # answered from a cache, so it does not prove the state at that moment

    @property
    def cite(self) -> str:
        """How models, graphs and reports name it."""
        return f"{self.capture}#{self.entry}"


@dataclass(slots=True)
class Capture:
    """One recording: its usable transactions in the order they started, and an account of the rest."""

    path: Path
    format: str
    entries: int  # before anything is dropped
    transactions: list[Transaction]
    skipped: Counter[str] = field(default_factory=Counter)
    warnings: list[Diagnostic] = field(default_factory=list)
    scenario: JsonObject | None = None  # the `parameters` of Evidence
    copies: list[Path] = field(default_factory=list)  # the files that repeat it, and so were not read
