import anyio
import pytest
from mcp import Client, MCPError

from envbuild.errors import EnvbuildError
from envbuild.workflows.mcp import workflow_server


def talk(server, conversation):
    async def connected():
        async with Client(server) as client:
            return await conversation(client)

    return anyio.run(connected)


def test_each_workflow_is_a_tool_marked_read_only_or_destructive(tools):
    listed = talk(workflow_server(tools / "api", None), lambda client: client.list_tools()).tools
    marks = {tool.name: (tool.annotations.read_only_hint, tool.annotations.destructive_hint) for tool in listed}
    assert marks == {"add-item": (False, True), "find-items": (True, False), "publish": (False, True)}
    assert listed[0].input_schema["properties"]["count"] == {"type": "integer", "examples": [12]}
    assert listed[0].input_schema["required"] == ["name", "count", "note"]


def test_calls_made_together_share_one_sign_in(tools, app):
    async def add_three(client):
        async with anyio.create_task_group() as group:
            for count in range(3):
                group.start_soon(client.call_tool, "add-item", {"name": "Twine", "count": count, "note": ""})
        return await client.call_tool("find-items", {"q": "Twine"})

    found = talk(workflow_server(tools / "api", app.url), add_three)
    assert sorted(item["count"] for item in found.structured_content["result"]) == [0, 1, 2]
    assert app.log.count("POST /api/session") == 1


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("add-item", {"name": "a", "count": "many", "note": ""}, "count must be a whole number"),
        ("add-item", {"name": "a", "count": 1, "note": "", "url": "http://127.0.0.1:1"}, "no parameter 'url'"),
        ("add-item", {"name": "a", "count": 1, "note": ""}, "may have been made: create_item"),
    ],
)
def test_a_failure_is_a_tool_error(tools, app, name, arguments, message):
    app.trouble["POST /api/items"] = 503
    result = talk(workflow_server(tools / "api", app.url), lambda client: client.call_tool(name, arguments))
    assert (result.is_error, message in result.content[-1].text) == (True, True)


def test_an_unknown_tool_is_a_protocol_error(tools):
    async def call(client):
        with pytest.raises(MCPError, match="did you mean add-item"):
            await client.call_tool("add-items", {})

    talk(workflow_server(tools / "api", None), call)


def test_a_second_call_gives_the_code_to_the_same_sign_in(tools, guarded_app):
    async def two_calls(client):
        paused = await client.call_tool("add-note", {"title": "Tea"})
        assert (paused.structured_content["needs"], guarded_app.notes) == ("one_time_code", [])
        other = await client.call_tool("add-note", {"title": "Jam", "one_time_code": guarded_app.codes[0]})
        assert other.is_error
        return await client.call_tool("add-note", {"title": "Tea", "one_time_code": guarded_app.codes[0]})

    result = talk(workflow_server(tools / "guarded", guarded_app.url), two_calls)
    assert result.structured_content["ok"]
    assert ([note["title"] for note in guarded_app.notes], len(guarded_app.codes)) == (["Tea"], 1)


def test_a_folder_without_workflows_is_refused(tmp_path):
    with pytest.raises(EnvbuildError, match="holds no workflow"):
        workflow_server(tmp_path, None)
