"""Learn again where a round went wrong: without a route that broke it, or with the next candidate after a miss."""

import traceback
from collections import Counter
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

from envbuild.diagnostic import Diagnostic
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.engine.state import State
from envbuild.errors import EnvbuildError
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.exchanges import Exchange, Route
from envbuild.learn.pages.site import Website
from envbuild.learn.structure.choices import Choices
from envbuild.learn.structure.history import LearnedType
from envbuild.learn.structure.sites import Site

_MOST_FAILURES = 12
# Past this many calls a route's meaning is seldom in doubt, and a second round costs more than it gives.
_MOST_CALLS_RETRIED = 5000
EVERY_ROUTE = "*"


@dataclass
class Round:
    environment: Environment
    calls: int
    misses: Callable[[], Counter[str]]  # how badly the rules answer each route's calls; withheld fields go under ""
    attach: Callable[[Website], Environment]  # the environment, with those pages that can read its types
    beginning: Callable[[], State] = State  # the state before the first call, whichever the environment starts from


def learn_in_rounds(learn: Callable[[Choices], Round]) -> Round:
    choices = Choices()
    first = _without_failures(learn, choices)
    misses = first.misses() if (choices.open or choices.stored) and first.calls <= _MOST_CALLS_RETRIED else Counter()
    refuted = {route: taken for route, taken in choices.open.items() if misses[route]}
    if refuted or (choices.stored and misses):
        second = _without_failures(learn, Choices(refuted, deepcopy(choices.failures), stored=set(choices.stored)))
        left = second.misses()
        if left.total() < misses.total() and (not refuted or sum(left[each] - misses[each] for each in refuted) < 0):
            return second
    return first


def _without_failures(learn: Callable[[Choices], Round], choices: Choices) -> Round:
    while True:
        try:
            return learn(choices)
        except (EnvbuildError, MemoryError, OSError):
            raise
        except Exception as error:
            if EVERY_ROUTE in choices.failures:
                raise
            routes = [each.identity for each in _at_fault(error) if each.identity not in choices.failures]
            few = len(set(choices.failures.values())) < _MOST_FAILURES and len(choices.failures) < 20 * _MOST_FAILURES
            choices.failures |= dict.fromkeys(routes if routes and few else [EVERY_ROUTE], cause_of(error))


def cause_of(error: Exception) -> str:
    """The error's own text could quote a capture, so only its kind and its place are kept."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"


def _at_fault(error: Exception) -> list[Route]:
    """The route that the innermost pass was working on, or else the routes of its type."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    for frame in reversed(frames):
        for value in frame.f_locals.values():
            route = value.route if isinstance(value, Behaviour | Exchange | Site) else value
            if isinstance(route, Route) and not route.failure:
                return [route]
    types = (value for frame in reversed(frames) for value in frame.f_locals.values() if isinstance(value, LearnedType))
    return next(([site.route for site in each.sites] for each in types), [])


def failure_warnings(routes: list[Route]) -> list[Diagnostic]:
    failed = (each for each in routes if each.failure)
    return [
        failure_warning(f"{each.method} {each.template}", each.failure, each.exchanges[0].transaction.capture)
        for each in failed
    ]


def failure_warning(subject: str, cause: str, capture: str) -> Diagnostic:
    message = f"{subject} is served only as recorded: learning it failed ({cause})"
    return Diagnostic(
        "learning-failed", message, capture, (), "this is a fault in envbuild; please report it with this message"
    )
