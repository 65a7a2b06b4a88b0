"""Reading and checking scenarios."""

import copy
import json
import subprocess
import sys

import jsonschema
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from envbuild.capture.scenario.parse import decode_scenario, parse_scenario
from envbuild.capture.scenario.problems import InvalidScenario
from envbuild.capture.scenario.references import walk
from envbuild.cli import main
from tests.scenario.building import (
    basic,
    click_saving,
    declare,
    goto,
    header,
    literal,
    on,
    pause,
    request,
    save,
    scenario,
    secret,
)

ORIGIN = "http://app.test"
VALID = scenario(
    ORIGIN,
    on("fill", "#password", value=secret("password")),
    click_saving("POST /api/{*}", save("id", "/id")),
    goto(ORIGIN + "/items/{saved:id}", query=[{"name": "q", "value": literal("{saved:unfilled}")}]),
    request(
        "PUT /items/{saved:id}",
        json={"id": "{saved:id}", "data": secret("not-a-reference")},
        headers=[header("A", basic(literal("ada"), secret("password"))), header("B", literal("é"), prefix="b ")],
        expected_status=[200],
    ),
    pause(),
    browser={"mode": "connect", "cdp_endpoint": "http://[::1]:9222", "target_id": "T"},
    secrets=declare("password", "unused"),
    storage={"local_storage": [{"origin": ORIGIN, "entries": [{"name": "a", "value": literal("")}]}]},
    environment={"viewport": {"device_scale_factor": 1.5}},
    capture={"events": ["network"], "limits": {"max_events": 5}},
)


def validate(*arguments, **options):
    return CliRunner().invoke(main, ["validate", *arguments], catch_exceptions=False, **options)


def changed(place, value):
    node = document = copy.deepcopy(VALID)
    for step in place[:-1]:
        node = node[step]
    node[place[-1]] = value
    return document


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_scenario_comes_from_a_file_inline_json_or_stdin(tmp_path, encoding):
    text = json.dumps({"$schema": "scenario.schema.json", **VALID}, ensure_ascii=False)
    (file := tmp_path / "s.json").write_text(text, encoding)
    for result in (
        validate(str(file), "--json"),
        validate(text, "--json"),
        validate("-", "--json", input=file.read_bytes()),
    ):
        assert (result.exit_code, json.loads(result.stdout)) == (0, {"valid": True, "actions": 5, "secrets": 2})


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("actions", [], "at least 1"),
        ("actions.0.action", "fil", 'did you mean "fill"'),
        ("actions.0.timeot_ms", 1, 'did you mean "timeout_ms"'),
        ("actions.0.timeout_ms", 2**31, "2147483647"),
        ("actions.0.timeout_ms", "5", "integer"),
        ("actions.0.value.secret_id", "pasword", 'did you mean "password"'),
        ("actions.0.value.source", "saved", "one of literal, secret"),
        ("actions.1.step_id", "s1", "duplicate"),
        ("actions.1.step_id", "scenario_start", "reserved"),
        ("actions.1.step_id", "a\n", "must start with a letter"),
        ("actions.1.save_response.save.0.json_pointer", "id", "JSON pointer"),
        ("actions.2.destination.url", ORIGIN + "/%7Bsaved:ids%7D", 'no earlier step saves "ids"; did you mean "id"'),
        ("actions.2.destination.url", "http://ada:pw@app.test", "user name or password"),
        ("actions.2.destination.url", "file:///tmp/page.html", "http"),
        ("actions.3.path", "//other.test/", "origin"),
        ("actions.3.path", "/\\other.test/", "origin"),
        ("actions.3.path", "/\t/other.test/", "origin"),
        ("actions.3.path", "/{saved:later}", "no earlier step"),
        ("actions.3.json.id", "#{saved:later}", "no earlier step"),
        ("actions.3.json.id", float("inf"), "finite"),
        ("actions.3.expected_status.0", 302, "3xx"),
        ("actions.3.headers.1.name", "a", "duplicate"),
        ("actions.3.headers.1.name", "Sec-Fetch-Mode", "the browser sets"),
        ("actions.3.headers.1.prefix", "a\r\n", "cannot carry"),
        ("actions.3.headers.1.value.value", "€", "cannot carry"),
        ("actions.3.headers.0.value.parts.0.value", "a:b", "colon"),
        ("actions.4.timeout_ms", 5, "unknown field"),
        ("secrets.1.secret_id", "password", "duplicate"),
        ("secrets.1.environment_variable", "PASSWORD", "duplicate"),
        ("secrets.1.environment_variable", "A=B", "variable"),
        ("browser.cdp_endpoint", "http://app.test:9222", "loopback"),
        ("browser.cdp_endpoint", "http://localhost", "port"),
        ("storage.local_storage.0.origin", ORIGIN + "/path", "must be an origin"),
        ("capture.events.0", "netwrok", 'did you mean "network"'),
        ("capture.limits.max_events", 0, "greater"),
    ],
)
def test_a_mistake_is_reported_at_its_field(path, value, message):
    place = tuple(int(step) if step.isdigit() else step for step in path.split("."))
    with pytest.raises(InvalidScenario) as raised:
        parse_scenario(changed(place, value))
    (problem,) = raised.value.problems
    assert problem.place == place
    assert message in problem.message


