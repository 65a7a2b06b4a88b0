"""Find the credentials in captures and replace them. `learn`, `lint` and `scrub` share this one detector."""

from typing import TYPE_CHECKING, Any

from envbuild.capture.secrets.names import is_credential_name
from envbuild.capture.secrets.standins import is_stand_in

if TYPE_CHECKING:
    from envbuild.capture.secrets.redact import Redaction, redact_captures

__all__ = ["Redaction", "is_credential_name", "is_stand_in", "redact_captures"]


def __getattr__(name: str) -> Any:
    # Judging a name must not cost the import of the detector and the body decoders.
    if name in ("Redaction", "redact_captures"):
        from envbuild.capture.secrets import redact

        return getattr(redact, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
