from contextlib import closing

import httpx
import pytest
from mcp import Client

from envbuild.environments.engine.messages import Request
from envbuild.serving.http.journal import Journal
from envbuild.serving.http.sandboxes import Sandboxes
from envbuild.serving.http.service import Service
from envbuild.serving.http.trust import Trust
from envbuild.serving.mcp.server import environment_server
from envbuild.testing import Transport, serve

TASK = """
instruction: Remove the post about tea.
setup: [{method: POST, path: /boards/1/posts, json: {title: Tea}}]
expect: {deleted: [{type: post, fields: {slug: tea}}]}
"""


@pytest.fixture(autouse=True)
def job(write):
    write(TASK)


@pytest.fixture
def anyio_backend():
    return "asyncio"


def test_each_named_sandbox_has_its_own_task_and_reward(environment):
    with serve(environment.sandbox()) as url, httpx.Client(base_url=url, trust_env=False) as http:
        busy, idle = ({"x-envbuild-sandbox": name} for name in ("busy", "idle"))
        started = [http.post("/__envbuild/reset?task=job", headers=each).json() for each in (busy, idle)]
        assert started[0] == {"ok": True, "task": "job", "instruction": "Remove the post about tea."}
        assert http.get("/__envbuild/tasks").json() == {
            "tasks": [{"name": "job", "instruction": started[0]["instruction"]}]
        }
        assert http.get("/__envbuild/changes", headers=busy).json()["created"] == []
        assert http.get("/__envbuild/requests", headers=busy).json()["requests"] == []

        http.delete("/posts/3", headers=busy)

        assert [http.get("/__envbuild/reward", headers=each).json()["reward"] for each in (busy, idle)] == [1, 0]
        for query in ("task=jobs", "task=", "Task=job", "task=job&at=session.har"):
            assert http.post(f"/__envbuild/reset?{query}", headers=busy).status_code == 400
        assert http.get("/__envbuild/reward", headers=busy).json()["reward"] == 1
        http.post("/__envbuild/reset", headers=busy)
        assert [http.get("/__envbuild/reward", headers=each).status_code for each in (busy, {})] == [400, 400]


@pytest.mark.anyio
async def test_a_tool_earns_the_reward(environment):
    sandbox = environment.sandbox(task="job")

    async with Client(environment_server(environment.model, lambda _: (sandbox, (), ""))) as client:
        await client.call_tool("delete_post", {"id": 3})

    assert sandbox.reward()["reward"] == 1


def test_without_control_only_the_holder_sees_the_reward(environment):
    sandbox = environment.sandbox(task="job", control=False)

    with httpx.Client(transport=Transport(sandbox), base_url="https://forum.example") as agent:
        for headers in ({}, {"x-envbuild-sandbox": "other"}):
            assert agent.get("/__envbuild/reward", headers=headers).status_code == 403
            assert agent.post("/__envbuild/reset?task=job", headers=headers).status_code == 403
        agent.delete("/posts/3")

    assert sandbox.reward()["reward"] == 1


def test_with_a_token_only_its_holder_sees_the_reward(environment):
    service = Service(Sandboxes(environment.sandbox(task="job")), Trust(token="made-up"))

    asked = (Request("GET", "/__envbuild/reward", sent) for sent in ((), (("x-envbuild-token", "made-up"),)))

    assert [service.respond(each)[0].status for each in asked] == [401, 200]


def test_a_task_outlasts_a_restart(environment, tmp_path):
    with closing(Journal(tmp_path / "state", first := Sandboxes(environment.sandbox()))):
        first.get("a").reset(task="job")
        first.get("a").call("DELETE", "/posts/3")

    with closing(Journal(tmp_path / "state", second := Sandboxes(environment.sandbox()))):
        assert second.get("a").reward()["reward"] == 1
        assert second.get("a").call("POST", "/tags", json={"name": "new"}).json() == {"id": 3}
