"""Typed text stays text in a write's answer, also where no page was learned."""

import json
from html import escape
from urllib.parse import parse_qsl, quote

import httpx
import pytest
from selectolax.lexbor import LexborHTMLParser

import envbuild
from envbuild.codecs.pages.contexts import after_markup, after_script
from envbuild.testing import Transport
from examples.lost_property.recording import Visitor

TYPED = """<i title="x">it's</i> &lt;"""


def stand_in(folder, answer, content_type="text/html", titles=("Oil the gate", "Sweep the yard", "Mend the fence")):
    notes = []

    def application(request):
        if request.method == "GET":
            return httpx.Response(200, json=notes)
        notes.append({"id": len(notes) + 1, "title": dict(parse_qsl(request.read().decode()))["title"]})
        return httpx.Response(200, headers={"content-type": content_type}, text=answer(notes[-1]["title"]))

    visitor = Visitor(httpx.MockTransport(application))
    visitor.open("/notes")
    for title in titles:
        visitor.answers.append(visitor.client.post("/notes", data={"title": title}))
        visitor.open("/notes")
    envbuild.learn([visitor.write_har(folder / "session.har")], folder, name="app")
    environment = envbuild.load(folder / "app")
    assert not environment.model.templates
    client = Visitor(Transport(environment.sandbox())).client
    return lambda title: client.post("/notes", data={"title": title})


@pytest.mark.parametrize("markup", ["<div>Saved {}.</div>", "Saved {}."])
def test_in_an_element(tmp_path, markup):
    page = LexborHTMLParser(stand_in(tmp_path, lambda title: markup.format(escape(title)))(TYPED).text)
    assert (page.css("i"), page.body.text()) == ([], f"Saved {TYPED}.")


def test_in_the_paragraph_of_a_style(tmp_path):
    answer = stand_in(tmp_path, lambda title: f"<p>{escape(title)}</p>")("a <i>b")
    assert LexborHTMLParser(answer.text).body.html == "<body><p>a &lt;i&gt;b</p></body>"


def test_in_an_attribute(tmp_path):
    answer = stand_in(tmp_path, lambda title: f'<img alt="{escape(title)}">')('" id="b')
    assert LexborHTMLParser(answer.text).css_first("img").attributes == {"alt": '" id="b'}


def test_in_a_script(tmp_path):
    answer = stand_in(tmp_path, lambda title: f"say({json.dumps(title)})", "text/javascript")(TYPED)
    assert json.loads(answer.text[4:-1]) == TYPED


def test_in_json_that_is_called_a_page(tmp_path):
    answer = stand_in(tmp_path, lambda title: json.dumps({"saved": title}))(TYPED)
    assert ("<" in answer.text, answer.json()) == (False, {"saved": TYPED})


def test_plain_text_is_left_as_it_is(tmp_path):
    assert stand_in(tmp_path, "Saved {}.".format, "text/plain")(TYPED).text == f"Saved {TYPED}."


def test_an_answer_that_was_seen_to_pass_markup_on_is_withheld(tmp_path):
    answer = stand_in(tmp_path, "Saved {}.".format, titles=("<b>Oil</b> it", "Sweep the yard", "Mend it"))(TYPED)
    assert (answer.text, answer.headers["x-envbuild-withheld"]) == ("", "/*")


@pytest.mark.parametrize(
    ("before", "value", "written"),
    [
        ('<a title="1 > 0" href="/find?q=', "a&b c", quote("a&b c")),
        ('<a href="', "&#106;avascript:go()", None),
        ('<a href="java', "script:go()", None),
        ("<a onclick=\"say('", "x", None),
        ('<a onclick="show(', "12", "12"),
        ("<a class=", "x id=y", None),
        ("<!-- ", "-->", None),
        ("<style>a { color: ", "red", None),
        ("<script>say('a', '", "</script>'", r"\u003c/script\u003e\u0027"),
        ("<script>say('a', ", "go()", None),
        ("<script>1 < 2</script><b>", "Salt &amp; <", "Salt &amp; &lt;"),
        ("1 <", "img", None),
    ],
)
def test_each_place_has_its_spelling_or_none(before, value, written):
    assert after_markup(before, value) == written


def test_nothing_but_a_number_follows_a_backtick():
    assert [after_script("say(`it's ", each) for each in ("${go()}", "7")] == [None, "7"]
