import httpx
import pytest

import envbuild
from envbuild.testing import Transport
from examples.lost_property.recording import Visitor
from tests.support.lost_property import texts
from tests.support.tutorial_site import Library, recorded_session, send


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    envbuild.learn([recorded_session().write_har(folder / "session.har")], folder, name="library")
    return envbuild.load(folder / "library")


@pytest.fixture(params=["application", "stand-in"])
def visitor(request, library):
    is_real = request.param == "application"
    return Visitor(httpx.MockTransport(Library()) if is_real else Transport(library.sandbox()))


def test_a_redirect_to_an_error_is_a_refusal(visitor):
    send(visitor, "/shelves", name="History")
    assert (texts(visitor, ".alert-danger"), len(texts(visitor, "li"))) == (["That shelf exists."], 3)
    send(visitor, "/shelves", name="Maps")
    assert (texts(visitor, ".alert"), len(texts(visitor, "li"))) == (["Saved."], 4)


def test_a_name_in_another_kinds_rows_follows_a_rename(visitor):
    send(visitor, "/shelves/2/edit", name="Physics")
    visitor.open("/books")
    assert texts(visitor, "li i") == ["Physics", "History", "Fiction"]


def test_a_checkbox_is_stored_though_no_form_was_opened_again(visitor):
    send(visitor, "/books/3/edit", title="Old Rome", shelf="1")
    visitor.open("/books/3/edit")
    assert "checked" not in visitor.page.css_first("[name=lent]").attributes


def test_a_numbered_pager_grows_with_the_list(visitor):
    for title in ("Tide Tables", "Star Charts"):
        send(visitor, "/books", title=title, shelf="1")
    visitor.open("/books?page=3")
    assert (texts(visitor, ".link"), texts(visitor, ".on")) == (["1", "2", "3"], ["3"])
    assert texts(visitor, ".place") == ["Page 3 of 3"]


@pytest.mark.parametrize(("words", "told"), [("emma", "1 book found for “emma”"), ("old", "2 books found for “old”")])
def test_a_count_repeats_what_was_searched_for(visitor, words, told):
    visitor.open(f"/books?q={words}")
    assert texts(visitor, ".count") == [told]


def test_a_sign_in_leaves_its_message_once(visitor):
    send(visitor, "/login", username="ada", password="tulip-4-lantern")
    assert texts(visitor, ".alert") == ["Welcome."]
    visitor.open("/books")
    assert texts(visitor, ".alert") == []
