import json
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import count

import httpx
import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

import envbuild
from envbuild.serving.http.journal import Journal
from envbuild.serving.http.sandboxes import Sandboxes
from envbuild.serving.http.workers.registry import Share
from envbuild.serving.http.workers.relay import owner_of
from tests.serving.processes import ENVBUILD, serving, started
from tests.serving.sockets import connected, exchange, statuses, until_closed

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows refuses --workers")
# One for each worker, so that whichever accepts a connection must pass some calls on.
NAMES = [next(name for name in map("é{}".format, count()) if owner_of(name, 3) == worker) for worker in range(3)]


def named(name):
    return {"x-envbuild-sandbox": name.encode()}


@pytest.fixture(scope="module")
def server(folder):
    with (
        serving(folder, "--workers", 3, "--max-sandboxes", 4, "--control-token", "t0k") as (_, url),
        httpx.Client(base_url=url, headers={"x-envbuild-token": "t0k"}, trust_env=False) as client,
    ):
        yield client


@pytest.fixture
def http(server):
    for name in server.get("/__envbuild/sandboxes").json()["sandboxes"]:
        assert server.delete(f"/__envbuild/sandboxes/{name}").json() == {"deleted": True}
    return server


def test_a_sandbox_is_the_same_on_every_connection(http, url):
    for turn in range(6):
        for name in NAMES:
            coding = "latin-1" if turn % 2 else "utf-8"
            sent = {"x-envbuild-sandbox": name.encode(coding), "connection": "close" if turn < 4 else "keep-alive"}
            made = http.post("/notes", json={"title": name}, headers=sent)
            assert made.json()["url"] == f"{url}/notes/{3 + turn}"
    assert [http.get("/notes/8", headers=named(name)).json()["title"] for name in NAMES] == NAMES
    assert http.get("/notes/3").status_code == 404


def test_sandboxes_are_listed_limited_and_deleted_across_workers(http):
    assert [http.get("/notes", headers=named(name)).status_code for name in [*NAMES, "d"]] == [200] * 4
    assert {http.get("/notes", headers=named(name)).status_code for name in "efghij"} == {429}
    assert http.get("/__envbuild/sandboxes").json() == {"sandboxes": [*NAMES, "d"], "limit": 4}
    assert http.delete(f"/__envbuild/sandboxes/{NAMES[0]}", headers=named(NAMES[1])).json() == {"deleted": True}
    assert http.delete("/__envbuild/sandboxes", headers=named(NAMES[2])).json() == {"deleted": True}
    assert http.get("/notes", headers=named("e")).status_code == 200
    assert http.get("/__envbuild/sandboxes").json()["sandboxes"] == [NAMES[1], "d", "e"]


@pytest.mark.parametrize("name", NAMES)
def test_tasks_faults_states_and_the_token_reach_the_owner(http, name):
    sent = named(name)
    assert http.post("/__envbuild/reset", headers=sent | {"x-envbuild-token": "other"}).status_code == 401
    http.post("/__envbuild/reset?task=shopping", headers=sent)
    http.post("/__envbuild/faults", json={"operation": "create_note", "status": 503, "delay": 0.01}, headers=sent)
    made = [http.post("/notes", json={"title": title}, headers=sent) for title in ("Saffron", "Saffron", "Quince")]
    assert [each.status_code for each in made] == [503, 201, 201]
    assert http.get("/__envbuild/reward", headers=sent).json()["reward"] == 1
    state = http.get("/__envbuild/state", headers=sent).content
    assert http.put("/__envbuild/state", content=iter([state, b" " * 500_000]), headers=sent).status_code == 200
    got = http.post("/agentenv", json={"jsonrpc": "2.0", "id": 1, "method": "data/get"}, headers=sent).json()
    assert got["result"]["parts"][0]["data"]["entities"] == json.loads(state)["entities"]


@pytest.mark.parametrize("name", NAMES)
def test_a_body_is_asked_for_or_refused_by_the_owner(http, url, name):
    head = b"POST /notes HTTP/1.1\r\nX-Envbuild-Sandbox: %s\r\nConnection: close\r\n" % name.encode()
    assert statuses(exchange(url, head + b"Content-Length: 9999999999\r\n\r\n")) == [413]
    with connected(url) as connection:
        connection.sendall(head + b"Expect: 100-continue\r\nContent-Length: 16\r\n\r\n")
        assert statuses(connection.recv(65536)) == [100]
        connection.sendall(b'{"title":"Milk"}')
        assert statuses(until_closed(connection)) == [201]


@pytest.mark.anyio
async def test_a_tool_call_reaches_the_owner(http, url):
    async with (
        httpx2.AsyncClient(headers={"x-envbuild-sandbox": "agent"}) as sender,
        Client(streamable_http_client(f"{url}/mcp", http_client=sender)) as client,
    ):
        await client.call_tool("create_note", {"title": "Milk"})
    assert http.get("/notes/3", headers=named("agent")).json()["title"] == "Milk"


