"""`envbuild record --proxy` as a user runs it."""

import gzip
import json
import shutil
import signal
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from click.testing import CliRunner

from envbuild.capture.read import read_capture
from envbuild.cli import main
from tests.capture.proxy.wire import CHUNKED, JSON, PATIENCE, answer, call, chunk, head


def invoke(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def fetch(url, data=None):
    """A GET, or a POST of `data`, with curl if there is one."""
    if not shutil.which("curl"):
        return httpx.request("POST" if data else "GET", url, json=data, trust_env=False).json()
    posted = ["-H", JSON, "-d", json.dumps(data)] if data else []
    return json.loads(subprocess.check_output(["curl", "-qsSf", "--noproxy", "*", *posted, url], timeout=PATIENCE))


def test_what_is_recorded_is_learned_and_served(upstream, start_command, tmp_path):
    notes = []

    def application(request):
        if request.method == "POST":
            number = len(notes) + 1
            notes.append({"id": number, **json.loads(request.body), "url": f"{upstream.origin}/notes/{number}"})
            yield answer(notes[-1], status=201)
        else:
            yield answer(notes if request.target == "/notes" else notes[int(request.target.rpartition("/")[2]) - 1])

    upstream.answers["*"] = application
    recording, proxy = start_command("record", upstream.origin, "--proxy", "-o", tmp_path / "captures/app.har")
    fetch(f"{proxy}/notes")
    for title in ("Tide is out", "Boat is late", "Fog at noon"):
        fetch(fetch(f"{proxy}/notes", {"title": title})["url"])
        fetch(f"{proxy}/notes")
    recording.send_signal(signal.SIGINT)
    assert "(10 requests, credentials replaced)" in recording.communicate(timeout=PATIENCE)[0]

    assert invoke("learn", tmp_path / "captures", "-o", tmp_path, "--name", "app").exit_code == 0
    _, served = start_command("serve", tmp_path / "app", "--port", 0)
    created = fetch(f"{served}/notes", {"title": "Nobody recorded this"})
    assert fetch(created["url"]) == {"id": 1, "title": "Nobody recorded this", "url": f"{served}/notes/1"}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_stopping_twice_with_calls_in_flight_keeps_every_finished_call(upstream, start_command, tmp_path, number):
    arrived, stopping = threading.Barrier(4, timeout=PATIENCE), threading.Event()

    def in_flight(request):
        yield head(CHUNKED) + chunk(b"tick") if request.target == "/endless" else b""
        arrived.wait()
        (stopping if request.target == "/late" else upstream.released).wait()
        yield answer({"late": True})

    upstream.answers = {"/done": answer({"done": True}), "*": in_flight}
    process, proxy = start_command("record", upstream.origin, "--proxy", "-o", tmp_path / "app.har")
    call(proxy, "/done")
    with ThreadPoolExecutor(3) as pool:
        late, never, _ = (pool.submit(call, proxy, target) for target in ("/late", "/never", "/endless"))
        arrived.wait()
        process.send_signal(number)
        assert "saving\n" in process.stderr
        process.send_signal(number)
        stopping.set()
        assert process.wait(PATIENCE) == 0

    assert (late.result()[0].status, never.result()[0].status) == (200, 503)
    recorded = {each.path: each.response_body.data for each in read_capture(tmp_path / "app.har").transactions}
    assert recorded == {"/done": {"done": True}, "/late": {"late": True}, "/endless": None}
    assert [line.partition(":")[0] for line in process.stderr] == ["warning", "warning"]


def test_the_recording_is_saved_when_nobody_reads_the_messages(upstream, start_command, tmp_path):
    process, proxy = start_command("record", upstream.origin, "--proxy", "-o", tmp_path / "app.har")
    call(proxy, "/")
    process.stdout.close()
    process.stderr.close()
    process.send_signal(signal.SIGINT)
    process.wait(PATIENCE)

    assert len(read_capture(tmp_path / "app.har").transactions) == 1


def test_no_secret_reaches_the_disk_or_the_terminal(upstream, start_command, tmp_path, monkeypatch):
    secrets = ["Heron-marsh-4417", "tk93hfa82JHs81kd0QpL", "Zk29dj3Hs8a0LqP7x1", "q8Zr4LmX2vTb9KwN", "swordfish"]
    password, token, cookie, key, weak = secrets
    issued = gzip.compress(json.dumps({"access_token": token}).encode())
    upstream.answers["/login"] = answer(issued, JSON, "Content-Encoding: gzip", f"Set-Cookie: sid={cookie}")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    process, proxy = start_command("record", upstream.origin, "--proxy", "-o", tmp_path / "app.har")
    with httpx.Client(base_url=proxy, trust_env=False) as client:
        assert client.post("/login", json={"password": password}).json() == {"access_token": token}
        client.get(f"/me?api_key={key}", headers={"Authorization": f"Bearer {token}"})
        client.get(f"/me?api_key={key}", headers={"Host": f"{key}.test"})
        client.post("/join", files={"photo": ("a.png", b"\x89PNG\0\0"), "password": (None, weak)})
    assert list(tmp_path.iterdir()) == []
    process.send_signal(signal.SIGINT)
    shown = "".join(process.communicate(timeout=PATIENCE))

    assert list(tmp_path.iterdir()) == [tmp_path / "app.har"]
    login, me, join = read_capture(tmp_path / "app.har").transactions
    kept = (tmp_path / "app.har").read_text() + repr([login, me, join])
    assert [each for each in secrets if each in kept + shown] == []
    assert dict(me.request_headers)["authorization"] == f"Bearer {login.response_body.data['access_token']}"


def test_stopping_before_any_call_writes_nothing(upstream, start_command, tmp_path):
    process, _ = start_command("record", upstream.origin, "--proxy", "-o", tmp_path / "app.har")
    process.send_signal(signal.SIGINT)

    assert "error: nothing was recorded" in process.communicate(timeout=PATIENCE)[1]
    assert (process.returncode, list(tmp_path.iterdir())) == (2, [])


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        ("{origin} --proxy -o new.har --port {port}", "cannot listen on port {port}: address already in use"),
        ("http://localhost:{free} --proxy -o new.har --port {free}", "would forward to itself"),
        ("{origin} --proxy -o old.har", "old.har exists already"),
        ("{origin} --proxy -o old.har/new.har", "is not a writable folder"),
        ("{origin} --proxy -o " + "n" * 250, "cannot write"),
        ("localhost:{port} --proxy -o new.har", "not an http:// or https:// address"),
        ("http://ada:hunter2@127.0.0.1:{port} --proxy -o new.har", "holds a user or a query"),
        ("{origin}/?token=hunter2 --proxy -o new.har", "holds a user or a query"),
        ("{origin} -o new.har --port 0", "need --proxy"),
        ("{origin} --proxy -o new.har --browser chrome", "leave --browser out"),
    ],
    ids=lambda text: text[-40:],
)
def test_an_obstacle_is_told_before_recording(upstream, tmp_path, monkeypatch, arguments, told):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old.har").write_text("earlier")
    with socket.create_server(("127.0.0.1", 0)) as free:
        names = {"origin": upstream.origin, "port": upstream.server_port, "free": free.getsockname()[1]}

    result = invoke("record", *arguments.format(**names).split())

    assert (result.exit_code, result.stdout) == (2, "")
    assert told.format(**names) in result.stderr
    assert "hunter2" not in result.stderr
    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == {"old.har": "earlier"}
