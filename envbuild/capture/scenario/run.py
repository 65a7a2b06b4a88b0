"""Play a scenario in a browser and return its Evidence."""

import asyncio
import os
import threading
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress

from playwright.async_api import Error
from playwright.async_api import TimeoutError as BrowserTimeout

from envbuild.capture.scenario import schema
from envbuild.capture.scenario.actions import navigate, perform
from envbuild.capture.scenario.artifacts import missing_artifacts, plans_secrets, take_artifacts
from envbuild.capture.scenario.background import Stopped, run_to_end, unless_stopped
from envbuild.capture.scenario.driver import first_line
from envbuild.capture.scenario.events import EventLog
from envbuild.capture.scenario.evidence import Run, build_evidence
from envbuild.capture.scenario.failed_page import describe_page
from envbuild.capture.scenario.network_events import NetworkRecorder
from envbuild.capture.scenario.observed import Text, Url
from envbuild.capture.scenario.page_events import PageRecorder
from envbuild.capture.scenario.prerequisites import is_optional, lacking
from envbuild.capture.scenario.problems import StepFailed
from envbuild.capture.scenario.session import Session, open_session
from envbuild.capture.scenario.stage import Stage
from envbuild.capture.scenario.traffic import Traffic
from envbuild.capture.scenario.values import Values
from envbuild.jsontypes import JsonObject

_LATE_IN_POPUPS = frozenset({"frames", "workers", "websockets", "downloads"})
_SERVICE_WORKER_CHECK_SECONDS = 10


def run_scenario(
    scenario: schema.Scenario,
    *,
    browser: str | None = None,
    environ: Mapping[str, str] | None = None,
    progress: Callable[[str], None] | None = None,
    stop: threading.Event | None = None,
    failed_page: Callable[[str], None] | None = None,
) -> JsonObject:
    """Run `scenario` and return its Evidence, redacted and ready to be written as JSON.

    A step that fails is in the Evidence (see `unsuccessful_step`); `EnvbuildError` means that nothing ran.
    `browser` is an executable to launch whatever the scenario says, and `environ` holds the secrets, by default
    `os.environ`. Setting `stop` cancels the remaining steps. The browser is gone when this returns or raises.
    `failed_page` is given the accessibility tree, bounded and without secrets, if a step's failure ends the run.
    """
    values = Values(scenario.secrets, os.environ if environ is None else environ)
    stop = stop or threading.Event()

    async def play() -> Run:
        async with open_session(scenario, values, browser) as session:
            return await Player(scenario, session, values, stop).play(progress or (lambda line: None), failed_page)

    return build_evidence(run_to_end(play(), stop), values.redactor)


