"""Answer with the best candidate where the rules withhold, and say so."""

from envbuild.environments.engine.guessing.guesser import Guesser

__all__ = ["Guesser"]
