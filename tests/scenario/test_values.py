"""Which values can be saved, how many, and how they fill a placeholder."""

import json

import pytest

from envbuild.capture.scenario.placeholders import URL_PLACEHOLDER, Expansion
from envbuild.capture.scenario.problems import StepFailed
from envbuild.capture.scenario.schema import Save, Secret
from envbuild.capture.scenario.urls import path_matches
from envbuild.capture.scenario.values import Values
from envbuild.errors import EnvbuildError


def keep(values, response, name="v", pointer="", secret=False):
    values.save("step", [Save(name=name, json_pointer=pointer, secret=secret)], response)
    return values.saved[name]


@pytest.fixture
def values():
    return Values([], {})


@pytest.mark.parametrize(
    ("response", "pointer", "expected"),
    [
        ('{"a/b": {"~": ["x", "y"]}}', "/a~1b/~0/1", "y"),
        ('\ufeff{"": ""}', "/", ""),
        ('{"id": 0, "other": 1e400}', "/id", 0),
        ("9007199254740992", "", 2**53),
        ("-1.5", "", -1.5),
        ("2.0e1", "", 20),
    ],
)
def test_a_string_or_number_is_saved_with_its_type(values, response, pointer, expected):
    assert repr(keep(values, response, pointer=pointer)) == repr(expected)


@pytest.mark.parametrize(
    ("response", "pointer", "message"),
    [
        *[(response, "", "no string or number") for response in ("null", "true", "{}", "[1]")],
        *[('["ab"]', pointer, "no string or number") for pointer in ("/1", "/-", "/00", "/0/0", "/length")],
        ("1e400", "", "not finite"),
        ("9" * 5000, "", "not finite"),
        ("9007199254740993", "", "past 2"),
        ("-1e21", "", "past 2"),
        ("-0", "", "negative zero"),
        ("1e-400", "", "too small"),
        ("<html>", "", "not JSON"),
        ("NaN", "", "not JSON"),
        ("", "", "not JSON"),
        ("[" * 100_000, "", "not JSON"),
    ],
    ids=lambda value: value[:20],
)
def test_anything_else_fails_the_step(values, response, pointer, message):
    with pytest.raises(StepFailed, match=message):
        keep(values, response, pointer=pointer)
    assert values.saved == {}


def test_a_response_may_have_four_million_characters_and_no_more(values):
    assert keep(values, "1".rjust(4_000_000)) == 1
    with pytest.raises(StepFailed, match="4,000,000 characters"):
        keep(values, "1".rjust(4_000_001))


def test_a_step_saves_all_of_its_values_or_none(values):
    with pytest.raises(StepFailed):
        values.save("step", [Save(name="a", json_pointer="/a"), Save(name="b", json_pointer="/b")], '{"a": 1}')
    assert values.saved == {}


def test_the_budget_is_released_by_replacing_and_a_save_past_it_changes_nothing(values):
    keep(values, json.dumps("a" * 3_000_000))
    keep(values, json.dumps("b" * 3_000_000))
    keep(values, json.dumps("c" * 1_000_000), name="other")
    with pytest.raises(StepFailed, match="at most 4,000,000"):
        keep(values, json.dumps("d" * 1_000_001), name="other")
    assert values.saved["other"][0] == "c"


def test_the_spellings_of_a_secret_count_towards_the_budget_for_good(values):
    with pytest.raises(StepFailed, match="at most 4,000,000"):
        keep(values, json.dumps("/" * 900_000), secret=True)
    keep(values, json.dumps("a" * 1_500_000), secret=True)
    with pytest.raises(StepFailed, match="at most 4,000,000"):
        keep(values, json.dumps("b" * 1_500_000), secret=True)


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("/a/{saved:v}", "."),
        ("/a/{saved:v}/b", ".."),
        ("/.{saved:v}?q", "."),
        ("/%2E{saved:v}", "."),
        ("/..{saved:v}", ""),
    ],
)
def test_a_saved_value_may_not_make_a_dot_segment(template, value):
    with pytest.raises(StepFailed, match="path segment"):
        Expansion({"v": value}).url(template)


@pytest.mark.parametrize(
    ("template", "value", "expected"),
    [
        ("/a/{saved:v}", "../b", "/a/..%2Fb"),
        ("/a/{saved:v}", "%2e", "/a/%252e"),
        ("/a/{saved:v}x?up={saved:v}", "..", "/a/..x?up=.."),
        ("/a/../{saved:v}", 1e-7, "/a/../0.0000001"),
        ("/{id}/%7Bsaved:v%7D/{saved:}", 1, "/{id}/%7Bsaved:v%7D/{saved:}"),
        ("/{saved:v}", "{saved:v}", "/%7Bsaved%3Av%7D"),
    ],
)
def test_a_path_is_filled_percent_encoded_and_other_braces_stay(template, value, expected):
    assert Expansion({"v": value}).url(template) == expected


def test_a_goto_url_also_takes_encoded_braces():
    assert Expansion({"v": 3}).url("http://a/%7bsaved:v%7d", URL_PLACEHOLDER) == "http://a/3"


def test_json_keeps_the_type_of_a_lone_placeholder_and_its_keys_as_written():
    template = {"{saved:n}": ["{saved:n}", "{saved:s}", "#{saved:n}{saved:s}", True]}
    assert Expansion({"n": 7, "s": "7"}).json(template) == {"{saved:n}": [7, "7", "#77", True]}


def test_a_request_that_would_expand_too_far_fails_before_it_is_built():
    with pytest.raises(StepFailed, match="32,000,000"):
        Expansion({"v": "x" * 3_000_000}).json("{saved:v}" * 100_000)


@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [
        ("/a/{*}/c", "/a/b/c?d=1", True),
        ("/My%20List", "/My%20List", True),
        ("/é?ignored", "/%C3%A9", True),
        ("/a/{*}", "/a/b/c", False),
        ("/a/{*}", "/a/", False),
        ("/a/b", "/a%2Fb", False),
        ("/a", "/a/", False),
    ],
)
def test_a_watched_path_matches_segment_by_segment(pattern, path, expected):
    assert path_matches(pattern, "http://app.test" + path) is expected


def test_an_unset_secret_is_named_and_an_empty_one_is_a_value():
    declared = [Secret(secret_id="password", environment_variable="APP_PASSWORD")]
    with pytest.raises(EnvbuildError, match=r"password .* APP_PASSWORD"):
        Values(declared, {})
    assert not Values(declared, {"APP_PASSWORD": ""}).redactor.knows_secrets
