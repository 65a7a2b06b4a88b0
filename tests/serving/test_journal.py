import errno
import os
from contextlib import closing, contextmanager

import pytest

from envbuild.errors import EnvbuildError
from envbuild.serving.http.journal import Journal
from envbuild.serving.http.sandboxes import Sandboxes
from tests.serving.notes import notes


@pytest.fixture
def path(tmp_path):
    return tmp_path / "state.jsonl"


@pytest.fixture
def restart(environment, path):
    @contextmanager
    def running(environment=environment):
        sandboxes = Sandboxes(environment.sandbox())
        with closing(Journal(path, sandboxes)):
            yield sandboxes

    return running


def snapshot(sandboxes):
    return {name: (sandbox.state(), sandbox.changes()) for name, sandbox in sandboxes.held.items()}


def test_every_kind_of_change_survives_restarts(restart):
    with restart() as sandboxes:
        for name in ("", "a", "gone"):
            sandboxes.get(name).call("POST", "/notes", json={"title": f"é\ud800 {name}"})
        sandboxes.get("a").call("DELETE", "/notes/1")
        sandboxes.get("b").load_state(sandboxes.get("a").state())
        sandboxes.get("b").call("PATCH", "/notes/2", json={"done": True})
        sandboxes.default.reset()
        sandboxes.delete("gone")
        expected = snapshot(sandboxes)
    for _ in range(2):
        with restart() as sandboxes:
            assert snapshot(sandboxes) == expected


def test_a_line_cut_short_by_a_kill_is_dropped(restart, path):
    with restart() as sandboxes:
        for title in ("kept", "torn"):
            sandboxes.default.call("POST", "/notes", json={"title": title})
    path.write_bytes(path.read_bytes()[:-20])
    with restart() as sandboxes:
        assert [each["fields"]["title"] for each in sandboxes.default.changes()["created"]] == ["kept"]


def test_the_file_does_not_grow_without_end(restart, path, monkeypatch):
    monkeypatch.setattr("envbuild.serving.http.journal.SLACK_BYTES", 2000)
    with restart() as sandboxes:
        for number in range(200):
            sandboxes.default.call("PATCH", "/notes/1", json={"title": str(number)})
    assert path.stat().st_size < 4000
    with restart() as sandboxes:
        assert sandboxes.default.call("GET", "/notes/1").json()["title"] == "199"


def test_a_write_that_cannot_be_saved_is_not_made(restart, monkeypatch):
    def full(file, data, write=os.write):
        write(file, data[:-1])
        raise OSError(errno.ENOSPC, "No space left on device")

    with restart() as sandboxes:
        with monkeypatch.context() as patch:
            patch.setattr(os, "write", full)
            refused = sandboxes.default.call("POST", "/notes", json={"title": "lost" * 100})
        assert (refused.status, "No space" in refused.json()["reason"]) == (501, True)
        sandboxes.default.call("POST", "/notes", json={"title": "kept"})
    with restart() as sandboxes:
        assert sandboxes.default.call("GET", "/notes/3").json()["title"] == "kept"


@pytest.mark.parametrize(
    ("change", "said"),
    [
        pytest.param(lambda text: "my notes\n", "did not write it", id="foreign"),
        pytest.param(lambda text: text + "{}\n", "line 2 is damaged", id="damaged"),
        pytest.param(lambda text: text.replace(":1,", ":2,"), "not format 1", id="newer"),
    ],
)
def test_a_file_that_cannot_be_read_is_left_alone(restart, path, change, said):
    with restart():
        content = change(path.read_text())
    path.write_text(content)
    with pytest.raises(EnvbuildError, match=said), restart():
        pass
    assert path.read_text() == content


def test_the_file_is_for_one_server_and_one_environment(restart):
    with restart(), pytest.raises(EnvbuildError, match="another server"), restart():
        pass
    with pytest.raises(EnvbuildError, match="another environment"), restart(notes(3)):
        pass


@pytest.mark.parametrize("ending", [b"", b"\r\n\r\n"])
def test_an_editors_line_endings_lose_nothing(restart, path, ending):
    with restart() as sandboxes:
        sandboxes.default.call("DELETE", "/notes/1")
    path.write_bytes(path.read_bytes().rstrip() + ending)
    with restart() as sandboxes:
        assert sandboxes.default.call("GET", "/notes/1").status == 404


@pytest.mark.parametrize(
    "mishap",
    [os.unlink, lambda path: path.rename(path.with_name("copy")), lambda path: path.write_bytes(b"")],
    ids=["removed", "moved", "emptied"],
)
def test_a_file_that_is_lost_under_the_server_is_written_again(restart, path, mishap):
    with restart() as sandboxes:
        sandboxes.default.call("POST", "/notes", json={"title": "Milk"})
        mishap(path)
        sandboxes.default.call("POST", "/notes", json={"title": "Tea"})
        expected = snapshot(sandboxes)
    with restart() as sandboxes:
        assert snapshot(sandboxes) == expected


def test_a_change_is_refused_while_a_lost_file_cannot_be_written_again(restart, path):
    with restart() as sandboxes:
        path.unlink()
        path.mkdir()
        assert sandboxes.default.call("POST", "/notes", json={"title": "Milk"}).source == "withheld"
        path.rmdir()
        assert sandboxes.default.call("POST", "/notes", json={"title": "Milk"}).json()["id"] == 3


def test_a_change_is_refused_while_the_file_cannot_be_opened_again(restart, path, monkeypatch, caplog):
    def read_only(*arguments):
        raise OSError(errno.EROFS, "Read-only file system")

    with restart() as sandboxes:
        path.write_bytes(b"")
        with monkeypatch.context() as patch:
            patch.setattr(os, "open", read_only)
            assert "Read-only file system" in sandboxes.default.call("DELETE", "/notes/1").json()["reason"]
        assert sandboxes.default.call("DELETE", "/notes/1").status == 204
    assert caplog.records == []


def test_sandboxes_that_start_alike_share_that_state_when_they_are_restored(restart):
    with restart() as sandboxes:
        for name, count in (("a", 3), ("b", 3), ("c", 4)):
            sandboxes.get(name).load_state(notes(count).sandbox().state())
        sandboxes.get("a").call("DELETE", "/notes/1")
        before = snapshot(sandboxes)
    with restart() as sandboxes:
        assert snapshot(sandboxes) == before
        assert sandboxes.get("a").base is sandboxes.get("b").base
