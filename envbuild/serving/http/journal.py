"""`serve --state FILE`: every change is appended to the file before it is answered, so a kill loses none.

The file is JSON Lines. The first line names the format and the environment. Each later line is one sandbox's
`change`, or its `start` from a state (null for the environment's own).
"""

import hashlib
import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakValueDictionary

from envbuild import decimals
from envbuild.atomic import write_atomically
from envbuild.environments.engine.messages import Refusal
from envbuild.environments.engine.sandbox import Sandbox
from envbuild.environments.engine.state import State, dump_entity, dump_numbered, load_state
from envbuild.environments.engine.store import Layer
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json, JsonObject
from envbuild.limits import MIB
from envbuild.locks import try_lock
from envbuild.rules.values import Ref
from envbuild.serving.http.sandboxes import DEFAULT, Sandboxes, key_of

FORMAT = 1
SLACK_BYTES = 8 * MIB  # the file is rewritten once it is twice its shortest form plus this much
_ELSEWHERE = "give --state a new path, or remove the file to start afresh"


class Journal:
    """Restores `sandboxes` from the file, then keeps it current. For a server that answers from one thread."""

    def __init__(self, path: Path, sandboxes: Sandboxes) -> None:
        self._path, self._sandboxes = path, sandboxes
        self._environment = environment = sandboxes.default.environment
        start = decimals.dumps(dump_numbered(environment.start, environment.model), sort_keys=True, default=repr)
        digest = hashlib.sha256(start.encode()).hexdigest()[:16]
        self._heading = {"envbuild_journal": FORMAT, "environment": environment.name, "start": digest}
        self._file = -1
        self._starts: WeakValueDictionary[bytes, State] = WeakValueDictionary()
        self._save: Callable[[bytes], None] = self.append
        try:
            self._claim = _claim(path)
            try:
                self._restore(path.read_bytes() if path.exists() else b"")
                self._rewrite()
            except BaseException:
                os.close(self._claim)
                raise
        except OSError as error:
            raise EnvbuildError(f"cannot use {path}: {error.strerror}", "give --state a file you can write") from None
        sandboxes.on_made = self._attach
        for name, sandbox in sandboxes.held.items():
            self._attach(name, sandbox)

    def close(self) -> None:
        if self._file >= 0:
            os.close(self._file)
        os.close(self._claim)

    def divert(self, save: Callable[[bytes], None]) -> None:
        """Give the lines of these sandboxes' changes to `save`, in place of the file."""
        self._save = save

    def follow(self, line: bytes) -> None:
        """Make the change of a line that another process diverted."""
        self._replay(decimals.loads(line))

    def _attach(self, name: str, sandbox: Sandbox) -> None:
        sandbox.keeper = _Keeper(self, name)

    def note_change(self, name: str, draft: Layer) -> None:
        self._save(_line(_change(name, draft)))

    def note_start(self, name: str, base: State) -> None:
        self._save(_line(self._start(name, base)))

    def _start(self, name: str, base: State) -> JsonObject:
        own = base is self._environment.start
        return {"sandbox": name, "start": None if own else dump_numbered(base, self._environment.model)}

    def append(self, line: bytes) -> None:
        if self._size > self._rewrite_at:
            self._rewrite_at += SLACK_BYTES
            with suppress(EnvbuildError, OSError):  # The long form is as good, only larger.
                self._rewrite()
        if not self._is_in_place():
            try:
                self._rewrite()
            except (EnvbuildError, OSError) as error:
                raise _unsaved(error) from None
        try:
            os.lseek(self._file, self._size, os.SEEK_SET)
            rest = line
            while rest:
                rest = rest[os.write(self._file, rest) :]
        except OSError as error:
            with suppress(OSError):
                os.ftruncate(self._file, self._size)
            raise _unsaved(error) from None
        self._size += len(line)

    def _is_in_place(self) -> bool:
        """Writing to a file that was removed, moved or emptied succeeds, and saves nothing."""
        try:
            found = self._path.stat()
            return os.path.samestat(found, os.fstat(self._file)) and found.st_size >= self._size
        except OSError:
            return False

    def _rewrite(self) -> None:
        content = b"".join(map(_line, self._entries()))
        if self._file >= 0:
            os.close(self._file)
            self._file = -1
        try:
            write_atomically(self._path.resolve(), content, mode=0o600)  # Clients may have sent anything.
            self._size, self._rewrite_at = len(content), 2 * len(content) + SLACK_BYTES
        finally:
            self._file = os.open(self._path, os.O_WRONLY | getattr(os, "O_BINARY", 0)) if self._path.is_file() else -1

    def _entries(self) -> Iterator[JsonObject]:
        yield self._heading
        for name, sandbox in self._sandboxes.held.items():
            if sandbox.base is not self._environment.start:
                yield self._start(name, sandbox.base)
            if sandbox.layer.records or sandbox.layer.counters or sandbox.layer.notes:
                yield _change(name, sandbox.layer)

    def _restore(self, content: bytes) -> None:
        if not content.strip():
            return
        self._check_heading(content.partition(b"\n")[0])
        lines = content.split(b"\n")
        for number, line in enumerate(lines[1:], 2):
            try:
                if line.strip():
                    name = self._replay(entry := decimals.loads(line))
                    if "change" not in entry and entry["start"] is None and name != DEFAULT:
                        del self._sandboxes.held[name]  # It is as good as new, and is made again on its next use.
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError, EnvbuildError):
                if number < len(lines):  # A last line without its end was cut short by a kill, and never answered.
                    raise EnvbuildError(f"cannot read {self._path}: line {number} is damaged", _ELSEWHERE) from None

    def _check_heading(self, line: bytes) -> None:
        try:
            heading = json.loads(line)
            version = heading["envbuild_journal"]
        except (ValueError, LookupError, TypeError, RecursionError):
            advice = "give --state a new path; a saved state is loaded with PUT /__envbuild/state"
            raise EnvbuildError(f"cannot use {self._path}: `serve --state` did not write it", advice) from None
        if version != FORMAT:
            raise EnvbuildError(f"cannot read {self._path}: it is not format {FORMAT}", "upgrade envbuild")
        if heading != self._heading:
            cause = "it was written for another environment, or for another starting state of this one"
            raise EnvbuildError(f"cannot use {self._path}: {cause}", _ELSEWHERE)

    def _replay(self, entry: Json) -> str:
        """Gives the name of the sandbox."""
        name = entry["sandbox"]
        if not isinstance(name, str):
            raise TypeError
        name = key_of(name)
        sandbox = self._sandboxes.held.get(name) or self._sandboxes.held.setdefault(name, self._sandboxes.blank())
        if "change" in entry:
            change = entry["change"]
            written = load_state(change, self._environment.model, trusted=True).layer.records
            for type_name, held in written.items():
                for ref, record in held.items():
                    sandbox.layer.put(ref, record)
                for number in change["deleted"].get(type_name, ()):
                    sandbox.layer.put(Ref(type_name, number), None)
            sandbox.layer.counters.update(change["counters"])
            for note, value in change.get("notes", {}).items():
                sandbox.layer.set_note(note, value)
        elif entry["start"] is not None:
            sandbox._start_from(self._shared(entry["start"]))
        else:
            sandbox.reset()
        return name

    def _shared(self, start: Json) -> State:
        """One state for all the sandboxes that start alike, as those on one task do."""
        digest = hashlib.sha256(_line(start)).digest()
        if (state := self._starts.get(digest)) is None:
            state = self._starts[digest] = load_state(start, self._environment.model, trusted=True)
        return state


