"""A state as a person reads and edits it."""

import json
from pathlib import Path

import pytest

import envbuild
from tests.support.tracker import ticket

FORMAT_1 = Path(__file__).parents[1] / "compatibility/format_1/environments"


@pytest.fixture
def sandbox(learned_tracker):
    return envbuild.load(learned_tracker / "tracker").sandbox()


def fields(state, type_name):
    return [each["fields"] for each in state["entities"][type_name]]


def test_links_hold_the_applications_ids(sandbox, learned_tracker):
    shown = [
        (each["project"]["id"], [one["id"] for one in each["labels"]])
        for each in sandbox.call("GET", "/tickets").json()
    ]
    state = json.loads((learned_tracker / "tracker/state.json").read_bytes())

    assert [(each["project"], each["labels"]) for each in fields(state, "ticket")] == shown
    assert [each["id"] for each in state["entities"]["project"]] == [1, 2, 3]
    assert state == sandbox.state()


def test_a_state_keeps_its_order_its_regions_and_the_numbers_under_each_parent(sandbox):
    project = sandbox.call("POST", "/projects", json={"name": "Quay"}).json()["id"]
    for subject in ("Zinc", "Alder", "Moss"):
        sandbox.call("POST", f"/projects/{project}/tickets", json=ticket(subject))
    sandbox.call("DELETE", f"/projects/{project}/tickets/3")
    state, before = sandbox.state(), sandbox.call("GET", "/tickets").json()
    sandbox.load_state(state)

    assert (sandbox.state(), sandbox.call("GET", "/tickets").json()) == (state, before)
    assert state["counters"][f"ticket.number project={project}"] == 4
    assert sandbox.call("POST", f"/projects/{project}/tickets", json=ticket("Tar")).json()["number"] == 4


def test_entities_without_ids_are_told_apart(sandbox):
    state = sandbox.state()
    state["entities"]["project"] += [{"fields": {"name": "Twin"}}, {"fields": {"name": "Twin"}}]
    sandbox.load_state(state)
    again = sandbox.state()
    sandbox.load_state(again)

    assert len({each["id"] for each in again["entities"]["project"]}) == 5
    assert sandbox.state() == again


@pytest.mark.parametrize(
    "added",
    [
        pytest.param({"fields": {"id": 40, "name": "Quay"}}, id="key-in-fields"),
        pytest.param({"id": 40, "fields": {"name": "Quay"}}, id="key-as-id"),
        pytest.param({"id": "quay", "fields": {"id": 40, "name": "Quay"}}, id="linked-by-its-key"),
        pytest.param({"id": 40, "fields": {"id": 40, "name": "Quay"}, "recorded": True}, id="copied-line"),
    ],
)
def test_creates_go_on_after_what_was_added_by_hand(sandbox, added):
    state = sandbox.state()
    state["entities"]["project"].append(added)
    state["entities"]["ticket"].append({"fields": fields(state, "ticket")[0] | {"id": 70, "project": 40, "number": 9}})
    state["counters"][f"ticket.number project={added.get('id', 40)}"] = 2
    sandbox.load_state(state)
    made = sandbox.call("POST", "/projects/40/tickets", json=ticket("Tar")).json()

    assert (made["id"], made["number"], made["project"]["name"]) == (71, 10, "Quay")
    assert sandbox.call("POST", "/projects", json={"name": "Pier"}).json()["id"] == 41


def test_no_id_is_reused_in_a_state_without_counters(sandbox):
    sandbox.load_state({"entities": {"project": [{"id": 1, "fields": {"id": 1, "name": "Quay"}}]}})
    assert sandbox.call("POST", "/projects", json={"name": "Pier"}).json()["id"] == 2


def test_a_token_that_was_copied_from_an_earlier_run_is_not_drawn_again():
    environment = envbuild.load(FORMAT_1 / "folders")
    create = next(each for each in environment.model.operations if each.kind == "create")
    sandbox, state = environment.sandbox(), environment.sandbox().state()
    first = sandbox.call("POST", create.path, json={"title": "One"}).json()
    state["entities"]["folder"].append(sandbox.state()["entities"]["folder"][-1])
    sandbox.load_state(state)

    assert sandbox.call("POST", create.path, json={"title": "Two"}).json()["id"] != first["id"]


@pytest.mark.parametrize(
    ("type_name", "entity", "said"),
    [
        ("project", {"fields": {"id": 9, "name": 5}}, "/entities/project/3/fields/name must be a text"),
        ("project", {"fields": {"id": "nine"}}, "/entities/project/3/fields/id must be a number"),
        ("project", {"fields": {"id": 2}}, "3/fields/id is a key, and the same as in /entities/project/1"),
        ("project", {"id": 2, "fields": {"id": 9}}, "3/id is used twice, first in /entities/project/1"),
        ("project", {"fields": {"nmae": "Quay"}}, "3/fields/nmae is not a field of project"),
        ("project", {"id": 9, "name": "Quay"}, "/entities/project/3 needs `fields`"),
        ("ticket", {"fields": {"project": 77}}, "/entities/ticket/5/fields/project links to a project that"),
        ("ticket", {"fields": {"labels": [1, {}]}}, "/entities/ticket/5/fields/labels links to a label that"),
        ("ticket", {"fields": {"project": [1]}}, "/entities/ticket/5/fields/project must be one id"),
        ("ticket", {"fields": {"labels": 1}}, "/entities/ticket/5/fields/labels must be a list"),
        ("ticket", {"fields": {"project": 1, "number": 1}}, "5/fields/number is a key, and the same as in"),
    ],
)
def test_a_mistake_is_named_with_its_place_and_changes_nothing(sandbox, type_name, entity, said):
    state = sandbox.state()
    state["entities"][type_name].append(entity)
    with pytest.raises(envbuild.EnvbuildError) as raised:
        sandbox.load_state(state)

    assert said in raised.value.message
    assert sandbox.state() == sandbox.environment.sandbox().state()


def test_what_is_odd_on_purpose_stays_loadable(sandbox):
    state = sandbox.state()
    state["entities"]["project"].append({"fields": {"id": 2, "name": 5}, "unchecked": ["id", "name"]})
    sandbox.load_state(state)
    sandbox.load_state(sandbox.state())

    assert sandbox.state()["entities"]["project"][-1] == {
        "id": "2~2",
        "fields": {"id": 2, "name": 5},
        "unchecked": ["name", "id"],
    }
