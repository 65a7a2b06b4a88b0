"""Share files with other processes: a lock that ends with its holder, and patience with a file that is in use."""

import sys
import time
from collections.abc import Callable

_PAUSES = (0.01, 0.03, 0.1, 0.3, 0.6)


def try_lock(descriptor: int) -> bool:
    """Whether the lock was free. The system gives it up when the file is closed, or the process ends in any way."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    except OSError:  # Some network drives have no locks, which is no reason to refuse them.
        pass
    return True


def patiently(change: Callable[..., object], *paths: object) -> None:
    """Windows refuses to move or delete an open file, and virus scanners and indexers open each for a moment."""
    for pause in _PAUSES:
        try:
            change(*paths)
        except PermissionError:
            time.sleep(pause)
        else:
            return
    change(*paths)
