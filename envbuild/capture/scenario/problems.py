"""What is wrong with a scenario, and where."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

from envbuild import pointers
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import JsonObject
from envbuild.wording import closest

Place: TypeAlias = tuple[str | int, ...]


@dataclass(frozen=True, slots=True)
class Problem:
    place: Place
    message: str

    @property
    def path(self) -> str:
        """The place as `actions[2].locator.kind`."""
        plain = re.compile(r"[\w$-]+", re.ASCII)
        steps = (f".{p}" if isinstance(p, str) and plain.fullmatch(p) else f"[{json.dumps(p)}]" for p in self.place)
        return "".join(steps).removeprefix(".") or "(scenario)"

    def to_json(self) -> JsonObject:
        return {"path": self.path, "pointer": pointers.join(self.place), "message": self.message}

    def __str__(self) -> str:
        return f"{self.path}: {self.message}"


class InvalidScenario(EnvbuildError):
    """A scenario that cannot run, with every problem found in it."""

    def __init__(self, name: str, problems: list[Problem]) -> None:
        listed = "".join(f"\n  {problem}" for problem in problems)
        super().__init__(
            f"{name} is not valid:{listed}", "`envbuild schema scenario` prints every field that a scenario takes"
        )
        self.problems = problems


def did_you_mean(word: object, choices: Iterable[str]) -> str:
    """A question that names the nearest choice, or "" when none is near."""
    near = closest(word, sorted(choices)) if isinstance(word, str) else None
    return f'; did you mean "{near}"?' if near else ""


class StepFailed(Exception):
    """Ends a step. The message becomes its `error` in the Evidence."""
