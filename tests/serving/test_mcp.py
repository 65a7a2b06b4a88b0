import json

import httpx2
import jsonschema
import pytest
from click.testing import CliRunner
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from envbuild.cli import main
from envbuild.environments.model import Input, Model, Operation, Reply
from envbuild.serving.mcp.catalog import build_catalog
from envbuild.serving.mcp.server import environment_server
from tests.serving.processes import ENVBUILD

pytestmark = pytest.mark.anyio
SERVED = ["list_notes", "create_note", "get_note", "get_note_score", "update_note", "delete_note", "sign_in"]


def in_memory(sandbox):
    return Client(environment_server(sandbox.environment.model, lambda _: (sandbox, (), "")))


def model_of(*operations):
    common = {"kind": "other", "reply": Reply(status=200)}
    return Model(name="wide", operations=[Operation(**common, **each) for each in operations])


async def test_over_stdio_each_served_operation_is_a_tool_and_a_task_is_rewarded(folder, tmp_path):
    arguments = [*ENVBUILD[1:], "mcp", str(folder), "--guess", "--task", "shopping", "--reward", str(tmp_path / "r")]
    async with Client(StdioServerParameters(command=ENVBUILD[0], args=arguments)) as client:
        assert client.instructions.endswith("Your task: Note the two things that the list says to buy.")
        assert json.loads((tmp_path / "r").read_text())["reward"] == 0
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        await client.call_tool("create_note", {"title": "Saffron"})
        await client.call_tool("create_note", {"title": "Quince"})
        await client.call_tool("update_note", {"id": 4, "done": True})
        listed = await client.call_tool("list_notes", {"done": True, "limit": 5})
    assert list(tools) == SERVED
    assert tools["create_note"].description == "Create a note. POST /notes"
    assert tools["create_note"].input_schema["required"] == ["title"]
    assert (tools["get_note"].annotations.read_only_hint, tools["delete_note"].annotations.destructive_hint) == (1, 1)
    assert [note["title"] for note in listed.structured_content["body"]] == ["Saffron"]
    assert json.loads((tmp_path / "r").read_text())["reward"] == 1


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_over_http_a_header_chooses_the_sandbox(http, url, mode):
    chosen = {"x-envbuild-sandbox": f"agent {mode}"}
    async with (
        httpx2.AsyncClient(headers=chosen) as sender,
        Client(streamable_http_client(f"{url}/mcp", http_client=sender), mode=mode) as client,
    ):
        made = await client.call_tool("create_note", {"title": "Milk"})
    assert made.structured_content["headers"] == {"location": f"{url}/notes/3"}
    assert [http.get("/notes/3", headers=headers).status_code for headers in (chosen, {})] == [200, 404]


def test_a_foreign_page_cannot_call_tools(http):
    assert http.post("/mcp", json={}, headers={"origin": "https://other.example"}).status_code == 403


@pytest.mark.parametrize(
    ("tool", "arguments", "said"),
    [
        ("create_note", {"title": "a", "colour": "red"}, "the effect of body.colour is not known"),
        ("create_note", {}, "title is required"),
        ("get_note", {}, "get_note needs `id`"),
        ("get_note", {"id": "1/score"}, '"status": 404'),
    ],
)
async def test_a_call_that_fails_is_a_tool_error_with_the_reason(sandbox, tool, arguments, said):
    async with in_memory(sandbox) as client:
        result = await client.call_tool(tool, arguments)
    assert (result.is_error, said in result.content[0].text) == (True, True)


async def test_withheld_fields_are_named_and_faults_strike(sandbox):
    sandbox.add_fault("create_note", status=503)
    async with in_memory(sandbox) as client:
        assert [(await client.call_tool("create_note", {"title": "a"})).is_error for _ in range(2)] == [True, False]
        assert (await client.call_tool("get_note_score", {"id": "3"})).structured_content["withheld"] == ["/score"]


def test_arguments_that_clash_or_have_odd_names_reach_their_places():
    inputs = {name: Input() for name in ("body.id", "body.meta.tag", "query.id", "query.$top")}
    (tool,) = build_catalog(model_of({"route": "PUT /é/{id}.json", "name": "put é", "inputs": inputs})).values()
    jsonschema.Draft202012Validator.check_schema(tool.input_schema)
    call = tool.call({"id": 1, "body_id": 2, "query_id": 3, "_top": True, "meta": {"tag": "a"}})
    assert (tool.name, call.segments) == ("put_e", ["é", "1.json"])
    assert (call.query, call.body) == ({"id": "3", "$top": "true"}, {"id": 2, "meta": {"tag": "a"}})


@pytest.mark.parametrize(("operations", "complete"), [(150, True), (400, False)])
async def test_the_catalog_stays_under_a_megabyte(sandbox, operations, complete):
    inputs = {f"body.field{n}": Input(kinds=["string"], only=["a" * 40, "b" * 40]) for n in range(50)}
    model = model_of(
        *({"route": f"POST /r{n}", "name": f"r{n}", "inputs": inputs, "calls": n} for n in range(operations))
    )
    async with Client(environment_server(model, lambda _: (sandbox, (), ""))) as client:
        listed = await client.list_tools()
    assert len(json.dumps(listed.model_dump(by_alias=True, exclude_none=True))) < 1_000_000
    assert (len(listed.tools) == operations, listed.tools[-1].name) == (complete, f"r{operations - 1}")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--workflows", "."], "holds no workflow"),
        (["env", "--workflows", "."], "not both"),
        (["--url", "http://localhost"], "--url needs --workflows"),
        (["--guess"], "--guess needs ENV"),
        (["env", "--reward", "r.json"], "--reward needs --task"),
        (["missing"], "not an environment"),
    ],
)
def test_a_server_that_cannot_start_says_why(tmp_path, monkeypatch, arguments, said):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(main, ["mcp", *arguments])
    assert (result.exit_code, said in result.stderr) == (2, True)
