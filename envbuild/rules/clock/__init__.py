"""Times: reading and writing their formats, and one time written as another. See docs/spelling.md."""

from envbuild.rules.clock.ago import parse_ago, render_ago
from envbuild.rules.clock.conversion import apply
from envbuild.rules.clock.fitting import fit, resembles
from envbuild.rules.clock.formats import common_format, render, resolution
from envbuild.rules.clock.reading import parse

__all__ = ["apply", "common_format", "fit", "parse", "parse_ago", "render", "render_ago", "resembles", "resolution"]
