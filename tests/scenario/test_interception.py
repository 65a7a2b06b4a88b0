"""Password challenges, and answers that the page never reads, in a real browser."""

import gzip
import json

import pytest

from envbuild.capture.read import read_capture
from tests.scenario.building import (
    EVERYTHING,
    body,
    click_saving,
    content,
    error,
    goto,
    on,
    request,
    save,
    shown,
    steps,
)

BASIC = {"WWW-Authenticate": 'Basic realm="api"'}
DIGEST = {"WWW-Authenticate": 'Digest realm="api", nonce="abc", qop="auth"'}
NO_STORE = {"Cache-Control": "no-store"}
NO_LENGTH = {"Content-Length": None}


def test_a_challenge_is_an_ordinary_answer_to_a_request_a_page_and_its_scripts(play, site):
    site.answer("POST /basic", {"detail": "sign in"}, status=401, headers=BASIC)
    site.answer("GET /slow", {}, delay=60)
    site.page(
        "/digest",
        "<script>fetch('/basic', {method: 'POST'}).then(r => document.body.id = 's' + r.status)</script><p>No",
        status=401,
        headers=DIGEST,
    )
    site.answer("GET /bare", "", status=401, headers=BASIC)
    evidence = play(
        request("GET /slow", optional=True, timeout_ms=300),  # its guard against a late send must not get in the way
        request("POST /basic", expected_status=[401]),
        goto(f"{site.origin}/digest"),
        shown("#s401"),
        goto(f"{site.origin}/bare"),
        capture=EVERYTHING,
    )
    assert [step["status"] for step in steps(evidence)[2:]] == ["completed"] * 3 + ["failed"]
    assert "the server asked for a password (Basic)" in steps(evidence)[-1]["error"]
    assert body(evidence, "/basic") == b'{"detail": "sign in"}'
    assert [each.headers["Authorization"] for each in site.requests("/basic")] == [None, None]
    assert "(Digest)" in " ".join(evidence["limitations"])


def test_a_proxy_that_asks_for_a_password_does_not_hang_a_step(play, site, shared_browser, monkeypatch):
    _, browser = shared_browser
    new_context = browser.new_context
    monkeypatch.setattr(browser, "new_context", lambda **options: new_context(**options, proxy={"server": site.origin}))
    site.page(f"{site.origin}/", "<h1>Home</h1>")
    site.answer(f"GET {site.origin}/api", {}, status=407, headers={"Proxy-Authenticate": 'Basic realm="proxy"'})
    evidence = play(request("GET /api", expected_status=[407]))
    assert error(evidence) is None
    assert "a proxy asked" in " ".join(evidence["limitations"])


@pytest.mark.parametrize(
    ("method", "then", "answer"),
    [
        pytest.param("POST", "r.status", {"headers": NO_STORE}, id="status-only"),
        pytest.param("GET", "r.status", {"headers": NO_STORE}, id="status-of-a-read"),
        pytest.param("POST", "location.reload()", {"stall": 0.2}, id="reloads-before-the-body-comes"),
        pytest.param("POST", "r.body.cancel()", {"stall": 0.2, "headers": NO_LENGTH}, id="cancels-no-length"),
    ],
)
def test_a_click_saves_from_an_answer_that_the_page_never_reads(play, site, tmp_path, method, then, answer):
    site.answer(
        f"{method} /api/items",
        {"id": 7},
        **answer | {"headers": {"Set-Cookie": "a=b; Path=/", **answer.get("headers", {})}},
    )
    site.page("/", f"""<button onclick="fetch('/api/items', {{method: '{method}'}}).then(r => {then})">Go</button>""")
    evidence = play(
        click_saving(f"{method} /api/items", save("id", "/id")),
        goto(site.origin + "/sent/{saved:id}"),
        capture=EVERYTHING,
    )
    assert error(evidence) is None
    assert (len(site.requests("/api/items")), site.requests("/sent/7")[0].headers["Cookie"]) == (1, "a=b")
    (tmp_path / "run.json").write_text(json.dumps(evidence))
    (recorded,) = (each for each in read_capture(tmp_path / "run.json").transactions if each.path == "/api/items")
    assert recorded.response_body.data == {"id": 7}


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        pytest.param({"body": b" " * 12_000_001, "headers": NO_LENGTH}, "12,000,000 bytes", id="too-long-no-length"),
        pytest.param(
            {"body": gzip.compress(b"{}"), "headers": {"Content-Encoding": "gzip", **NO_STORE}},
            "compressed",
            id="compressed",
        ),
        pytest.param({"body": b'{"id": 7}', "headers": {"Content-Length": 99}}, "failed", id="broken-off"),
    ],
)
def test_an_unread_answer_that_cannot_be_saved_says_why(play, site, answer, message):
    site.answer("POST /api/items", **answer)
    site.page("/", """<button onclick="fetch('/api/items', {method: 'POST'})">Go</button>""")
    assert message in error(play(click_saving("POST /api/items", save("id", "/id"))))


def test_an_unread_answer_is_recorded_without_a_save_but_only_whole(play, site):
    site.answer("POST /api/whole", {"id": 7}, headers=NO_STORE)
    site.answer("POST /api/part", {"id": 8}, headers=NO_STORE, stall=True)
    site.answer("GET /api/later", {}, delay=0.3)
    script = (
        "Promise.all(['whole', 'part'].map(n => fetch('/api/' + n, {method: 'POST'}))).then(() => this.id = 'done')"
    )
    site.page("/", f'<button onclick="{script}">Go</button>')
    evidence = play(on("click", "button"), shown("#done"), request("GET /api/later"), capture=EVERYTHING)
    assert body(evidence, "/api/whole") == b'{"id": 7}'
    assert content(evidence, "/api/part")["body"]["state"] == "unavailable"
