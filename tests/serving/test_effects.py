"""What the engine does where a part of an operation is not known."""

import pytest
import yaml

from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.engine.state import load_state
from envbuild.environments.model import Model

MODEL = """
name: depot
origins: [https://depot.example]
clock: 1700000000
types:
  shelf:
    keys: [id]
    fields: {id: {kind: number}, name: {kind: string}, dusted: {kind: boolean}}
    views: {item: {id: "{id}", name: "{name}", dusted: "{dusted}"}}
  crate:
    keys: [id]
    fields: {id: {kind: number}, label: {kind: string}, count: {kind: number}, shelf: {kind: link, link: shelf}}
    views: {item: {id: "{id}", label: "{label}", count: "{count}"}}
operations:
- route: GET /shelves/{id}
  name: get_shelf
  kind: read
  type: shelf
  find: &shelf [{name: this, type: shelf, by: [{id: "{path.id}"}]}]
  reply: &shown {status: 200, headers: {content-type: application/json}, body: "{view(this, 'item')}"}
- route: GET /crates/{id}
  name: get_crate
  kind: read
  type: crate
  find: &crate [{name: this, type: crate, by: [{id: "{path.id}"}]}]
  reply: *shown
- route: PATCH /crates/{id}
  name: label_crate
  kind: update
  type: crate
  find: *crate
  inputs: {body.label: {kinds: [string]}}
  effects:
  - {do: update, type: crate, set: {label: {rule: "{body.label}"}}}
  - {do: update, type: shelf, target: "{shelf}", set: {dusted: {rule: "{true}"}}}
  reply: *shown
- route: POST /crates/{id}/dust
  name: dust_its_shelf
  kind: update
  type: crate
  find: *crate
  effects: [{do: update, type: shelf, target: "{shelf}", set: {dusted: {rule: "{true}"}}}]
  reply: {status: 204}
- route: DELETE /crates/{id}
  name: delete_crate_and_shelf
  kind: delete
  type: crate
  find: *crate
  effects: [{do: delete, type: crate}, {do: delete, type: shelf, target: "{shelf}", first: true}]
  reply: {status: 204}
- route: PATCH /shelves/{id}
  name: move_shelf
  kind: update
  type: shelf
  when: "{has(body.room)}"
  withheld: no later answer shows what it changes
- route: PATCH /shelves/{id}
  name: rename_shelf
  kind: update
  type: shelf
  find: *shelf
  inputs: {body.name: {kinds: [string]}, body.room: {kinds: [string]}}
  effects: [{do: update, type: shelf, set: {name: {rule: "{body.name}"}}}]
  reply: *shown
- route: POST /shelves/{id}/fill
  name: fill_shelf
  kind: update
  type: shelf
  find: *shelf
  inputs: {body.labels: {}, body.counts: {}}
  effects:
  - {do: update, type: shelf}
  - do: create
    type: crate
    each: "{transposed({'label': body.labels, 'count': body.counts})}"
    set:
      id: {rule: "{next('crate.id')}"}
      label: {rule: "{value.label}"}
      count: {rule: "{value.count}"}
  reply: {status: 204}
"""
SHELVES = [{"id": 1, "name": "Top", "dusted": False}, {"id": 2, "name": "Bottom", "dusted": False}]
PLACED, UNPLACED = {"id": 3, "label": "Nails", "count": 9, "shelf": 1}, {"id": 4, "label": "Hinges", "count": 2}


@pytest.fixture(scope="module")
def depot():
    model = Model.model_validate(yaml.safe_load(MODEL))
    held = {"shelf": SHELVES, "crate": [PLACED, UNPLACED]}
    entities = {name: [{"id": each["id"], "fields": each} for each in rows] for name, rows in held.items()}
    state = {"entities": entities, "complete": {name: [[]] for name in held}, "counters": {"crate.id": 5}}
    return Environment(model, load_state(state, model), [])


def shelves(sandbox):
    answers = [sandbox.call("GET", f"/shelves/{each['id']}") for each in SHELVES]
    return [(each.json()["name"], list(each.withheld) or each.json()["dusted"]) for each in answers]


def test_a_withheld_operation_costs_only_the_calls_that_ask_for_it(depot):
    sandbox = depot.sandbox()

    assert sandbox.call("PATCH", "/shelves/1", json={"name": "Attic", "room": "loft"}).source == "withheld"
    assert sandbox.call("PATCH", "/shelves/2", json={"name": "Floor"}).status == 200
    assert shelves(sandbox) == [("Top", False), ("Floor", False)]


def test_a_side_effect_on_an_unknown_entity_costs_its_fields_in_all_that_it_may_be(depot):
    sandbox = depot.sandbox()

    sandbox.call("PATCH", "/crates/3", json={"label": "Tacks"})
    assert shelves(sandbox) == [("Top", True), ("Bottom", False)]
    assert sandbox.call("PATCH", "/crates/4", json={"label": "Bolts"}).json() == UNPLACED | {"label": "Bolts"}
    assert shelves(sandbox) == [("Top", ["/dusted"]), ("Bottom", ["/dusted"])]


@pytest.mark.parametrize("line", ["POST /crates/{}/dust", "DELETE /crates/{}"], ids=["main effect", "delete"])
def test_any_other_effect_on_an_unknown_entity_costs_the_call(depot, line):
    sandbox = depot.sandbox()

    assert sandbox.call(*line.format(4).split()).source == "withheld"
    assert shelves(sandbox) == [("Top", False), ("Bottom", False)]
    assert sandbox.call(*line.format(3).split()).status == 204


def test_each_row_of_the_sent_lists_makes_an_entity(depot):
    sandbox = depot.sandbox()
    sandbox.call("POST", "/shelves/1/fill", json={"labels": ["Pegs", "Hooks"], "counts": [30, 12]})

    assert [sandbox.call("GET", f"/crates/{key}").json() for key in (5, 6)] == [
        {"id": 5, "label": "Pegs", "count": 30},
        {"id": 6, "label": "Hooks", "count": 12},
    ]


@pytest.mark.parametrize("counts", [[30], "30", None], ids=["shorter", "text", "null"])
def test_a_call_is_withheld_where_it_is_not_known_how_many_entities_it_makes(depot, counts):
    sandbox = depot.sandbox()
    answer = sandbox.call("POST", "/shelves/1/fill", json={"labels": ["Pegs", "Hooks"], "counts": counts})

    assert answer.source == "withheld"
    assert "how many entities" in answer.body.decode()
    assert sandbox.call("GET", "/crates/5").status != 200
