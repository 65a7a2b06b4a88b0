"""What is not known is said to be so, and is never filled in from a recording."""

import itertools
import random

import httpx
import pytest

import envbuild
from envbuild.testing import Transport
from examples.lost_property.app import Office
from examples.lost_property.recording import teach
from tests.support.lost_property import TUBA, signed_in, texts, withheld


class OfficeWithExtras(Office):
    """Has a figure that nothing explains, and a report that is recorded only once."""

    def __init__(self):
        super().__init__()
        self.chance = random.Random(7)

    def __call__(self, environ, start_response):
        if environ["PATH_INFO"] == "/report":
            start_response("200 OK", [("Content-Type", "text/html")])
            return [f"<!doctype html><h1>Report</h1><p>We hold {len(self.items)} things.</p>".encode()]
        page = b"".join(super().__call__(environ, start_response))
        return [page.replace(b"</main>", b'</main><footer id="load">%d</footer>' % self.chance.randrange(100, 999))]


@pytest.fixture(scope="module")
def extras(tmp_path_factory):
    output, visitor = tmp_path_factory.mktemp("extras"), signed_in(httpx.WSGITransport(OfficeWithExtras()))
    visitor.open("/report")
    teach(visitor)
    envbuild.learn([visitor.write_har(output / "extras.har")], output, name="extras")
    return envbuild.load(output / "extras")


def after_a_write(sandbox):
    visitor = signed_in(Transport(sandbox))
    visitor.open("/items/new")
    visitor.submit("Save", **TUBA)
    return visitor


def is_withheld(visitor):
    return (visitor.answer.status_code, visitor.answer.headers["x-envbuild-source"]) == (501, "withheld")


def test_a_slot_with_no_rule_is_empty_and_named(extras):
    visitor = after_a_write(extras.sandbox())
    assert texts(visitor, "h1, #load") == ["Dented tuba", ""]
    assert "/load" in withheld(visitor)


def test_a_strict_sandbox_withholds_a_page_that_has_such_a_slot(extras):
    sandbox = extras.sandbox()
    visitor = after_a_write(sandbox)
    sandbox.strict = True
    visitor.open("/items/5")
    assert is_withheld(visitor)


def test_a_page_that_is_all_known_names_nothing(both):
    both.save("/items/new", **TUBA)
    assert (both.stand_in.answer.headers["x-envbuild-source"], withheld(both.stand_in)) == ("state", "")


def test_a_page_that_was_seen_once_is_served_until_a_write(extras):
    visitor = signed_in(Transport(sandbox := extras.sandbox()))
    visitor.open("/report")
    assert texts(visitor, "p") == ["We hold 4 things."]
    after_a_write(sandbox)
    visitor.open("/report")
    assert is_withheld(visitor)


@pytest.mark.parametrize("address", ["/timetable", "/items?sort=name", "/items/1/history"])
def test_a_page_that_nobody_saw_is_withheld(both, address):
    both.stand_in.open(address)
    assert is_withheld(both.stand_in)


@pytest.mark.parametrize(
    ("address", "fields"),
    [
        ("/places/new", {"name": ""}),
        ("/places/1/edit", {"name": ""}),
        ("/places/1/edit", {"name": "Ticket hall"}),
        ("/items/new", TUBA | {"place_id": "99"}),
    ],
    ids=["blank name", "blanked name", "taken name", "no such place"],
)
def test_a_refusal_that_nobody_saw_is_right_or_withheld(both, address, fields):
    both.save(address, **fields)
    assert both.real.answer.status_code == 422
    assert is_withheld(both.stand_in) or both.agreed()


@pytest.mark.parametrize("added", [0, 1, 3, 8])
def test_a_list_differs_from_the_applications_only_where_it_says_so(both, added):
    both.add_items(added)
    queries = ["", "?page=2", "?page=3", "?q=club&status=", "?q=toy&status=", "?q=&status=claimed"]
    for query, part in itertools.product(queries, ["count", "pager"]):
        both.open(f"/items{query}")
        assert is_withheld(both.stand_in) or part in withheld(both.stand_in) or both.agreed(f".{part}")


@pytest.mark.parametrize("address", ["/items/3", "/items"])
def test_a_client_that_asks_for_data_is_not_given_the_page(office, address):
    asked = [{"accept": each} for each in ("application/json", "text/html", "application/json, */*")]
    assert [office.sandbox().call("GET", address, headers=each).status for each in asked] == [501, 200, 200]
