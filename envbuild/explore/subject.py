"""The captures that explore starts from, and the models that it learns from them as it goes."""

import json
from collections.abc import Sequence
from pathlib import Path

from envbuild.atomic import write_atomically
from envbuild.capture.applications import Application, group_applications, is_asset
from envbuild.capture.browsing.hosts import server_of
from envbuild.capture.read import read_capture, read_captures
from envbuild.capture.scenario.har import redacted_har
from envbuild.capture.secrets import redact_captures
from envbuild.capture.secrets.redact import body_text
from envbuild.capture.transaction import Capture
from envbuild.collector import collector_paused
from envbuild.environments.engine.sandbox import Environment
from envbuild.explore.client import Client
from envbuild.jsontypes import Json
from envbuild.learn.pipeline import learn_application


class Subject:
    def __init__(self, paths: Sequence[Path], origin: str) -> None:
        self._captures, self._origin = read_captures(paths)[0], origin
        self.raw = {each.cite: each for capture in self._captures for each in capture.transactions}
        application = self._application(self._captures)
        self.home = next(
            (each for each in application.origins if server_of(each) == server_of(origin)), application.origins[0]
        )
        self.calls = [each for each in application.transactions if each.origin == self.home and not is_asset(each)]
        self._explored: list[Capture] = []

    def learn(self) -> Environment:
        """Its state is that after all the calls so far."""
        with collector_paused():
            application = self._application([*self._captures, *self._explored])
            application.origins.sort(key=lambda each: each != self.home)
            return learn_application(application, application.name, "last")

    def mentions(self, text: str) -> bool:
        return any(text in (each.path + body_text(each.response_body)).lower() for each in self.calls)

    def save(self, client: Client, secrets: Sequence[str], output: Path) -> None:
        """Under the recorded origin, so that `learn` takes it for the same application."""
        entries = [_moved(each.entry(lambda warning: None), client.origin, self.home) for each in client.calls]
        har = redacted_har(entries, [each for each in secrets if each])
        write_atomically(output, json.dumps(har, ensure_ascii=False, separators=(",", ":")) + "\n")

    def add(self, output: Path) -> None:
        self._explored = [read_capture(output)]

    def _application(self, captures: list[Capture]) -> Application:
        applications = group_applications(redact_captures(captures).captures)
        here = (each for each in applications if server_of(self._origin) in map(server_of, each.origins))
        return next(here, applications[0])


def _moved(data: Json, old: str, new: str) -> Json:
    if old == new:
        return data
    if type(data) is dict:
        return {name: _moved(value, old, new) for name, value in data.items()}
    if type(data) is list:
        return [_moved(each, old, new) for each in data]
    escaped = (old.replace("/", "\\/"), new.replace("/", "\\/"))
    return data.replace(old, new).replace(*escaped) if type(data) is str else data
