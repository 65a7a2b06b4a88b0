import os
import subprocess
import sys

import pytest

SUITE = """
import urllib.request
import pytest

@pytest.mark.parametrize("number", range(6))
def test_fresh(envbuild_client, envbuild_sandbox, envbuild_url, number):
    assert envbuild_client.post("/notes", json={"title": "Milk"}).json()["id"] == 3
    assert b"Milk" in urllib.request.urlopen(envbuild_url + "/notes/3").read()
    assert len(envbuild_sandbox.changes()["created"]) == 1

@pytest.mark.envbuild(auth=True, task="shopping")
def test_marked(envbuild_client, envbuild_sandbox):
    assert envbuild_sandbox.reward()["task"] == "shopping"
    assert envbuild_client.get("/notes").status_code == 401

def test_withheld(envbuild_client):
    assert envbuild_client.post("/notes", json={"title": "Milk", "colour": "red"}).is_success

@pytest.mark.envbuild("nowhere")
def test_misnamed(envbuild_sandbox):
    pass

def test_swallowed(envbuild_client):
    envbuild_client.post("/notes/1/share")

@pytest.mark.envbuild(fail_withheld=True)
def test_swallowed_but_marked(envbuild_client):
    envbuild_client.post("/notes/1/share")

@pytest.mark.envbuild(guess=True, fail_withheld=True)
def test_guessed(envbuild_client):
    assert envbuild_client.post("/notes", json={"title": "Milk", "size": 1}).is_success
"""

SWALLOWING = """
import httpx
import pytest
from envbuild.environments.engine.watching import unwatched

def test_client(envbuild_client):
    envbuild_client.get("/nowhere?token=hunter2")

def test_field(envbuild_sandbox):
    envbuild_sandbox.call("POST", "/notes", json={"title": "Milk"})
    envbuild_sandbox.call("GET", "/notes/3/score")

def test_named_sandbox_on_a_port(envbuild_url):
    httpx.get(envbuild_url + "/nowhere", headers={"x-envbuild-sandbox": "a"}, trust_env=False)

def test_replay(envbuild_replay):
    httpx.get("https://notes.example/nowhere", trust_env=False)

def test_own_sandbox_then_reset(envbuild_environment):
    sandbox = envbuild_environment.sandbox()
    sandbox.call("GET", "/nowhere\\x1b[2J")
    sandbox.reset()

@pytest.fixture
def untidy(envbuild_client):
    yield
    envbuild_client.get("/nowhere")

def test_teardown(untidy):
    pass

def test_known(envbuild_client):
    envbuild_client.get("/notes/9")
    with unwatched():
        envbuild_client.get("/nowhere")

@pytest.mark.envbuild(fail_withheld=False)
def test_excused(envbuild_client):
    envbuild_client.get("/nowhere")

@pytest.mark.xfail(strict=True)
def test_expected(envbuild_client):
    envbuild_client.get("/nowhere")

@pytest.mark.envbuild(fail_witheld=True)
def test_mistyped():
    pass
"""


def run(project, folder, suite, *options, settings=""):
    (project / "test_app.py").write_text(suite)
    (project / "pytest.ini").write_text(
        f"[pytest]\nenvbuild_environment = {os.path.relpath(folder, project)}\n{settings}"
    )
    command = [sys.executable, "-m", "pytest", "--strict-markers", "--show-capture=no", *options]
    return subprocess.run(command, cwd=project, capture_output=True, text=True).stdout


@pytest.fixture(scope="module")
def output(folder, tmp_path_factory):
    return run(tmp_path_factory.mktemp("project"), folder, SUITE, "-n", "2")


@pytest.fixture(scope="module")
def swallowed(folder, tmp_path_factory):
    return run(tmp_path_factory.mktemp("project"), folder, SWALLOWING, "--envbuild-fail-withheld", "-v")


def test_each_test_has_a_fresh_sandbox_under_xdist(output):
    assert "2 failed, 9 passed, 1 error" in output


def test_a_failure_says_what_to_record(output):
    assert "POST /notes: the effect of body.colour is not known\n  help: record this call with body.colour" in output


def test_a_wrong_folder_is_named(output):
    assert "nowhere is not an environment: it does not exist" in output


def test_the_summary_gathers_what_the_workers_met(output):
    withheld, _, guessed = output.partition("= envbuild withheld these answers =")[2].partition("envbuild guessed")
    tests = "test_app.py::test_swallowed, test_app.py::test_swallowed_but_marked"

    assert f"POST /notes/1/share: its effect was never seen\n  help: record this call\n  met by: {tests}\n" in withheld
    assert "POST /notes: the effect of body.size is not known\n  met by: test_app.py::test_guessed\n" in guessed
    assert "FAILED test_app.py::test_swallowed_but_marked" in output


@pytest.mark.parametrize(
    "line",
    [
        "test_client FAILED",
        "test_field FAILED",
        "test_named_sandbox_on_a_port FAILED",
        "test_replay FAILED",
        "test_own_sandbox_then_reset FAILED",
        "test_teardown ERROR",
        "test_known PASSED",
        "test_excused PASSED",
        "test_expected XFAIL",
        "5 failed, 3 passed, 1 xfailed, 2 errors",
        "GET /notes/3/score: null, because not known: /score",
        "did you mean `fail_withheld`?",
    ],
)
def test_the_option_fails_a_test_that_swallowed_a_withheld_answer(swallowed, line):
    assert line in swallowed


def test_reports_hold_neither_credentials_nor_control_characters(swallowed):
    assert "hunter2" not in swallowed
    assert "\x1b[2J" not in swallowed


def test_settings_switch_guessing_and_failing_on(folder, tmp_path):
    settings = "envbuild_fail_withheld = true\nenvbuild_guess = true\n"
    shown = run(tmp_path, folder, SWALLOWING, "-v", "-k", "test_client or test_field", settings=settings)

    assert "test_client FAILED" in shown
    assert "test_field PASSED" in shown


OLD_PYTEST = """
import sys, types, pytest

def hookimpl(*, hookwrapper=False, optionalhook=False, tryfirst=False, trylast=False):
    return lambda function: function

old = sys.modules["pytest"] = types.ModuleType("pytest")
old.fixture, old.hookimpl = pytest.fixture, hookimpl
sys.modules["pluggy"] = types.ModuleType("pluggy")
import envbuild.testing.plugin
"""


def test_the_plugin_loads_with_only_what_pytest_6_and_its_pluggy_have():
    subprocess.run([sys.executable, "-c", OLD_PYTEST], check=True)


def test_the_plugin_loads_no_part_of_the_engine():
    code = "import sys, envbuild.testing.plugin; print({'pydantic', 'httpx', 'rapidfuzz'} & set(sys.modules))"

    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
