"""Checks of scenarios, captures and environments. `lint` runs them all; `learn` prints those about its captures."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from envbuild.diagnostic import Diagnostic

if TYPE_CHECKING:
    from envbuild.capture.transaction import Capture

__all__ = ["capture_warnings"]


def capture_warnings(captures: "list[Capture]", *, mask: Sequence[str] = ()) -> list[Diagnostic]:
    """What `learn` says of its unredacted captures: unsafe saved values, and personal data that `mask` leaves."""
    from envbuild.warnings.personal import personal_data_in_captures
    from envbuild.warnings.saved import unsafe_saves_in_evidence

    saves = [warning for capture in captures for warning in unsafe_saves_in_evidence(capture)]
    return saves + personal_data_in_captures(captures, mask)
