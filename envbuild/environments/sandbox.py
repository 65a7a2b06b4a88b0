"""A loaded environment, and the private copies of its state that answer calls."""

import threading
from collections.abc import Iterable, Mapping
from pathlib import Path

from envbuild.environments.engine import Engine
from envbuild.environments.messages import Answer, Request
from envbuild.environments.model import Model
from envbuild.environments.recordings import Recording
from envbuild.environments.state import State, dump_state, load_state
from envbuild.environments.store import Layer
from envbuild.jsontypes import Json, JsonObject
from envbuild.rules.values import ABSENT


class Environment:
    """A model, its starting state and its recordings. It never changes; sandboxes do."""

    def __init__(
        self, model: Model, start: State, recordings: Iterable[Recording] = (), path: Path | None = None
    ) -> None:
        self.model = model
        self.start = start
        self.recordings = list(recordings)
        self.path = path
        self.engine = Engine(model, self.recordings)

    @property
    def name(self) -> str:
        return self.model.name

    def sandbox(self, *, strict: bool = False, auth: bool = False) -> "Sandbox":
        """A private copy of the starting state. `strict` and `auth` are the options of `envbuild serve`."""
        return Sandbox(self, strict=strict, auth=auth)


class Sandbox:
    """Answers calls and keeps what they write. It holds only its own changes, and may be shared by threads."""

    __slots__ = ("_lock", "auth", "base", "environment", "layer", "strict")

    def __init__(self, environment: Environment, *, strict: bool = False, auth: bool = False) -> None:
        self.environment, self.strict, self.auth = environment, strict, auth
        self._lock = threading.Lock()
        self._start_from(environment.start)

    def handle(self, request: Request) -> Answer:
        with self._lock:
            return self.environment.engine.answer(request, self.base, self.layer, self.strict, self.auth)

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

    def reset(self) -> None:
        self._start_from(self.environment.start)

    def state(self) -> JsonObject:
        with self._lock:
            return dump_state(self.base, self.environment.model, self.layer)

    def load_state(self, data: Json) -> None:
        """Replace the state with one that `state` gave. Raises `EnvbuildError`, and then changes nothing."""
        self._start_from(load_state(data, self.environment.model))

    def _start_from(self, base: State) -> None:
        with self._lock:
            self.base, self.layer = base, Layer(base.layer)
