"""Real applications, learned from their captures and judged on calls that the captures do not hold."""

import json
from collections import Counter
from pathlib import Path

import pytest

import envbuild
from envbuild.review.verification import verify

DATASETS = Path(__file__).parents[2] / "datasets"
# The calls of each application's probes, the least that must agree, and the most that may be wrong.
REACHED = {
    "alerta": (84, 46, 2),
    "chroma": (84, 40, 0),
    "consul": (86, 24, 11),
    "directus": (84, 71, 0),
    "doccano": (84, 74, 3),
    "gitea": (96, 96, 0),
    "jupyterhub": (83, 67, 2),
    "keystone": (85, 75, 0),
    "kinto": (86, 73, 1),
    "kiwi": (80, 57, 2),
    "mailman": (84, 55, 1),
    "n8n": (81, 65, 8),
    "netbox": (85, 63, 3),
    "nocodb": (81, 48, 3),
    "nodered": (80, 20, 4),
    "powerdns": (83, 45, 1),
    "prefect": (96, 95, 0),
    "reviewboard": (83, 52, 0),
    "roundup": (86, 64, 3),
    "rt": (85, 31, 1),
    "synapse": (83, 40, 5),
    "syncthing": (81, 59, 1),
    "unleash": (86, 51, 1),
    "weblate": (84, 62, 5),
}


@pytest.mark.parametrize("application", sorted(path.parent.name for path in DATASETS.glob("*/probes")))
def test_unrecorded_calls_get_the_real_answers(application, tmp_path):
    calls, least_agreeing, most_wrong = REACHED[application]
    report = envbuild.learn(DATASETS / application / "captures", tmp_path, application)
    environment = envbuild.load(tmp_path / application)
    assert [each for each in report.reproduced[application].missed if "does not hold" not in each["reason"]] == []

    verifications = [verify(environment, [probe]) for probe in sorted((DATASETS / application).glob("probes/*.har"))]

    totals = sum((Counter(each.totals) for each in verifications), Counter())
    misses = "\n".join(json.dumps(miss) for each in verifications for miss in each.to_json()["misses"])
    assert totals["calls"] == calls
    assert totals["wrong"] <= most_wrong, misses
    assert totals["agree"] >= least_agreeing, misses
