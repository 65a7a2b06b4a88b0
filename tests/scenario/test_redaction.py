"""The spellings of a secret, and the markers that replace them."""

import base64
import html
import json
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from envbuild.capture.scenario.observed import HttpBody, Url
from envbuild.capture.scenario.redaction import Redactor
from tests.scenario.building import EVERYTHING, all_text, declare, error, literal, on, request, secret, shown

SECRET = "p@ss wörd/&<'\"~+😀"


def hiding(*secrets):
    redactor = Redactor()
    for value in secrets:
        redactor.protect(value, "s")
    return redactor


@pytest.mark.parametrize(
    "spelling",
    [
        pytest.param(SECRET, id="raw"),
        pytest.param(quote(SECRET, safe=""), id="percent"),
        pytest.param(quote(SECRET, safe="@/&'").lower(), id="partly-percent-in-lower-case"),
        pytest.param(quote(quote(SECRET, safe=""), safe=""), id="percent-twice"),
        pytest.param(quote_plus(SECRET), id="form"),
        pytest.param(json.dumps(SECRET)[1:-1], id="json"),
        pytest.param(json.dumps(SECRET)[1:-1].replace("/", "\\/").replace("&", "\\u0026"), id="json-for-html"),
        pytest.param(json.dumps(json.dumps(SECRET)[1:-1])[1:-1], id="json-in-json"),
        pytest.param(quote(json.dumps(SECRET)[1:-1]), id="json-in-a-url"),
        pytest.param(html.escape(SECRET), id="html"),
        pytest.param(base64.b64encode(SECRET.encode()).decode(), id="base64"),
    ],
)
def test_each_wire_spelling_is_replaced(spelling):
    assert hiding(SECRET).text(f"a {spelling} z") == "a [REDACTED:s] z"


@pytest.mark.parametrize("username", ["a", "ab", "abc"])
def test_a_secret_inside_base64_is_replaced_at_any_offset(username):
    assert "[REDACTED:s]" in hiding(SECRET).text(base64.b64encode(f"{username}:{SECRET}".encode()).decode())


def test_overlapping_secrets_all_go_and_a_label_is_not_reused():
    assert hiding("abcdef", "defghi", "xyz", "xyz").text("abcdefghi xyz") == "[REDACTED:s] [REDACTED:s~3]"


@pytest.mark.parametrize(("secrets", "marker"), [([":s"], "[REDACTED]"), (["RED"], "…"), (["RED", "…"], "")])
def test_a_marker_never_holds_a_secret(secrets, marker):
    assert hiding(*secrets).text(secrets[0]) == marker


def test_bytes_around_a_secret_are_left_alone():
    assert hiding("token").body(b"\xff\x00token\x80") == b"\xff\x00[REDACTED:s]\x80"


@given(st.text('1n\\"aé', min_size=1, max_size=3), st.lists(st.text('1n\\"aé\n') | st.integers()))
def test_json_stays_json_without_the_secret(value, document):
    redacted = hiding(value).body(json.dumps(document).encode())
    assert value.encode() not in redacted
    if not set(value) & set('\\"n'):  # these can also be a piece of JSON's own syntax
        assert len(json.loads(redacted)) == len(document)


def test_the_body_limit_also_bounds_the_redacted_body():
    assert HttpBody(b"x,x", None, "", limit=10).publish(hiding("x"))["reason"] == "body-size-limit"


def test_a_url_loses_its_userinfo():
    published = Url("http://ada:pw@app.test:80/a@b").publish(Redactor())
    assert (published["url"], published["origin"], published["redacted"]) == (
        "http://app.test:80/a@b", "http://app.test", True,
    )  # fmt: skip


def test_a_declared_secret_is_absent_from_forms_echoes_errors_and_parameters(play, site):
    site.page("/", "<form method=post action=/login><input name=password><button>In</button></form>")
    site.answer("POST /login", f"<meta charset=utf-8><h1>{html.escape(SECRET)}</h1>", media_type="text/html")
    evidence = play(
        on("fill", "input", value=secret("password")),
        on("click", "button"),
        shown("h1"),
        request("POST /api/pasted", json={"password": SECRET}),
        on("fill", "h1", value=literal(SECRET)),
        secrets=declare("password"),
        environ={"PASSWORD": SECRET},
        capture={**EVERYTHING, "after_each_step": ["dom", "accessibility"]},
    )
    assert "not an <input>" in error(evidence)
    assert b"p%40ss" in site.requests("/login")[0].body
    assert not any(piece in all_text(evidence) for piece in ("p@ss", "p%40ss", "wörd"))
    assert "password=[REDACTED:password]" in all_text(evidence)
