"""An agent builds an environment from nothing, over stdio with the SDK's client."""

import json
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from envbuild.environments.storage.files import load
from envbuild.serving.toolbox import toolbox_server
from tests.serving.processes import ENVBUILD, started

pytestmark = pytest.mark.anyio
TODO = Path(__file__).parents[2] / "examples" / "todo" / "app.py"


def scenario(url):
    listed = {
        "step_id": "listed",
        "action": "wait_for",
        "locator": {"kind": "css", "selector": "li:first-child"},
        "state": "visible",
    }
    network = {"request_body": True, "response_body": True}
    return {"start_url": {"url": f"{url}/"}, "actions": [listed], "capture": {"network": network}}


async def test_an_agent_records_and_learns_an_application(tmp_path):
    async def result(tool, **arguments):
        called = await client.call_tool(tool, arguments)
        assert not called.is_error, called.content
        return called.structured_content

    async with Client(StdioServerParameters(command=ENVBUILD[0], args=[*ENVBUILD[1:], "mcp"], cwd=tmp_path)) as client:
        with started([sys.executable, TODO]) as (_, url):
            await result("capture", scenario=scenario(url), output="-todo.json")
        listed = await result("inspect", path="-todo.json", match="GET /api")
        learned = await result("learn", captures=["-todo.json"], name="todo")
        assert await result("lint", paths=["-todo.json"]) == {"warnings": []}
    assert [row["url"] for row in listed["transactions"]] == [f"{url}/api/todos"]
    assert len(load(tmp_path / learned["environments"][0]["path"]).sandbox().call("GET", "/api/todos").json()) == 4


async def test_an_agent_is_shown_the_page_on_which_a_step_failed(tmp_path):
    absent = {"step_id": "go", "action": "click", "locator": {"kind": "css", "selector": "#no"}, "timeout_ms": 1}
    async with Client(toolbox_server()) as client:
        with started([sys.executable, TODO]) as (_, url):
            arguments = {"scenario": scenario(url) | {"actions": [absent]}, "output": str(tmp_path / "run.json")}
            failed = await client.call_tool("capture", arguments)
    assert (failed.is_error, failed.structured_content["failed_step"]["step_id"]) == (True, "go")
    assert "- textbox" in failed.structured_content["failed_step"]["accessibility"]


async def test_findings_are_results_and_failures_are_errors(tmp_path):
    (tmp_path / "mine.json").write_text("{}")
    async with Client(toolbox_server()) as client:
        tools = [tool.name for tool in (await client.list_tools()).tools]
        schema = await client.read_resource("envbuild://schema/scenario")
        invalid = await client.call_tool("validate", {"scenario": {"actions": 3}})
        missing = await client.call_tool("lint", {"paths": [str(tmp_path / "missing.har")]})
        kept = await client.call_tool("capture", {"scenario": {}, "output": str(tmp_path / "mine.json")})
    assert tools == ["validate", "capture", "inspect", "learn", "lint"]
    assert "actions" in json.loads(schema.contents[0].text)["properties"]
    assert (invalid.is_error, invalid.structured_content["valid"]) == (False, False)
    assert (missing.is_error, "missing.har" in missing.structured_content["error"]) == (True, True)
    assert (kept.is_error, "is not Evidence" in kept.structured_content["error"]) == (True, True)
