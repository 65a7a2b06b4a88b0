"""`envbuild learn`: bad input, what it writes and replaces, determinism, secrets and Evidence."""

import itertools
import json
import os
import re
import subprocess
import sys
from dataclasses import replace

import pytest
from click.testing import CliRunner

import envbuild
from envbuild.cli import main
from tests.support.application import Reply, route, slugify
from tests.support.collection import Folders, create, session
from tests.support.recorder import Call, har_entries, record, record_evidence, write_har
from tests.support.tracker import BUILD, CHANGE, FAIL, LOOK, Tracker
from tests.support.twins import Twins, cases


def make(application, sent):
    return {"id": application.uuid(), **sent, "slug": slugify(sent["title"]), "made": application.stamp()}


def learn(*arguments):
    return CliRunner().invoke(main, ["learn", *map(str, arguments), "--name", "app"], catch_exceptions=False)


def files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_serves_folders(environment):
    twins = Twins(Folders(make), envbuild.load(environment).sandbox())
    twins.agree(create("Lamp Oil"), "GET /api/folders/<id>", "GET /api/folders")


@pytest.fixture
def capture(tmp_path):
    return record(tmp_path / "captures/session.har", Folders(make), session())


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def without_bodies():
    entries = har_entries(Folders(make), session())
    for entry in entries:
        del entry["response"]["content"]["text"]
    return json.dumps({"log": {"entries": entries}})


@cases(
    ("content", "cause"),
    {
        "missing": (None, "no such file"),
        "empty": ("", "empty"),
        "broken": ('{"log": {"entries": [{"request": ', "JSON|cut|trunc|ends"),
        "not a capture": ('{"name": "package"}', "known capture"),
        "no entries": ('{"log": {"entries": []}}', "no |none"),
        "no bodies": (without_bodies(), "body|bodies"),
    },
)
def test_an_unusable_capture_exits_2_with_the_file_the_cause_and_the_next_step(tmp_path, out, content, cause):
    path = tmp_path / "shop.har"
    if content is not None:
        path.write_text(content)
    result = learn(path, "-o", out)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "shop.har" in result.stderr
    assert re.search(cause, result.stderr.replace(str(tmp_path), ""))
    assert "\nhelp: " in result.stderr
    assert not out.exists()


def test_a_bad_file_among_good_ones_is_reported_and_costs_nothing_else(capture, out):
    capture.with_name("torn.har").write_text('{"log": {"entr')
    result = learn(capture.parent, "-o", out)
    assert result.exit_code == 0
    assert "torn.har" in result.output
    assert_serves_folders(out / "app")


def test_a_bad_entry_is_counted_and_costs_nothing_else(tmp_path, out):
    entries = har_entries(Folders(make), session())
    capture = write_har(tmp_path / "a.har", [*entries[:2], {"request": 7}, *entries[2:]])
    [counts] = json.loads(learn(capture, "-o", out, "--json").stdout)["captures"]
    assert (counts["entries"], sum(counts["skipped"].values())) == (len(entries) + 1, 1)
    assert_serves_folders(out / "app")


def test_json_names_the_environments_captures_and_warnings(capture, out):
    report = json.loads(learn(capture, "-o", out, "--json").stdout)
    assert [(each["name"], each["path"]) for each in report["environments"]] == [("app", str(out / "app"))]
    assert [(each["path"], each["entries"], each["skipped"]) for each in report["captures"]] == [(str(capture), 8, {})]
    assert report["warnings"] == []


def test_the_summary_names_the_types_and_the_next_command(capture, out):
    summary = learn(capture, "-o", out).stdout
    assert "folder" in summary
    assert f"envbuild serve {out / 'app'}" in summary


def test_the_model_has_a_version_one_line_rules_and_their_evidence(capture, out):
    learn(capture, "-o", out)
    model = (out / "app/model.yaml").read_text()
    assert re.search(r"(?m)^envbuild: \d+$", model)
    assert re.search(r"slug\((body\.)?title", model)
    assert "session.har#1" in model


def test_several_captures_make_one_environment(tmp_path, out):
    entries = har_entries(Folders(make), session())
    learn(write_har(tmp_path / "z.har", entries[:3]), write_har(tmp_path / "a.har", entries[3:]), "-o", out)
    assert os.listdir(out) == ["app"]
    assert_serves_folders(out / "app")


@cases("held", {"other files": {"thesis.txt": "mine"}, "another tool's model": {"model.yaml": "layers: 3"}})
def test_a_folder_that_envbuild_did_not_write_is_left_alone(capture, out, held):
    (out / "app").mkdir(parents=True)
    for name, text in held.items():
        (out / "app" / name).write_text(text)
    before = files(out)
    assert learn(capture, "-o", out).exit_code == 2
    assert files(out) == before


