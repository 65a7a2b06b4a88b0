"""What release 0.1 wrote opens whole, and answers as it did then. `write_format_1.py` made the files."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest
import yaml

import envbuild
from envbuild.capture.read import read_capture
from envbuild.environments.engine.state import dump_numbered
from envbuild.environments.storage.overrides import unapplied_notice
from envbuild.environments.storage.writer import model_text
from envbuild.serving.http.journal import Journal
from envbuild.serving.http.sandboxes import Sandboxes
from tests.support.recorder import record
from tests.support.tracker import BUILD, CHANGE, LOOK, Tracker, ticket
from tests.workflows.application import PASSWORD, USER, Application
from tests.workflows.commands import envbuild as command
from tests.workflows.commands import run

FOLDER = Path(__file__).with_name("format_1")
TRACKER = FOLDER / "environments/tracker"
each_environment = pytest.mark.parametrize("folder", sorted(TRACKER.parent.iterdir()), ids=lambda folder: folder.name)


def expected(name):
    return [json.loads(line) for line in (FOLDER / f"answers/{name}.jsonl").read_text().splitlines()]


def assert_answers(sandbox, name):
    for entry in expected(name):
        sent, then = entry["request"], entry["answer"]
        request = envbuild.Request(
            sent["method"], sent["target"], tuple(sent["headers"].items()), sent["body"].encode()
        )
        answer = sandbox.handle(request)
        now = {
            "status": answer.status,
            "headers": list(map(list, answer.headers)),
            "body": answer.body.decode("latin-1"),
        }
        if answer.source == "withheld":
            now["body"] = then["body"]  # The reason may be worded anew.
        assert now == then, sent


@each_environment
def test_an_environment_answers_the_same(folder):
    assert_answers(envbuild.load(folder).sandbox(), folder.name)


@each_environment
def test_nothing_of_an_environment_is_dropped(folder):
    environment = envbuild.load(folder)
    recordings = json.loads((folder / "recordings.json").read_bytes())["recordings"]

    assert yaml.safe_load(model_text(environment.model)) == yaml.safe_load((folder / "model.yaml").read_bytes())
    assert dump_numbered(environment.start, environment.model) == json.loads((folder / "state.json").read_bytes())
    assert [each.key for each in environment.recordings] == [each["key"] for each in recordings]


def test_an_environment_can_be_reviewed(tmp_path):
    assert command("review", TRACKER, "-o", tmp_path / "review.html").exit_code == 0
    assert "badge" in (tmp_path / "review.html").read_text(encoding="utf-8")


def test_corrections_count_as_applied_and_apply_again(tmp_path):
    assert unapplied_notice(TRACKER) is None

    shutil.copytree(TRACKER, tmp_path / "tracker")
    envbuild.learn([record(tmp_path / "session.har", Tracker(), [*LOOK, *BUILD, *CHANGE])], tmp_path, "tracker")
    environment = envbuild.load(tmp_path / "tracker")
    answer = environment.sandbox().call("POST", "/projects/2/tickets?utm_source=mail", json=ticket("  Tar "))
    assert (answer.json()["subject"], "badge" in environment.model.types) == ("Tar", True)


def test_a_saved_state_loads():
    sandbox, state = envbuild.load(TRACKER).sandbox(), json.loads((FOLDER / "state.json").read_bytes())
    sandbox.load_state(state)

    assert dump_numbered(sandbox.base, sandbox.environment.model) == state
    assert_answers(sandbox, "journal-default")


@each_environment
def test_an_environment_answers_the_same_from_its_state_written_anew(folder):
    sandbox = envbuild.load(folder).sandbox()
    sandbox.load_state(sandbox.state())
    assert_answers(sandbox, folder.name)


def test_a_journal_restores_every_sandbox(tmp_path):
    sandboxes = Sandboxes(envbuild.load(TRACKER).sandbox())
    with closing(Journal(Path(shutil.copy(FOLDER / "journal.jsonl", tmp_path)), sandboxes)):
        assert_answers(sandboxes.default, "journal-default")
        assert_answers(sandboxes.get("loaded"), "journal-loaded")


def test_evidence_is_read_the_same():
    calls = [
        [each.step, each.method, each.path, each.query, each.status, each.request_body.data, each.response_body.data]
        for each in read_capture(FOLDER / "items.evidence.json").transactions
    ]
    assert json.loads(json.dumps(calls)) == expected("evidence")


def test_evidence_is_learned_from(tmp_path):
    envbuild.learn([FOLDER / "items.evidence.json"], tmp_path, "items")
    answer = envbuild.load(tmp_path / "items").sandbox().call("POST", "/api/items", json={"name": "Oar", "count": 2})
    assert answer.json() == {"id": 3, "name": "Oar", "count": 2}


@pytest.mark.parametrize("then", expected("workflows"), ids=lambda then: then["file"])
def test_a_workflow_runs_the_same(then, tmp_path, monkeypatch):
    variables = {"SESSIONS": str(tmp_path), "USERNAME": USER, "EMAIL": f"{USER}@example.com", "PASSWORD": PASSWORD}
    for name, value in variables.items():
        monkeypatch.setenv(f"ENVBUILD_{name}", value)
    with Application() as app:
        report = run(FOLDER / "workflows" / then["file"], app, **then["parameters"])
    assert (report, app.log) == (then["report"], then["calls"])
