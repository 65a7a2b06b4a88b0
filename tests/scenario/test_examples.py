"""The scenarios that the project publishes, and the Evidence recorded from a real application."""

import json
import re
from importlib.resources import files
from pathlib import Path

import pytest

from envbuild.capture.read import read_capture
from envbuild.capture.scenario.evidence import unsuccessful_step
from envbuild.capture.scenario.observed import digest
from envbuild.capture.scenario.parse import decode_scenario, load_scenario
from envbuild.capture.scenario.schema import Limits

ROOT = Path(__file__).parents[2]
DATASET = ROOT / "datasets/wordpress-scenario"
SKILL = files("envbuild") / "skills/envbuild-recording/SKILL.md"


@pytest.mark.parametrize("page", [ROOT / "docs/recording.md", SKILL], ids=["guide", "skill"])
def test_the_example_of_a_guide_is_valid_and_keeps_bodies(page):
    (example,) = re.findall(r"```json\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    assert decode_scenario(example).capture.network.response_body


def test_the_reference_names_every_limit():
    reference = (ROOT / "docs/scenarios.md").read_text("utf-8")
    assert [name for name in Limits.model_fields if f"`{name}`" not in reference] == []


def test_the_kept_evidence_is_a_complete_run_of_the_kept_scenario():
    evidence = json.loads((DATASET / "tags.evidence.json").read_bytes())
    assert evidence["parameters"]["scenario_sha256"] == digest(load_scenario(DATASET / "tags.scenario.json").to_json())
    assert unsuccessful_step(evidence) is None

    calls = [
        each for each in read_capture(DATASET / "tags.evidence.json").transactions if each.path.startswith("/wp-json")
    ]
    writes = {each.step: each for each in calls if each.method != "GET"}
    assert writes["create-app-password"].response_body.data["password"].startswith("[REDACTED:")
    created = writes["create-ampersand"].response_body.data
    assert created["link"].endswith("/tag/ropes-rigging/")
    assert writes["describe"].path == writes["delete-ampersand"].path == f"/wp-json/wp/v2/tags/{created['id']}"
