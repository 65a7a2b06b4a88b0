"""What the workers have in common, kept by their parent: the sandboxes' names, their limit, and the state file.

A worker waits for its parent's word, so a change is in the file before it is made, as it is with one process.
"""

import os
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from envbuild.environments.engine.messages import Refusal
from envbuild.environments.engine.sandbox import Sandbox
from envbuild.serving.http.answers import Rejected
from envbuild.serving.http.journal import Journal
from envbuild.serving.http.sandboxes import Sandboxes


class Registry:
    """The parent's side. With a journal its sandboxes follow the workers', so that it can shorten the file."""

    def __init__(self, sandboxes: Sandboxes, journal: Journal | None) -> None:
        self._sandboxes, self._journal = sandboxes, journal
        if journal:
            journal.divert(lambda line: None)  # What happens to the copies is in the file already.

    def answer(self, worker: Connection) -> bool:
        """Take one question. False if the worker is gone."""
        try:
            question = worker.recv()
        except (EOFError, OSError):
            return False
        answer: object = None
        try:
            match question:
                case "names", _:
                    answer = self._sandboxes.names()
                case "make", name:
                    self._sandboxes.get(name)
                case "delete", name:
                    self._sandboxes.delete(name)
                case "save", line if self._journal:
                    self._journal.append(line)
        except (Rejected, Refusal) as error:
            answer = error
        with suppress(OSError):  # The next read tells that it is gone.
            worker.send(answer)
        if question[0] == "save" and answer is None and self._journal:
            self._journal.follow(question[1])
        return True


class Share(Sandboxes):
    """A worker's side. It starts with all of `whole`, but is only ever asked for those that it owns."""

    def __init__(self, whole: Sandboxes, journal: Journal | None, parent: Connection) -> None:
        super().__init__(whole.default, whole.limit)
        self._whole, self._parent = whole, parent
        self.held, self.on_made = whole.held, self._register
        if journal:
            journal.close()
            journal.divert(lambda line: self._ask("save", line))

    def is_full(self) -> bool:
        return False  # The parent counts.

    def _register(self, name: str, sandbox: Sandbox) -> None:
        self._ask("make", name)
        self._whole.on_made(name, sandbox)

    def names(self) -> list[str]:
        return list(self._ask("names", None))

    def delete(self, name: str) -> bool:
        if deleted := super().delete(name):
            self._ask("delete", name)
        return deleted

    def _ask(self, *question: object) -> Any:
        try:
            self._parent.send(question)
            answer = self._parent.recv()
        except (EOFError, OSError):
            os._exit(1)  # The parent may have saved the change before it died, so no answer would be sure to be true.
        if isinstance(answer, Exception):
            raise answer
        return answer
