"""`explore`: learn, choose calls, send them and learn again, until the budget is spent or nothing surprises."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path

from envbuild.capture.secrets.redact import body_text
from envbuild.capture.transaction import Transaction
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.survey import Survey
from envbuild.environments.verify.replay import Session, Verdict
from envbuild.errors import EnvbuildError
from envbuild.explore.address import check_path, origin_to_explore
from envbuild.explore.cleaning import left_behind, sweep
from envbuild.explore.client import Client, Stopped
from envbuild.explore.filling import Call
from envbuild.explore.findings import Findings
from envbuild.explore.interruption import Interruption
from envbuild.explore.inventor import Inventor
from envbuild.explore.lab import Lab, Spent
from envbuild.explore.live import CREDENTIALS_ADVICE, Live
from envbuild.explore.openapi.reading import Description, read_description
from envbuild.explore.openapi.trying import Described
from envbuild.explore.plan import Trial, plan
from envbuild.explore.repertoire import Repertoire
from envbuild.explore.report import Report, Round
from envbuild.explore.selection import Episode, Selection
from envbuild.explore.subject import Learned, Subject
from envbuild.explore.trials.held import Baseline, compare_held, read_held
from envbuild.explore.trials.sessions import session
from envbuild.progress import Progress
from envbuild.review.gaps import find_gaps
from envbuild.wording import counted

# Shares of the budget.
_READING, _READING_AGAIN, _ROUND, _FRESH = 0.15, 0.03, 0.42, 0.08
_DESCRIBED = 0.3
_LEAST_ROUND = 60  # calls; learning again after fewer would cost more than it gives
_CALM = 4  # sessions in a row that were predicted in full


def explore(
    captures: Sequence[Path],
    url: str,
    output: Path,
    *,
    headers: Mapping[str, str] | None = None,
    fields: Mapping[str, str] | None = None,
    calls: int = 1000,
    seed: int = 0,
    rate: float = 20,
    openapi: Path | None = None,
    stop: Interruption | None = None,
    progress: Callable[[str], None] = lambda message: None,
) -> Report:
    """Write to the application at `url`, and save the calls as a capture. `headers` and `fields` hold credentials.

    At the first request of `stop` it cleans up and saves; at the second it only saves.
    Raises `EnvbuildError`, and leaves no file, if it could not begin.
    """
    origin, stop = origin_to_explore(url), stop or Interruption()
    description = read_description(openapi) if openapi else None
    progress(Progress("learning from the captures", 0))
    with closing(Client(origin, calls, rate, stop, progress)) as client:
        try:
            with stop.breaking_off(at=1):
                subject = Subject(captures, origin)
                check_path(url, (each.path for each in subject.calls))
                exploration = _Exploration(subject, client, headers or {}, fields or {}, seed, output, progress)
        except KeyboardInterrupt:
            raise EnvbuildError("explore was interrupted before its first call; nothing was sent") from None
        return exploration.run(description)


class _Exploration:
    def __init__(
        self,
        subject: Subject,
        client: Client,
        headers: Mapping[str, str],
        fields: Mapping[str, str],
        seed: int,
        output: Path,
        progress: Callable[[str], None],
    ) -> None:
        self.subject, self.client, self.progress = subject, client, progress
        self.selection = Selection(self._learn_from, subject.learn())
        self.episodes: list[Episode] = []  # since the model was last learned
        self.littering: dict[str, list[str]] = {}  # for a type, those in which its writes made more than was asked
        secrets = [*headers.values(), *fields.values(), *subject.passwords()]
        self.inventor = Inventor(seed, subject.mentions, "".join(secrets))
        self.live = Live(client, self.environment, subject.calls, headers, fields, self.inventor)
        self.lab = Lab(Repertoire(self.environment, subject.calls, self.live.can_send), self.live, self.inventor)
        self.report, self.done = Report(output), set[tuple[str, ...]]()
        self.surprises: Counter[str] = Counter()
        self.first = self.findings = Findings(self.environment, self.lab.repertoire.left_alone)
        self.models: list[Environment] = [self.environment]  # of each of the report's rounds
        self.report.rounds.append(Round(0, len(self.first.open())))
        self.fresh: list[list[Transaction]] = []  # the last sessions
        self.opening = Episode("", range(0), [], 1)
        self.swept = 0  # of the unanswered creates

    @property
    def environment(self) -> Environment:
        return self.selection.model.environment

    def run(self, description: Description | None) -> Report:
        if not self.lab.repertoire.types:
            raise EnvbuildError(
                "the captures show no entity that explore could make or list; nothing was sent",
                "record a create, a read and a list of something first",
            )
        try:
            baseline = self._begin()
        except (Stopped, KeyboardInterrupt) as stopped:
            self._note(stopped)
            message = f"nothing was explored at {self.client.origin}: {self.report.stopped}"
            raise EnvbuildError(message, self.report.next_step) from None
        try:
            self._explore(baseline, description)
        except (Stopped, KeyboardInterrupt) as stopped:
            self._note(stopped)
        finally:
            self._end(baseline)
        return self.report

    def _note(self, stopped: BaseException) -> None:
        if not self.report.stopped:
            self.report.stopped = "it was interrupted" if isinstance(stopped, KeyboardInterrupt) else str(stopped)
            self.report.next_step = stopped.next_step if isinstance(stopped, Stopped) else ""

    def _begin(self) -> Baseline:
        """Nothing is written to an application that has not shown itself to be the recorded one."""
        lacking = [each for each in self.lab.repertoire.examples if self.live.credentials.lacks(each.draft)]
        problem = self.live.sign_in(self.subject.raw) if lacking else ""
        self._tell("reading what is there")
        with self.lab.making_nothing():
            baseline = read_held(
                self.lab, min(int(self.client.limit * _READING) + 1, self.live.calls_left), self._note_lists
            )
        if self.client.sent and not self.client.calls:
            raise Stopped(f"it gave no answer ({self.client.failure})", "check --url, and that it is running")
        if self.live.was_turned_away and not self.live.worked:
            raise Stopped("it did not accept the credentials" + (problem and f" ({problem})"), CREDENTIALS_ADVICE)
        if self.live.misfit:
            raise Stopped(f"it is not like the recorded application: {self.live.misfit}", "check --url")
        self.inventor.avoid(lambda mark: any(mark in body_text(each.response_body).lower() for each in self.live.log))
        self.report.mark = self.inventor.mark
        return baseline.fewest_covering(self.lab.model, int(self.client.limit * _READING_AGAIN) + 1)

    def _note_lists(self) -> None:
        self.opening = Episode("", range(len(self.client.calls)), list(self.live.log), 1)

    def _explore(self, baseline: Baseline, description: Description | None) -> None:
        fresh, ending = int(self.client.limit * _FRESH), len(baseline.reads) + len(self.lab.repertoire.types)
        self.lab.kept_back = ending + fresh
        rest = range(len(self.opening.entries), len(self.client.calls))
        if self.live.log:
            reads = [Episode("", rest, self.live.log[len(self.opening.calls) :], 1)] if rest else []
            self._learn(partial(self.selection.begin, self.opening, reads))
        if description:
            with self._episode("", 1):
                self._try_described(Described(self.lab, description, baseline))
            ending = len(baseline.reads) + len(self.lab.repertoire.types)
            self.lab.kept_back = ending + fresh
        while self._round(max(int(self.client.limit * _ROUND), _LEAST_ROUND)):
            pass
        if self.live.refuses_writes:
            raise Stopped("the application lets no write in", CREDENTIALS_ADVICE)
        self.lab.kept_back = ending
        floor, idle = self.live.calls_left - fresh, 0
        with suppress(Spent):
            while self.live.calls_left > floor and idle < _CALM:
                idle += not self._session(is_teaching=False)

    def _try_described(self, described: Described) -> None:
        floor, self.lab.why = self.live.calls_left - self.client.limit * _DESCRIBED, "routes of the OpenAPI file"
        with suppress(Spent):
            for route in described.try_each():
                if self.live.calls_left <= floor:
                    break
                self._tell(f"{route.label}: a route of the OpenAPI file")
        described.give_up()

    def _round(self, most: int) -> bool:
        """Whether another one is worth its calls."""
        survey, floor, began = Survey(self.environment), self.live.calls_left - most, len(self.live.log)
        trials = [each for each in plan(survey, self.lab.repertoire, find_gaps(survey)) if each.key not in self.done]
        calm, is_spent = 0, False
        try:
            for trial in self._while_above(floor, trials):
                self._run(trial)
            while self.live.calls_left > floor and calm < _CALM:
                verdicts = self._session(is_teaching=True)
                calm = calm + 1 if all(each.outcome == "agree" for each in verdicts) else 0
        except Spent:
            is_spent = True
        has_calls = self.live.calls_left - self.lab.kept_back > _LEAST_ROUND / 2
        goes_on = has_calls and not is_spent and len(self.live.log) > began and bool(trials or calm < _CALM)
        if self.episodes or self.selection.is_undecided:
            self._learn(partial(self.selection.weigh, self.episodes, is_the_end=not goes_on))
        return goes_on

    def _while_above(self, floor: int, trials: list[Trial]) -> Iterator[Trial]:
        return (each for each in trials if self.live.calls_left > floor)

    def _run(self, trial: Trial) -> None:
        self._tell(f"{trial.example.label if trial.example else trial.type}: {trial.kind}")
        self.done.add(trial.key)
        self.lab.why = trial.kind
        with self._episode(trial.type, trial.weight):
            trial.run(self.lab)

    @contextmanager
    def _episode(self, type_name: str, weight: float) -> Iterator[None]:
        """Calls that leave the application as they found it."""
        entries, logged, made = len(self.client.calls), len(self.live.log), len(self.lab.own)
        try:
            yield
        except Spent:
            self._sweep(type_name)
            raise
        else:
            self._sweep(type_name)
        finally:
            written = frozenset(each.type for each in self.lab.own[made:])
            episode = Episode(
                type_name, range(entries, len(self.client.calls)), self.live.log[logged:], weight, written
            )
            self.episodes += [episode] if episode.entries else []

    def _sweep(self, after: str | None = None) -> None:
        """After the first writes to a type it looks everywhere, and later only where it found something."""
        unanswered, self.swept = self.live.unanswered[self.swept :], len(self.live.unanswered)
        lost = [each[0] for each in self.lab.lost]
        types = [*self.littering[after], *lost] if after and after in self.littering and not unanswered else None
        found = sweep(self.lab, unanswered, types and dict.fromkeys(types))
        if after and any(each.type == after for each in self.lab.own):
            self.littering.setdefault(after, found)

    def _session(self, *, is_teaching: bool) -> list[Verdict]:
        """The stand-in is fixed before the session, and sees no answer but to pair the ids that each side made up."""
        repertoire, standin = self.lab.repertoire, Session(self.environment, time.time())
        verdicts: list[Verdict] = []
        judged = len(self.live.log)

        def catch_up() -> None:
            verdicts.extend(map(standin.judge, self.live.log[judged + len(verdicts) :]))

        def is_known(call: Call) -> bool:
            catch_up()
            return standin.knows(call.draft.transaction(self.subject.home))

        types = [name for name in repertoire.types if repertoire.of(name, "create")] or repertoire.types
        weights = [1 + is_teaching * min(self.surprises[name], 8) for name in types]
        name = self.inventor.random.choices(types, weights)[0]
        self._tell(f"{name}: a random session" if is_teaching else "measuring the stand-in on fresh sessions")
        self.lab.why = "random sessions"
        with self._episode(name, 1):
            try:
                session(self.lab, name, is_known if is_teaching else None)
                catch_up()
            finally:
                self.fresh += [] if is_teaching else [self.live.log[judged:]]
        self.surprises[name] = sum(each.outcome != "agree" for each in verdicts)
        return verdicts

    def _learn_from(self, entries: set[int]) -> Learned:
        self._tell("learning")
        return self.subject.learn(entries)

    def _learn(self, learn: Callable[[], None]) -> None:
        self._save()
        with self.client.stop.breaking_off(at=1):
            self.subject.add(self.report.output)
            learn()
            findings = Findings(self.environment, self.lab.repertoire.left_alone)
        self.findings, self.surprises, self.episodes = findings, +self.surprises, []
        self.models.append(self.environment)
        self.report.rounds.append(Round(self.client.sent, len(findings.open())))

    def _end(self, baseline: Baseline) -> None:
        try:
            self._tell("cleaning up")
            self.live.begin_closing()
            self.lab.kept_back = 0
            self._sweep()
            with self.lab.making_nothing(), suppress(Spent):
                self.report.held = compare_held(self.lab, baseline)
        except (Stopped, KeyboardInterrupt) as stopped:
            self._note(stopped)
        finally:
            if self.client.calls:
                self._save(self._set_aside())
        if not self.client.calls:
            raise EnvbuildError(
                f"nothing was explored at {self.client.origin}: {self.report.stopped or 'no call could be made'}",
                self.report.next_step or "give more --calls, or record a list of something",
            )
        self._sum_up()

    def _sum_up(self) -> None:
        report = self.report
        report.calls, report.left_alone = self.client.sent, self.lab.repertoire.left_alone
        report.open, report.settled = self.findings.open(), self.first.settled_in(self.findings)
        guesses = (each for each in self.live.worked if each.guessed and each.draft.method != "OPTIONS")
        report.found = sorted({each.label for each in guesses})
        report.left_behind = left_behind(self.lab, self.live.unanswered)
        for model, round_ in zip(self.models, report.rounds, strict=True):
            for calls in filter(None, self.fresh):
                standin = Session(model, calls[0].started or time.time())
                round_.fresh.update(standin.judge(each).outcome for each in calls)

    def _set_aside(self) -> list[int]:
        """Once something is, so is all that was not tried, so that the capture gives the model that was measured."""
        kept = set() if self.selection.does_harm else self.selection.kept
        aside = (
            [] if self.selection.keeps_all and kept else [at for at in range(len(self.client.calls)) if at not in kept]
        )
        self.report.set_aside = len(aside)
        return aside

    def _save(self, aside: Sequence[int] = ()) -> None:
        self.subject.save(self.client, self.live.credentials.secrets, self.report.output, aside)

    def _tell(self, message: str) -> None:
        self.progress(Progress(f"{counted(self.client.sent, 'call')}; {message}", self.client.sent / self.client.limit))
