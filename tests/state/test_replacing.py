"""Replacing an environment: as Windows allows it, when it is cut short, and through git."""

import errno
import itertools
import os
import shutil
import subprocess
import threading
from pathlib import Path

import pytest

import envbuild
from envbuild import locks
from envbuild.environments.engine.recordings import Recording
from envbuild.environments.storage.replacing import WORKSHOP, Replacement
from envbuild.environments.storage.writer import require_replaceable, save
from envbuild.errors import EnvbuildError
from envbuild.serving.exports.write import export
from tests.serving.notes import notes

OLD = {"model.yaml": b"old", "bodies/b": b"b", "pages/gone": b"gone", "overrides.yaml": b"mine"}
DRAFT = {"model.yaml": b"new", "bodies/b": b"b2", "state.json": b"state"}
NEW = DRAFT | {"overrides.yaml": b"mine"}


def files(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def write(folder, held):
    for name, content in held.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def replacement(folder):
    return Replacement(folder, ("model.yaml", "state.json", "bodies", "pages"), "model.yaml")


def replace(folder):
    with replacement(folder).draft() as draft:
        write(draft, DRAFT)


def before_each_change(patch, act):
    def watched(change):
        def call(path, *others, **options):
            act(change.__name__, Path(path), *others)
            return change(path, *others, **options)

        return call

    for name in ("rename", "replace", "unlink", "rmdir"):
        patch.setattr(os, name, watched(getattr(os, name)))


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path / "app", OLD)


@pytest.fixture
def in_use(monkeypatch):
    """Paths that a program has open or is in. As on Windows, neither they nor the folders above them can go."""
    held = {}  # each with the number of attempts that it outlasts

    def refuse(change, path, *target):
        if change == "rename" and os.path.lexists(target[0]):
            raise FileExistsError(errno.EEXIST, "the file already exists")
        for each in held:
            if held[each] and any(each.is_relative_to(touched) for touched in (path, *target)):
                held[each] -= 1
                raise PermissionError(errno.EACCES, "it is being used by another process", str(path))

    before_each_change(monkeypatch, refuse)
    monkeypatch.setattr(locks, "_PAUSES", (0, 0, 0))
    return held


@pytest.mark.parametrize("place", [".", "bodies", "pages", "overrides.yaml"])
def test_a_folder_in_use_is_replaced(folder, in_use, place):
    in_use[folder / place] = 99
    in_use[folder / WORKSHOP / "lock"] = 1
    replace(folder)
    assert files(folder) == NEW
    assert not (folder / WORKSHOP).exists()


def test_a_file_that_is_open_for_a_moment_is_waited_for(folder, in_use):
    in_use[folder / "bodies/b"] = 2
    replace(folder)
    assert files(folder) == NEW


@pytest.mark.parametrize("name", ["model.yaml", "state.json"])
def test_a_file_that_stays_open_is_named_and_nothing_changes(tmp_path, in_use, name):
    save(notes(), tmp_path, {})
    before, in_use[tmp_path / name] = files(tmp_path), 99
    with pytest.raises(EnvbuildError) as raised:
        save(notes(), tmp_path, {"other": []})
    assert f"close any program that has {tmp_path / name} open" in raised.value.help
    assert files(tmp_path) == before


def test_a_kill_at_any_step_even_of_the_recovery_leaves_the_old_files_or_the_new(folder, tmp_path):
    def killed_at_each_step(work, subject):
        """Copies of the folder as it was before each change, which is what a kill leaves."""
        left = []

        def copy(*_):
            left.append(shutil.copytree(subject, tmp_path / str(next(numbers))))

        with pytest.MonkeyPatch.context() as patch:
            before_each_change(patch, copy)
            work(subject)
        return [*left, subject]

    numbers, outcomes = itertools.count(), []
    for first in killed_at_each_step(replace, folder):
        for left in killed_at_each_step(lambda each: replacement(each).recover(), first):
            seen = replacement(left).read_whole(lambda left=left: files(left))
            outcomes.append({name: content for name, content in seen.items() if not name.startswith(WORKSHOP)})
        replace(first)
        assert files(first) == NEW
    assert all(each in (OLD, NEW) for each in outcomes)
    assert OLD in outcomes
    assert NEW in outcomes


