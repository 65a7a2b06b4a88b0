"""Run a workflow: sign in or take up the kept session, send each step once, and account for every write."""

from collections.abc import Callable, Generator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import TypeAlias

from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json, JsonObject
from envbuild.workflows.connection import DEFAULT_TIMEOUT, Connection
from envbuild.workflows.credentials import find_credential, require_credentials
from envbuild.workflows.fallback import Fallback
from envbuild.workflows.files import Tool
from envbuild.workflows.model import Step, Workflow, variable_name
from envbuild.workflows.outcome import Failure, Outcome
from envbuild.workflows.parameters import check_arguments
from envbuild.workflows.preview import preview
from envbuild.workflows.request import target_origin
from envbuild.workflows.scope import Scope
from envbuild.workflows.session import SessionFile
from envbuild.workflows.steps import INTERRUPTED, Player, StepFailed
from envbuild.workflows.template import names_in


@dataclass(frozen=True, slots=True)
class CodeNeeded:
    """The run has paused for a one-time code."""

    name: str
    variable: str


# Send a paused run its code; it returns `Outcome.to_json()` with every secret hidden.
Running: TypeAlias = Generator[CodeNeeded, str, JsonObject]
_Pausing: TypeAlias = Generator[CodeNeeded, str, None]


def start(
    tool: Tool, url: str, given: Mapping[str, Json], *, new_session: bool = False, timeout: float = DEFAULT_TIMEOUT
) -> Running:
    """Raises `EnvbuildError` only while no write has been sent; a step that fails is part of the report."""
    origin = target_origin(url)
    arguments = check_arguments(tool.workflow, given)
    preview(tool, origin, arguments)  # an argument that the last step cannot carry must stop the first
    fallback = Fallback(tool, origin, arguments, timeout) if tool.workflow.fallback else None
    with closing(Connection(origin, timeout)) as connection:
        run = _Run(tool, connection, arguments)
        yield from run.play(new_session)
        if fallback and run.outcome.failure and run.outcome.failure.got != INTERRUPTED:
            fallback.rescue(run.outcome)
        report: JsonObject = connection.hide(run.outcome.to_json())
        return report


def finish(running: Running, ask: Callable[[CodeNeeded], str]) -> JsonObject:
    with closing(running):
        try:
            needed = next(running)
            while True:
                needed = running.send(ask(needed))
        except StopIteration as stop:
            report: JsonObject = stop.value
            return report


class _Run:
    def __init__(self, tool: Tool, connection: Connection, arguments: JsonObject) -> None:
        self.outcome = Outcome(tool.workflow.name)
        self._tool = tool
        self._connection = connection
        self._steps = [] if tool.sign_in is tool.workflow else tool.workflow.steps
        self._scope = self._new_scope(tool.workflow, arguments) if self._steps else None
        self._player = Player(connection, self.outcome, tool.sign_in.page if tool.sign_in else None)
        self._session = SessionFile(tool.sign_in, connection.origin) if tool.sign_in else None
        self._provided: JsonObject | None = None  # None while signed out

    def play(self, new_session: bool) -> _Pausing:
        try:
            if self._session and self._steps and not new_session:
                self._provided = self._session.restore(self._connection.jar)
            if self._provided is not None:
                self.outcome.session = "reused"
            elif self._tool.sign_in:
                yield from self._sign_in(self._tool.sign_in)
                self.outcome.session = "new"
            if self._scope:
                self._take_provided(self._scope)
                yield from self._play_steps(self._scope)
        except StepFailed as failed:
            self.outcome.failure = failed.failure
        if self._session and self._provided is not None:
            # Cookies may have rolled. The task is done either way, and must be reported as done.
            with suppress(EnvbuildError):
                self._session.keep(self._connection.jar, self._provided)

    def _play_steps(self, scope: Scope) -> _Pausing:
        for index, step in enumerate(self._steps):
            try:
                self._player.play(step, scope)
            except StepFailed as failed:
                if not (failed.session_in_doubt and self.outcome.session == "reused" and self._tool.sign_in):
                    raise
                yield from self._renew(self._tool.sign_in, step, scope)
                for earlier in self._steps[:index]:
                    if not earlier.is_write:
                        # The tokens are new, but ids must stay those that the writes so far have used.
                        self._player.play(earlier, scope, only_secrets=bool(self.outcome.writes))
                self._player.play(step, scope)

    def _renew(self, sign_in: Workflow, step: Step, scope: Scope) -> _Pausing:
        try:
            yield from self._sign_in(sign_in)
        except EnvbuildError as error:
            if not self.outcome.writes:
                raise EnvbuildError(f"the session has expired, and {error.message}", error.help) from None
            raise StepFailed(Failure(step.id, "a renewed session", f"none: {error.message}", error.help)) from None
        self.outcome.session = "renewed"
        self._take_provided(scope)

    def _sign_in(self, sign_in: Workflow) -> _Pausing:
        scope = self._new_scope(sign_in, {})
        self._provided = None
        self._connection.jar.clear()
        for step in sign_in.steps:
            for name in names_in(step.model_dump()):
                if (credential := sign_in.credentials.get(name)) and name not in scope.known:
                    code = find_credential(name, credential, self._connection.origin)
                    code = code or (yield CodeNeeded(name, variable_name(name, credential))).strip()
                    if not code:
                        advice = f"type the code at the prompt, or set {variable_name(name, credential)}"
                        raise StepFailed(Failure(f"{sign_in.name}/{step.id}", "a one-time code", "none", advice))
                    scope.known[name] = code
                    self._connection.keep_secret([code])
            self._player.play_sign_in(sign_in, step, scope)
        self._provided = {name: scope(name) for name in sign_in.provides}
        if self._session:
            self._session.keep(self._connection.jar, self._provided)

    def _take_provided(self, scope: Scope) -> None:
        scope.known.update(self._provided or {})
        steps = self._tool.sign_in.steps if self._tool.sign_in else []
        secret = {name for step in steps for name, extraction in step.extract.items() if extraction.secret}
        self._connection.keep_secret(value for name, value in (self._provided or {}).items() if name in secret)

    def _new_scope(self, workflow: Workflow, arguments: JsonObject) -> Scope:
        credentials = require_credentials(workflow, self._connection.origin)
        self._connection.keep_secret(value for name, value in credentials.items() if workflow.credentials[name].secret)
        return Scope(workflow, self._connection.origin, self._connection.jar, arguments | credentials)
