import json

import pytest

from tests.workflows.commands import distill, envbuild


@pytest.fixture(scope="module")
def environment(distilled, tmp_path_factory):
    folder = tmp_path_factory.mktemp("environments")
    result = envbuild("learn", distilled / "api.har", "-o", folder, "--name", "shop")
    assert result.exit_code == 0, result.output
    return folder / "shop"


def audit(workflow, environment, *options):
    result = envbuild("audit", workflow, "--env", environment, "--json", *options)
    report = json.loads(result.stdout)
    return result.exit_code, {each["name"]: each["verdict"] for each in report["parameters"]}


def edit(workflow, old, new):
    assert old in workflow.read_text()
    workflow.write_text(workflow.read_text().replace(old, new))


def test_a_parameter_that_the_application_drops_had_no_effect(tools, environment, monkeypatch):
    monkeypatch.delenv("ENVBUILD_PASSWORD")
    verdicts = {"name": "effect", "count": "effect", "note": "no-effect"}
    assert audit(tools / "api/add-item.yaml", environment) == (1, verdicts)


def test_a_parameter_that_no_step_sends_had_no_effect(tools, environment):
    edit(tools / "api/add-item.yaml", "${count}", "5")
    assert audit(tools / "api/add-item.yaml", environment)[1]["count"] == "no-effect"


def test_an_example_that_the_starting_state_lacks_is_replaced_by_a_key_that_it_holds(tools, environment):
    workflow = distill(tools / "api.har", "GET /api/items/3", tools / "api/show-item.yaml")
    assert audit(workflow, environment) == (0, {"item_id": "effect"})
    assert audit(workflow, environment, "-p", "item_id=77") == (1, {"item_id": "unchecked"})


def test_nothing_is_claimed_about_a_call_that_the_stand_in_withholds(tools, environment):
    edit(tools / "api/add-item.yaml", "path: /api/items", "path: /api/crates")
    result = envbuild("audit", tools / "api/add-item.yaml", "--env", environment)
    assert result.stdout.count("could not be checked") == 3
    assert (result.exit_code, "the stand-in withheld step create_item" in result.stderr) == (1, True)
