"""Run browser work on a thread of its own, so that it can be stopped and still clean up."""

import asyncio
import threading
from collections.abc import Awaitable, Coroutine
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")
_POLL_SECONDS = 0.05


class Stopped(Exception):
    """The caller asked to stop."""


def run_to_end(work: Coroutine[Any, Any, T], stop: threading.Event) -> T:
    """Works inside a running event loop too. On Ctrl-C it sets `stop`, waits for `work`, and raises again."""
    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(asyncio.run, work)
        try:
            while wait([result], _POLL_SECONDS).not_done:  # Windows cannot interrupt a wait without a timeout
                pass
        except BaseException:
            stop.set()
            raise
    return result.result()


async def unless_stopped(work: Awaitable[T], stop: threading.Event) -> T:
    task = asyncio.ensure_future(work)
    while not task.done() and not stop.is_set():
        await asyncio.wait([task], timeout=_POLL_SECONDS)
    if task.done():
        return task.result()
    task.cancel()
    with suppress(asyncio.CancelledError):
        return await task
    raise Stopped
