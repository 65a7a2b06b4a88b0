"""The shorter ways that large captures take lead to what the long ways do."""

from pathlib import Path

import pytest

import envbuild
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
