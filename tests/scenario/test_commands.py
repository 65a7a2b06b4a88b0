"""`capture` and `record` as a user runs them: launching, attaching, and being interrupted."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import httpx
import pytest
from click.testing import CliRunner

from envbuild.capture.browser import find_chromium
from envbuild.capture.read import read_capture
from envbuild.capture.scenario.parse import parse_scenario
from envbuild.capture.scenario.run import run_scenario
from envbuild.cli import main
from envbuild.errors import EnvbuildError
from tests.scenario.building import (
    EVERYTHING,
    artifact,
    declare,
    error,
    events,
    goto,
    literal,
    pause,
    request,
    scenario,
    shown,
    steps,
)


def invoke(*arguments, **options):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited for a minute"
        time.sleep(0.05)
    return result


def debugging_endpoint(profile):
    port = wait_until(lambda: next((f.read_text() for f in profile.glob("**/DevToolsActivePort")), "")).split()[0]
    return f"http://127.0.0.1:{port}"


def tabs(endpoint):
    return [each for each in httpx.get(f"{endpoint}/json/list", trust_env=False).json() if each["type"] == "page"]


@pytest.fixture
def scratch(tmp_path):
    """A temporary folder whose path is too long for Chromium's socket."""
    (folder := tmp_path / ("scratch" * 10)).mkdir()
    return folder


@pytest.fixture
def windowless(tmp_path):
    """The installed Chromium without a window, open to a second client, and telling its process id."""
    script = tmp_path / "chromium"
    flags = "--headless --remote-debugging-port=0"
    script.write_text(f'#!/bin/sh\necho $$ > "$0.pid"\nexec "{find_chromium()}" {flags} "$@"\n')
    script.chmod(0o755)
    return script


def start(scratch, *arguments):
    command = [sys.executable, "-m", "envbuild", *map(str, arguments)]
    return subprocess.Popen(command, env={**os.environ, "TMPDIR": str(scratch)}, start_new_session=True)


def test_capture_writes_the_evidence_of_a_failed_run_warns_and_exits_1(site, tmp_path):
    site.answer("GET /api/large", json.dumps("x" * 70_000))
    document = scenario(
        site.origin,
        request("GET /api/large"),
        request("GET /api/a", expected_status=[201]),
        pause(),
        capture=EVERYTHING,
    )
    result = invoke("capture", "-", "-o", tmp_path / "new/run.json", input=json.dumps(document))
    assert result.exit_code == 1
    assert "steps completed: 1 of 3" in result.stdout
    assert "raise capture.limits.max_network_body_bytes to 131072" in result.stderr
    assert "step s2 failed: expected status 201, got 200" in result.stderr
    assert 'accessibility tree after that step:\n  - document\n    - heading "Home"' in result.stderr
    assert len(read_capture(tmp_path / "new/run.json").transactions) == 3


def test_ctrl_c_keeps_the_evidence_and_leaves_no_browser_or_profile(site, tmp_path, scratch, windowless):
    reached = threading.Event()
    site.on_request = lambda received: received.target == "/api/slow" and reached.set()
    site.answer("GET /api/slow", {}, delay=60)
    elsewhere = {"mode": "launch", "executable_path": "/no/such/chromium"}
    document = scenario(site.origin, request("GET /api/slow"), pause(), browser=elsewhere, capture=EVERYTHING)
    process = start(scratch, "capture", json.dumps(document), "-o", tmp_path / "run.json", "--browser", windowless)
    assert reached.wait(60)
    assert list(scratch.iterdir())
    os.killpg(process.pid, signal.SIGINT)  # as a terminal does
    assert process.wait(60) == 130
    assert list(scratch.iterdir()) == []
    with pytest.raises(ProcessLookupError):
        os.kill(int(Path(f"{windowless}.pid").read_text()), 0)
    evidence = json.loads((tmp_path / "run.json").read_text())
    assert [step["status"] for step in steps(evidence)] == ["completed", "cancelled", "cancelled"]


