"""Wrote `numbered/`, with the last code whose tapes went by the engine's numbers (c28b79f). Never run it with later."""

import json
import tempfile
from contextlib import closing
from pathlib import Path

import envbuild
from envbuild.serving.http.journal import Journal
from envbuild.serving.http.sandboxes import Sandboxes
from tests.support.recorder import har_entries, write_har
from tests.support.tracker import BUILD, CHANGE, LOOK, Tracker, ticket

FOLDER = Path(__file__).with_name("numbered")


def answers(sandbox):
    """A create under a project that only the tapes hold, and then everything."""
    made = sandbox.call("POST", "/projects/5/tickets", json=ticket("Stack the oars", "ines", [2]))
    return [made.json(), *(sandbox.call("GET", path).json() for path in ("/tickets", "/projects/4/tickets"))]


if __name__ == "__main__":
    entries, cut = har_entries(Tracker(), [*LOOK, *BUILD, *CHANGE]), len(LOOK) + len(BUILD)
    with tempfile.TemporaryDirectory() as scratch:
        files = [write_har(Path(scratch, "1.har"), entries[:cut]), write_har(Path(scratch, "2.har"), entries[cut:])]
        envbuild.learn(files, FOLDER, "tracker")
    sandboxes = Sandboxes(envbuild.load(FOLDER / "tracker").sandbox())
    with closing(Journal(FOLDER / "journal.jsonl", sandboxes)):
        sandboxes.default.reset("2.har")
        sandboxes.default.call("PATCH", "/projects/4", json={"name": "New Slipway"})
    (FOLDER / ".journal.jsonl.lock").unlink()
    sandboxes.default.keeper = None
    (FOLDER / "state.json").write_text(json.dumps(sandboxes.default.state()) + "\n")
    (FOLDER / "answers.json").write_text(json.dumps(answers(sandboxes.default)) + "\n")