def test_parallel_creates_and_a_kill_lose_nothing_whatever_the_number_of_workers(folder, tmp_path):
    def create_until_killed(name):
        ids = []
        with suppress(httpx.TransportError), httpx.Client(base_url=url, headers=named(name), verify=False) as client:
            while (answer := client.post("/notes", json={"title": name})).status_code == 201:
                ids.append(answer.json()["id"])
                if len(ids) == 30:
                    process.kill()
        return [(name, each) for each in ids]

    answered = []
    for workers in (3, 2):
        with serving(folder, "--workers", workers, "--state", tmp_path / "s") as (process, url):
            with ThreadPoolExecutor(6) as pool:
                answered += [each for made in pool.map(create_until_killed, NAMES * 2) for each in made]
            assert process.stdout.read() == ""  # It ends only when no worker is left to write to it.
    sandboxes = Sandboxes(envbuild.load(folder).sandbox())
    with closing(Journal(tmp_path / "s", sandboxes)):
        kept = {(name, each["key"]["id"]) for name in NAMES for each in sandboxes.get(name).changes()["created"]}
    assert len(set(answered)) == len(answered) >= 60
    assert set(answered) <= kept


def test_the_state_file_is_written_again_with_every_workers_sandboxes(folder, tmp_path):
    path = tmp_path / "s"
    with (
        serving(folder, "--workers", 3, "--state", path) as (_, url),
        httpx.Client(base_url=url, verify=False) as client,
    ):
        client.post("/__envbuild/reset?task=shopping", headers=named(NAMES[0]))
        for name in [*NAMES, "gone"]:
            client.post("/notes", json={"title": name}, headers=named(name))
        client.post("/__envbuild/reset", headers=named(NAMES[1]))
        client.delete("/__envbuild/sandboxes/gone")
        assert client.get("/__envbuild/sandboxes").json()["sandboxes"] == NAMES
        path.unlink()
        path.mkdir()
        assert "cannot be saved" in client.delete("/notes/1").json()["reason"]
        path.rmdir()
        client.delete("/notes/2")
        expected = [client.get("/__envbuild/state", headers=named(name)).json() for name in ["", *NAMES, "gone"]]
    sandboxes = Sandboxes(envbuild.load(folder).sandbox())
    with closing(Journal(path, sandboxes)):
        assert [sandboxes.get(name).state() for name in ["", *NAMES, "gone"]] == expected
        assert sandboxes.get(NAMES[0]).task.name == "shopping"


def workers_of(process):
    return list(map(int, subprocess.check_output(["pgrep", "-P", str(process.pid)]).split()))


def kill_a_worker(process):
    os.kill(workers_of(process)[0], signal.SIGKILL)


@pytest.mark.parametrize(
    ("end", "code", "said"),
    [
        pytest.param(lambda process: os.killpg(process.pid, signal.SIGINT), 0, "", id="ctrl-c"),
        pytest.param(lambda process: process.terminate(), -signal.SIGTERM, "", id="terminated"),
        pytest.param(kill_a_worker, 1, "error: worker 1 was ended by signal 9", id="a-worker-dies"),
    ],
)
def test_the_workers_end_together(folder, end, code, said):
    command = [*ENVBUILD, "serve", folder, "--port", 0, "--workers", 2]
    with started(command, stderr=subprocess.PIPE, start_new_session=True) as (process, url):
        assert statuses(exchange(url, b"GET /notes HTTP/1.0\r\n\r\n")) == [200]
        end(process)
        errors = process.communicate(timeout=60)[1]
    assert (process.returncode, errors.partition(" and ")[0]) == (code, said)


def test_ctrl_c_is_left_to_the_parent(folder):
    """It reaches the whole group, and would interrupt a worker anywhere in its start or its end."""
    with serving(folder, "--workers", 2) as (process, url):
        for worker in workers_of(process):
            os.kill(worker, signal.SIGINT)
        time.sleep(0.5)
        assert statuses(exchange(url, b"GET /notes HTTP/1.0\r\n\r\n")) == [200]


def test_a_write_whose_saving_is_in_doubt_gets_no_answer(environment, tmp_path):
    """A withheld answer would say that the state is unchanged, and the parent may have saved it before it died."""

    def write():
        sandboxes, (ours, parents) = Sandboxes(environment.sandbox()), multiprocessing.Pipe()
        share = Share(sandboxes, Journal(tmp_path / "s", sandboxes), ours)
        parents.close()
        share.default.call("POST", "/notes", json={"title": "Milk"})

    worker = multiprocessing.get_context("fork").Process(target=write)
    worker.start()
    worker.join()
    assert worker.exitcode == 1


@pytest.mark.parametrize("error", ["OSError", "MemoryError"])
def test_a_parent_that_fails_leaves_no_worker_waiting(folder, tmp_path, error):
    script = f"""
from unittest.mock import Mock
from envbuild.cli import main
from envbuild.serving.http.journal import Journal
Journal.append = Mock(side_effect={error})
main()
"""
    command = [sys.executable, "-c", script, "serve", folder, "--port", 0, "--workers", 2, "--state", tmp_path / "s"]
    with started(command, stderr=subprocess.PIPE) as (process, url):
        assert statuses(exchange(url, b"DELETE /notes/1 HTTP/1.0\r\n\r\n")) in ([], [503])
        process.communicate(timeout=20)
    assert process.returncode > 0
