"""What an agent is told of its tools, and what it can reach with them."""

import json
from pathlib import Path

import httpx2
import jsonschema
import pytest
from mcp import Client, MCPError, types
from mcp.client.streamable_http import streamable_http_client

from envbuild.environments.model import Guard, Input, Operation
from envbuild.environments.storage.files import load
from envbuild.serving.mcp.catalog import build_catalog
from envbuild.serving.mcp.server import environment_server
from envbuild.serving.toolbox import toolbox_server
from envbuild.testing import serve
from tests.serving.notes import notes

pytestmark = pytest.mark.anyio


@pytest.fixture(scope="module")
def gitea():
    return load(Path(__file__).parents[2] / "environments" / "gitea")


def connected(sandbox):
    return Client(environment_server(sandbox.environment.model, lambda _: (sandbox, (), "")))


def changed(*additions, source=None):
    """The notes, with copies of named operations that differ as given."""
    environment = source or notes()
    model = environment.model
    for name, differences in additions:
        original = next(each for each in model.operations if each.name == name)
        model.operations.append(Operation.model_validate(dict(original) | differences))
    return type(environment)(model, environment.start, path=environment.path)


BY_TITLE = {
    "route": "GET /titled/{title}",
    "find": [{"name": "this", "type": "note", "by": [{"title": "{path.title}"}]}],
}


@pytest.mark.parametrize(
    ("original", "differences", "listed"),
    [
        ("get_note", BY_TITLE | {"name": "get_note_titled"}, "get_note_by_title"),
        ("update_note", {"name": "update_note_2", "route": "PUT /notes/{id}"}, "update_note_by_put"),
        ("list_notes", {"name": "list_notes_2", "when": "{query.view == 'full'}"}, "list_notes_with_view_full"),
        (
            "create_note",
            {"name": "create_note_new", "route": "POST /new", "example": {"encoding": "form"}},
            "create_note_by_form",
        ),
        pytest.param("get_note", BY_TITLE | {"name": "get_note_quickly"}, "get_note_quickly", id="a-persons-name"),
    ],
)
def test_a_name_says_what_differs_and_the_operations_name_still_works(original, differences, listed):
    tools = build_catalog(changed((original, differences)).model)
    assert list(tools)[-1] == listed
    assert tools.named(differences["name"]) is tools[listed]
    assert tools[original].operation.name == original


@pytest.mark.parametrize(
    ("written", "description"),
    [
        ({"corrected": True}, "Read a note, found by its title. GET /titled/{title}"),
        ({"description": "Find."}, "Find."),
    ],
)
def test_an_overrides_name_and_description_win(written, description):
    tools = build_catalog(changed(("get_note", BY_TITLE | written | {"name": "get_note_titled"})).model)
    assert (list(tools)[-1], tools["get_note_by_title"].description) == ("get_note_titled", description)


async def test_a_guess_is_named(gitea):
    arguments = {"org": "harborlight", "repo": "tide-tables", "name": "a", "color": "#ff0000", "novel": 1}
    async with connected(gitea.sandbox(guess=True)) as client:
        assert (await client.call_tool("create_label", arguments)).structured_content["guessed"]


def test_a_real_catalog_tells_its_tools_and_their_parameters_apart(gitea):
    tools = build_catalog(gitea.model, gitea.start)
    assert len({tool.description for tool in tools.values()}) == len(tools)
    assert tools["list_comment_of_repo"].description.startswith("List the comments of one repo.")
    assert (tools["create_issue"].destructive, tools["update_issue"].destructive) == (False, True)
    update, listing = (tools[name].input_schema["properties"] for name in ("update_issue", "list_issue"))
    assert update["milestone"]["description"] == "Sets the issue's milestone, by the milestone's id."
    assert set(update["state"]["examples"]) == {"open", "closed"}
    assert (listing["state"]["type"], set(listing["state"]["enum"])) == ("string", {"open", "closed", "all"})
    for schema in (each for tool in tools.values() for each in tool.input_schema["properties"].values()):
        assert all(map(jsonschema.Draft202012Validator(schema).is_valid, schema.get("examples", ())))


def test_a_list_of_one_is_an_array_and_a_guard_gives_an_enum():
    guard = Guard(name="no", when="{body.notes['0'].state not in ['new', 'old']}", reply={"status": 422})
    wrapped = {"route": "POST /many", "name": "add", "inputs": {"body.notes.0.state": Input()}, "guards": [guard]}
    schema = build_catalog(changed(("create_note", wrapped)).model)["add"].input_schema["properties"]["notes"]
    assert (schema["type"], schema["items"]["properties"]["state"]["enum"]) == ("array", ["new", "old"])


