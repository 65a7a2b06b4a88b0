"""Pausing Python's search for reference cycles."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Reading and learning make millions of objects that live to the end, which collecting would only walk again."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            if not gc.get_freeze_count():  # Makes it all old at once, which spares the next collection that walk.
                gc.freeze()
                gc.unfreeze()
            gc.enable()
