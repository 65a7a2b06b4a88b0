"""When pages are learned, and what their codec makes of markup that varies."""

import json
from dataclasses import replace

import httpx
import pytest

import envbuild
from envbuild.capture.read import read_captures
from envbuild.codecs.pages.addresses import Addresses
from envbuild.codecs.pages.induction import Induction
from envbuild.codecs.pages.nodes import parse
from envbuild.codecs.pages.texts import Live
from envbuild.environments.model import Effect, Operation, Rule
from envbuild.learn.pages import site
from envbuild.learn.pages.forms import forget_chance_defaults
from envbuild.learn.pages.naming import Fields
from envbuild.learn.pages.session import Session, Visit
from envbuild.names import plural, singular
from envbuild.rules.expressions import NOT_KNOWN, Const
from envbuild.testing import Transport
from examples.lost_property.recording import Visitor
from tests.support import chores
from tests.support.lost_property import TUBA, SideBySide


def learned(visitor, folder):
    report = envbuild.learn([visitor.write_har(folder / "session.har")], folder, name="app")
    return envbuild.load(folder / "app"), [each.code for each in report.warnings]


def block_of(*fragments):
    return Induction(Live(())).template([parse(each)[1] for each in fragments])[0]


def test_a_fault_in_learning_pages_leaves_them_as_recorded(tmp_path, monkeypatch):
    monkeypatch.setattr(site, "find_layouts", lambda session: {}["a captured text"])
    environment, codes = learned(chores.recorded_session(), tmp_path)
    assert codes.count("learning-failed") == 1
    assert "a captured text" not in str(environment.model.warnings)
    answer = environment.sandbox().call("GET", "/chores")
    assert (answer.source, answer.body) == ("recording", chores.Chores()(httpx.Request("GET", "/chores")).content)


@pytest.mark.parametrize("names", [("edit-0a1b2c3d", "edit-9f8e7d6c"), ("t6b2e89b68143d92", "t6b2e89bdeeb8558")])
def test_forms_whose_names_end_in_a_nonce_are_one_form(names):
    block = block_of(*(f'<form name="{name}"><p>{text}</p></form>' for name, text in zip(names, "xy", strict=True)))
    assert [list(each.values.values()) for each in block.slots] == [["x", "y"]]


@pytest.mark.parametrize("spelling", [("True", "False"), ("Open: true", "Open: false")])
def test_a_yes_or_no_that_is_spelled_out_is_a_flag(spelling):
    (slot,) = block_of(*(f"<b>{each}</b>" for each in spelling)).slots
    assert list(slot.values.values()) == [True, False]


def test_a_label_holds_its_choice_and_knows_the_options_that_were_never_shown():
    page = (
        '<b>{}</b><select name="size"><option value="1"{}>Small<option value="2"{}>Large<option value="3">Huge</select>'
    )
    block = block_of(page.format("Small", " selected", ""), page.format("Large", "", " selected"))
    Fields(Session()).name("jar", block.slots, lambda row: str(row.page))
    shown = block.slots[0]
    assert (shown.name, list(shown.values.values()), shown.labels["3"]) == ("size", ["1", "2"], "Huge")


@pytest.mark.parametrize("start", range(3))
def test_pages_that_the_capture_lacks_are_no_evidence(capture, tmp_path, start):
    har = json.loads(capture.read_text())
    shown = [each["response"] for each in har["log"]["entries"] if each["request"]["method"] == "GET"]
    for response in shown[6 + start :: 7]:
        response |= {"bodySize": 900, "content": {"size": -1, "mimeType": response["content"]["mimeType"]}}
    (tmp_path / "lossy.har").write_text(json.dumps(har))
    envbuild.learn([tmp_path / "lossy.har"], tmp_path, name="office")
    both = SideBySide(envbuild.load(tmp_path / "office").sandbox())
    both.save("/items/new", **TUBA)
    both.open("/items?q=tuba&status=")
    both.assert_agree("table")


def test_a_poll_does_not_outweigh_the_pages(tmp_path):
    visitor = chores.recorded_session()
    for _ in range(40):
        visitor.open("/api/chores")
    client = Visitor(Transport(learned(visitor, tmp_path)[0].sandbox())).client
    assert "Wax the sled" in client.post("/chores", data={"title": "Wax the sled"}).text


@pytest.mark.parametrize(
    ("path", "query", "keys"),
    [
        ("/issues/11", {"issue_count": "7"}, [("issue", "11")]),
        ("/hostgroups.php", {"groupid": "12", "limit": "5"}, [("hostgroup", "12")]),
        ("/hostgroups.php", {"userid": "12"}, []),
    ],
)
def test_a_parameter_is_a_key_if_it_is_called_after_the_page_and_the_path_has_none(capture, path, query, keys):
    real = replace(read_captures([capture])[0][0].transactions[0], path=path, query=tuple(query.items()))
    assert Visit(real, 0, Addresses()).keys == keys


@pytest.mark.parametrize(
    ("one", "many"),
    [
        ("category", "categories"),
        ("day", "days"),
        ("shelf", "shelves"),
        ("knife", "knives"),
        ("valve", "valves"),
        ("leave", "leaves"),
        ("box", "boxes"),
        ("status", "statuses"),
    ],
)
def test_names_have_their_english_plurals(one, many):
    assert (plural(one), singular(many)) == (many, one)


def test_a_typed_text_or_a_time_is_no_default():
    defaults = {"a": "Dented tuba", "b": "5 Jan, 10:37", "c": "waiting"}
    effect = Effect(do="create", type="item", set={name: Rule(rule=Const(each)) for name, each in defaults.items()})
    forget_chance_defaults(
        operation := Operation(route="POST /", name="x", kind="create", effects=[effect]), {"Dented tuba"}
    )
    assert [each.rule for each in operation.effects[0].set.values()] == [NOT_KNOWN, NOT_KNOWN, Const("waiting")]
