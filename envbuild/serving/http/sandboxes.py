"""The sandboxes of one server, by name."""

import threading
from collections.abc import Callable

from envbuild.environments.engine.sandbox import Sandbox
from envbuild.serving.http.answers import Rejected
from envbuild.wire import Pairs

HEADER = "x-envbuild-sandbox"
DEFAULT = ""  # the sandbox of a request that names none
MAX_SANDBOXES = 100_000
LONGEST_NAME = 256


def name_in(sent: dict[str, str]) -> str:
    """The sandbox that a request's headers select."""
    return sent.get(HEADER, DEFAULT)


def key_of(name: str) -> str:
    """Clients send a name as UTF-8 or as Latin-1. Both select one sandbox, held under the first as a header reads."""
    return name if name.isascii() else _as_typed(name).encode(errors="replace").decode("latin-1")


def _as_typed(name: str) -> str:
    try:
        return name.encode("latin-1").decode()
    except UnicodeError:
        return name


class Sandboxes:
    """`default` answers requests that name no sandbox. The others get its options, and are made on first use."""

    def __init__(self, default: Sandbox, limit: int = MAX_SANDBOXES) -> None:
        self.default = default
        self.limit = limit
        self.held = {DEFAULT: default}
        self.on_made: Callable[[str, Sandbox], None] = lambda name, sandbox: None
        self._lock = threading.Lock()

    def get(self, name: str) -> Sandbox:
        return self.held.get(key := key_of(name)) or self._make(key)

    def has_faults(self, headers: Pairs) -> bool:
        """Whether a fault is set in the sandbox that these headers select."""
        sandbox = self.held.get(key_of(name_in(dict(headers))))
        return sandbox is not None and sandbox.has_faults

    def blank(self) -> Sandbox:
        like = self.default
        return like.environment.sandbox(strict=like.strict, auth=like.auth, guess=like.guess)

    def is_full(self) -> bool:
        return len(self.held) > self.limit

    def _make(self, name: str) -> Sandbox:
        if len(_as_typed(name)) > LONGEST_NAME:
            raise Rejected(400, f"a sandbox's name has at most {LONGEST_NAME} characters", "choose a shorter one")
        with self._lock:
            if name not in self.held:
                if self.is_full():
                    advice = "DELETE /__envbuild/sandboxes/NAME when one is done, or raise --max-sandboxes"
                    raise Rejected(429, f"the server already holds {self.limit} sandboxes", advice)
                sandbox = self.blank()
                self.on_made(name, sandbox)
                self.held[name] = sandbox
            return self.held[name]

    def names(self) -> list[str]:
        with self._lock:
            return [_as_typed(name) for name in self.held if name != DEFAULT]

    def delete(self, name: str) -> bool:
        """Whether there was such a sandbox. The default one is only reset."""
        name = key_of(name)
        with self._lock:
            if name not in self.held:
                return False
            self.held[name].reset()
            if name != DEFAULT:
                del self.held[name]
            return True
