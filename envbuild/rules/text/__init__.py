"""Text transforms: short pipelines such as trim, escape and paragraph wrap. docs/spelling.md lists the steps."""

from envbuild.rules.text.fitting import fit
from envbuild.rules.text.likeness import resembles
from envbuild.rules.text.style import apply, only_escapes, writes_markup

__all__ = ["apply", "fit", "only_escapes", "resembles", "writes_markup"]
