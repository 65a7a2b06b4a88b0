import base64
from concurrent.futures import ThreadPoolExecutor

import pytest

from envbuild.environments.engine.messages import Request
from envbuild.serving.http.sandboxes import Sandboxes
from envbuild.serving.http.service import Service
from envbuild.serving.http.trust import Trust


def box(name):
    return {"X-Envbuild-Sandbox": name}


def titles(client, **options):
    return [note["title"] for note in client.get("/notes", **options).json()]


def status(service, method, target, **headers):
    return service.respond(Request.build(method, target, headers=headers))[0].status


def test_the_same_calls_after_a_reset_give_the_same_answers(http):
    def play():
        http.post("/__envbuild/reset")
        answers = [http.post("/notes", json={"title": "Milk"}), http.delete("/notes/1"), http.get("/notes")]
        return [(answer.status_code, answer.headers.raw, answer.content) for answer in answers]

    assert play() == play()


def test_the_header_selects_a_sandbox_on_every_route(client):
    client.post("/notes", json={"title": "Milk"}, headers=box("a"))
    client.post("/notes", json={"title": "Tea"}, headers=box("b"))
    client.post("/__envbuild/reset", headers=box("b"))
    assert [titles(client, headers=box(name))[2:] for name in ("a", "b", "")] == [["Milk"], [], []]
    assert len(client.get("/__envbuild/changes", headers=box("a")).json()["created"]) == 1
    assert client.get("/__envbuild/requests", headers=box("a")).json()["requests"][0]["source"] == "state"


def test_parallel_clients_stay_in_their_sandboxes(http):
    def episode(number):
        for step in range(5):
            http.post("/notes", json={"title": f"{number}.{step}"}, headers=box(f"parallel {number}"))
        return titles(http, headers=box(f"parallel {number}"))[2:]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(episode, range(16))) == [[f"{n}.{step}" for step in range(5)] for n in range(16)]


def test_a_state_moves_to_another_sandbox_with_its_sequences(client):
    client.post("/notes", json={"title": "Milk"})
    client.put("/__envbuild/state", content=client.get("/__envbuild/state").content, headers=box("copy"))
    assert titles(client, headers=box("copy")) == ["Note 1", "Note 2", "Milk"]
    assert client.post("/notes", json={"title": "Tea"}, headers=box("copy")).json()["id"] == 4


@pytest.mark.parametrize(
    "body", [b"", b"{", b"\xff", b"[]", b'{"entities": {"cat": []}}', b'{"entities": {"note": [1]}}', b"[" * 9999]
)
def test_a_bad_state_is_refused_and_changes_nothing(client, body):
    client.post("/notes", json={"title": "Milk"})
    refused = client.put("/__envbuild/state", content=body)
    assert (refused.status_code, bool(refused.json()["reason"]), titles(client)[-1]) == (400, True, "Milk")


def test_deleting_a_sandbox_makes_room_under_the_cap(sandbox):
    service = Service(Sandboxes(sandbox, limit=2), Trust())
    assert [status(service, "GET", "/notes", **box(name)) for name in ("a", "b/c", "d", "a")] == [200, 200, 429, 200]
    assert status(service, "DELETE", "/__envbuild/sandboxes/b%2Fc") == 200
    assert status(service, "GET", "/notes", **box("d")) == 200
    assert service.respond(Request("GET", "/__envbuild/sandboxes"))[0].json() == {"sandboxes": ["a", "d"], "limit": 2}


def test_faults_are_set_for_one_sandbox(client):
    client.post("/__envbuild/faults", json={"operation": "list_notes", "status": 503, "times": 5}, headers=box("a"))
    assert [client.get("/notes", headers=box(name)).status_code for name in "ab"] == [503, 200]
    assert client.get("/__envbuild/faults", headers=box("a")).json()["faults"][0]["times"] == 4
    client.delete("/__envbuild/faults", headers=box("a"))
    assert client.get("/notes", headers=box("a")).status_code == 200


@pytest.mark.parametrize(
    ("method", "path", "body", "expected"),
    [
        ("GET", "reset", None, 405),
        ("GET", "nothing", None, 404),
        ("DELETE", "sandboxes", None, 400),
        ("POST", "faults", [], 400),
        ("POST", "faults", {"operation": "*", "code": 500}, 400),
        ("POST", "faults", {"operation": ["*"], "status": 500}, 400),
        ("POST", "faults", {"operation": "*", "status": "500"}, 400),
    ],
)
def test_a_wrong_control_request_is_told_the_next_step(client, method, path, body, expected):
    answer = client.request(method, f"/__envbuild/{path}", json=body)
    assert (answer.status_code, bool(answer.json()["help"])) == (expected, True)


@pytest.mark.parametrize(
    ("trust", "headers", "expected"),
    [
        pytest.param(Trust(), {"host": "localhost:1"}, 200, id="loopback-needs-no-token"),
        pytest.param(Trust(exposed=True), {}, 403, id="beyond-loopback-without-a-token"),
        pytest.param(Trust("t0k", True), {}, 401, id="token-not-sent"),
        pytest.param(Trust("t0k", True), {"authorization": "Bearer t0é"}, 401, id="wrong-token"),
        pytest.param(Trust("t0k", True), {"authorization": "Basic é"}, 401, id="broken-basic"),
        pytest.param(Trust("t0k", True), {"authorization": "Bearer t0k", "host": "box"}, 200, id="bearer"),
        pytest.param(Trust("t0k", True), {"x-envbuild-token": "t0k"}, 200, id="own-header"),
        pytest.param(Trust("t0k"), {"authorization": f"Basic {base64.b64encode(b':t0k').decode()}"}, 200, id="basic"),
        pytest.param(Trust(), {"origin": "https://other.example"}, 403, id="foreign-page"),
        pytest.param(Trust(), {"host": "other.example:1"}, 403, id="foreign-name-for-loopback"),
    ],
)
def test_who_may_reset(sandbox, trust, headers, expected):
    service = Service(Sandboxes(sandbox), trust)
    assert status(service, "DELETE", "/notes/1") == 204
    assert status(service, "POST", "/__envbuild/reset", **headers) == expected
    assert status(service, "GET", "/notes/1") == (200 if expected == 200 else 404)
