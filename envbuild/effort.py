"""How much work an environment's rules may ask for. They may be someone else's, so none is trusted to end."""

import threading
import time
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json
from envbuild.limits import MAX_JSON_VALUES, MAX_REQUEST_BODY_BYTES

MAX_SECONDS = 10.0  # of the thread's own processor time, so that a busy machine changes no answer
MAX_CHARACTERS = 2 * MAX_REQUEST_BODY_BYTES  # room for the largest upload in base64
_COPIES = 8  # of the largest value that one piece of work may make in all
_STEPS_BETWEEN_LOOKS = 64  # Most calls end before the clock is first read.

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class TooCostlyError(EnvbuildError):
    def __init__(self, cause: str) -> None:
        super().__init__(cause, "simplify the rule in model.yaml or overrides.yaml; docs/model.md lists the limits")


class _Meter:
    deadline = paused = 0.0
    made = 0
    steps = 0


class _Running(threading.local):
    meter: _Meter | None = None


_running = _Running()


def limited(work: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Give each run of `work` a time limit of its own, which does not count against one that surrounds it."""

    @wraps(work)
    def run(*arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        outer = begin()
        try:
            return work(*arguments, **named)
        finally:
            end(outer)

    return run


def begin() -> _Meter | None:
    """With `end`, what `limited` does, for work so short that a wrapper would show."""
    outer = _running.meter
    _running.meter = _Meter()
    if outer and outer.deadline:
        outer.paused = time.thread_time()
    return outer


def end(outer: _Meter | None) -> None:
    _running.meter = outer
    if outer and outer.deadline:
        outer.deadline += time.thread_time() - outer.paused


def step(slow: bool = False) -> None:
    """Call this wherever work can multiply. Raises `TooCostlyError` once `limited` work is out of time."""
    if meter := _running.meter:
        meter.steps += 1
        if slow or not meter.steps % _STEPS_BETWEEN_LOOKS:
            now = time.thread_time()
            meter.deadline = meter.deadline or now + MAX_SECONDS
            if now > meter.deadline:
                raise TooCostlyError(f"the rules take more than {MAX_SECONDS:g} seconds")


def made(value: str | list[Json]) -> None:
    """Count a long result against the limits."""
    step(slow=True)
    require_small(value)
    if meter := _running.meter:
        meter.made += len(value) * (1 if type(value) is str else 8)  # the bytes of a list's pointer
        if meter.made > _COPIES * MAX_CHARACTERS:
            raise too_large()


def steps_taken() -> int:
    return meter.steps if (meter := _running.meter) else 0


def too_large() -> TooCostlyError:
    return TooCostlyError(f"the rules make more than {MAX_CHARACTERS:,} characters or {MAX_JSON_VALUES:,} values")


def require_small(value: Json) -> None:
    """A value that holds another one many times is small in memory, and huge once it is written out."""
    characters, values, waiting = 0, 0, [value]
    while waiting:
        each = waiting.pop()
        if type(each) is str:
            characters += len(each)
        elif type(each) is list or type(each) is dict:
            values += len(each)
            waiting += [*each, *each.values()] if type(each) is dict else each
        if characters > MAX_CHARACTERS or values > MAX_JSON_VALUES:
            raise too_large()
