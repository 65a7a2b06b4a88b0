"""Tapes, states and journals that go by the engine's numbers still work. `write_numbered.py` made the files."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest

import envbuild
from envbuild.environments.storage.writer import save
from envbuild.serving.http.journal import Journal
from envbuild.serving.http.sandboxes import Sandboxes
from tests.compatibility.write_numbered import FOLDER, answers

THEN = json.loads((FOLDER / "answers.json").read_bytes())


@pytest.mark.parametrize("written_anew", [False, True])
def test_a_tape_is_followed(tmp_path, written_anew):
    if written_anew:
        save(envbuild.load(FOLDER / "tracker"), tmp_path / "tracker", {})
    sandbox = envbuild.load((tmp_path if written_anew else FOLDER) / "tracker").sandbox(at="2.har")

    assert sandbox.call("PATCH", "/projects/4", json={"name": "New Slipway"}).source == "recording"
    assert answers(sandbox) == THEN


def test_a_saved_state_loads():
    sandbox = envbuild.load(FOLDER / "tracker").sandbox()
    sandbox.load_state(json.loads((FOLDER / "state.json").read_bytes()))
    assert answers(sandbox) == THEN


def test_a_journal_is_continued(tmp_path):
    sandboxes = Sandboxes(envbuild.load(FOLDER / "tracker").sandbox())
    with closing(Journal(Path(shutil.copy(FOLDER / "journal.jsonl", tmp_path)), sandboxes)):
        assert answers(sandboxes.default) == THEN


def test_numbered_tapes_are_not_played_on_a_named_state(tmp_path):
    folder = Path(shutil.copytree(FOLDER / "tracker", tmp_path / "tracker"))
    (folder / "state.json").write_text(json.dumps(envbuild.load(folder).sandbox().state()))
    with pytest.raises(envbuild.EnvbuildError, match="another model or state"):
        envbuild.load(folder).sandbox(at="2.har")
