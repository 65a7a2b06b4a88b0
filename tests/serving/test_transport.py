import httpx
import pytest

from envbuild.environments.engine.faults import decoded
from envbuild.environments.engine.messages import Request
from envbuild.environments.engine.recordings import Recording, call_key
from envbuild.testing import Transport
from tests.serving.notes import ORIGIN, notes


def test_a_client_keeps_cookies_and_follows_redirects(environment):
    transport = Transport(environment.sandbox(auth=True))
    with httpx.Client(transport=transport, base_url="http://app.test", follow_redirects=True) as client:
        assert client.post("/session", data={"user": "ada"}).json()[0]["url"] == "http://app.test/notes/1"


def test_raising_for_a_withheld_call_says_what_to_record(client):
    with pytest.raises(httpx.HTTPStatusError, match=r"effect of body\.colour is not known; record this call with"):
        client.post("/notes", json={"title": "Milk", "colour": "red"}).raise_for_status()


def test_a_delay_beyond_the_timeout_times_out_after_the_write(client, sandbox):
    sandbox.add_fault("create_note", delay=500)
    with pytest.raises(httpx.ReadTimeout):
        client.post("/notes", json={"title": "Milk"}, timeout=0.01)
    assert len(sandbox.changes()["created"]) == 1


@pytest.mark.anyio
async def test_an_async_client_shares_the_sandbox(sandbox):
    async with httpx.AsyncClient(transport=Transport(sandbox), base_url=ORIGIN, timeout=0.01) as client:
        await client.post("/notes", json={"title": "Milk"})
        sandbox.add_fault("*", delay=500)
        with pytest.raises(httpx.ReadTimeout):
            await client.get("/notes")
    assert sandbox.call("GET", "/notes/3").json()["title"] == "Milk"


@pytest.mark.parametrize(("status", "expected"), [(500, 500), (101, 501), (999, 501)])
def test_a_recorded_status_is_served_if_http_allows_it(status, expected):
    key = call_key(decoded(Request("GET", "/odd")), ["odd"])
    recording = Recording(key, "GET /odd", status, (("Content-Length", "99"),), lambda: b"odd", "a.har#1")
    with httpx.Client(transport=Transport(notes(recordings=[recording]).sandbox())) as client:
        answer = client.get(f"{ORIGIN}/odd")
    assert (answer.status_code, answer.headers["content-length"]) == (expected, str(len(answer.content)))
