"""`explore`: learn, choose calls, send them and learn again, until the budget is spent or nothing surprises."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from envbuild.capture.scenario.har import recorded_origin
from envbuild.capture.secrets.redact import body_text
from envbuild.environments.survey import Survey
from envbuild.environments.verify.replay import Session, Verdict
from envbuild.errors import EnvbuildError
from envbuild.explore.cleaning import clean_up, left_behind, sweep
from envbuild.explore.client import Client, Stopped
from envbuild.explore.filling import Call
from envbuild.explore.inventor import Inventor
from envbuild.explore.lab import Lab, Spent
from envbuild.explore.live import Live
from envbuild.explore.plan import Trial, plan
from envbuild.explore.repertoire import Repertoire
from envbuild.explore.report import Report
from envbuild.explore.subject import Subject
from envbuild.explore.trials.held import Baseline, compare_held, read_held
from envbuild.explore.trials.sessions import session
from envbuild.progress import Progress
from envbuild.review.gaps import Gap, find_gaps
from envbuild.wording import counted

# Shares of the budget.
_READING, _READING_AGAIN, _ROUND, _FRESH = 0.15, 0.03, 0.3, 0.08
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
    stop: threading.Event | None = None,
    progress: Callable[[str], None] = lambda message: None,
) -> Report:
    """Write to the application at `url`, and save the calls as a capture. `headers` and `fields` hold credentials.

    When `stop` is set it cleans up and saves; when it is set once more, it only saves.
    Raises `EnvbuildError` if nothing could be explored.
    """
    origin = recorded_origin(url)
    progress("learning from the captures")
    subject = Subject(captures, origin)
    client = Client(origin, calls, rate, stop or threading.Event(), progress)
    exploration = _Exploration(subject, client, headers or {}, fields or {}, seed, output, progress)
    try:
        return exploration.run()
    finally:
        client.close()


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
        self.environment = subject.learn()
        self.inventor = Inventor(seed, subject.mentions, "".join([*headers.values(), *fields.values()]))
        self.live = Live(client, self.environment, subject.calls, headers, fields, self.inventor)
        self.lab = Lab(Repertoire(self.environment, subject.calls, self.live.can_send), self.live, self.inventor)
        self.report, self.done = Report(output), set[tuple[str, ...]]()
        self.surprises: Counter[str] = Counter()
        self.first_gaps = _named(find_gaps(Survey(self.environment)))

    def run(self) -> Report:
        if not self.lab.repertoire.types:
            raise EnvbuildError(
                "the captures show no entity that explore could make or list",
                "record a create, a read and a list of something first",
            )
        baseline = Baseline()
        try:
            baseline = self._begin()
            self._explore(baseline)
        except Stopped as stopped:
            self.report.stopped = str(stopped)
        finally:
            self.client.stop.clear()
            self._end(baseline)
        return self.report

    def _begin(self) -> Baseline:
        lacking = [each for each in self.lab.repertoire.examples if self.live.credentials.lacks(each.draft)]
        problem = self.live.sign_in(self.subject.raw) if lacking else ""
        self._tell("reading what is there")
        with self.lab.making_nothing():
            baseline = read_held(self.lab, min(int(self.client.limit * _READING) + 1, self.live.calls_left))
        if self.live.was_turned_away and not self.live.log:
            advice = "give a header that the application accepts, as in --header Authorization=VARIABLE"
            raise EnvbuildError(
                f"{self.client.origin} did not accept the credentials" + (problem and f": {problem}"), advice
            )
        self.inventor.avoid(lambda mark: any(mark in body_text(each.response_body).lower() for each in self.live.log))
        self.report.mark = self.inventor.mark
        return baseline.fewest_covering(self.lab.model, int(self.client.limit * _READING_AGAIN) + 1)

    def _explore(self, baseline: Baseline) -> None:
        fresh, closing = int(self.client.limit * _FRESH), len(baseline.reads) + len(self.lab.repertoire.types)
        self.lab.kept_back = closing + fresh
        if self.live.log:
            self._learn()
        while self._round(max(int(self.client.limit * _ROUND), _LEAST_ROUND)):
            pass
        self.lab.kept_back = closing
        self._tell("measuring the stand-in on fresh sessions")
        floor, idle = self.live.calls_left - fresh, 0
        with suppress(Spent):
            while self.live.calls_left > floor and idle < _CALM:
                verdicts = self._session(is_teaching=False)
                self.report.fresh.update(each.outcome for each in verdicts)
                idle += not verdicts

    def _round(self, most: int) -> bool:
        """Whether another one is worth its calls."""
        survey, floor, began = Survey(self.environment), self.live.calls_left - most, len(self.live.log)
        trials = [each for each in plan(survey, self.lab.repertoire, find_gaps(survey)) if each.key not in self.done]
        calm, is_spent = 0, False
        try:
            for trial in self._while_above(floor, trials):
                self._run(trial)
            sweep(self.lab)
            while self.live.calls_left > floor and calm < _CALM:
                verdicts = self._session(is_teaching=True)
                calm = calm + 1 if all(each.outcome == "agree" for each in verdicts) else 0
        except Spent:
            is_spent = True
        sweep(self.lab)
        if len(self.live.log) > began and (trials or calm < _CALM or self.surprises):
            self._learn()
        has_calls = self.live.calls_left - self.lab.kept_back > _LEAST_ROUND / 2
        return has_calls and not is_spent and len(self.live.log) > began and bool(trials or calm < _CALM)

    def _while_above(self, floor: int, trials: list[Trial]) -> Iterator[Trial]:
        return (each for each in trials if self.live.calls_left > floor)

    def _run(self, trial: Trial) -> None:
        self._tell(f"{trial.example.label if trial.example else trial.type}: {trial.kind}")
        self.done.add(trial.key)
        self.lab.why = trial.kind
        trial.run(self.lab)
        clean_up(self.lab, shared=False)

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
        self._tell(f"{name}: a random session")
        self.lab.why = "random sessions"
        try:
            session(self.lab, name, is_known if is_teaching else None)
            catch_up()
        finally:
            clean_up(self.lab, shared=True)
        self.surprises[name] = sum(each.outcome != "agree" for each in verdicts)
        return verdicts

    def _learn(self) -> None:
        self._tell("learning")
        self._save()
        self.subject.add(self.report.output)
        self.environment = self.subject.learn()
        self.surprises = +self.surprises
        self.report.rounds.append({"calls": self.client.sent, "open": len(_named(find_gaps(Survey(self.environment))))})

    def _end(self, baseline: Baseline) -> None:
        try:
            self._tell("cleaning up")
            self.lab.kept_back = 0
            sweep(self.lab)
            with self.lab.making_nothing():
                self.report.held = compare_held(self.lab, baseline)
        except (Stopped, Spent) as stopped:
            self.report.stopped = self.report.stopped or str(stopped) or "no call is left"
        finally:
            if self.client.calls:
                self._save()
        if not self.client.calls:
            raise EnvbuildError(
                f"nothing was explored at {self.client.origin}: {self.report.stopped or 'no call could be made'}",
                "check --url, and that the application is running",
            )
        gaps = _named(find_gaps(Survey(self.environment)))
        self.report.calls, self.report.open = self.client.sent, list(gaps)
        self.report.settled = [each for each in self.first_gaps if each not in gaps]
        self.report.left_alone = self.lab.repertoire.left_alone
        self.report.left_behind = left_behind(self.lab)
        self.report.left_behind += [f"what {each} may have made: no answer came" for each in self.live.unanswered]

    def _save(self) -> None:
        self.subject.save(self.client, self.live.credentials.secrets, self.report.output)

    def _tell(self, message: str) -> None:
        self.progress(Progress(f"{counted(self.client.sent, 'call')}; {message}", self.client.sent / self.client.limit))


def _named(gaps: list[Gap]) -> dict[str, None]:
    """Weightiest first, and named so that one gap has one name in two models."""
    ranked = sorted(gaps, key=lambda each: -each.share * (1 + (each.operation.calls if each.operation else 0)) ** 0.25)
    places = (
        f"{each.operation.label if each.operation else each.type}: {each.subject or 'its answer'}" for each in ranked
    )
    return dict.fromkeys(places)
