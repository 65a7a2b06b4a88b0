import json
import shutil

import jsonschema
import networkx as nx
import pytest
import yaml
from click.testing import CliRunner
from openapi_spec_validator import OpenAPIV31SpecValidator

from envbuild.cli import main
from envbuild.environments.model import Access
from envbuild.environments.storage.writer import save
from envbuild.serving.exports.openapi import openapi_document
from tests.serving.notes import notes


def export(folder, format_, output):
    return CliRunner().invoke(main, ["export", str(folder), "--format", format_, "-o", str(output)])


@pytest.fixture(scope="module")
def document(environment):
    return openapi_document(environment)


def test_openapi_is_valid_as_json_and_as_yaml(folder, tmp_path):
    export(folder, "openapi", tmp_path / "api.yaml")
    written = yaml.safe_load((tmp_path / "api.yaml").read_text())
    OpenAPIV31SpecValidator(written).validate()
    assert written == json.loads(export(folder, "openapi", "-").stdout)
    assert list(written["paths"]) == ["/notes", "/notes/{id}", "/notes/{id}/score", "/session"]


def test_openapi_says_which_operations_need_credentials(document):
    assert document["security"] == [{"bearer": []}]
    assert document["components"]["securitySchemes"]["bearer"]["scheme"] == "bearer"
    assert document["paths"]["/session"]["post"]["security"] == []
    assert "security" not in document["paths"]["/notes"]["get"]


def test_an_application_without_credentials_has_no_security_scheme():
    environment = notes()
    environment.model.access = Access()
    assert "ecurity" not in json.dumps(openapi_document(environment)).replace("strict-transport-security", "")


def test_a_create_links_to_the_operations_on_what_it_made(document):
    links = document["paths"]["/notes"]["post"]["responses"]["201"]["links"]
    assert list(links) == ["get_note", "get_note_score", "update_note", "delete_note"]
    assert links["get_note"] == {"operationId": "get_note", "parameters": {"id": "$response.body#/id"}}


def test_schemas_accept_the_answers_and_not_others(document, sandbox):
    schema = document["paths"]["/notes"]["get"]["responses"]["200"]["content"]["application/json"]["schema"]
    validator = jsonschema.Draft202012Validator(schema | {"components": document["components"]})
    validator.validate(sandbox.call("GET", "/notes").json())
    assert not validator.is_valid([{"done": "yes"}])


def test_routes_that_openapi_cannot_tell_apart_are_merged():
    environment = notes()
    read = environment.model.operations[2]
    environment.model.operations += [
        read.model_copy(update={"route": "PUT /notes/{key}", "name": "other", "find": []}),
        read.model_copy(update={"name": "rival"}),
        read.model_copy(update={"route": "PURGE /notes/{id}", "name": "purge"}),
    ]
    document = openapi_document(environment)
    OpenAPIV31SpecValidator(document).validate()
    assert list(document["paths"]["/notes/{id}"]) == ["get", "patch", "delete", "put"]


def test_graphml_joins_types_operations_and_flows(environment, tmp_path):
    end = {"capture": "a.har", "status": 200, "name": "id"}
    made = end | {"entry": 1, "method": "POST", "path": "/notes", "part": "body"}
    read = end | {"entry": 2, "method": "GET", "path": "/notes/3", "part": "path"}
    save(environment, tmp_path / "env", {"flows": [{"value": "<3\x00", "producer": made, "consumers": [read]}]})
    export(tmp_path / "env", "graphml", tmp_path / "graph.graphml")
    graph = nx.read_graphml(tmp_path / "graph.graphml")
    way = ["transaction:a.har#1", "value:0", "transaction:a.har#2", "operation:get_note", "type:note", "type:folder"]
    assert nx.is_path(graph, way)
    assert graph.nodes["value:0"]["label"] == "<3\ufffd"


@pytest.mark.parametrize(
    ("format_", "output"),
    [("openapi", "env/model.yaml"), ("agentenv", "env"), ("agentenv", "mine"), ("graphml", "mine")],
)
def test_an_export_replaces_nothing_of_the_users(folder, tmp_path, format_, output):
    shutil.copytree(folder, tmp_path / "env")
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "notes.txt").write_text("keep")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    assert export(tmp_path / "env", format_, tmp_path / output).exit_code == 2
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


def test_exporting_a_bundle_again_keeps_its_tasks(folder, tmp_path):
    export(folder, "agentenv", tmp_path)
    (tmp_path / "tasks" / "mine.json").write_text("[]")
    (tmp_path / "envs" / "notes" / "stale").write_text("")
    assert export(folder, "agentenv", tmp_path).exit_code == 0
    assert ((tmp_path / "tasks" / "mine.json").exists(), (tmp_path / "envs/notes/stale").exists()) == (True, False)


def test_the_schema_of_a_withheld_answer_has_the_optional_override(document, sandbox):
    schema = document["components"]["responses"]["withheld"]["content"]["application/json"]["schema"]
    said = sandbox.call("GET", "/nowhere").json()
    assert said.keys() == schema["properties"].keys()
    assert said.keys() - set(schema["required"]) == {"override"}
