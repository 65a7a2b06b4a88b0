"""A task as data. docs/tasks.md describes its file."""

from dataclasses import dataclass, field
from typing import Literal

from envbuild.environments.engine.messages import Request
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import JsonObject

Change = Literal["created", "changed", "deleted"]
CHANGES: tuple[Change, ...] = ("created", "changed", "deleted")


@dataclass(frozen=True, slots=True)
class Step:
    """One call of a setup or a solution. `place` is its file and line."""

    request: Request
    place: str


@dataclass(frozen=True, slots=True)
class Expectation:
    change: Change
    type: str
    fields: JsonObject
    where: JsonObject  # names the entity as it was, where `fields` cannot
    place: str


@dataclass(frozen=True, slots=True, eq=False)
class Task:
    """Printing one shows only what an agent may see."""

    name: str
    instruction: str
    setup: tuple[Step, ...] = field(repr=False)
    expect: tuple[Expectation, ...] = field(repr=False)
    solution: tuple[Step, ...] = field(repr=False)


def mistake(place: str, cause: str, advice: str) -> EnvbuildError:
    return EnvbuildError(f"{place}: {cause}", advice)
