"""Hear of each call, in any sandbox of the process, that was withheld or guessed. The pytest plugin listens here."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from envbuild.jsontypes import JsonObject

Watcher = Callable[[JsonObject], None]  # It is given an entry of the request log.

_watchers: list[Watcher] = []
_is_rehearsal = ContextVar("is_rehearsal", default=False)


def watchers() -> list[Watcher]:
    return [] if _is_rehearsal.get() else _watchers.copy()


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    _watchers.append(watcher)
    try:
        yield
    finally:
        _watchers.remove(watcher)


@contextmanager
def unwatched() -> Iterator[None]:
    """For the calls that envbuild makes to check its own work."""
    token = _is_rehearsal.set(True)
    try:
        yield
    finally:
        _is_rehearsal.reset(token)
