"""The shorter ways that large captures take lead to what the long ways do."""

from pathlib import Path

import pytest

import envbuild
from envbuild.capture.secrets.personal import scalars, texts_where
from envbuild.environments.engine.replay.matching import Matcher
from tests.support.tracker import BUILD, CHANGE, FAIL, LOOK, Tracker, ticket
from tests.support.twins import learned

DATASETS = Path(__file__).parents[2] / "datasets"
LOWEST_THRESHOLDS = {
    "envbuild.environments.engine.locating._MANY_NAMESAKES": 0,
    "envbuild.learn.check._SWEPT_IN_FULL": 0,
    "envbuild.learn.structure.identity._RECENT": 1,
    "envbuild.learn.structure.links._NEAREST": 1,
}


@pytest.mark.parametrize("captures", ["mlflow-client", "prefect/captures"])
def test_the_same_model_is_learned(captures, tmp_path, monkeypatch):
    def model(folder):
        envbuild.learn(sorted((DATASETS / captures).glob("*.har*")), tmp_path / folder, "app")
        return (tmp_path / folder / "app" / "model.yaml").read_text(encoding="utf-8")

    usual = model("usual")
    for name, value in LOWEST_THRESHOLDS.items():
        monkeypatch.setattr(name, value)
    assert model("shorter") == usual


def test_a_number_that_repeats_under_many_parents():
    calls = [*LOOK, *BUILD, *CHANGE, *FAIL]
    for key in range(6, 30):
        calls += [
            ("POST /projects", {"name": f"Pier {key * 7}"}),
            (f"POST /projects/{key}/tickets", ticket(f"Paint bollard {key * 3}")),
            f"GET /projects/{key}/tickets/1",
        ]
    twins = learned(Tracker(), calls).twins()
    for key in range(4, 24):
        twins.agree(
            ("POST /projects", {"name": f"Dock {key}"}), (f"POST /projects/{key}/tickets", ticket(f"Tar {key}"))
        )
    twins.agree("GET /projects/4/tickets/1", "DELETE /projects/17/tickets/1", "GET /projects/18/tickets/1")
    twins.never_wrong("GET /projects/17/tickets/1")


def test_only_the_start_of_a_long_tape_is_sent_again(tmp_path, monkeypatch):
    indexed, index = [], Matcher.__init__

    def counting(self, engine, calls, any_body):
        indexed.append(len(calls))
        index(self, engine, calls, any_body)

    monkeypatch.setattr(Matcher, "__init__", counting)
    monkeypatch.setattr("envbuild.learn.replay.reproduction._MOST_TRIED", 40)
    (found,) = envbuild.learn(DATASETS / "powerdns" / "captures", tmp_path).reproduced.values()
    assert 40 < sum(indexed) < found.calls / 2
    assert found.by_rule > 0
    assert (found.by_rule + found.by_recording, found.missed) == (found.calls, [])


@pytest.mark.parametrize(
    "data",
    [
        pytest.param("plain", id="a-text-alone"),
        pytest.param(["one", ["two"], {"a": ["three", 4, None]}], id="lists-keep-the-name-above"),
        pytest.param({"a": '{"b": "[\\"deep\\"]", "c": {}}', "d": '{"broken'}, id="json-in-a-text"),
    ],
)
def test_texts_are_found_where_the_walk_of_all_scalars_finds_them(data):
    texts = {(steps, value) for steps, value in scalars(data) if type(value) is str and value != "two"}
    named = {(steps, ["", *(each for each in steps if type(each) is str)][-1], value) for steps, value in texts}
    assert set(texts_where(data, lambda name, value: value != "two")) == named
