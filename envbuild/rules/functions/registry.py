"""The table of functions that an expression may call."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import CO_VARARGS
from typing import TypeVar

from envbuild.jsontypes import Json

Implementation = TypeVar("Implementation", bound=Callable[..., Json])


@dataclass(frozen=True, slots=True)
class Function:
    run: Callable[..., Json]
    least: int
    most: int
    signature: str
    summary: str


FUNCTIONS: dict[str, Function] = {}


def function(run: Implementation) -> Implementation:
    """Register `run` under its name less a trailing underscore. It takes the scope first, and no unknown argument."""
    name, code = run.__name__.rstrip("_"), run.__code__
    parameters, open_ended = list(code.co_varnames[1 : code.co_argcount]), bool(code.co_flags & CO_VARARGS)
    signature = f"{name}({', '.join([*parameters, '...'] if open_ended else parameters)})"
    least = len(parameters) - len(run.__defaults__ or ())
    FUNCTIONS[name] = Function(run, least, 99 if open_ended else len(parameters), signature, run.__doc__ or "")
    return run
