"""A loaded environment, and the private copies of its state that answer calls."""

import copy
import logging
import threading
import time
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cache, cached_property
from os import PathLike, fspath
from pathlib import Path
from typing import Protocol

from envbuild.environments.engine import replies
from envbuild.environments.engine.answering import Engine
from envbuild.environments.engine.calls import Call
from envbuild.environments.engine.changes import list_changes
from envbuild.environments.engine.faults import Fault, decoded, make_fault, take_fault
from envbuild.environments.engine.front import Front
from envbuild.environments.engine.guessing import Guesser
from envbuild.environments.engine.memo import Memo, VersionedLayer
from envbuild.environments.engine.messages import Answer, Refusal, Request
from envbuild.environments.engine.recordings import Recording
from envbuild.environments.engine.replay.tapes import Tapes
from envbuild.environments.engine.request_log import RequestLog
from envbuild.environments.engine.state import State, dump_state, load_state
from envbuild.environments.engine.store import Layer
from envbuild.environments.model import Model
from envbuild.environments.tasks.folder import TaskFolder
from envbuild.environments.tasks.referee import TASK, Referee
from envbuild.environments.tasks.task import Task
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json, JsonObject
from envbuild.rules.values import ABSENT

_READING_METHODS = frozenset({"GET", "HEAD", "POST"})  # Many applications search by POST.


class Environment:
    """A model, its starting state and its recordings. It never changes; sandboxes do."""

    def __init__(
        self,
        model: Model,
        start: State,
        recordings: Iterable[Recording] = (),
        path: Path | None = None,
        tapes: Callable[[], Tapes] = Tapes,
    ) -> None:
        self.model = model
        self.start = start
        self.recordings = list(recordings)
        self.path = path
        self.engine = Engine(model, self.recordings, is_final=True)
        self.memo = Memo()
        self.tapes = cache(tapes)  # They can be long, and most sandboxes never need them.
        self.task_folder = TaskFolder(path, model)

    @cached_property
    def front(self) -> Front:
        return Front(self.engine, self.start, self.tapes, self.recordings)

    @cached_property
    def guesser(self) -> Guesser:
        return Guesser(self.front, self.recordings)

    @cached_property
    def referee(self) -> Referee:
        return Referee(self.front, self.start)

    @property
    def name(self) -> str:
        return self.model.name

    def tasks(self) -> dict[str, Task]:
        """The tasks in the folder's `tasks/`, by name. Raises `EnvbuildError` for a mistake in one."""
        return self.task_folder.all()

    def sandbox(
        self,
        *,
        strict: bool = False,
        auth: bool = False,
        guess: bool = False,
        at: str | PathLike[str] | None = None,
        any_body: bool = False,
        task: str | None = None,
        control: bool = True,
    ) -> "Sandbox":
        """A private copy of the starting state, or see `Sandbox.reset`. The switches are as in `serve`.

        Without `control`, whatever serves the sandbox refuses the control routes, and only its holder can use them.
        """
        sandbox = Sandbox(self, strict=strict, auth=auth, guess=guess)
        sandbox.control = control
        if at is not None or task is not None:
            sandbox.reset(at, any_body=any_body, task=task)
        return sandbox


class Keeper(Protocol):
    """Hears of each change to a sandbox before it is made, and stops it by raising `Refusal`."""

    def changing(self, draft: Layer) -> None: ...

    def starting_from(self, base: State) -> None: ...