class Player:
    """Plays one scenario on a page that is ready, and keeps what it observes."""

    def __init__(self, scenario: schema.Scenario, session: Session, values: Values, stop: threading.Event) -> None:
        self._scenario, self._session, self._stop = scenario, session, stop
        selection = scenario.capture
        self._log = EventLog(selection.limits)
        self._run = Run(scenario, self._log, session.description)
        self._pages = PageRecorder(session.page, self._log, selection.events)
        traffic = Traffic(session.page.context, lambda request: not session.attached or self._pages.owns(request))
        session.page.on("close", lambda page: traffic.end())
        session.page.on("crash", lambda page: traffic.end())
        self._stage = Stage(session, traffic, values, scenario.start_origin)
        self._pixels = not (values.redactor.knows_secrets or plans_secrets(scenario))
        self._completed: set[str] = set()
        self._network = None
        if "network" in selection.events or any(selection.network.model_dump().values()):
            self._network = NetworkRecorder(traffic, self._log, selection.network)

    async def play(self, progress: Callable[[str], None], failed_page: Callable[[str], None] | None = None) -> Run:
        scenario, began = self._scenario, time.monotonic()
        if scenario.capture.network.response_body or any(map(schema.saves_of, scenario.actions)):
            await self._stage.traffic.keep_bodies_of(self._session.page)
        halted = False
        for index, action in enumerate([None, *scenario.actions]):
            step = self._new_step(index, action)
            self._run.steps.append(step)
            halted = halted or self._stop.is_set()
            if not halted:
                progress(f"step {index}/{len(scenario.actions)}: {step['step_id']}")
                await self._play_step(step, action)
                if step["status"] == "completed":
                    self._completed.add(step["step_id"])
                elif action and step.get("passed_over"):
                    self._stage.values.forget(schema.saves_of(action))
                else:
                    halted = True
                    if failed_page and step["status"] == "failed":
                        with suppress(Stopped):
                            failed_page(await unless_stopped(describe_page(self._stage, scenario), self._stop))
        self._pages.stopped = True
        if self._network:
            await self._network.finish(cancelled=self._stop.is_set())
            for chosen in self._stage.withheld:
                self._network.withhold(chosen)
        self._run.duration_ms = _milliseconds_since(began)
        self._note_limitations()
        return self._run

    def _wanted_artifacts(self, *, last: bool) -> Collection[str]:
        selection = self._scenario.capture
        return {*selection.after_each_step, *(selection.at_end if last else ())}

    def _new_step(self, index: int, action: schema.Action | None) -> JsonObject:
        """The record of a step that has not run. The first page load is the step without an action."""
        url, reason = Url(self._session.page.url), "not executed: an earlier step failed or the run was interrupted"
        return {
            "step_index": index,
            "step_id": action.step_id if action else schema.START_STEP,
            "action": action.action if action else "goto_start",
            "status": "cancelled",
            "error": reason,
            "elapsed_ms": 0,
            "before_url": url,
            "after_url": url,
            "event_sequence_start": len(self._log.items) + 1,
            "event_sequence_end": len(self._log.items),
            "artifacts": missing_artifacts(self._wanted_artifacts(last=index == len(self._scenario.actions)), reason),
        }

    async def _play_step(self, step: JsonObject, action: schema.Action | None) -> None:
        self._log.step_index, began = step["step_index"], time.monotonic()
        step["error"], lack = "interrupted", lacking(action, self._completed, self._stage.values.saved)
        if lack and is_optional(action):
            step.update(error=Text(f"skipped: {lack}"), passed_over=True)
            return
        with suppress(Stopped):
            error = lack or await unless_stopped(self._attempt(action), self._stop)
            if error and is_optional(action) and not self._session.page.is_closed():
                step["passed_over"] = True
            step.update(status="failed" if error else "completed", error=Text(error) if error else None)
            step["elapsed_ms"] = _milliseconds_since(began)
            await unless_stopped(self._look_at_page(step), self._stop)
        step.update(after_url=Url(self._session.page.url), event_sequence_end=len(self._log.items))

    async def _attempt(self, action: schema.Action | None) -> str | None:
        """Carry out a step, and return why it failed if it did."""
        stage, start = self._stage, self._scenario.start_url
        timeout = action.timeout_ms if isinstance(action, schema.TimedStep) else None
        timeout = timeout if action else self._scenario.command_timeout
        stage.deadline = None if timeout is None else time.time() + timeout / 1000
        challenges = self._session.interceptor.challenges
        earlier = len(challenges)
        try:
            async with asyncio.timeout(None if timeout is None else timeout / 1000):
                if action:
                    await perform(action, stage)
                else:
                    await navigate(stage, stage.values.with_query(start.url, start.query), "load")
        except (TimeoutError, BrowserTimeout):
            return f"timed out after {timeout} ms waiting for {stage.awaited}"
        except StepFailed as failure:
            return str(failure)
        except Error as error:
            # The browser's name for a declined challenge without a page blames credentials that nobody gave.
            declined = "".join(f"; {each}, which a page cannot be given" for each in challenges[earlier:][-1:])
            return first_line(error) + declined
        return None

    async def _look_at_page(self, step: JsonObject) -> None:
        # After a failure this is the end, and the page as it stands is what explains the failure.
        ends = bool(step["error"]) and not step.get("passed_over")
        wanted = self._wanted_artifacts(last=ends or step["step_index"] == len(self._scenario.actions))
        timeout = self._scenario.command_timeout
        step["artifacts"] = await take_artifacts(self._session, wanted, timeout, pixels=self._pixels)
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._session.check_service_workers(), _SERVICE_WORKER_CHECK_SECONDS)
        except StepFailed as failure:
            step.update(status="failed", error=step["error"] or str(failure))
            step.pop("passed_over", None)
        if self._network:
            await self._network.drain()

    def _note_limitations(self) -> None:
        run, session, selection = self._run, self._session, self._scenario.capture
        if any(isinstance(action, schema.RequestStep) for action in self._scenario.actions):
            run.note("Request steps sent their declared requests through the page's fetch.")
        if selection.network.response_body:
            run.note("Response bodies are as the browser gave them afterwards: decoded, not the bytes on the wire.")
        if self._stage.withheld:
            run.note("A secret could not be saved, so the URL and content of its source transaction are withheld.")
        if self._pages.dismissed_a_dialog:
            run.note("An alert, confirm or prompt dialog was dismissed.")
        for challenge in sorted(set(session.interceptor.challenges)):
            run.note(f"A prompt was dismissed: {challenge}.")
        if session.attached:
            observed = bool(selection.events or self._network)
            run.note("Events from before the recorder attached are missing.", "events" if observed else None)
            run.note("The locale sets Intl formatting only; the attached browser keeps its own languages.")
            run.note("Disconnecting can clear emulation that another client set on the attached page.")
        if session.seeds.pending:
            run.note("Web storage was not seeded for an origin that the page never reached or could not write.")
        if len(self._pages.pages) > 1:
            if late := sorted(_LATE_IN_POPUPS.intersection(selection.events)):
                run.note(f"A popup's earliest events may be missing: {', '.join(late)}.", "events")
            if session.seeds.declared:
                run.note("A popup may have run its first script before web storage was seeded.", "storage")


def _milliseconds_since(began: float) -> int:
    return round((time.monotonic() - began) * 1000)
