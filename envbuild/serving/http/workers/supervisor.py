"""Start the workers, and end them all together."""

import itertools
import multiprocessing
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess

from envbuild.errors import EnvbuildError
from envbuild.serving.http.asgi import Application
from envbuild.serving.http.journal import Journal
from envbuild.serving.http.run import Listener
from envbuild.serving.http.sandboxes import Sandboxes
from envbuild.serving.http.workers.registry import Registry, Share
from envbuild.serving.http.workers.relay import Relay

_PATIENCE_SECONDS = 5  # for a worker that was told to stop


class WorkerStopped(EnvbuildError):
    pass


class Workers:
    """Forks `count` workers, which so share the loaded environment. `application_of` is called in each."""

    def __init__(
        self,
        count: int,
        listener: Listener,
        sandboxes: Sandboxes,
        journal: Journal | None,
        application_of: Callable[[Sandboxes], Application],
    ) -> None:
        if sys.platform == "win32":
            raise EnvbuildError("--workers needs Linux or macOS", "leave it out, or start a server for each core")
        self._listener, self._sandboxes, self._journal = listener, sandboxes, journal
        self._application_of = application_of
        self._running: dict[Connection, BaseProcess] = {}
        self._deadline: float | None = None
        self._signal = 0
        # Ctrl-C reaches the whole group. The workers keep it blocked, so that it is their parent who stops them.
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            self._start(count)
        except OSError as error:
            self._kill()
            advice = "ask for fewer, or raise the limit on open files with `ulimit -n`"
            raise EnvbuildError(f"cannot start {count} workers: {error.strerror}", advice) from None
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
        listener.close()

    def _start(self, count: int) -> None:
        _allow_open_files(count * (count + 3))
        self._lifeline = os.pipe()
        self._sockets: list[dict[int, socket.socket]] = [{} for _ in range(count)]
        for one, other in itertools.combinations(range(count), 2):
            self._sockets[one][other], self._sockets[other][one] = socket.socketpair()
        for number in range(count):
            ours, theirs = multiprocessing.Pipe()
            process = multiprocessing.get_context("fork").Process(
                target=self._work, args=(number, theirs, ours), name=f"worker {number + 1}", daemon=True
            )
            process.start()
            self._running[ours] = process
            theirs.close()
            for given in self._sockets[number].values():
                given.close()

    def _work(self, number: int, parent: Connection, parents_end: Connection) -> None:
        # An end that stayed open here would hide from its peer that its holder is gone.
        peers = self._sockets.pop(number)
        for pipe in (parents_end, *self._running):
            pipe.close()
        for foreign in (end for ends in self._sockets for end in ends.values()):
            foreign.close()
        os.close(self._lifeline[1])
        threading.Thread(target=self._end_with_parent, daemon=True).start()
        relay = Relay(self._application_of(Share(self._sandboxes, self._journal, parent)), peers)
        self._listener.run(relay, relay.connect)

    def _end_with_parent(self) -> None:
        os.read(self._lifeline[0], 1)
        os._exit(1)

    def supervise(self) -> None:
        """Until the process is told to stop. Raises `WorkerStopped` if a worker ends first, once the others have."""
        stopping = (signal.SIGINT, signal.SIGTERM)
        handlers = [signal.signal(each, self._on_signal) for each in stopping]
        try:
            lost = self._answer_workers()
        finally:
            self._kill()  # After a failure here, one that waits for an answer would never end.
            for each, handler in zip(stopping, handlers, strict=True):
                signal.signal(each, handler)
        if self._signal:
            signal.raise_signal(self._signal)
        elif lost:
            code = lost.exitcode or 0
            how = f"was ended by signal {-code}" if code < 0 else f"exited with {code}"
            kept = "the state file has every change" if self._journal else "with --state FILE, sandboxes outlast a stop"
            message = f"{lost.name} {how} and took its sandboxes along, so the server has stopped"
            raise WorkerStopped(message, f"start it again; {kept}")

    def _answer_workers(self) -> BaseProcess | None:
        """Gives the first that ended."""
        registry, first = Registry(self._sandboxes, self._journal), None
        while self._running:
            for worker in wait(list(self._running), timeout=1):
                assert isinstance(worker, Connection)
                if not registry.answer(worker):
                    process = self._running.pop(worker)
                    process.join()
                    first = first or process
                    self._stop()
            if self._deadline and time.monotonic() > self._deadline:
                self._kill()
        return first

    def _on_signal(self, number: int, frame: object) -> None:
        self._signal = number
        self._stop()

    def _stop(self) -> None:
        if self._deadline is None:
            self._deadline = time.monotonic() + _PATIENCE_SECONDS
            for process in self._running.values():
                process.terminate()

    def _kill(self) -> None:
        for process in self._running.values():
            process.kill()


def _allow_open_files(more: int) -> None:
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft != resource.RLIM_INFINITY:
        wanted = soft + more if hard == resource.RLIM_INFINITY else min(soft + more, hard)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
