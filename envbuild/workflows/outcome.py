"""How a run ended."""

from dataclasses import asdict, dataclass, field
from typing import Literal

from envbuild.jsontypes import Json, JsonObject


@dataclass(frozen=True, slots=True)
class Write:
    """A write that the application did not refuse. It is `unknown` when no answer, or a strange one, came."""

    step: str
    method: str
    path: str
    status: int | None
    outcome: Literal["made", "unknown"]


@dataclass(frozen=True, slots=True)
class Failure:
    step: str
    expected: str
    got: str
    help: str = ""


@dataclass(slots=True)
class Outcome:
    workflow: str
    failure: Failure | None = None
    status: int | None = None  # of the last answer, like `location` and `result`
    location: str | None = None
    result: Json = None
    writes: list[Write] = field(default_factory=list)
    session: Literal["new", "reused", "renewed"] | None = None
    fallback: JsonObject | None = None  # why the browser was used, or why it was not

    def to_json(self) -> JsonObject:
        report = asdict(self)
        absent = [key for key in ("failure", "location", "session", "fallback") if report[key] is None]
        return {"ok": self.failure is None, **{key: value for key, value in report.items() if key not in absent}}


def explain_failure(report: JsonObject) -> str:
    """The failure in `Outcome.to_json()`, for a person."""
    failure = report["failure"]
    lines = [f"step {failure['step']} failed: expected {failure['expected']}, got {failure['got']}"]
    for write in report["writes"]:
        verdict = "already made" if write["outcome"] == "made" else "may have been made"
        lines.append(f"{verdict}: {write['step']} ({write['method']} {write['path']})")
    if not report["writes"]:
        lines.append("no write was made")
    if reason := report.get("fallback", {}).get("not_used"):
        lines.append(f"the fallback was not used: {reason}")
    if failure["help"]:
        lines.append(f"help: {failure['help']}")
    return "\n".join(lines)