@dataclass(frozen=True, slots=True)
class _Keeper:
    journal: Journal
    name: str

    def changing(self, draft: Layer) -> None:
        self.journal.note_change(self.name, draft)

    def starting_from(self, base: State) -> None:
        self.journal.note_start(self.name, base)


def _unsaved(error: EnvbuildError | OSError) -> Refusal:
    cause = error.strerror if isinstance(error, OSError) else error.message
    return Refusal(f"the change cannot be saved to the state file: {cause}")


def _change(name: str, layer: Layer) -> JsonObject:
    entities: JsonObject = {}
    deleted: JsonObject = {}
    for type_name, held in layer.records.items():
        entities[type_name] = [dump_entity(ref, record) for ref, record in held.items() if record is not None]
        if gone := [ref.id for ref, record in held.items() if record is None]:
            deleted[type_name] = gone
    change = {"entities": entities, "deleted": deleted, "counters": layer.counters}
    return {"sandbox": name, "change": change | ({"notes": layer.notes} if layer.notes else {})}


def _line(entry: JsonObject) -> bytes:
    return decimals.dumps(entry, separators=(",", ":")).encode() + b"\n"


def _claim(path: Path) -> int:
    """Hold a lock that the system gives up when the process ends, however it ends."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = os.open(path.parent / f".{path.name}.lock", os.O_CREAT | os.O_RDWR, 0o600)
    if not try_lock(lock):
        os.close(lock)
        raise EnvbuildError(f"cannot use {path}: another server is using it", "give each its own --state")
    return lock
