"""An exported package, run as its image would run it, and played with OpenEnv's own clients."""

import importlib
import json
import os
import shutil
import sys
import tomllib

import httpx
import pytest
from click.testing import CliRunner

from envbuild.cli import main
from tests.serving.processes import started


def export(folder, output, format_="openenv"):
    return CliRunner().invoke(main, ["export", str(folder), "--format", format_, "-o", str(output)])


def call(tool, **arguments):
    return {"type": "call_tool", "tool_name": tool, "arguments": arguments}


@pytest.mark.anyio
async def test_openenvs_clients_reset_step_and_are_rewarded(folder, tmp_path, monkeypatch):
    """One test, because OpenEnv takes seconds to import. It would take twice as long with its optional web page."""
    (tmp_path / "gradio.py").write_text("raise ModuleNotFoundError('gradio')")
    monkeypatch.syspath_prepend(tmp_path)
    assert export(folder, tmp_path / "notes_env").exit_code == 0
    command, variables = [sys.executable, "server/app.py", "--port", "0"], os.environ | {"PYTHONPATH": str(tmp_path)}
    with started(command, cwd=tmp_path / "notes_env", env=variables) as (_, url):
        from openenv.core import GenericEnvClient

        package = importlib.import_module("notes_env")
        async with GenericEnvClient(base_url=url) as agent, package.NotesEnv(base_url=url) as other:
            opening = await agent.reset(task="shopping")
            await other.reset(seed=7)
            tools = (await agent.step({"type": "list_tools"})).observation["tools"]
            tries = [await agent.step(each) for each in (call("list_notes"), call("reward"), call("get_note"))]
            seen = [opening.observation, tools, await agent.state(), *(each.observation for each in tries)]
            steps = [await agent.step(call("create_note", title=each)) for each in ("Saffron", "Quince", "Late")]

            await other.step(package.CallToolAction(tool_name="create_note", arguments={"title": "Quince"}))
            halfway = await other.step(package.CallToolAction(tool_name="finish"))
            await agent.reset()
            idle = await agent.step(call("finish"))
            with pytest.raises(RuntimeError, match="did you mean `shopping`"):
                await agent.reset(task="shoping")
        listed = httpx.post(f"{url}/notes_env/tasks", json={"split": "train"}).json()["tasks"]
        assert httpx.get(f"{url}/__envbuild/reward").status_code == 404

    assert opening.observation["instruction"] == "Note the two things that the list says to buy."
    assert listed == [{"task": "shopping", "instruction": opening.observation["instruction"]}]
    assert [tool["name"] for tool in tools][-2:] == ["sign_in", "finish"]
    assert tries[0].observation["result"]["body"][-1]["title"] == "The list"
    assert [each.observation["error"]["error_type"] for each in tries[1:]] == ["tool_not_found", "invalid_args"]
    assert [(each.reward, each.done) for each in steps] == [(0, False), (1, True), (0, True)]
    assert (0 < halfway.reward < 1, halfway.done, idle.reward, idle.done) == (True, True, 0, True)
    assert "Saffron" not in json.dumps([seen, idle.observation]) + repr(halfway)


def test_exporting_again_renews_the_server_and_keeps_the_rest(folder, tmp_path):
    source, package = shutil.copytree(folder, tmp_path / "notes"), tmp_path / "package"
    export(source, package)
    (package / "client.py").write_text("# mine")
    shutil.rmtree(source / "tasks")
    assert "there are no tasks" in export(source, package).stderr
    assert ((package / "client.py").read_text(), (package / "server/environment/tasks").exists()) == ("# mine", False)
    needed = tomllib.loads((package / "pyproject.toml").read_text())["project"]["dependencies"]
    assert [each for each in needed if each.startswith(("openenv", "mcp"))] == ["openenv>=0.4.1"]
    assert "not an earlier export of this format" in export(source, package, "agentenv").stderr


def test_a_task_that_cannot_start_stops_the_export(folder, tmp_path):
    task = shutil.copytree(folder, tmp_path / "notes") / "tasks" / "shopping.yaml"
    task.write_text(task.read_text().replace("path: /notes", "path: /nowhere"))
    result = export(tmp_path / "notes", tmp_path / "package")
    assert (result.exit_code, "shopping.yaml" in result.stderr, (tmp_path / "package").exists()) == (2, True, False)
