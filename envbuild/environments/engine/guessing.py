"""Answer with the best candidate where the rules withhold."""

from collections.abc import Sequence

from envbuild.environments.engine.front import Front
from envbuild.environments.engine.recordings import Recording


class Guesser:
    def __init__(self, front: Front, recordings: Sequence[Recording]) -> None:
        self.answer = front.answer
