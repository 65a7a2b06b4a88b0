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

@pytest.mark.envbuild(auth=True)
def test_marked(envbuild_client):
    assert envbuild_client.get("/notes").status_code == 401

def test_withheld(envbuild_client):
    assert envbuild_client.post("/notes", json={"title": "Milk", "colour": "red"}).is_success

@pytest.mark.envbuild("nowhere")
def test_misnamed(envbuild_sandbox):
    pass
"""


@pytest.fixture(scope="module")
def output(folder, tmp_path_factory):
    project = tmp_path_factory.mktemp("project")
    (project / "test_app.py").write_text(SUITE)
    (project / "pytest.ini").write_text(f"[pytest]\nenvbuild_environment = {os.path.relpath(folder, project)}\n")
    command = [sys.executable, "-m", "pytest", "-n", "2", "--strict-markers", "--show-capture=no"]
    return subprocess.run(command, cwd=project, capture_output=True, text=True).stdout


def test_each_test_has_a_fresh_sandbox_under_xdist(output):
    assert "1 failed, 7 passed, 1 error" in output


def test_a_failure_says_what_to_record(output):
    assert "POST /notes: the effect of body.colour is not known\n  help: record this call with body.colour" in output


def test_a_wrong_folder_is_named(output):
    assert "nowhere is not an environment: it does not exist" in output