class Sandbox:
    """Answers calls and keeps what they write. It holds only its own changes, and may be shared by threads."""

    __slots__ = (
        "_faults",
        "_lock",
        "_log",
        "_task",
        "auth",
        "base",
        "control",
        "environment",
        "guess",
        "keeper",
        "layer",
        "strict",
    )

    def __init__(
        self, environment: Environment, *, strict: bool = False, auth: bool = False, guess: bool = False
    ) -> None:
        self.environment, self.strict, self.auth, self.guess = environment, strict, auth, guess
        self.keeper: Keeper | None = None
        self.control = True
        self._lock = threading.Lock()
        self._start_from(environment.start)

    def handle(self, request: Request) -> Answer:
        answer, delay = self.respond(request)
        if delay:
            time.sleep(delay)
        return answer

    def respond(self, request: Request, call: Call | None = None) -> tuple[Answer, float]:
        """`handle` without the waiting: the answer, and the seconds by which a fault delays it.

        `call` is the request already decoded, for a caller that never had it as bytes.
        """
        with self._lock:
            try:
                if self._faults and (struck := self._struck(request, call)):
                    return struck
                answer = self._answer(request, call)
            except Exception as error:
                answer = _unanswered(request, error)
            self._log.add(request, answer, False, self.guess)
        return answer, 0

    def _struck(self, request: Request, call: Call | None) -> tuple[Answer, float] | None:
        if (fault := take_fault(self._faults, self.environment.engine, call or decoded(request))) is None:
            return None
        answer = fault.answer() or self._answer(request, call)
        self._log.add(request, answer, True)
        return answer, fault.delay

    def _answer(self, request: Request, call: Call | None) -> Answer:
        environment, layer, memo = self.environment, self.layer, self.environment.memo
        version, key = layer.counters.version, None
        # After a write nothing is kept yet, and another write will keep nothing: neither needs the key.
        if version in memo.answers and (kept := memo.get(key := self._key(request, call), version)):
            return kept
        front = environment.guesser if self.guess else environment.front
        if self.keeper:
            answer = front.answer(request, call, self.base, draft := Layer(layer), self.strict, self.auth)
            if draft.records or draft.counters or draft.notes:
                self.keeper.changing(draft)
                draft.commit()
        else:
            answer = front.answer(request, call, self.base, layer, self.strict, self.auth)
        if layer.counters.version is version and (key := key or self._key(request, call)):
            memo.keep(key, request, answer, version)
        return answer

    def _key(self, request: Request, call: Call | None) -> Hashable:
        """What a call shares with all that are answered alike. None if its answer is not to be kept."""
        if call is not None or request.method not in _READING_METHODS:
            return None
        # A record that is put straight into the layer moves no version, not even that which fresh sandboxes share.
        if (writes := self.layer.writes) and self.layer.counters.version is None:
            return None
        sent, body, origin = tuple(request.headers), request.body, request.origin
        return request.method, request.target, sent, body, origin, self.strict, self.auth, self.guess, writes

    def call(
        self,
        method: str,
        target: str,
        *,
        json: Json = ABSENT,
        form: Mapping[str, Json] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Answer:
        """`handle`, for a request given by its parts."""
        return self.handle(Request.build(method, target, json=json, form=form, headers=headers))

    def reset(self, at: str | PathLike[str] | None = None, *, any_body: bool = False, task: str | None = None) -> None:
        """Return to the starting state, with an empty log and no faults.

        `at` names a capture. The sandbox then starts where that began, and gives its recorded answers for as long as
        the calls follow it; with `any_body`, by method and address alone.
        `task` names a task. The sandbox then starts after its setup, and `reward` judges what follows.
        Raises `EnvbuildError` if there is no such capture or task, or the task has a mistake, and then changes nothing.
        """
        if task is not None:
            if at is not None:
                raise EnvbuildError("a sandbox starts at a capture or on a task, not both", "give `at` or `task`")
            chosen, marks = self.environment.task_folder.named(task), Layer()
            marks.notes[TASK] = chosen.name
            self._start_from(self.environment.referee.start(chosen), marks, chosen)
        elif at is None:
            self._start_from(self.environment.start)
        else:
            self._start_from(*self.environment.front.player.start(fspath(at), any_body))

    @property
    def task(self) -> Task | None:
        """The task that the last reset started."""
        name = self.layer.note(TASK)  # A journal brings back only this.
        return self._task or (self.environment.task_folder.named(name) if name else None)

    def reward(self) -> JsonObject:
        """The `reward` from 0 to 1 that the state earns, with what is `missing` and what was `unasked`."""
        with self._lock:
            if (task := self.task) is None:
                advice = "start one with POST /__envbuild/reset?task=NAME, or `reset(task=NAME)`"
                raise EnvbuildError("this sandbox is on no task", advice)
            withheld = sum(entry["source"] == "withheld" for entry in self._log.entries())
            return self.environment.referee.reward(task, self.base, self.layer) | {"withheld": withheld}

    def state(self) -> JsonObject:
        with self._lock:
            return copy.deepcopy(dump_state(self.base, self.environment.model, self.layer))  # Records are shared.

    def load_state(self, data: Json) -> None:
        """Reset to a state that `state` gave. Raises `EnvbuildError`, and then changes nothing."""
        self._start_from(load_state(copy.deepcopy(data), self.environment.model))

    def changes(self) -> dict[str, list[JsonObject]]:
        """The entities `created`, `changed` and `deleted` since the last reset."""
        with self._lock:
            return list_changes(self.environment.engine.schema, self.base, self.layer)

    def requests(self) -> list[JsonObject]:
        """The latest calls since the last reset, oldest first, each with the source of its answer."""
        with self._lock:
            return self._log.entries()

    def add_fault(
        self,
        operation: str,
        *,
        status: int | None = None,
        delay: float = 0,
        times: int | None = 1,
        body: Json = ABSENT,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        """Answer the next `times` calls (None: all) of an operation with `status`, or `delay` seconds late, or both.

        `operation` is a name, a route such as `POST /notes`, or `*`. A call that gets `status` changes nothing.
        """
        fault = make_fault(self.environment.model, operation, status, delay, times, body, headers)
        with self._lock:
            fault.join(self._faults)

    def faults(self) -> list[JsonObject]:
        """The faults that have calls left to strike."""
        with self._lock:
            return [fault.to_json() for fault in self._faults]

    @property
    def has_faults(self) -> bool:
        return bool(self._faults)

    def clear_faults(self) -> None:
        with self._lock:
            self._faults.clear()

    def _start_from(self, base: State, marks: Layer | None = None, task: Task | None = None) -> None:
        with self._lock:
            if self.keeper:
                self.keeper.starting_from(base)
            self.base, self._task = base, task
            self.layer = VersionedLayer(base.layer, None if base is self.environment.start else object())
            self._faults: list[Fault] = []
            self._log = RequestLog()
            if marks and self.keeper:
                self.keeper.changing(marks)
            if marks:
                self.layer.take(marks)


def _unanswered(request: Request, error: Exception) -> Answer:
    """A bug of ours is a withheld call: a 500 would pass for the application's own. Its draft was never committed."""
    if isinstance(error, EnvbuildError):
        error = Refusal(error.message)
    elif not isinstance(error, Refusal):
        logging.getLogger("envbuild").error("a call met a bug in envbuild, and was withheld", exc_info=error)
        error = Refusal(f"envbuild failed on this call ({type(error).__name__}); please report it")
    return replies.refused(error, request.method, request.target.partition("?")[0])