@pytest.mark.parametrize("command", [require_replaceable, envbuild.load])
def test_the_next_command_mends_a_folder_whose_replacement_was_killed(tmp_path, command):
    save(notes(), tmp_path, {})
    before = files(tmp_path)
    write(tmp_path / WORKSHOP, {"unfinished": b"", "old/model.yaml": before["model.yaml"]})
    (tmp_path / "model.yaml").unlink()
    command(tmp_path)
    assert files(tmp_path) == before


def test_a_failed_first_run_leaves_no_folder(tmp_path):
    with pytest.raises(KeyboardInterrupt), replacement(tmp_path / "app").draft():
        raise KeyboardInterrupt
    assert os.listdir(tmp_path) == []


def test_two_runs_take_turns(folder):
    second = threading.Thread(target=replace, args=[folder])
    with replacement(folder).draft() as draft:
        write(draft, {"model.yaml": b"first"})
        second.start()
        second.join(0.1)
        assert files(draft) == {"model.yaml": b"first"}
    second.join()
    assert files(folder) == NEW


def test_a_read_that_a_replacement_overtakes_starts_again(folder):
    def read():
        if (model := (folder / "model.yaml").read_bytes()) == b"old":
            replace(folder)
        return model, (folder / "bodies/b").read_bytes()

    assert replacement(folder).read_whole(read) == (b"new", b"b2")


@pytest.mark.parametrize("link", [WORKSHOP, f"{WORKSHOP}/old", f"{WORKSHOP}/lock", "bodies"])
def test_a_workshop_from_someone_else_leads_nowhere_outside(tmp_path, link):
    outside = write(tmp_path / "outside", {"unfinished": b"", "old/model.yaml": b"", "model.yaml": b""})
    folder = write(tmp_path / "app", {f"{WORKSHOP}/unfinished": b"", f"{WORKSHOP}/old/bodies/a": b"a"})
    before = files(outside)
    shutil.rmtree(folder / link, ignore_errors=True)
    (folder / link).symlink_to(outside)
    with pytest.raises(EnvbuildError, match="symbolic link"):
        replacement(folder).recover()
    assert files(outside) == before


def test_git_leaves_bodies_and_pages_as_they_are(tmp_path):
    environment = notes()
    environment.recordings = [Recording("k", "GET /a", 200, (), lambda: b"unix\n" * 500, "a.har#1")]
    environment.model.templates = {"list": "<p>\r\nwindows\r\n</p>", "item": "<p>\nunix\n</p>"}
    save(environment, tmp_path / "app", {})
    before = files(tmp_path / "app")

    def git(*arguments):
        subprocess.run(["git", "-c", "core.autocrlf=true", *arguments], cwd=tmp_path, check=True, capture_output=True)

    git("init")
    git("add", ".")
    git("checkout-index", "--all", "--prefix=clone/")
    changed = {name for name, content in files(tmp_path / "clone/app").items() if content != before[name]}
    assert changed == {name for name in before if "/" not in name} != before.keys()
    assert envbuild.load(tmp_path / "clone/app").recordings[0].body() == b"unix\n" * 500


def test_a_loaded_environment_keeps_its_bodies_when_the_folder_is_replaced(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[2] / "environments/gitea", tmp_path / "gitea")
    stored, loaded = set(files(folder / "bodies").values()), envbuild.load(folder)
    save(notes(), folder, {})
    served = {each.body() for each in (*loaded.recordings, *(call.answer for call in loaded.tapes().calls))}
    assert not (folder / "bodies").exists()
    assert served & stored


@pytest.mark.parametrize(("format_", "place"), [("agentenv", "envs/notes"), ("openenv", "server")])
def test_an_export_goes_into_a_folder_in_use(tmp_path, in_use, format_, place):
    save(notes(), tmp_path / "notes", {})
    environment, output = envbuild.load(tmp_path / "notes"), tmp_path / "out"
    output.mkdir()
    in_use[output / place] = 99
    export(environment, format_, output)
    first = files(output)
    write(output / place, {"stale": b""})
    export(environment, format_, output)
    assert files(output) == first
