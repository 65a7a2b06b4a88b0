import json

import httpx
import pytest
from selectolax.lexbor import LexborHTMLParser

import envbuild
from envbuild.testing import Transport
from examples.lost_property.recording import ORIGIN
from tests.support.chores import Chores, recorded_session

TYPED = 'Tar the </script><b>roof</b> & "eaves"'


@pytest.fixture(scope="module")
def chores(tmp_path_factory):
    folder = tmp_path_factory.mktemp("chores")
    envbuild.learn([recorded_session().write_har(folder / "session.har")], folder, name="chores")
    return envbuild.load(folder / "chores")


@pytest.fixture
def clients(chores):
    """The application and its stand-in, after the same writes."""
    transports = httpx.MockTransport(Chores()), Transport(chores.sandbox())
    clients = [httpx.Client(transport=each, base_url=ORIGIN) for each in transports]
    for each in clients:
        each.post("/chores", data={"title": TYPED})
        each.post("/chores/1", data={"title": "Oil the hinges"})
        each.delete("/chores/2")
    return clients


def rows(answer):
    assert (answer.status_code, answer.headers.get("x-envbuild-withheld")) == (200, None), answer.text
    return [each.html for each in LexborHTMLParser(f"<table>{answer.text}</table>").css("tr")]


@pytest.mark.parametrize(("query", "found"), [("", 3), ("?q=roof", 1), ("?q=yard", 0)])
def test_a_fetched_fragment_follows_the_writes(clients, query, found):
    real, served = (rows(each.get(f"/chores/rows{query}")) for each in clients)
    assert served == real
    assert len(served) == found


@pytest.mark.parametrize("path", ["/chores", "/chores/3"])
def test_a_write_is_answered_with_its_own_row(clients, path):
    real, served = (each.post(path, data={"title": "Net <i>the</i> pond"}) for each in clients)
    assert rows(served) == rows(real)
    assert served.headers["content-type"] == real.headers["content-type"]


def test_embedded_json_follows_the_writes_and_stays_inside_its_script(clients):
    real, served = (
        json.loads(LexborHTMLParser(each.get("/chores").text).css_first("#chart").text()) for each in clients
    )
    assert served == real
    assert served[-1] == {"id": 4, "title": TYPED}


def test_an_api_route_shows_what_a_form_wrote(clients):
    real, served = (each.get("/api/chores").json() for each in clients)
    assert served == real
