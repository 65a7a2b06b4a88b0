"""Send one step, judge its answer, and take from it what later steps need."""

from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json
from envbuild.workflows.connection import Connection, NoAnswer
from envbuild.workflows.expect import describe_answer, expected_status, mismatch, says_signed_out
from envbuild.workflows.model import Step, Workflow, variable_name
from envbuild.workflows.outcome import Failure, Outcome, Write
from envbuild.workflows.page import same_path
from envbuild.workflows.reply import REDIRECTS, Reply, describe, extract
from envbuild.workflows.request import Outgoing, prepare
from envbuild.workflows.scope import MissingCookie, Scope

INTERRUPTED = "an interrupt"
_UNREACHED = "check the URL, and that the application is running"
_CHANGED = "if the application has changed, record the task again and distill it"
_LOOK_FIRST = "look in the application before you run this again"


class StepFailed(Exception):
    """`session_in_doubt`: an expired session would explain it, and the step certainly changed nothing."""

    def __init__(self, failure: Failure, *, session_in_doubt: bool = False) -> None:
        super().__init__(failure)
        self.failure = failure
        self.session_in_doubt = session_in_doubt


class Player:
    """Plays steps, and keeps `outcome` up to date with the last answer and the writes."""

    def __init__(self, connection: Connection, outcome: Outcome, sign_in_page: str | None) -> None:
        self._connection = connection
        self._outcome = outcome
        self._sign_in_page = sign_in_page

    def play(self, step: Step, scope: Scope, *, only_secrets: bool = False) -> None:
        self._note_answer(None)
        outgoing = self._prepare(step.id, step, scope)
        try:
            reply = self._connection.send(outgoing)
            signed_out = says_signed_out(step, reply, self._sign_in_page, scope)
            if not step.is_write and not signed_out and not _expects_redirect(step):
                asked, reply = reply.path, self._connection.follow(reply)
                signed_out = self._is_sign_in_page(reply.path) and not self._is_sign_in_page(asked)
        except (NoAnswer, KeyboardInterrupt) as stop:
            silence = stop if isinstance(stop, NoAnswer) else NoAnswer(INTERRUPTED, sent=True)
            in_doubt = step.is_write and silence.sent
            if in_doubt:
                self._outcome.writes.append(Write(step.id, step.method, outgoing.path, None, "unknown"))
            advice = _LOOK_FIRST if in_doubt or self._outcome.writes else _UNREACHED
            raise StepFailed(Failure(step.id, expected_status(step), str(silence), advice)) from None

        self._note_answer(reply)
        problem = mismatch(step, reply, scope)
        if signed_out:
            problem = "to be signed in", describe_answer(reply)
        refused = signed_out or (problem is not None and 400 <= reply.status < 500)
        if step.is_write and not refused:
            write = Write(step.id, step.method, outgoing.path, reply.status, "unknown" if problem else "made")
            self._outcome.writes.append(write)
        if problem:
            # Applications hide a page from strangers in many ways, but only these answers prove a write undone.
            in_doubt = signed_out or reply.status == 403 or (not step.is_write and reply.status < 500)
            advice = _LOOK_FIRST if step.is_write and not refused else _advice(reply, signed_out)
            if reply.status == 400 and self._outcome.session == "reused":
                advice += "; if it blames a token, run again with --new-session"
            raise StepFailed(Failure(step.id, *problem, advice), session_in_doubt=in_doubt)
        self._extract(step.id, step, reply, scope, only_secrets)

    def play_sign_in(self, sign_in: Workflow, step: Step, scope: Scope) -> None:
        """A sign-in's requests are not the task's writes, and its answers are not the task's result."""
        name = f"{sign_in.name}/{step.id}"
        self._note_answer(None)
        try:
            reply = self._connection.send(self._prepare(name, step, scope))
            if not step.is_write and not _expects_redirect(step):
                reply = self._connection.follow(reply)
            if problem := mismatch(step, reply, scope):
                variables = ", ".join(variable_name(*named) for named in sign_in.credentials.items())
                advice = f"check the credentials ({variables})" if step.is_write else _CHANGED
                raise StepFailed(Failure(name, *problem, advice))
            self._extract(name, step, reply, scope, only_secrets=False)
            if step is sign_in.steps[-1] and reply.status in (302, 303):
                self._connection.follow(reply)  # the session's cookies may be set on the way
        except NoAnswer as silence:
            raise StepFailed(Failure(name, expected_status(step), str(silence), _UNREACHED)) from None

    def _is_sign_in_page(self, path: str) -> bool:
        return self._sign_in_page is not None and same_path(path, self._sign_in_page)

    def _note_answer(self, reply: Reply | None) -> None:
        self._outcome.status = reply.status if reply else None
        self._outcome.location = reply.location if reply else None
        self._outcome.result = _result(reply) if reply else None

    def _prepare(self, name: str, step: Step, scope: Scope) -> Outgoing:
        try:
            return prepare(step, scope)
        except MissingCookie as missing:
            raise StepFailed(Failure(name, missing.message, "none", _CHANGED), session_in_doubt=True) from None
        except EnvbuildError as error:
            raise StepFailed(Failure(name, "values that can be sent", error.message, error.help)) from None

    def _extract(self, name: str, step: Step, reply: Reply, scope: Scope, only_secrets: bool) -> None:
        for key, extraction in step.extract.items():
            value = extract(extraction, reply, scope)
            if value is None and not extraction.nullable:
                failure = Failure(name, describe(extraction), f"{describe_answer(reply)} without it", _CHANGED)
                raise StepFailed(failure, session_in_doubt=not step.is_write)
            if extraction.secret:
                self._connection.keep_secret([value])
            if extraction.secret or not only_secrets:
                scope.known[key] = value


def _expects_redirect(step: Step) -> bool:
    return step.expect.location is not None or any(status in REDIRECTS for status in step.expect.status)


def _advice(reply: Reply, signed_out: bool) -> str:
    if signed_out or reply.status == 403:
        return "check the credentials, and that this account may do the task"
    return "check the parameters; `result` holds the application's answer" if reply.status >= 400 else _CHANGED


def _result(reply: Reply) -> Json:
    """Markup is left out: it is long, and holds tokens that this run has never seen and so cannot hide."""
    is_markup = "html" in reply.body.media_type or "xml" in reply.body.media_type
    return reply.body.data if reply.body.kind == "json" or (reply.body.kind == "text" and not is_markup) else None
