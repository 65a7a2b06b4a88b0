"""Messages, refusals, sign-in, and text that looks like markup."""

import json
import re
from urllib.parse import parse_qs, urlsplit

import pytest

from envbuild.testing import Transport
from examples.lost_property.app import PASSWORD, USER
from examples.lost_property.recording import Visitor, values_of
from tests.support.lost_property import TUBA, SideBySide, signed_in, texts

AWKWARD = [
    "<b>Bold</b> & <i>brassy</i>",
    "\" autofocus title='x",
    "</textarea></title></script><hr>",
    "{{name}} {{#places}} {{>message}}",
    "50% a&b=c#d+e/f?",
    "back\\slash `${tick}`",
    "&lt;already&gt; &amp;",
    "Tüba 🎺",
]


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda both: both.save("/items/new", **TUBA), "“Dented tuba” was added."),
        (lambda both: both.save("/items/2/edit", name="Sextant"), "“Sextant” was updated."),
        (lambda both: both.save("/items/2/edit", notes="Spins"), "“Brass compass” was updated."),
        (lambda both: both.delete(4), "The item was deleted."),
        (lambda both: both.save("/places/new", name="Signal box"), "The place was saved."),
    ],
)
def test_a_message_shows_once(both, write, message):
    write(both)
    assert both.agreed(".flash") == [message]
    both.open(both.real.answer.url.path)
    assert both.agreed(".flash") == []


def test_a_message_stays_in_its_sandbox(office):
    writer, other = signed_in(Transport(office.sandbox())), signed_in(Transport(office.sandbox()))
    writer.client.follow_redirects = False
    writer.open("/items/4")
    writer.submit("Delete")
    other.open("/items")
    writer.open("/items")
    assert (texts(writer, ".flash"), texts(other, ".flash")) == (["The item was deleted."], [])


@pytest.mark.parametrize(
    ("address", "fields", "message"),
    [
        ("/items/new", TUBA | {"name": ""}, "Name can't be blank."),
        ("/items/2/edit", {"name": "", "notes": "Spins", "place_id": "3", "status": "waiting"}, "Name can't be blank."),
        ("/places/new", {"name": "Waiting room"}, "That name is taken."),
    ],
)
def test_a_refused_form_comes_back_with_its_message_and_what_was_typed(both, address, fields, message):
    before = both.sandbox.changes()
    both.save(address, **fields)
    both.assert_agree()
    assert (both.stand_in.answer.status_code, texts(both.stand_in, ".error")) == (422, [message])
    assert both.sandbox.changes() == before


def test_a_refused_form_can_be_corrected(both):
    both.save("/items/new", **TUBA | {"name": ""})
    both.submit("Save", name="Sextant")
    assert both.agreed("h1, dd") == ["Sextant", "Still in tune", "Platform two", "claimed"]


def test_a_name_that_was_just_given_is_taken(both):
    both.save("/places/new", name="Signal box")
    both.save("/places/new", name="Signal box")
    assert both.agreed(".error") == ["That name is taken."]


def test_sign_in_sets_a_cookie_and_leads_to_the_list(office):
    visitor = Visitor(Transport(office.sandbox()))
    visitor.open("/")
    assert texts(visitor, "h1") == ["Sign in"]
    visitor.submit("Sign in", username=USER, password=PASSWORD)
    assert [(each.status_code, each.url.path) for each in visitor.answers[-2:]] == [(303, "/login"), (200, "/items")]
    assert "sessionid" in visitor.client.cookies


def test_with_auth_the_served_cookie_and_token_are_accepted(office):
    both = SideBySide(office.sandbox(auth=True))
    both.save("/items/new", **TUBA)
    assert both.agreed("h1") == ["Dented tuba"]


def test_with_auth_a_stranger_is_shown_no_item(office):
    stranger = Visitor(Transport(office.sandbox(auth=True)))
    stranger.open("/items/1")
    assert "Tartan umbrella" not in stranger.answer.text
    assert stranger.answer.status_code >= 400 or stranger.answer.url.path == "/login"


def test_a_create_redirects_to_the_new_item_each_time(both):
    for key in (5, 6):
        both.save("/items/new", **TUBA | {"name": f"Tuba {key}"})
        redirect = both.stand_in.answers[-2]
        assert (redirect.status_code, redirect.headers["location"]) == (303, f"/items/{key}")


@pytest.mark.parametrize("typed", AWKWARD)
def test_typed_text_stays_text_in_elements_and_attributes(both, typed):
    both.save("/items/new", **TUBA | {"name": typed, "notes": typed})
    assert both.agreed("h1, .notes, .flash") == [f"“{typed}” was added.", typed, typed]
    for address, part in [("/items", "table"), ("/items/5/edit", "html")]:
        both.open(address)
        both.assert_agree(part)


@pytest.mark.parametrize("typed", AWKWARD)
def test_typed_text_stays_text_in_an_address_and_a_script(both, typed):
    both.save("/items/new", **TUBA | {"name": typed})
    page = both.stand_in.page
    assert parse_qs(urlsplit(page.css_first(".similar").attributes["href"]).query) == {"q": [typed]}
    assert json.loads(re.search(r"itemName = (.*);", page.css_first("script").text())[1]) == typed


@pytest.mark.parametrize("typed", AWKWARD)
def test_typed_text_stays_text_where_it_is_echoed(both, typed):
    both.save("/items/new", name="", notes=typed)
    assert values_of(both.stand_in.page.css_first("form"))["notes"] == typed
    both.open("/items")
    both.submit("Search", q=typed)
    both.assert_agree("form")


def test_typed_lines_are_kept(both):
    both.save("/items/3/edit", notes="First line\n\n  third line")
    both.open("/items/3/edit")
    both.assert_agree("form")
