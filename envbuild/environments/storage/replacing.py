"""Replace files in a folder, all or none, and never move a folder: Windows cannot while a program is in it.

The new files are drafted in a hidden workshop. The old ones then move into it, and the new ones out. Two marks there
tell how far that got, so that whoever comes next can undo the work of a process that was killed.
"""

import os
import shutil
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from envbuild.errors import EnvbuildError
from envbuild.locks import patiently, try_lock

WORKSHOP = ".envbuild-replacing"
_LONGEST_WAIT_SECONDS = 120
_OLD, _NEW, _LOCK = "old", "new", "lock"
_UNFINISHED, _PLACING = "unfinished", "placing"
_Read = TypeVar("_Read")


@dataclass(frozen=True)
class Replacement:
    """Of the files and folders `names` in `folder`, or of all. `keystone` is missing while the others do not match."""

    folder: Path
    names: Collection[str] | None = None
    keystone: str = ""

    @property
    def _workshop(self) -> Path:
        return self.folder / WORKSHOP

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """An empty folder, whose files take the place of the old ones if the block succeeds. Raises `OSError`."""
        is_new = not self.folder.exists()
        try:
            with self._alone():
                self._clear()
                (self._workshop / _NEW).mkdir()
                yield self._workshop / _NEW
                self._swap()
        except BaseException:
            if is_new:
                with suppress(OSError):
                    self.folder.rmdir()
            raise

    def recover(self) -> None:
        """Wait for a replacement that is under way, and undo one that was cut short. Raises `OSError`."""
        if os.path.exists(self._workshop / _UNFINISHED):
            with self._alone():
                pass

    def read_whole(self, read: Callable[[], _Read]) -> _Read:
        """What `read` makes of the old files or of the new ones, never of some of each."""
        while True:
            if (stamp := self._stamp()) is None:
                try:
                    self.recover()
                except OSError as error:
                    cause = f"its replacement was cut short, and cannot be undone: {error.strerror}"
                    raise EnvbuildError(f"cannot read {self.folder}: {cause}", "make the folder writable") from None
                stamp = self._stamp()
            try:
                result = read()
            except (EnvbuildError, OSError):
                if self._stamp() == stamp:
                    raise
            else:
                if self._stamp() == stamp:
                    return result

    def _stamp(self) -> tuple[int, int] | None:
        try:
            found = (self.folder / self.keystone).stat()
        except OSError:
            return None
        return found.st_ino, found.st_ctime_ns

    @contextmanager
    def _alone(self) -> Iterator[None]:
        lock = self._lock()
        try:
            self._undo()
            try:
                yield
            finally:
                self._undo()  # If this fails too, the workshop stays, with the old files in it.
                with suppress(OSError):  # What is left is harmless, and the next replacement clears it.
                    self._clear()
        finally:
            self._unlock(lock)

    def _lock(self) -> int:
        path, deadline = self._workshop / _LOCK, time.monotonic() + _LONGEST_WAIT_SECONDS
        for each in (self._workshop, *(self._workshop / name for name in (_LOCK, _OLD, _NEW, _UNFINISHED, _PLACING))):
            _require_no_link(each)
        while time.monotonic() < deadline:
            self._workshop.mkdir(parents=True, exist_ok=True)
            with suppress(FileNotFoundError):  # The last holder removes the lock and the workshop as it leaves.
                lock = os.open(path, os.O_CREAT | os.O_RDWR, 0o666)
                if try_lock(lock) and _is_at(lock, path):
                    return lock
                os.close(lock)
            time.sleep(0.05)
        raise EnvbuildError(f"another envbuild is writing {self.folder}", "try again when it has finished")

    def _unlock(self, lock: int) -> None:
        """The lock file goes while it is held, so that nobody takes a lock that is about to vanish."""
        try:
            os.unlink(self._workshop / _LOCK)
        except OSError:  # Windows deletes it only once nobody has it open, which is as safe.
            os.close(lock)
            with suppress(OSError):
                os.unlink(self._workshop / _LOCK)
        else:
            os.close(lock)
        with suppress(OSError):
            self._workshop.rmdir()

    def _swap(self) -> None:
        (self._workshop / _UNFINISHED).touch()
        for name in self._files(self.folder):
            _move(name, self.folder, self._workshop / _OLD)
        (self._workshop / _PLACING).touch()
        self._bring_in(self._workshop / _NEW)

    def _undo(self) -> None:
        if not (self._workshop / _UNFINISHED).exists():
            return
        if (self._workshop / _PLACING).exists():  # Every old file is in the workshop, so these are new.
            for name in self._files(self.folder):
                patiently(os.unlink, self.folder / name)
            patiently(os.unlink, self._workshop / _PLACING)
        self._bring_in(self._workshop / _OLD)

    def _bring_in(self, source: Path) -> None:
        names = self._files(source)
        needed = {self.folder / parent for name in names for parent in name.parents}
        for path in reversed(list(self._walk(self.folder))):
            if path not in needed and _is_folder(path):
                with suppress(OSError):  # It holds files, or a program is in it.
                    path.rmdir()
        for name in reversed(names):
            _move(name, source, self.folder)
        patiently(os.unlink, self._workshop / _UNFINISHED)

    def _clear(self) -> None:
        (self._workshop / _PLACING).unlink(missing_ok=True)
        for name in (_OLD, _NEW):
            if (self._workshop / name).exists():
                patiently(shutil.rmtree, self._workshop / name)

    def _files(self, root: Path) -> list[Path]:
        """Relative to `root`, the keystone first. A link counts as a file."""
        found = (path.relative_to(root) for path in self._walk(root) if not _is_folder(path))
        return sorted(found, key=lambda name: str(name) != self.keystone)

    def _walk(self, root: Path) -> Iterator[Path]:
        names = self.names if root == self.folder else None
        for path in sorted(root.iterdir()) if root.is_dir() else ():
            if path.name != WORKSHOP and (names is None or path.name in names):
                yield from _tree(path)


def _tree(path: Path) -> Iterator[Path]:
    yield path
    for each in sorted(path.iterdir()) if _is_folder(path) else ():
        yield from _tree(each)


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _is_at(descriptor: int, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(descriptor), path.stat())
    except OSError:
        return False


def _move(name: Path, source: Path, target: Path) -> None:
    for parent in name.parents[:-1]:
        _require_no_link(target / parent)
    (target / name).parent.mkdir(parents=True, exist_ok=True)
    patiently(os.rename, source / name, target / name)


def _require_no_link(path: Path) -> None:
    """A folder from someone else may come with a workshop, which must not lead outside it."""
    if path.is_symlink():
        raise EnvbuildError(f"cannot write {path}: it is a symbolic link", "remove the link")
