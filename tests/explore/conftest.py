import json
from dataclasses import dataclass
from pathlib import Path

import pytest
from click.testing import CliRunner

from envbuild.cli import main
from envbuild.explore.live import Live
from envbuild.explore.selection import Selection
from envbuild.explore.subject import Subject
from tests.support.application import ORIGIN
from tests.support.nursery import ACCOUNT, API_KEY, THIN, Nursery, signed_in
from tests.support.recorder import har_entries, write_har
from tests.support.served import Served

KEY = ("--header", "Authorization=NURSERY_KEY")


@dataclass
class Scene:
    """A running nursery, and the thin capture that was made of it."""

    server: Served
    folder: Path

    @property
    def app(self):
        return self.server.application

    @property
    def capture(self):
        return self.folder / "thin.har"

    @property
    def output(self):
        return self.folder / "explored.har"

    def record(self, path, calls, origin=None):
        self.app.origin = origin or self.server.url
        entries = json.dumps(har_entries(self.app, calls)).replace(ORIGIN, self.app.origin)
        self.app.origin = self.server.url
        self.app.hold()
        return write_har(path, json.loads(entries))

    def arguments(self, *options, calls=80):
        usual = ["--url", self.server.url, "--allow-writes", "-o", self.output, "--rate", 5000, "--calls", calls]
        return ["explore", *map(str, [self.capture, *usual, *options])]

    def run(self, *options, calls=80, credentials=KEY):
        return CliRunner().invoke(main, self.arguments(*credentials, *options, calls=calls), catch_exceptions=False)

    def report(self, *options, exit_code=0, **named):
        result = self.run("--json", *options, **named)
        assert result.exit_code == exit_code, result.output
        return json.loads(result.stdout)

    def outcomes(self, calls, *captures):
        """How a stand-in that is learned from the captures does on a session that it has not seen."""
        check, folder = self.record(self.folder / "check.har", signed_in("key", calls)), self.folder / "environments"
        found = []
        for given in captures:
            learned = CliRunner().invoke(
                main, ["learn", *map(str, given), "-o", str(folder), "--name", "it", "--start", "last", "--json"]
            )
            assert len(json.loads(learned.stdout)["environments"]) == 1
            verified = CliRunner().invoke(main, ["verify", str(folder / "it"), str(check), "--json"])
            found.append(json.loads(verified.stdout))
        return found

    def made(self):
        """The rows that are there now, and were not before."""
        return [each for each in self.app.rows() if each not in self.app.before]

    def assert_as_it_was(self):
        assert self.app.trespasses == []
        assert self.app.rows() == self.app.before


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    servers = []

    def stage(application=None, calls=(*THIN, *ACCOUNT), way="key", origin=None):
        servers.append(Served(application or Nursery()))
        scene = Scene(servers[-1], tmp_path_factory.mktemp("explore"))
        scene.record(scene.capture, signed_in(way, calls), origin)
        return scene

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NURSERY_KEY", f"Bearer {API_KEY}")
        patch.setattr(Live, "wait_for_the_clock", lambda self: None)  # The nursery keeps no times.
        yield stage
    for server in servers:
        server.close()


@pytest.fixture
def learns_once(monkeypatch):
    """For tests of what is sent: learning again would take most of their time."""
    monkeypatch.setattr(Selection, "begin", lambda self, opening, reads: None)
    monkeypatch.setattr(Selection, "weigh", lambda self, episodes, is_the_end: None)
    monkeypatch.setattr(Subject, "add", lambda self, output: None)


@pytest.fixture
def scene(stage):
    return stage()
