"""A single-page application's shell, on a deep link and after a write."""

import pytest

from tests.support.application import ORIGIN
from tests.support.traffic import Traffic

TAB = {"accept": "text/html,application/xhtml+xml,*/*;q=0.8"}
SHELL = '<!doctype html><title>Shed</title><script src="/app/assets/main.js"></script><div id="root">Loading</div>'
WORDY = SHELL + "<p>There is nothing in this list yet, so add something.</p>"
TOOLS = [{"id": 1, "name": "garden-fork"}, {"id": 2, "name": "hedge-shears"}]


def visits(*paths, page=SHELL, moved_to="", fetches=True):
    traffic = Traffic()
    for number, path in enumerate(paths):
        traffic.add(f"GET {path}", page.replace("NONCE", f"n{number}"), asked=TAB, kind="text/html")
        traffic.add("GET /app/assets/main.js", "start()", kind="text/javascript")
        if fetches:
            traffic.add("GET /api/tools", TOOLS, asked={"referer": ORIGIN + (moved_to or path)})
    return traffic


@pytest.mark.parametrize(
    ("traffic", "path", "served"),
    [
        pytest.param(visits("/app/tools", "/app/loans"), "/app/tools/2?tab=log", True, id="two-navigations"),
        pytest.param(visits("/app/tools", "/app/loans", page=WORDY), "/app/help", True, id="with-text-of-its-own"),
        pytest.param(
            visits("/app/a", "/app/b", page=WORDY + '<script nonce="NONCE"></script>'), "/app/c", True, id="nonces"
        ),
        pytest.param(visits("/app/tools", "/app/loans"), "/app/people/jo.doe", True, id="a-dot-in-a-name"),
        pytest.param(visits("/app/login", moved_to="/app/tools"), "/app/loans/7", True, id="one-that-moved-on"),
        pytest.param(visits("/", moved_to="/tools"), "/loans", True, id="at-the-root"),
        pytest.param(visits("/", moved_to="/tools"), "/api/loans", False, id="among-the-api"),
        pytest.param(visits("/app/tools", "/app/loans"), "/admin", False, id="outside-it"),
        pytest.param(visits("/app/tools", "/app/loans"), "/app/assets/other", False, id="among-the-assets"),
        pytest.param(visits("/app/tools", "/app/loans"), "/app/tools/report.pdf", False, id="a-file"),
        pytest.param(visits("/app/"), "/app/loans", False, id="routed-by-fragment"),
        pytest.param(visits("/app/login", moved_to="/"), "/app/loans", False, id="referrer-cut-to-its-origin"),
        pytest.param(visits("/app/a", page=WORDY, moved_to="/app/b"), "/app/c", False, id="one-page-with-text"),
        pytest.param(
            visits("/app/a", page=SHELL + '<script>at("/app/a")</script>', moved_to="/app/b"),
            "/app/c",
            False,
            id="knows-its-address",
        ),
        pytest.param(visits("/app/a", "/app/b", fetches=False), "/app/c", False, id="fetches-nothing"),
        pytest.param(visits("/app/a", "/app/b", page=SHELL + "garden-fork"), "/app/c", False, id="shows-an-entity"),
        pytest.param(visits("/app/a", "/app/b", page=SHELL + "<input type=password>"), "/app/c", False, id="sign-in"),
    ],
)
def test_a_navigation_that_was_not_recorded(tmp_path, traffic, path, served):
    answer = traffic.client(tmp_path).get(path, headers=TAB)
    assert (answer.status_code, "main.js" in answer.text) == ((200, True) if served else (501, False))


@pytest.mark.parametrize(
    ("method", "headers"),
    [("GET", {"accept": "*/*"}), ("GET", {**TAB, "sec-fetch-mode": "cors"}), ("POST", TAB)],
)
def test_only_a_navigation_gets_the_shell(tmp_path, method, headers):
    client = visits("/app/tools", "/app/loans").client(tmp_path)
    assert client.request(method, "/app/help", headers=headers).status_code == 501


def test_a_page_of_the_servers_own_narrows_the_shell_to_where_it_was_seen(tmp_path):
    traffic = visits("/app/tools", "/app/loans")
    traffic.add("GET /app/terms", "<h1>Terms</h1>", asked=TAB, kind="text/html")
    client = traffic.client(tmp_path)
    assert [client.get(path, headers=TAB).status_code for path in ("/app/tools/2", "/app/privacy")] == [200, 501]


def test_no_write_makes_the_shell_stale(tmp_path):
    traffic = visits("/app/tools", "/app/tools/1", "/app/tools/2")
    traffic.add("POST /api/tools", {"id": 3, "name": "leaf-rake"}, 201, sent={"name": "leaf-rake"})
    traffic.add("POST /api/tools", {"id": 4, "name": "seed-drill"}, 201, sent={"name": "seed-drill"})
    client = traffic.client(tmp_path)
    assert client.post("/api/tools", json={"name": "dibber"}).status_code == 201
    assert client.get("/app/tools/1").text == SHELL


def test_a_shell_behind_a_sign_in_stays_behind_it(tmp_path):
    traffic = visits("/app/tools", "/app/loans")
    for entry in traffic.entries:
        entry["request"]["headers"].append({"name": "authorization", "value": "Bearer k3Jq9zLw81mPxT5vYb27"})
    environment = traffic.learned(tmp_path)
    answers = [environment.sandbox(auth=auth).call("GET", "/app/help", headers=TAB) for auth in (False, True)]
    assert [each.status for each in answers] == [200, 501]
