"""The engine's short ways end where its long ones do."""

import tracemalloc
from dataclasses import replace

import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from envbuild import Answer, Environment, Request
from envbuild.environments.engine import answering, inputs
from envbuild.environments.engine.calls import Call
from envbuild.environments.engine.memo import Memo
from envbuild.environments.engine.state import State
from envbuild.environments.engine.store import Layer
from envbuild.environments.model import Input, Model
from envbuild.rules.syntax import parse
from envbuild.rules.values import ABSENT

SEEDED = {"derandomize": True, "deadline": None, "database": None}
NAMES = st.sampled_from(["body.a", "body.b", "body.a.b", "body.c.a", "body.c.b", "body.c.0", "query.a", "body"])
INPUTS = st.builds(
    Input,
    kinds=st.sampled_from([[], [], ["string"], ["number", "null"], ["object", "array", "boolean"]]),
    required=st.booleans(),
    only=st.sampled_from([None, None, None, ["x"]]),
    within=st.sampled_from([None, (1, 2)]),
    form=st.sampled_from([None, None, "x+"]),
    apart=st.booleans(),
)
VALUES = ["", "x", "yyy", 0, 1, 2.5, True, None, [], [1, "x"], [{"a": 1}], {}, {"a": "x"}, {"b": 1}, {"a": 1, "b": 9}]
BODIES = [ABSENT, "text", [], {}, {"a.b": 1}, *({name: each} for name in "abc" for each in VALUES)]
BODIES += [{"a": "x", name: each} for name in "bc" for each in VALUES]


@settings(max_examples=150, **SEEDED)
@given(st.dictionaries(NAMES, INPUTS, max_size=3))
def test_an_ordinary_call_passes_every_check_of_inputs(known):
    is_ordinary = inputs.ordinary(known)
    calls = (Call("POST", "/", [""], query, body, "json") for body in BODIES for query in ({}, {"a": "x"}))
    for call in filter(is_ordinary, calls):
        sent = inputs.sent_inputs(call, known)
        assert all(name in known and known[name].only is None for name in sent)
        inputs.check_values(known, sent)


def test_known_members_are_ordinary_at_any_depth():
    known = {"body.note.title": Input(kinds=["string"], within=(1, 3), required=True), "query.lang": Input()}
    calls = [Call("POST", "/", [""], {"lang": "en"}, {"note": {"title": each}}, "json") for each in ("tea", "teas")]

    assert list(map(inputs.ordinary(known), calls)) == [True, False]


def notes():
    def operation(route, name, do, rules):
        effect = {"do": do, "type": "note", "set": {field: {"rule": rule} for field, rule in rules.items()}}
        find = [{"name": "this", "type": "note", "by": [{"id": "{path.id}"}]}] * (do == "update")
        reply = {"status": 200, "headers": {"content-type": "application/json"}, "body": "{view(this, 'item')}"}
        known = {"inputs": {"body.title": {}, "body.tag": {}}, "find": find, "effects": [effect], "reply": reply}
        return {"route": route, "name": name, "kind": do, "type": "note"} | known

    alike = "{length(related('note', 'title', title))}"
    made = {"id": "{next('id')}", "title": "{body.title}", "alike": alike, "tag": "{title}!"}
    kept = {name: f"{{body.{name} if has(body.{name}) else old.{name}}}" for name in ("title", "tag")}
    twice = operation("PUT /notes/{id}", "replace", "update", {"tag": "first"})
    twice["effects"] += operation("", "", "update", kept)["effects"]
    operations = [operation("POST /notes", "make", "create", made), twice]
    operations += [operation("PATCH /notes/{id}", "change", "update", kept | {"alike": alike})]
    note = {
        "keys": ["id"],
        "fields": {name: {} for name in made},
        "views": {"item": {name: f"{{{name}}}" for name in made}},
    }
    return Model(name="notes", types={"note": note}, operations=operations)


def test_a_rule_reads_the_fields_that_were_set_before_it():
    sandbox = Environment(notes(), State(Layer())).sandbox()
    made = [sandbox.call("POST", "/notes", json={"title": each}).json() for each in ("tea", "tea", "jam")]

    assert [(each["alike"], each["tag"]) for each in made] == [(1, "tea!"), (2, "tea!"), (1, "jam!")]
    assert sandbox.call("PATCH", "/notes/3", json={"title": "tea"}).json() == made[2] | {"title": "tea", "alike": 3}


def test_a_later_effect_gives_a_field_its_old_value_again():
    sandbox = Environment(notes(), State(Layer())).sandbox()
    sandbox.call("POST", "/notes", json={"title": "tea"})

    assert sandbox.call("PUT", "/notes/1", json={"title": "jam"}).json()["tag"] == "tea!"


JSON = ("content-type", "application/json")


@pytest.mark.parametrize(
    ("headers", "body"),
    [
        pytest.param((JSON,), b'{"title": "jam"}', id="plain"),
        pytest.param((JSON, ("x-http-method-override", "PATCH")), b'{"title": "jam"}', id="method-in-a-header"),
        pytest.param((JSON,), b'{"title": "jam", "_method": "PATCH"}', id="method-in-the-body"),
        pytest.param((JSON,), b'{"title": "jam", "jsonrpc": "2.0", "method": "go"}', id="variant-in-the-body"),
        pytest.param((JSON,), b'{"title": 0.12345678901234567890}', id="long-number"),
        pytest.param((JSON,), b'{"title": %s}' % (b"[" * 200 + b"]" * 200), id="too-deep"),
        pytest.param((("content-type", "multipart/form-data"), JSON), b'{"title": "jam"}', id="two-types"),
        pytest.param((("content-type", "application/x-www-form-urlencoded"),), b"title=jam", id="form"),
        pytest.param((), b"", id="no-body"),
    ],
)
@pytest.mark.parametrize("target", ["/notes", "/notes/1", "/notes?action=go", "/notes/%31"])
def test_a_known_address_is_answered_as_a_decoded_call_is(target, headers, body):
    environment, request = Environment(notes(), State(Layer())), Request("POST", target, headers, body)
    short, long = environment.sandbox(), environment.sandbox()
    for each in (Request.build("POST", "/notes", json={"title": "tea"}), request, replace(request, method="PATCH")) * 2:
        assert short.respond(each) == long.respond(each, environment.engine.decode(each))


def test_kept_answers_take_no_more_memory_than_they_are_counted_for():
    memo, request = Memo(), Request("GET", "/notes/1")
    tracemalloc.start()
    for number in range(200):
        memo.keep(number, request, Answer(200, (), orjson.dumps({"id": number}), "state"))
    taken = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()

    assert taken < memo._size


def test_an_operation_is_prepared_once(monkeypatch):
    prepared, prepare = [], answering.Prepared
    monkeypatch.setattr(answering, "Prepared", lambda *given: prepared.append(given[0].name) or prepare(*given))
    environment = Environment(notes(), State(Layer()))
    for title in ("tea", "jam"):
        environment.sandbox().call("POST", "/notes", json={"title": title})

    assert prepared == ["make"]


def test_an_engine_follows_a_rule_that_the_learner_replaces():
    model, request = notes(), Request.build("POST", "/notes", json={"title": "tea"})
    engine, tags = answering.Engine(model), []
    for rule in ("one", "two"):
        model.operations[0].effects[0].set["tag"].rule = parse(rule)
        tags.append(engine.answer(request, State(Layer()), Layer()).json()["tag"])

    assert tags == ["one", "two"]
