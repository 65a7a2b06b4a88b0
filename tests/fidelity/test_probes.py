"""Real applications, learned from their captures and judged on calls that the captures do not hold."""

import json
from collections import Counter
from pathlib import Path

import pytest

import envbuild
from envbuild.review.verification import verify

DATASETS = Path(__file__).parents[2] / "datasets"


@pytest.mark.parametrize(
    ("application", "calls", "least_agreeing"),
    [pytest.param("gitea", 96, 94, id="gitea"), pytest.param("prefect", 96, 89, id="prefect")],
)
def test_unrecorded_calls_get_the_real_answers(application, calls, least_agreeing, tmp_path):
    envbuild.learn(DATASETS / application / "captures", tmp_path, application)
    environment = envbuild.load(tmp_path / application)

    verifications = [verify(environment, [probe]) for probe in sorted((DATASETS / application).glob("probes/*.har"))]

    totals = sum((Counter(each.totals) for each in verifications), Counter())
    misses = "\n".join(json.dumps(miss) for each in verifications for miss in each.to_json()["misses"])
    assert totals["calls"] == calls
    assert totals["wrong"] == 0, misses
    assert totals["agree"] >= least_agreeing, misses
