"""The signal that a correction does not fit what was learned."""

from pathlib import Path

from envbuild.diagnostic import Diagnostic
from envbuild.errors import EnvbuildError

STALE = "stale-correction"


class Stale(EnvbuildError):
    """It is left out with a warning: a later recording may bring back what it names."""


def warning_at(code: str, file: Path, line: int, message: str, advice: str) -> Diagnostic:
    return Diagnostic(code, f"line {line}: {message}", str(file), help=advice, line=line, column=1)


def stale_warning(file: Path, line: int, stale: Stale) -> Diagnostic:
    return warning_at(STALE, file, line, f"{stale.message}, so the correction is not applied", stale.help)
