"""The signal that a correction does not fit what was learned."""

from envbuild.errors import EnvbuildError


class Stale(EnvbuildError):
    """It is left out with a warning: a later recording may bring back what it names."""
