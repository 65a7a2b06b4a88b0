"""Serving, exports and real clients on environments that were learned, not written by hand."""

import io
import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import networkx as nx
import pytest
from mcp import Client
from openapi_spec_validator import OpenAPIV31SpecValidator

import envbuild
from envbuild.serving.exports.write import document
from envbuild.serving.mcp.server import environment_server

ROOT = Path(__file__).parents[2]
CAPTURES = sorted((ROOT / "datasets" / "mlflow-client").glob("*.har"))


@pytest.fixture(scope="module")
def tracking(tmp_path_factory):
    output = tmp_path_factory.mktemp("learned")
    envbuild.learn(CAPTURES, output, name="mlflow")
    return envbuild.load(output / "mlflow")


def example(name, *arguments):
    done = subprocess.run([sys.executable, ROOT / "examples" / name, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_openapi_is_valid_and_its_links_lead_somewhere(tracking):
    api, sandbox = json.loads(document(tracking, "openapi")), tracking.sandbox()
    OpenAPIV31SpecValidator(api).validate()
    made = sandbox.call("POST", "/api/2.0/mlflow/experiments/create", json={"name": "new"}).json()
    links = api["paths"]["/api/2.0/mlflow/experiments/create"]["post"]["responses"]["200"]["links"].values()
    read = api["paths"]["/api/2.0/mlflow/experiments/get"]["get"]
    assert {
        "operationId": read["operationId"],
        "parameters": {"experiment_id": "$response.body#/experiment_id"},
    } in links
    answer = sandbox.call("GET", f"/api/2.0/mlflow/experiments/get?experiment_id={made['experiment_id']}")
    schema = read["responses"]["200"]["content"]["application/json"]["schema"]
    jsonschema.validate(answer.json(), schema | {"components": api["components"]})


def test_graphml_has_the_transaction_graph(tracking):
    graph = nx.read_graphml(io.BytesIO(document(tracking, "graphml")))
    assert {kind for _, kind in graph.nodes(data="kind")} == {"type", "operation", "transaction", "value"}


@pytest.mark.anyio
async def test_an_agent_creates_and_finds_through_tools(tracking):
    sandbox = tracking.sandbox()
    async with Client(environment_server(tracking.model, lambda _: (sandbox, (), ""))) as client:
        tools = {tool.description.rpartition("/mlflow/")[2]: tool.name for tool in (await client.list_tools()).tools}
        made = await client.call_tool(tools["experiments/create"], {"name": "new"})
        found = await client.call_tool(tools["experiments/get"], made.structured_content["body"])
    assert found.structured_content["body"]["experiment"]["name"] == "new"


def test_a_single_page_application_works_with_its_server_stopped(tmp_path):
    assert "the list shows 'Never recorded'" in example("single_page_app.py", "todo", tmp_path)


def test_mlflows_own_client_logs_a_run_and_finds_it_again():
    lines = example("mlflow_client.py", *CAPTURES).splitlines()
    assert lines[-2:] == ["warm summer FINISHED {'layers': '12'} {'loss': 0.125} north"] * 2
