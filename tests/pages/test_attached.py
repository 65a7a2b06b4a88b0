"""Where an API outweighs the pages, they read its types and teach them nothing."""

import httpx
import pytest

import envbuild
from envbuild.testing import Transport
from examples.lost_property.recording import Visitor
from tests.support.lost_property import texts
from tests.support.marina import Marina, recorded_session


def learned(folder, **options):
    envbuild.learn([recorded_session(**options).write_har(folder / "session.har")], folder, name="marina")
    return envbuild.load(folder / "marina")


@pytest.fixture(scope="module")
def marina(tmp_path_factory):
    return learned(tmp_path_factory.mktemp("marina"))


@pytest.fixture(params=["application", "stand-in"])
def visitor(request, marina):
    return Visitor(httpx.MockTransport(Marina()) if request.param == "application" else Transport(marina.sandbox()))


def test_the_api_is_what_it_would_be_without_pages(marina, tmp_path):
    def api_of(model):
        own = [each for each in model.operations if "/api/" in each.route]
        rules = [[(name, one.rule) for effect in each.effects for name, one in effect.set.items()] for each in own]
        return [each.reply.body for each in own], rules, {name: [*each.fields] for name, each in model.types.items()}

    assert {*marina.model.templates} >= {"boats", "boats_one_boat"}
    assert api_of(marina.model) == api_of(learned(tmp_path, with_pages=False).model)


def test_the_apis_writes_show_in_the_pages(visitor):
    visitor.client.post("/api/boats", json={"name": "Merlin <2>", "port": "Banff"})
    visitor.client.patch("/api/boats/1", json={"name": "Auk"})
    visitor.client.delete("/api/boats/3")
    visitor.open("/boats")
    assert texts(visitor, "h2, li") == ["4 afloat", "Albatross OBAN", "Auk LEITH", "Heron AYR", "Merlin <2> BANFF"]
    visitor.open("/boats/5")
    assert texts(visitor, "main") == ["Merlin <2> From Banff"]


def test_a_forms_write_shows_in_both_with_its_message(visitor):
    visitor.open("/boats/new")
    visitor.submit("Save", name="Avocet", port="Nairn")
    assert texts(visitor, ".note, li")[:3] == ["Moored Avocet.", "Albatross OBAN", "Avocet NAIRN"]
    assert visitor.client.get("/api/boats/5").json()["port"] == "Nairn"


@pytest.mark.parametrize(
    ("method", "path", "sent", "statuses"),
    [
        ("PATCH", "boats/2", {"sunk": True}, [501, 200, 501]),
        ("PATCH", "piers/1", {"name": "Fish quay"}, [501, 501, 501]),
        ("POST", "piers", {"name": "Fish quay"}, [501, 501, 501]),
        ("DELETE", "boats/2", None, [200, 200, 501]),
    ],
)
def test_a_change_to_what_no_page_varied_in_withholds_it(marina, method, path, sent, statuses):
    client = Visitor(Transport(marina.sandbox())).client
    assert client.request(method, f"/api/{path}", json=sent).is_success
    assert [client.get(each).status_code for each in ("/boats", "/boats/1", "/boats/2")] == statuses


def test_pages_that_the_api_does_not_explain_are_named_in_a_warning(tmp_path):
    visitor = recorded_session()
    visitor.open("/boats/5")
    visitor.answers[-1].request.url = visitor.answer.url.copy_with(path="/latest")
    report = envbuild.learn([visitor.write_har(tmp_path / "session.har")], tmp_path, name="marina")
    assert [each.message.rpartition(": ")[2] for each in report.warnings if each.code == "pages-as-recorded"] == [
        "/latest"
    ]
