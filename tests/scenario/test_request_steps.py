"""Request steps, in a real browser."""

import base64
import threading

import pytest

from tests.scenario.building import (
    EVERYTHING,
    all_text,
    artifact,
    basic,
    content,
    declare,
    error,
    events,
    goto,
    header,
    literal,
    request,
    save,
    secret,
    shown,
    steps,
)
from tests.scenario.site import Site


def test_a_request_carries_the_session_its_query_and_its_body(play, site):
    site.page("/", "", headers={"Set-Cookie": "sid=abc; HttpOnly"})
    site.answer("DELETE /api/missing", {}, status=404)
    site.answer("GET /cacheable", {}, headers={"Cache-Control": "max-age=600"})
    evidence = play(
        request("POST /api/a?x=%41#frag", query=[{"name": "key", "value": secret("key")}], json={"é": [1, None]}),
        request("PATCH /api/b", json=None, headers=[header("content-type", literal("application/merge-patch+json"))]),
        request("HEAD /api/c"),
        *[request("GET /cacheable")] * 2,
        request("DELETE /api/missing"),
        request("DELETE /api/missing", expected_status=[200, 204]),
        secrets=declare("key"),
        environ={"KEY": "a b&c"},
    )
    post, patch, head, *_ = site.requests("/api")
    assert (post.target, post.body.decode()) == ("/api/a?x=%41&key=a+b%26c", '{"é":[1,null]}')
    assert (post.headers["Cookie"], post.headers["Content-Type"]) == ("sid=abc", "application/json")
    assert (patch.body, patch.headers["Content-Type"]) == (b"null", "application/merge-patch+json")
    assert head.headers["Content-Type"] is None
    assert len(site.requests("/cacheable")) == 2
    assert [step["error"] for step in steps(evidence)[-2:]] == [None, "expected status 200 or 204, got 404"]
    assert "fetch" in " ".join(evidence["limitations"])


def test_headers_and_basic_credentials_come_from_every_source_and_are_redacted(play, site):
    site.page(
        "/",
        """<script>localStorage.auth = '{"token": "stored-token-1", "user": 42}';
        localStorage.tenant = 'north'</script>""",
        headers={"Set-Cookie": "csrf=cookie-token-1; HttpOnly"},
    )
    site.answer("GET /api/me", {"name": "ada"})
    stored = {"source": "local_storage", "key": "auth", "json_pointer": "/token"}
    cookie, saved = {"source": "cookie", "name": "csrf"}, {"source": "saved", "name": "user"}
    headers = [
        header("X-Csrf", cookie),
        header("X-Token", stored, prefix="Bearer "),
        header("X-User", {**stored, "json_pointer": "/user"}),
        header("X-Tenant", {"source": "local_storage", "key": "tenant"}),
        header("X-Name", saved),
        header("Authorization", basic(saved, secret("password")), prefix="Basic "),
        header("X-Page", basic(cookie, stored)),
        header("X-Short", basic(literal("u"), literal(""))),
    ]
    evidence = play(
        request("GET /api/me", save=[save("user", "/name")]),
        request("GET /api/private", headers=headers),
        secrets=declare("password"),
        environ={"PASSWORD": "pä:ss"},
        capture={**EVERYTHING, "after_each_step": ["screenshot"]},
    )
    sent = site.requests("/api/private")[0].headers
    assert [sent[each["name"]] for each in headers[:5]] == [
        "cookie-token-1",
        "Bearer stored-token-1",
        "42",
        "north",
        "ada",
    ]
    assert base64.b64decode(sent["Authorization"].removeprefix("Basic ")).decode() == "ada:pä:ss"
    assert base64.b64decode(sent["X-Page"]) == b"cookie-token-1:stored-token-1"
    kept = {item["name"]: item["value"] for item in content(evidence, "/api/private", "request")["headers"]["items"]}
    assert [kept[each["name"]] for each in headers] == [
        "[REDACTED:page:s2.X-Csrf]",
        "Bearer [REDACTED:page:s2.X-Token]",
        "42",
        "north",
        "ada",
        None,
        "[REDACTED:page:s2.X-Page]",
        "[REDACTED:page:s2.X-Short]",
    ]
    assert "-token-1" not in all_text(evidence)
    assert artifact(evidence, "screenshot", 0)["state"] == "missing"


