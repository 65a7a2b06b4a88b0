"""A number keeps all its digits, from the capture to the answer and to every stored state."""

import copy
import json
from contextlib import closing
from decimal import Decimal

import pytest

import envbuild
from envbuild import decimals
from envbuild.codecs.bodies import decode_body, parse_json
from envbuild.serving.http.journal import Journal
from envbuild.serving.http.sandboxes import Sandboxes
from envbuild.workflows.yamlfile import parse_yaml
from tests.support.recorder import write_har
from tests.workflows.commands import distill
from tests.workflows.commands import envbuild as command

FEE = "0.333333333333333333333333"
HELD = {1: "10.5", 2: "99999999999999.99", 3: "1234567.123456789012345678"}
MADE = {4: "3.25", 5: "7.000000000000000001", 6: "0.1"}
NEW = "5.000000000000000009"


def wallet(key, balance):
    return f'{{"id":{key},"name":"Purse {key * 7}","balance":{balance},"fee":{FEE}}}'


def entry(line, answer, sent=None):
    method, path = line.split()
    request = {"method": method, "url": f"https://app.example.test{path}"}
    if sent:
        request["postData"] = {"mimeType": "application/json", "text": sent}
    return {
        "request": request,
        "response": {"status": 200, "content": {"mimeType": "application/json", "text": answer}},
    }


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wallets")
    entries = [entry("GET /wallets", f"[{','.join(wallet(*each) for each in HELD.items())}]")]
    entries += [entry(f"GET /wallets/{key}", wallet(key, balance)) for key, balance in HELD.items()]
    for key, balance in MADE.items():
        entries += [entry("POST /wallets", wallet(key, balance), f'{{"name":"Purse {key * 7}","balance":{balance}}}')]
    envbuild.learn([write_har(folder / "wallets.har", entries)], folder, "app")
    return envbuild.load(folder / "app")


def create(sandbox):
    body = f'{{"name":"Purse 28","balance":{NEW}}}'.encode()
    return sandbox.handle(envbuild.Request("POST", "/wallets", (("content-type", "application/json"),), body))


def test_held_sent_and_constant_decimals_are_served_whole(environment):
    sandbox = environment.sandbox()

    assert create(sandbox).body.decode() == wallet(4, NEW)
    for key, balance in HELD.items():
        assert sandbox.call("GET", f"/wallets/{key}").body.decode() == wallet(key, balance)


def test_a_journal_and_a_saved_state_keep_the_digits(environment, tmp_path):
    before, after = Sandboxes(environment.sandbox()), Sandboxes(environment.sandbox())
    with closing(Journal(tmp_path / "state.jsonl", before)):
        create(before.default)
        before.get("copy").load_state(before.default.state())
    with closing(Journal(tmp_path / "state.jsonl", after)):
        served = [after.get(name).call("GET", "/wallets/4").body.decode() for name in ("", "copy")]

    assert served == [wallet(4, NEW)] * 2


@pytest.mark.parametrize("text", ["0.1", "10.50", "1e22", "0.0", "0.30000000000000004", "2.50000000000000000000"])
def test_a_decimal_that_a_float_holds_is_a_plain_float(text):
    assert type(decimals.parse_decimal(text)) is float


@pytest.mark.parametrize("text", ["99999999999999.99", "-0.10000000000000001", "9007199254740993e0", "1.5" + "1" * 400])
def test_a_longer_one_comes_back_as_it_was_written(text):
    data = decode_body(f'{{"a": [{text}, "{text}"]}}'.encode(), "application/json").data
    assert decimals.dumps(copy.deepcopy(data)) == f'{{"a": [{text}, "{text}"]}}'


def test_a_spelling_from_a_form_is_written_as_json():
    written = decimals.dumps(decimals.parse_decimal("+.10000000000000000001"))
    assert json.loads(written, parse_float=Decimal) == Decimal("0.10000000000000000001")


def test_decimals_that_round_alike_are_told_apart():
    texts = ["0.09999999999999999999", "0.1", "0.10000000000000000001", "0.10000000000000000002", "1.0"]
    numbers = list(map(decimals.parse_decimal, texts))

    assert list(map(repr, sorted(numbers, reverse=True))) == texts[::-1]
    assert len({*numbers, decimals.parse_decimal("0.100000000000000000010")}) == len(texts)


def test_a_workflow_sends_recorded_and_given_digits(tmp_path):
    sent = f'{{"name":"Purse 28","balance":{NEW},"fee":{FEE}}}'
    capture = write_har(tmp_path / "wallets.har", [entry("POST /wallets", wallet(4, NEW), sent)])
    workflow = distill(capture, "POST /wallets", tmp_path / "add.yaml")
    given = ["-p", "name=Pouch", "-p", f"balance={HELD[2]}", "-p", f"fee={FEE}"]
    result = command("run", workflow, "--url", "http://127.0.0.1:1", "--dry-run", *given)

    assert parse_yaml(workflow.read_bytes())["parameters"]["balance"]["example"] == decimals.parse_decimal(NEW)
    assert HELD[2] in result.stdout


@pytest.mark.parametrize("around", ["{}", "[{}]", "[1,\n {}]", '{{"a" :\t{}, "b": "12:30"}}'])
def test_every_number_is_read_as_the_exact_reader_does(around):
    numbers = ["-0", "-0.0", "0.10", "-7", "1e2", "1E-400", "-2.5e-320", "123456789012345", "0.1234567890123", FEE]
    for number in (*numbers, *HELD.values(), str(2**64), str(-(2**63) - 1), '"\\ud800"'):
        text = around.format(number)
        assert repr(parse_json(text)) == repr(decimals.loads(text))