def test_every_problem_is_listed_at_once_and_no_value_is_repeated():
    step = request(
        "GET /{saved:id}",
        json={},
        save=[save("id", "/id")],
        headers=[header("A", basic({"source": "saved", "name": "user"}, literal("hunter2")))],
    )
    result = validate(json.dumps(scenario(ORIGIN, step, {"action": "goto"})), "--json")
    assert result.exit_code == 1
    assert {error["path"] for error in json.loads(result.stdout)["errors"]} == {
        "actions[0].json",
        "actions[0].path",
        "actions[0].headers[0].value.parts[0].name",
        "actions[0].headers[0].value.parts[1].value",
        "actions[1].destination",
        "actions[1].wait_until",
    }
    assert "hunter2" not in result.output


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b'{\n "actions": [1,]}', "line 2"),
        (b"", "line 1"),
        (b"[]", "must be an object"),
        (b'{"a": "\xe9"}', "save the file as UTF-8"),
        (b'{"actions": [], "actions": []}', "twice"),
        (b'{"a": "\\ud800"}', "surrogate"),
        (b"[" * 200 + b"]" * 200, "nested"),
        (b"[" * 100_000, "nested"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_text_that_is_no_scenario_is_explained(text, message):
    result = validate("-", input=text)
    assert result.exit_code == 1
    assert message in result.stdout


def test_a_whole_number_may_be_written_with_a_point():
    assert repr(parse_scenario(changed(("actions", 0, "timeout_ms"), 5e3)).actions[0].timeout_ms) == "5000"


def test_a_missing_file_could_not_be_checked(tmp_path):
    assert validate(str(tmp_path / "absent.json")).exit_code == 2


def test_steps_with_and_without_an_empty_save_list_are_the_same_scenario():
    written = parse_scenario(VALID).to_json()
    assert written["actions"][3]["save"] == []
    assert parse_scenario(written).to_json() == written


def test_the_json_schema_serves_an_editor():
    schema = json.loads(CliRunner().invoke(main, ["schema", "scenario"]).stdout)
    jsonschema.Draft202012Validator.check_schema(schema)
    checker = jsonschema.Draft202012Validator(schema)
    checker.validate(VALID)
    assert not checker.is_valid(changed(("actions", 0, "locater"), {}))
    assert not checker.is_valid(changed(("actions", 0, "step_id"), "1"))
    assert not checker.is_valid(changed(("actions", 0, "timeout_ms"), 0))


def test_validating_loads_no_browser_driver():
    command = [sys.executable, "-X", "importtime", "-m", "envbuild", "validate", json.dumps(VALID)]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "pydantic" in imported
    assert not any(name in imported for name in ("playwright", "pandas", "networkx", "rapidfuzz"))


PLACES = [place for place, _ in walk(VALID) if place]
WORDS = st.sampled_from(sorted({str(part) for place, value in walk(VALID) for part in (*place, value)} | {"http://["}))
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS | st.text(), inner, max_size=3),
    max_leaves=6,
)


def assert_answered(text):
    result = validate("-", "--json", input=text)
    assert result.exit_code == (0 if json.loads(result.stdout)["valid"] else 1)
    if result.exit_code == 0:
        assert parse_scenario(decode_scenario(text).to_json()).start_origin


@settings(deadline=None, max_examples=200)
@given(st.sampled_from(PLACES), JSON)
def test_a_scenario_with_a_damaged_field_never_gives_a_traceback(place, value):
    assert_answered(json.dumps(changed(place, value)).encode())


@settings(deadline=None)
@given(st.integers(0, len(json.dumps(VALID))), st.integers(0, 30), st.binary(max_size=4))
def test_a_scenario_with_damaged_bytes_never_gives_a_traceback(start, length, noise):
    text = json.dumps(VALID).encode()
    assert_answered(text[:start] + noise + text[start + length :])
