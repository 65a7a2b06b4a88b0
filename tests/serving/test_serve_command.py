import socket
import ssl
import subprocess
import sys

import httpx
import pytest
import trustme
from click.testing import CliRunner

from envbuild.cli import main
from tests.serving.processes import serving


@pytest.mark.parametrize("workers", [1] if sys.platform == "win32" else [1, 2])
def test_https_with_strict_auth_and_a_token(folder, tmp_path, workers):
    authority, trusted = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    issued = authority.issue_cert("127.0.0.1")
    issued.cert_chain_pems[0].write_to_path(tmp_path / "cert.pem")
    issued.private_key_pem.write_to_path(tmp_path / "key.pem")
    authority.configure_trust(trusted)
    options = ["--cert", tmp_path / "cert.pem", "--key", tmp_path / "key.pem", "--control-token", "t0k"]
    with (
        serving(folder, *options, "--strict", "--auth", "--workers", workers) as (_, url),
        httpx.Client(base_url=url, verify=trusted) as client,
    ):
        assert client.get("/notes").status_code == 401
        client.post("/session", data={"user": "ada"})
        assert client.post("/notes", json={"title": "Milk"}).json()["url"] == f"{url}/notes/3"
        assert client.get("/notes/3/score").status_code == 501
        assert client.post("/__envbuild/reset").status_code == 401
        assert client.post("/__envbuild/reset", headers={"x-envbuild-token": "t0k"}).status_code == 200
    assert url.startswith("https://")


def test_beyond_loopback_the_control_routes_are_closed(folder):
    with (
        serving(folder, "--host", "0.0.0.0") as (_, url),
        httpx.Client(base_url=url.replace("0.0.0.0", "127.0.0.1")) as client,
    ):
        assert client.delete("/notes/1").status_code == 204
        assert client.post("/__envbuild/reset").status_code == 403
        assert client.post("/agentenv", json={"jsonrpc": "2.0", "id": 1, "method": "data/reset"}).status_code == 403
        assert client.get("/notes/1").status_code == 404


def test_only_an_allowed_origin_reaches_the_control_routes(folder):
    with serving(folder, "--allow-origin", "https://tests.example") as (_, url):
        origins = ["https://tests.example", "https://app.notes.example"]
        answers = [httpx.post(f"{url}/__envbuild/reset", headers={"origin": each}) for each in origins]

    assert [each.status_code for each in answers] == [200, 403]


def test_state_survives_a_kill(folder, tmp_path):
    with serving(folder, "--state", tmp_path / "state") as (_, url):
        httpx.post(f"{url}/notes", json={"title": "Milk"}, headers={"x-envbuild-sandbox": "a"})
    with serving(folder, "--state", tmp_path / "state") as (_, url):
        assert httpx.get(f"{url}/notes/3", headers={"x-envbuild-sandbox": "a"}).json()["title"] == "Milk"


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--cert", "missing.pem"], "missing.pem: it is not a file"),
        (["--cert", __file__], "not a certificate"),
        (["--key", __file__], "--key needs --cert"),
        (["--origin", "localhost"], "--origin is not an origin"),
        ([], "it is in use"),
    ],
)
def test_a_server_that_cannot_start_says_why(folder, options, said):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = CliRunner().invoke(main, ["serve", str(folder), "--port", str(taken.getsockname()[1]), *options])
    assert (result.exit_code, said in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("envbuild.cli.serve", ["pandas", "networkx", "playwright", "mcp", "envbuild.learn"]),
        ("envbuild.testing.plugin", ["pydantic", "httpx", "envbuild.environments"]),
    ],
)
def test_start_up_loads_nothing_heavy(module, unwanted):
    code = f"import sys, {module}; print([name for name in {unwanted} if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