def test_connect_mode_drives_one_tab_and_leaves_the_browser_as_it_was(site, scratch):
    site.page("/other", "<script>setInterval(() => fetch('/api/other'), 50)</script>")
    site.page("/", "<body><script>document.title = [localStorage.user, innerWidth]; localStorage.user = 'bo'</script>")
    site.answer("GET /locked", {}, status=401, headers={"WWW-Authenticate": 'Basic realm="api"'})
    flags = ["--headless", "--no-sandbox", "--disable-background-networking", "--remote-debugging-port=0"]
    command = [find_chromium(), *flags, f"--user-data-dir={scratch}", site.origin + "/other"]
    browser = subprocess.Popen(command, stderr=subprocess.DEVNULL)
    try:
        endpoint = debugging_endpoint(scratch)
        wait_until(lambda: site.requests("/api/other"))
        target = httpx.put(f"{endpoint}/json/new?about:blank", trust_env=False).json()["id"]
        document = scenario(
            site.origin,
            goto(site.origin + "/?again"),
            request("GET /locked", expected_status=[401]),
            pause(200),
            browser={"mode": "connect", "cdp_endpoint": endpoint, "target_id": target},
            environment={"viewport": {"width": 444}},
            storage={"local_storage": [{"origin": site.origin, "entries": [{"name": "user", "value": literal("al")}]}]},
            capture={"events": ["network"], "at_end": ["history"]},
        )
        evidence = run_scenario(parse_scenario(document))
        assert error(evidence) is None
        assert [entry["title"] for entry in artifact(evidence, "history")["value"]["entries"][-2:]] == [
            "al,444",
            "bo,444",
        ]
        assert [event["url"]["url"] for event in events(evidence, "request")] == [
            f"{site.origin}/",
            f"{site.origin}/?again",
            f"{site.origin}/locked",
        ]
        assert not evidence["normalized_result"]["completeness"]["equality_eligible"]
        assert len(tabs(endpoint)) == 2

        # The user's own service worker is neither removed nor recorded through.
        site.answer("GET /worker.js", "", media_type="text/javascript")
        site.page(
            "/",
            "<p><script>navigator.serviceWorker.register('/worker.js').then(() => document.body.id = 'a')</script>",
        )
        allowing = scenario(
            site.origin, shown("#a"), browser=document["browser"], environment={"service_workers": "allow"}
        )
        assert error(run_scenario(parse_scenario(allowing))) is None
        with pytest.raises(EnvbuildError, match="has a service worker"):
            run_scenario(parse_scenario(document))
    finally:
        browser.terminate()
        browser.wait(60)


@pytest.mark.parametrize(
    ("settings", "output", "message"),
    [
        ({"secrets": declare("unset_password")}, "run.json", "UNSET_PASSWORD"),
        ({"browser": {"mode": "launch", "executable_path": "/no/such/chromium"}}, "run.json", "--browser PATH"),
        ({"brwoser": {}}, "run.json", 'did you mean "browser"'),
        ({}, "scenario.json", "is the scenario itself"),
        ({}, "scenario.json/run.json", "not a writable folder"),
    ],
)
def test_capture_that_cannot_run_exits_2_and_touches_nothing(site, tmp_path, settings, output, message):
    (source := tmp_path / "scenario.json").write_text(text := json.dumps(scenario(site.origin, **settings)))
    result = invoke("capture", source, "-o", tmp_path / output)
    assert (result.exit_code, site.received, list(tmp_path.iterdir()), source.read_text()) == (2, [], [source], text)
    assert message in result.stderr


def test_a_browser_is_looked_for_and_its_absence_explained(tmp_path, monkeypatch, windowless):
    monkeypatch.delenv("ENVBUILD_BROWSER", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert find_chromium() == str(windowless)
    monkeypatch.setenv("ENVBUILD_BROWSER", str(tmp_path / "absent"))
    with pytest.raises(EnvbuildError) as raised:
        find_chromium()
    assert "playwright install chromium" in raised.value.help
    assert find_chromium(str(windowless)) == str(windowless)


def test_record_saves_a_redacted_har_when_the_last_tab_closes(site, tmp_path, scratch, windowless):
    password, token, cookie = "Heron-marsh-4417", "tk93hfa82JHs81kd0QpL", "Zk29dj3Hs8a0LqP7x1"
    site.answer("POST /api/enter", {"access_token": token, "name": "Ada"}, headers={"Set-Cookie": f"sid={cookie}"})
    site.page(
        "/",
        """<input type=password><script>(async () => {
        const field = document.querySelector('input');
        field.value = ['Heron', 'marsh', 4417].join('-'); field.dispatchEvent(new Event('change'));
        const body = JSON.stringify({x: field.value});
        const answer = await (await fetch('/api/enter', {method: 'POST', body})).json();
        await (await fetch('/api/notes', {headers: {Authorization: 'Bearer ' + answer.access_token}})).json();
        setTimeout(() => fetch('/done'), 500);
        })()</script>""",
    )
    (folder := tmp_path / "captures").mkdir()
    process = start(scratch, "record", site.origin, "-o", folder / "session.har", "--browser", windowless)
    wait_until(lambda: site.requests("/done"))
    assert list(folder.iterdir()) == []
    endpoint = debugging_endpoint(scratch)
    httpx.get(f"{endpoint}/json/close/{tabs(endpoint)[0]['id']}", trust_env=False)
    assert process.wait(60) == 0
    assert (list(scratch.iterdir()), list(folder.iterdir())) == ([], [folder / "session.har"])
    assert [value for value in (password, token, cookie) if value in (folder / "session.har").read_text()] == []
    calls = {each.path: each for each in read_capture(folder / "session.har").transactions}
    answer = calls["/api/enter"].response_body.data
    assert answer["name"] == "Ada"
    assert dict(calls["/api/notes"].request_headers)["authorization"] == f"Bearer {answer['access_token']}"
