"""A suite that was written for vcrpy runs on an environment that was learned from its cassettes."""

import json
import subprocess
import sys

import httpx
import pytest
import requests
import yaml

import envbuild
from envbuild.testing import intercept, serve
from tests.support.application import ORIGIN
from tests.support.traffic import Traffic

SUITE = f"""
import httpx, pytest, requests

def make(name):
    return requests.post("{ORIGIN}/v1/crates", json={{"name": name}}).json()

def test_oak():
    assert make("oak")["id"] == "crate_8fK2mQ0x"

class TestElm:
    @pytest.mark.parametrize("path", ["a/b"])
    def test_it(self, path):
        assert httpx.post("{ORIGIN}/v1/crates", json={{"name": "elm"}}).json()["id"] == "crate_Zp41LwE7"

def test_without_a_cassette():
    assert make("fir")["name"] == "fir"

@pytest.mark.envbuild(at="test_oak", any_body=True)
def test_marked():
    assert make("oak at noon")["id"] == "crate_8fK2mQ0x"
"""
CASSETTES = {
    "test_oak": ("oak", "8fK2mQ0x"),
    "TestElm.test_it[a-b]": ("elm", "Zp41LwE7"),
    "test_ash": ("ash", "c9Rt3YhB"),
}


def test_three_settings_switch_a_suite(tmp_path):
    (tmp_path / "cassettes").mkdir()
    for file, (name, key) in CASSETTES.items():
        headers, crate = {"Content-Type": ["application/json"]}, json.dumps({"id": f"crate_{key}", "name": name})
        calls = [("POST", "", json.dumps({"name": name}), 201), ("GET", f"/crate_{key}", None, 200)]
        interactions = [
            {
                "request": {"method": method, "uri": f"{ORIGIN}/v1/crates{rest}", "body": sent, "headers": headers},
                "response": {"status": {"code": status}, "headers": headers, "body": {"string": crate}},
            }
            for method, rest, sent, status in calls
        ]
        (tmp_path / f"cassettes/{file}.yaml").write_text(yaml.safe_dump({"interactions": interactions, "version": 1}))
    envbuild.learn(tmp_path / "cassettes", tmp_path, "api")
    (tmp_path / "test_crates.py").write_text(SUITE)
    (tmp_path / "pytest.ini").write_text("[pytest]\nenvbuild_environment = api\nusefixtures = envbuild_replay\n")
    done = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, capture_output=True, text=True)
    assert "4 passed" in done.stdout, done.stdout


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    traffic = Traffic()
    traffic.add("GET /old", None, 302, told=[("location", "/chart"), ("set-cookie", "a=1"), ("set-cookie", "b=2")])
    traffic.add("GET /chart", {"depth": 12})
    return traffic.learned(tmp_path_factory.mktemp("chart"))


def test_requests_follows_redirects_and_keeps_cookies(environment):
    with intercept(environment.sandbox()), requests.Session() as session:
        assert session.get(f"{ORIGIN}/old", stream=True).json() == {"depth": 12}
        assert session.head(f"{ORIGIN}/chart").content == b""
        assert session.cookies.get_dict() == {"a": "1", "b": "2"}


def test_a_fault_times_requests_out(environment):
    sandbox = environment.sandbox()
    sandbox.add_fault("*", delay=60)
    with intercept(sandbox), pytest.raises(requests.ReadTimeout):
        requests.get(f"{ORIGIN}/chart", timeout=(1, 0.01))


@pytest.mark.parametrize("client", [httpx, requests])
def test_only_loopback_is_let_through(environment, client):
    served = environment.sandbox()
    with serve(served) as url, intercept(environment.sandbox()):
        client.get(f"{url}/chart")
        with pytest.raises(envbuild.EnvbuildError, match=r"https://other\.invalid was stopped"):
            client.get("https://other.invalid/chart")
    assert len(served.requests()) == 1


@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_an_asynchronous_client_is_answered(environment, anyio_backend):
    with intercept(environment.sandbox()):
        async with httpx.AsyncClient() as client:
            assert (await client.get(f"{ORIGIN}/chart")).json() == {"depth": 12}


def test_an_address_on_another_recorded_host_stays_there(tmp_path):
    traffic, uploads = Traffic(), "https://uploads.example.test"
    traffic.add("GET /release", {"upload_url": f"{uploads}/assets"})
    traffic.add(f"GET {uploads}/assets", {"assets": "none"})
    with intercept(traffic.learned(tmp_path, origins=[ORIGIN, uploads]).sandbox()):
        assert requests.get(f"{ORIGIN}/release").json() == {"upload_url": f"{uploads}/assets"}