@pytest.mark.parametrize("renames_allowed", [0, 1])
def test_an_interrupted_run_leaves_the_earlier_environment_whole(capture, out, monkeypatch, renames_allowed):
    learn(capture, "-o", out)
    before, rename, calls = files(out), os.rename, itertools.count()
    record(capture, Folders(make, ["Other Things"]), session())

    def interrupted(*paths):
        if next(calls) == renames_allowed:
            raise KeyboardInterrupt
        rename(*paths)

    with monkeypatch.context() as patch:
        patch.setattr(os, "rename", interrupted)
        assert learn(capture, "-o", out).exit_code != 0
    assert files(out) == before
    learn(capture, "-o", out)
    assert files(out) != before


def test_the_same_captures_give_the_same_bytes_in_any_process_and_place(tmp_path):
    for seed in "12":
        capture = record(tmp_path / seed / "session.har", Tracker(), [*LOOK, *BUILD, *CHANGE, *FAIL])
        command = [sys.executable, "-c", "from envbuild.cli import main; main()", "learn", capture]
        subprocess.run(
            [*command, "-o", capture.with_name("out")], env=os.environ | {"PYTHONHASHSEED": seed}, check=True
        )
    assert files(tmp_path / "1/out") == files(tmp_path / "2/out") != {}


def test_the_same_calls_give_the_same_answers_after_a_reset(capture, out):
    learn(capture, "-o", out)

    def answers(sandbox):
        created = [sandbox.call("POST", "/api/folders", json={"title": title}) for title in ("Oil", "Wax")]
        return [each.json() for each in (*created, sandbox.call("GET", "/api/folders"))]

    sandbox = envbuild.load(out / "app").sandbox()
    first = answers(sandbox)
    sandbox.reset()
    assert first[0]["id"] != first[1]["id"]
    assert answers(sandbox) == first == answers(envbuild.load(out / "app").sandbox())


SECRETS = {
    "password": "correct-Horse-91-battery",
    "token": "tk9Qw3Zr7Lm2Xv8Bn4Hs6Jd1",
    "cookie": "c7Yp2Kd9Ws4Fg1Nz8Qe5Ua3R",
    "key": "ak3Vb8Mx1Tq6Lr9Cz2Pw5Gh7",
    "nonce": "8f3a91c2d7",
    "hidden": "Hn5Rt2Yw8Kc1Zq7Mv4Xb9Ld3",
}


class Guarded(Folders):
    @route("POST /login")
    def sign_in(self):
        return Reply(200, {"token": SECRETS["token"]}, {"set-cookie": f"sid={SECRETS['cookie']}; HttpOnly"})

    @route("GET /admin")
    def page(self):
        return (
            '<html><a href="/trash?id=1&amp;_wpnonce={nonce}">Trash</a>'
            '<form><input type="hidden" name="authenticity_token" value="{hidden}"></form></html>'
        ).format(**SECRETS)


@pytest.mark.parametrize("write", [record, record_evidence])
@pytest.mark.parametrize("options", [[], ["--json"]])
def test_no_secret_reaches_a_file_or_a_message(tmp_path, out, write, options):
    headers = {"authorization": "Bearer <token>", "cookie": "<cookie>"}
    calls = [("POST /login", {"user": "ines", "password": SECRETS["password"]}), "GET /admin"]
    calls += [
        f"GET /api/folders?api_key={SECRETS['key']}",
        *(replace(Call.of(each), headers=headers) for each in session()),
    ]
    capture = write(tmp_path / "session.json", Guarded(make), calls)
    written = learn(capture, "-o", out, *options).output + b"".join(files(out).values()).decode()
    assert [name for name, secret in SECRETS.items() if secret in written] == []
    assert b"Trash" in envbuild.load(out / "app").sandbox().call("GET", "/admin").body


@pytest.mark.parametrize("header_values", [True, False], ids=["full", "bare"])
def test_evidence_teaches_what_a_har_does(tmp_path, out, header_values):
    learn(record_evidence(tmp_path / "evidence.json", Folders(make), session(), header_values), "-o", out)
    assert_serves_folders(out / "app")


def test_a_mask_that_names_no_field_is_a_warning(capture, out):
    result = learn(capture, "-o", out, "--mask", "title", "--mask", "titel", "--json")
    warnings = [each["message"] for each in json.loads(result.stdout)["warnings"] if each["code"] == "unmatched-mask"]
    assert warnings == ["--mask titel names no field of these captures"]
