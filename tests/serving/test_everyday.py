"""Names that are not ASCII, pages that call the mounted routes, and output through a pipe on Windows."""

import os
import subprocess
from urllib.parse import quote

import pytest

from tests.serving.processes import ENVBUILD
from tests.support.collection import Folders, create
from tests.support.recorder import record

PAGE = "http://localhost:5173"
LIST_TOOLS = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


@pytest.mark.parametrize(("name", "encoding"), [("é", "utf-8"), ("é", "latin-1"), ("Łódź 1/2", "utf-8")])
def test_a_sandbox_is_listed_and_deleted_by_the_name_that_was_typed(http, name, encoding):
    http.delete("/notes/1", headers={"x-envbuild-sandbox": name.encode(encoding)})

    assert http.get("/notes/1", headers={"x-envbuild-sandbox": name.encode()}).status_code == 404
    assert name in http.get("/__envbuild/sandboxes").json()["sandboxes"]
    assert http.delete(f"/__envbuild/sandboxes/{quote(name)}").json() == {"deleted": True}


@pytest.mark.parametrize("path", ["/mcp", "/__envbuild/mcp", "/agentenv", "/.well-known/agent-env.json"])
@pytest.mark.parametrize(("origin", "granted"), [(PAGE, PAGE), ("https://stranger.example", None)])
def test_only_an_allowed_page_may_use_a_mounted_route(http, path, origin, granted):
    method = "GET" if path.endswith(".json") else "POST"
    asked = http.options(path, headers={"origin": origin, "access-control-request-method": method})
    answer = http.request(method, path, json=LIST_TOOLS, headers={"origin": origin, "accept": "application/json"})

    assert [each.headers.get("access-control-allow-origin") for each in (asked, answer)] == [granted, granted]
    assert not granted or (asked.status_code, answer.status_code) == (204, 200)


def test_output_through_a_pipe_is_utf_8_whatever_the_code_page(tmp_path):
    capture = record(tmp_path / "c.har", Folders(lambda _, sent: {"id": 1, **sent}, []), [create("Łódź 🌊")])

    def inspect(*arguments):
        variables = os.environ | {"PYTHONIOENCODING": "cp1252"}
        return subprocess.run([*ENVBUILD, "inspect", *arguments], capture_output=True, env=variables)

    shown = inspect(capture, "--entry", "0")
    assert shown.returncode == 0
    assert "Łódź 🌊" in shown.stdout.decode()
    assert "Łódź.har" in inspect(tmp_path / "Łódź.har").stderr.decode()