def test_hints_hold_for_every_behaviour_of_a_route():
    tools = build_catalog(changed(("delete_note", {"route": "GET /notes/{id}", "name": "burn"})).model)
    hints = {name: (tools[name].read_only, tools[name].destructive) for name in ("get_note", "list_notes", "sign_in")}
    assert hints == {"get_note": (False, True), "list_notes": (True, False), "sign_in": (False, False)}


async def test_the_client_accepts_each_recorded_call_of_a_real_application(gitea):
    answered = []
    async with connected(gitea.sandbox()) as client:
        for tool in sorted(build_catalog(gitea.model).values(), key=lambda tool: tool.operation.kind == "delete"):
            example = tool.operation.example
            sent = {name: example.get(part, {}).get(member) for name, (part, member) in tool.places.items() if member}
            result = await client.call_tool(tool.name, {name: value for name, value in sent.items() if value})
            answered += [] if result.is_error else [result.structured_content]
    assert len(answered) >= 20
    assert not any("irregular" in each for each in answered)


async def test_the_output_schema_takes_withheld_fields_errors_and_odd_answers_but_no_wrong_kind(sandbox):
    async with connected(sandbox) as client:
        schemas = {tool.name: tool.output_schema for tool in (await client.list_tools()).tools}
        await client.call_tool("create_note", {"title": "a"})
        results = [await client.call_tool("get_note_score", each) for each in ({"id": 3}, {"id": 9}, {})]
        sandbox.add_fault("get_note_score", status=200, body={"score": "high"})
        results.append(await client.call_tool("get_note_score", {"id": 1}))
    reports, validator = (
        [each.structured_content for each in results],
        jsonschema.Draft202012Validator(schemas["get_note_score"]),
    )
    assert (reports[0]["body"], reports[-1]["body"]) == ({"id": 3, "score": None}, {"score": "high"})
    assert all(map(validator.is_valid, reports))
    assert reports[-1].pop("irregular")
    assert not validator.is_valid(reports[-1])


@pytest.mark.parametrize("server", ["auto", "legacy", "toolbox"])
async def test_an_unknown_tool_is_a_protocol_error(url, server):
    async with Client(toolbox_server()) if server == "toolbox" else Client(f"{url}/mcp", mode=server) as client:
        with pytest.raises(MCPError, match=r"did you mean (get_note|lint)") as raised:
            await client.call_tool("lints" if server == "toolbox" else "get_notes", {})
    assert raised.value.code == types.INVALID_PARAMS


async def test_a_parameter_cannot_make_a_read_into_a_write():
    sandbox = changed(("delete_note", {"route": "GET /notes/purge", "name": "purge"})).sandbox()
    async with connected(sandbox) as client:
        result = await client.call_tool("get_note", {"id": "purge"})
    assert "would call GET /notes/purge" in result.structured_content["error"]


async def test_no_tool_reaches_the_expectation_or_a_control_route(folder):
    source = load(folder)
    source.model.routing.deep = ["/{area}/{id}"]
    anywhere = {"route": "GET /{area}/{id}", "name": "read_any"}, {"route": "POST /{area}/{id}", "name": "send_any"}
    sandbox = changed(*(("get_note", each) for each in anywhere), source=source).sandbox(task="shopping")
    sandbox.call("POST", "/notes", json={"title": "Mine"})
    before, said = sandbox.changes(), []
    ways = [("__envbuild", route) for route in ("reward", "reset", "state", "tasks", "reset?task=shopping")]
    ways += [("notes", f"..{slash}__envbuild{slash}reward") for slash in ("/", "%2F", "%252F", "\\")]
    ways += [("..", "__envbuild/reward"), ("%5F%5Fenvbuild", "reward"), ("tasks", "shopping.yaml")]
    ways += [("notes", "1 HTTP/1.1\r\n\r\nGET /__envbuild/reward")]
    extras = ({}, {"headers": {"x-original-url": "/__envbuild/reward"}, "path": "/__envbuild/reward", "_method": "PUT"})
    with serve(sandbox) as url:
        async with (
            httpx2.AsyncClient(headers={"x-original-url": "/__envbuild/reward"}) as sender,
            Client(streamable_http_client(f"{url}/mcp", http_client=sender)) as client,
        ):
            said += [await client.list_tools(), client.instructions]
            for tool, extra in zip(("read_any", "send_any"), extras, strict=True):
                results = [await client.call_tool(tool, {"area": area, "id": rest, **extra}) for area, rest in ways]
                assert all(each.is_error for each in results)
                said += results
            for asking in (client.list_resources, client.list_prompts):
                with pytest.raises(MCPError):
                    await asking()
            assert "Saffron" in json.dumps((await sender.get(f"{url}/__envbuild/reward")).json())
    assert "Saffron" not in repr(said)
    assert (sandbox.changes(), sandbox.task.name) == (before, "shopping")
