"""An exported bundle, run as its image would run it, and checked with the protocol's own client."""

import base64
import functools
import json
import os
import runpy
import sys
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import httpx
import pytest
from agentenv_protocol import client
from agentenv_protocol.tool_client import ToolSession
from agentenv_protocol.types import DataPart, EnvironmentCard, FilePart

from envbuild.environments.storage.files import load
from envbuild.serving.exports.write import export
from tests.serving.processes import started

pytestmark = pytest.mark.anyio
SEED = {"calls": [{"method": "POST", "path": "/notes", "json": {"title": "Seeded"}}]}


@pytest.fixture(scope="module")
def bundle(folder, tmp_path_factory):
    path = tmp_path_factory.mktemp("bundle")
    export(load(folder), "agentenv", path)
    return path


@pytest.fixture(scope="module")
def public(bundle):
    variables = os.environ | {"MCP_PORT": "0", "ENVIRONMENT_NAME": "renamed", "ENVBUILD_CONTROL_TOKEN": "t0k"}
    with started([sys.executable, "server.py"], cwd=bundle / "envs" / "notes", env=variables) as (_, url):
        yield url


@pytest.fixture
async def control(public):
    url = public.replace("://", "://agentenv:t0k@")
    await client.reset_data(url)
    return url


def titles(public):
    return [note["title"] for note in httpx.get(f"{public}/notes").json()][2:]


async def test_the_card_describes_every_parameter(public):
    card = EnvironmentCard.model_validate(await client.get_card(public))
    parameters = [each for tool in card.capabilities.tools for each in tool.inputSchema["properties"].values()]
    assert (card.name, len(card.capabilities.tools)) == ("renamed", 7)
    assert all(each["type"] and each["description"] for each in parameters)


async def test_an_episode(public, control):
    async with ToolSession(mcp_url=f"{public}/mcp") as session:
        assert not (await session.call_tool("create_note", {"title": "Milk"})).isError
    parts = (await client.get_data(control)).parts
    assert parts[0].data["changes"]["created"][0]["fields"]["title"] == "Milk"
    await client.reset_data(control)
    assert titles(public) == []
    await client.add_data(control, parts)
    assert titles(public) == ["Milk"]


async def test_a_task_is_started_and_rewarded(public, control):
    await client.add_data(control, [DataPart(data={"task": "shopping"})])
    before = (await client.get_data(control)).parts[0].data
    for title in ("Saffron", "Quince"):
        httpx.post(f"{public}/notes", json={"title": title})
    after = await client.get_data(control)
    assert before["task"]["instruction"].startswith("Note the two")
    assert (before["reward"]["reward"], after.parts[0].data["reward"]["reward"]) == (0, 1)
    await client.add_data(control, after.parts)
    assert titles(public) == ["The list", "Saffron", "Quince"]
    with pytest.raises(RuntimeError, match="in a part of its own"):
        await client.add_data(control, [DataPart(data={"task": "shopping"}), DataPart(data=SEED)])


async def test_a_seed_comes_as_bytes_a_file_or_a_url(public, control, tmp_path):
    (tmp_path / "seed.json").write_text(json.dumps(SEED))
    with HTTPServer(("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)) as store:
        threading.Thread(target=store.handle_request, daemon=True).start()
        files = [
            {"bytes": base64.b64encode(json.dumps(SEED).encode()).decode()},
            {"uri": (tmp_path / "seed.json").as_uri()},
            {"uri": f"http://127.0.0.1:{store.server_port}/seed.json"},
        ]
        await client.add_data(control, [FilePart(file=file) for file in files])
    assert titles(public) == ["Seeded"] * 3


async def test_a_seed_that_fails_leaves_nothing(public, control):
    failing = {"calls": [*SEED["calls"], {"method": "POST", "path": "/notes", "json": {}}]}
    with pytest.raises(RuntimeError, match="/calls/1 was answered 422"):
        await client.add_data(control, [DataPart(data=failing)])
    assert titles(public) == []


async def test_the_reset_needs_the_token(public):
    with pytest.raises(httpx.HTTPStatusError, match="401"):
        await client.reset_data(public)


async def test_the_bundles_own_check_passes(bundle, public, control):
    checks = await runpy.run_path(str(bundle / "artifacts" / "smoke" / "verify.py"))["verify"](f"{public}/mcp")
    assert {check["id"]: check["result"] for check in checks} == {"tools": True, "list_notes": True}


@pytest.mark.parametrize(
    ("message", "code"),
    [
        (b"{", -32700),
        (b"[]", -32600),
        (b'{"jsonrpc": "2.0", "id": 1, "method": "data/drop"}', -32601),
        (b'{"jsonrpc": "2.0", "id": 1, "method": "data/add", "params": {"parts": []}}', -32602),
        (
            b'{"jsonrpc": "2.0", "id": 1, "method": "data/add", "params": {"parts": [{"kind": "text", "text": "?"}]}}',
            -32000,
        ),
    ],
)
def test_errors_come_with_status_200(http, message, code):
    answer = http.post("/agentenv", content=message)
    assert (answer.status_code, answer.json()["error"]["code"]) == (200, code)
