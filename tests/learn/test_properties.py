"""What holds for any input. Every search is seeded, so a failure repeats."""

import contextlib
import copy
import json
import shutil
from collections import Counter

import pytest
import yaml
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

import envbuild
from envbuild.review.verification import verify
from envbuild.rules.syntax import RuleError, parse, to_data, to_text
from tests.support import expressions
from tests.support.generated import generated
from tests.support.recorder import Call, record
from tests.support.tracker import BUILD, CHANGE, FAIL, LOOK, Tracker
from tests.support.twins import learned

MOST_WRONG, LEAST_AGREEING = 0.02, 0.6
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=8) | st.integers(0, 5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=5,
)
SESSION = [*LOOK, *BUILD, *CHANGE, *FAIL]


def seeded(examples):
    return settings(
        max_examples=examples, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("tracker")
    envbuild.learn([record(root / "session.har", Tracker(), SESSION)], root, "app")
    return root / "app"


@pytest.fixture(scope="module")
def environment(folder):
    return envbuild.load(folder)


@seeded(150)
@given(expressions.DATA)
@example("{count + ''}")
def test_an_expression_survives_printing_and_parsing(data):
    expression = parse(data)
    printed = to_data(expression)
    assert to_data(parse(json.loads(json.dumps(printed)))) == printed
    assert expressions.meaning(parse(printed)) == expressions.meaning(expression)
    assert expressions.meaning(parse(to_text(expression))) == expressions.meaning(expression)


@seeded(300)
@given(expressions.DAMAGED)
@example("{0x" + "f" * 5000 + "}")
def test_a_damaged_expression_is_read_or_refused_with_advice(text):
    try:
        advice = to_text(parse(text)) is not None
    except RuleError as error:
        advice = error.help
    assert advice


def places(data, place=()):
    members = data.items() if isinstance(data, dict) else enumerate(data) if isinstance(data, list) else ()
    for step, member in members:
        yield (*place, step)
        yield from places(member, (*place, step))


def damage(data, chance, value):
    *steps, last = chance.choice(list(places(data)))
    for step in steps:
        data = data[step]
    if chance.random() < 0.3:
        del data[last]
    else:
        data[last] = value


def send(sandbox, written):
    call = Call.of(written)
    body, headers = call.encoded()
    return sandbox.handle(envbuild.Request(*call.line.split(" ", 1), tuple(headers.items()), body))


@pytest.mark.parametrize("name", ["model.yaml", "state.json", "recordings.json"])
def test_a_damaged_environment_is_refused_or_served_without_a_traceback(folder, tmp_path, name):
    damaged = shutil.copytree(folder, tmp_path / "app")
    original = yaml.safe_load((folder / name).read_text())

    @seeded(60)
    @given(st.randoms(use_true_random=True), JSON | expressions.DATA, st.integers(0, 9))
    def check(chance, value, cut):
        data = copy.deepcopy(original)
        damage(data, chance, value)
        text = json.dumps(data)
        (damaged / name).write_text(text[: chance.randrange(len(text))] if cut == 9 else text)
        with contextlib.suppress(envbuild.EnvbuildError):
            sandbox = envbuild.load(damaged).sandbox()
            assert 500 not in {send(sandbox, call).status for call in SESSION}
            sandbox.state()
            sandbox.changes()

    check()


SEGMENTS = st.sampled_from(["1", "2", "0", "-1", "1.0", "01", "9" * 5000, "%", "%00", "%ff", "²", "", "..", "null"])
TARGETS = st.builds(
    str.format,
    st.sampled_from(
        [
            "/projects",
            "/projects/{}",
            "/projects/{}/tickets",
            "/projects/1/tickets/{}/labels/{}",
            "/labels/{}",
            "{}",
            "/tickets?{}={}",
        ]
    ),
    SEGMENTS | st.text(max_size=4),
    SEGMENTS,
)
BODIES = (
    st.dictionaries(st.sampled_from(["name", "subject", "labelIds", "assignee", "id"]), JSON)
    .map(json.dumps)
    .map(str.encode)
    | st.binary(max_size=20)
    | st.sampled_from(
        [b"[" * 5000, b'{"name": "\\ud800"}', b'{"name": 1e999}', b'{"name": NaN}', b"a[=1&a[b]=2", b"null"]
    )
)
MEDIA = st.sampled_from(["application/json", "application/x-www-form-urlencoded", "multipart/form-data", "", ";;="])


@seeded(600)
@given(st.sampled_from(["GET", "POST", "POST", "PATCH", "PUT", "DELETE", "HEAD", "BREW"]), TARGETS, MEDIA, BODIES)
def test_no_request_breaks_the_engine_or_leaves_half_a_write(environment, method, target, media, body):
    sandbox = environment.sandbox()
    before = sandbox.state()
    answer = sandbox.handle(envbuild.Request(method, target, (("content-type", media),), body))
    assert answer.status != 500
    assert answer.header("x-envbuild-source") == answer.source
    if answer.status >= 400:
        assert sandbox.state()["entities"] == before["entities"]
    for each in (answer, sandbox.call("GET", "/tickets"), sandbox.call("GET", "/projects")):
        assert b"envbuild failed" not in each.body


def wrong_calls(environment, capture):
    return [each for each in verify(environment, [capture]).to_json()["misses"] if each["outcome"] == "wrong"]


@seeded(30)
@given(seed=st.integers(0, 10**6))
def test_an_environment_is_never_wrong_on_its_own_captures(tmp_path_factory, seed):
    application, session, _ = generated(seed)
    environment = learned(application, session).environment
    assert wrong_calls(environment, record(tmp_path_factory.mktemp("own") / "a.har", application, session)) == []


def test_an_environment_of_related_types_is_never_wrong_on_its_own_captures(environment, folder):
    assert wrong_calls(environment, folder.with_name("session.har")) == []


def test_generated_applications_are_rarely_answered_wrongly_in_a_second_session():
    outcomes, wrong = Counter(), []
    for seed in range(60):
        application, first, second = generated(seed)
        twins = learned(application, first).twins()
        for call in second:
            comparison = twins.compare(call)
            outcomes[comparison.outcome] += 1
            if comparison.outcome == "wrong":
                wrong.append(f"seed {seed}, {application.make}: {comparison}")
            refused = comparison.answer.source == "withheld" and not comparison.call.line.startswith("GET")
            if refused or comparison.outcome == "wrong":
                break  # the two states differ from here on
    assert outcomes["wrong"] <= MOST_WRONG * outcomes.total(), "\n".join([str(outcomes), *wrong])
    assert outcomes["agree"] >= LEAST_AGREEING * outcomes.total(), outcomes
