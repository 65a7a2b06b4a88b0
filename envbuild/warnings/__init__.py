"""Checks of scenarios, captures and environments. `lint` runs them all; `learn` prints those about its captures."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from envbuild.diagnostic import Diagnostic
from envbuild.warnings.run import LintReport, lint

if TYPE_CHECKING:
    from envbuild.capture.transaction import Capture

__all__ = ["LintReport", "capture_warnings", "lint"]


def capture_warnings(captures: "list[Capture]", mask: Sequence[str] = ()) -> list[Diagnostic]:
    """What `learn` says of its unredacted captures: unsafe values in Evidence, and personal data that `mask` leaves."""
    from envbuild.warnings.captures import recorded_warnings  # Linting a scenario does not wait for the readers.

    return recorded_warnings(captures, mask)
