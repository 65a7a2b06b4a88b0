"""Learning again with one more capture changes only the lines that it affects."""

from datetime import datetime, timedelta

import pytest

import envbuild
from tests.support.recorder import har_entries, write_har
from tests.support.tracker import BUILD, CHANGE, LOOK, Tracker

SESSION = [*LOOK, *BUILD, *CHANGE]
MORE = [("POST /projects", {"name": "Boathouse"}), "GET /projects/6"]


def signed_in(entries, token):
    for each in entries:
        each["request"]["headers"].append({"name": "authorization", "value": f"Bearer {token}"})
    return entries


def lines(folder):
    """A list's last line gains a comma when another follows it."""
    names = ("model.yaml", "state.json", "flows.json", "recordings.json", "replay.json")
    return {name: [line.rstrip(",") for line in (folder / name).read_text().splitlines()] for name in names}


def lost_lines(tmp_path, session, name, more):
    write_har(tmp_path / "captures/m.har", signed_in(session, "kq83Hd72mZx0Pl5vTr91"))
    envbuild.learn(tmp_path / "captures", tmp_path, "app")
    before = lines(tmp_path / "app")
    write_har(tmp_path / "captures" / name, signed_in(more, "Yb27sLw94Ncx61Qe08Ru"))
    envbuild.learn(tmp_path / "captures", tmp_path, "app")
    after = lines(tmp_path / "app")
    assert len(after["replay.json"]) > len(before["replay.json"])
    assert len(before["flows.json"]) > 10
    return {file: [line for line in held if line not in after[file]] for file, held in before.items()}


@pytest.mark.parametrize("name", ["a.har", "z.har"])
def test_a_later_capture_renumbers_nothing(tmp_path, name):
    entries = har_entries(Tracker(), [*SESSION, *MORE])
    lost = lost_lines(tmp_path, entries[: len(SESSION)], name, entries[len(SESSION) :])

    assert lost["state.json"] == lost["replay.json"] == lost["recordings.json"] == lost["flows.json"] == []
    counting = ("clock:", "calls:", "support:", "evidence:", "credentials:")
    assert [line for line in lost["model.yaml"] if not any(each in line for each in counting)] == []


def test_an_earlier_capture_renumbers_no_stand_in(tmp_path):
    earlier = har_entries(Tracker(), ["GET /people"])
    earlier[0]["startedDateTime"] = (datetime.fromisoformat(earlier[0]["startedDateTime"]) - timedelta(1)).isoformat()
    lost = lost_lines(tmp_path, har_entries(Tracker(), SESSION), "a.har", earlier)

    assert lost["state.json"] == lost["replay.json"] == lost["flows.json"] == []
