"""Ctrl-C: the first asks explore to clean up and save, the second only to save."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_ONE_PRESS = 0.2  # seconds; a wrapper such as `sudo` passes on a signal that the terminal has already sent


class Interruption:
    """It takes no lock, as a signal's handler may run while the thread that it interrupts holds one."""

    def __init__(self) -> None:
        self.count, self._last = 0, -_ONE_PRESS
        self._breaking: tuple[int, int] | None = None  # which request breaks off the work of which thread

    def request(self) -> None:
        """For a signal's handler, or for another thread."""
        if time.monotonic() - self._last >= _ONE_PRESS:
            self.count, self._last = self.count + 1, time.monotonic()
        if self._breaking and self.count >= self._breaking[0] and self._breaking[1] == threading.get_ident():
            self._breaking = None
            raise KeyboardInterrupt

    @contextmanager
    def breaking_off(self, at: int) -> Iterator[None]:
        """For long work that can be dropped: raises `KeyboardInterrupt` at that request, or if it has come."""
        try:
            self._breaking = at, threading.get_ident()
            if self.count >= at:
                raise KeyboardInterrupt
            yield
        finally:
            self._breaking = None