@pytest.mark.parametrize(
    ("value", "message"),
    [
        pytest.param(basic(secret("name"), literal("")), "holds a colon", id="username-with-a-colon"),
        pytest.param(secret("name"), "a header cannot carry", id="line-break"),
        pytest.param({"source": "cookie", "name": "absent"}, 'no cookie "absent"', id="missing-cookie"),
        pytest.param({"source": "local_storage", "key": "absent"}, "does not exist", id="missing-key"),
    ],
)
def test_a_header_that_cannot_be_built_fails_before_sending(play, site, value, message):
    step = request("POST /api/write", headers=[header("X-Auth", value)])
    assert message in error(play(step, secrets=declare("name"), environ={"NAME": "a:b\nc"}))
    assert not site.requests("/api")


def test_a_redirect_fails_the_step_and_is_not_followed(play, site):
    site.answer("POST /api/old", b"", status=307, headers={"Location": "/api/new"})
    evidence = play(request("POST /api/old"), capture=EVERYTHING)
    assert "redirect" in error(evidence)
    assert [each.target for each in site.requests("/api")] == ["/api/old"]
    assert {"name": "Location", "value": "/api/new", "redacted": False} in content(evidence, "/old")["headers"]["items"]
    assert len(events(evidence, "request")) == 2


def test_a_request_is_sent_only_from_the_start_origin(play, site):
    other = Site()
    try:
        assert "add a goto step" in error(play(goto(other.origin), request("POST /api/write")))
    finally:
        other.close()
    assert not site.requests("/api") + other.requests("/api")


def test_a_network_error_fails_the_step(play, site):
    site.answer("GET /api/broken", b"", status=None)
    assert "network error" in error(play(request("GET /api/broken")))


def test_a_request_whose_time_ran_out_is_never_sent(play, site):
    site.page(
        "/",
        """<script>const original = fetch;
        fetch = (url, {method}) => new Promise(done => setTimeout(done, 2000)).then(() => original(url, {method}));
        </script>""",
    )
    evidence = play(request("POST /api/late", timeout_ms=500), linger=2)
    assert "timed out after 500 ms" in error(evidence)
    assert not site.requests("/api")


def test_a_page_with_a_service_worker_is_refused(play, site):
    site.answer("GET /worker.js", "onactivate = () => clients.claim()", media_type="text/javascript")
    site.page(
        "/",
        """<body><script>navigator.serviceWorker.register('/worker.js');
        navigator.serviceWorker.oncontrollerchange = () => document.body.id = 'done'</script>""",
    )
    evidence = play(shown("#done"), request("POST /api/write"), environment={"service_workers": "allow"})
    assert "service worker controls the page" in error(evidence)


def test_a_cancelled_step_saves_nothing_and_cancels_the_rest(play, site):
    site.answer("GET /api/slow", {"id": 1}, stall=True)
    stop = threading.Event()
    site.on_request = lambda received: received.target == "/api/slow" and stop.set()
    evidence = play(request("GET /api/slow", save=[save("id", "/id")]), request("GET /api/{saved:id}"), stop=stop)
    assert [step["status"] for step in steps(evidence)] == ["completed", "cancelled", "cancelled"]
    assert len(site.requests("/api")) == 1


def test_every_answer_to_a_request_step_keeps_its_body(play, site):
    site.answer("GET /api/uncached", {"id": 1}, headers={"Cache-Control": "no-store"})
    evidence = play(*[request("GET /api/uncached", save=[save("id", "/id")])] * 15, capture=EVERYTHING)
    assert events(evidence, "request-failed") == []
    assert evidence["normalized_result"]["completeness"]["status"] == "complete"
