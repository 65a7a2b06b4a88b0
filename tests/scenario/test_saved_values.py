"""Saving values and sending them again, in a real browser. The rules for single values are in test_values.py."""

import gzip
import json

import pytest

from tests.scenario.building import (
    EVERYTHING,
    all_text,
    artifact,
    body,
    click_saving,
    content,
    error,
    goto,
    literal,
    on,
    request,
    save,
    shown,
)

POST = "fetch('/api/items', {method: 'POST'}).then(r => r.text())"
TOKEN = 'tok/en+é "9f2c" &='


def button(script):
    return f'<button onclick="{script}">Save</button>'


def test_a_request_step_saves_and_later_steps_send_path_query_goto_and_typed_json(play, site):
    site.answer("POST /api/items", {"id": 7, "slug": "a/b c&é"})
    site.answer("GET /api/next", {"id": 8})
    evidence = play(
        request("POST /api/items", save=[save("id", "/id"), save("slug", "/slug")]),
        request("PUT /sent/{saved:slug}?id={saved:id}", json={"id": "{saved:id}", "title": "Copy of {saved:id} {id}"}),
        request("GET /api/next", save=[save("id", "/id")]),
        goto(
            site.origin + "/sent/%7Bsaved%3Aid%7D?s={saved:slug}", query=[{"name": "q", "value": literal("{saved:id}")}]
        ),
    )
    assert error(evidence) is None
    put, visit = site.requests("/sent")
    assert put.target == "/sent/a%2Fb%20c%26%C3%A9?id=7"
    assert json.loads(put.body) == {"id": 7, "title": "Copy of 7 {id}"}
    assert visit.target == "/sent/8?s=a%2Fb%20c%26%C3%A9&q=%7Bsaved%3Aid%7D"
    assert evidence["parameters"]["actions"][1]["path"] == "/sent/{saved:slug}?id={saved:id}"


def test_a_click_saves_from_its_own_response_even_when_the_page_then_leaves(play, site):
    site.answer("POST /api/My%20List/earlier/items", {"id": "autosave"}, delay=0.3)
    site.answer("POST /api/My%20List/3/items", {"id": "made"}, status=201)
    elsewhere = site.origin.replace("127.0.0.1", "localhost")
    script = f"""fetch('/api/My List/3/items'); fetch('/api/My List/3/4/items', {{method: 'POST'}});
        fetch('{elsewhere}/api/My List/5/items', {{method: 'POST', mode: 'no-cors'}});
        fetch('/api/My List/3/items?draft=1', {{method: 'POST'}}).then(r => r.json()).then(() => location = '/left')"""
    site.page("/", button(script) + "<script>fetch('/api/My List/earlier/items', {method: 'POST'})</script>")
    site.page("/left", "<h1>Left</h1>")
    evidence = play(
        click_saving("POST /api/My List/{*}/items", save("id", "/id")),
        shown("h1"),
        request("GET /sent/{saved:id}"),
        capture=EVERYTHING,
    )
    assert error(evidence) is None
    assert site.requests("/sent")[0].target == "/sent/made"
    assert body(evidence, "draft=1") == b'{"id": "made"}'


def test_a_key_press_saves_too(play, site):
    site.answer("POST /api/items", {"id": 5})
    site.page("/", f'<input onkeydown="{POST}">')
    wanted = {"method": "POST", "path": "/api/items", "save": [save("id", "/id")]}
    play(on("press", "input", key="Enter", save_response=wanted), request("GET /sent/{saved:id}"))
    assert site.requests("/sent")[0].target == "/sent/5"


@pytest.mark.parametrize(
    ("script", "answer", "timeout_ms", "message"),
    [
        pytest.param(f"{POST}; {POST}", {}, 20_000, "ambiguous: 2 requests", id="two-matches"),
        pytest.param(POST, {"status": 422}, 20_000, "answered 422", id="not-2xx"),
        pytest.param("", {}, 500, "timed out", id="no-response"),
        pytest.param(POST, {"stall": True}, 500, "timed out", id="still-being-read"),
        pytest.param(
            POST,
            {"body": gzip.compress(b'{"id": 1}'), "headers": {"Content-Encoding": "gzip"}},
            20_000,
            "compressed",
            id="compressed",
        ),
        pytest.param(POST, {"body": b" " * 12_000_001}, 20_000, "12,000,000 bytes", id="too-many-bytes"),
    ],
)
def test_save_response_fails_the_step(play, site, script, answer, timeout_ms, message):
    site.answer("POST /api/items", **{"body": {"id": 1}, **answer})
    site.page("/", button(script))
    step = click_saving("POST /api/items", save("id", "/id"), timeout_ms=timeout_ms)
    assert message in error(play(step, request("GET /sent/{saved:id}")))
    assert not site.requests("/sent")


def test_a_request_step_stops_reading_at_the_character_limit(play, site):
    site.answer("GET /api/large", b" " * 4_100_000, stall=True)
    assert "4,000,000 characters" in error(play(request("GET /api/large", save=[save("id", "")])))


def test_a_secret_save_is_absent_from_the_whole_evidence(play, site):
    site.answer("POST /api/login", {"token": TOKEN, "pin": 73914652, "id": 12}, headers={"X-Pin": "73914652"})
    site.page(
        "/",
        """<button>In</button><input><script>document.querySelector('button').onclick = async () => {
            const {token} = await (await fetch('/api/login', {method: 'POST'})).json();
            console.log(token); document.title = localStorage.token = document.querySelector('input').value = token;
            history.pushState(0, '', '/in/' + token + '?t=' + token);
            await fetch('/api/use?' + new URLSearchParams({token}), {method: 'POST', body: JSON.stringify({token})});
            document.body.append(token); document.body.id = 'done'; throw new Error(token);
        }</script>""",
    )
    saves = [save("token", "/token", secret=True), save("pin", "/pin", secret=True), save("id", "/id")]
    artifacts = ["screenshot", "dom", "accessibility", "url", "history", "storage"]
    evidence = play(
        click_saving("POST /api/login", *saves),
        shown("#done"),
        request("POST /sent/{saved:token}", json={"pin": "{saved:pin}"}),
        capture={**EVERYTHING, "after_each_step": artifacts, "events": ["console", "page-errors", "frames"]},
    )
    assert error(evidence) is None
    assert site.requests("/sent")[0].body == b'{"pin":73914652}'
    assert "9f2c" not in all_text(evidence)
    assert "73914652" not in all_text(evidence)
    assert json.loads(body(evidence, "/api/login")) == {
        "token": "[REDACTED:page:s1.token]",
        "pin": "[REDACTED:page:s1.pin]",
        "id": 12,
    }
    assert {artifact(evidence, "screenshot", step)["state"] for step in range(4)} == {"missing"}


def test_the_source_of_a_secret_that_could_not_be_saved_is_withheld(play, site):
    site.answer("POST /api/login", {"data": {"token": "moved-token"}}, headers={"X-Token": "moved-token"})
    evidence = play(request("POST /api/login", save=[save("token", "/token", secret=True)]), capture=EVERYTHING)
    assert "names no string or number" in error(evidence)
    assert "moved-token" not in all_text(evidence)
    assert content(evidence, "/")["body"]["state"] == "captured", "other transactions are kept"
    assert "withheld" in " ".join(evidence["limitations"])
