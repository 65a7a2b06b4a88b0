"""A withheld answer's override, pasted with its blanks filled in, settles the call."""

import html
import json
import re

import pytest
import yaml

import envbuild
from envbuild.serving.http.service import Service
from tests.review.library import run

REPLY = ["418", "{said: so}"]
NEW = {"title": "Blue Door"}


def filled(override, *values):
    heading, _, rest = override.partition("\n")
    assert "overrides.yaml" in heading
    assert rest.count("FILL_IN") == len(values)
    for each in values:
        rest = rest.replace("FILL_IN", each, 1)
    return rest


@pytest.mark.parametrize(
    ("method", "target", "sent", "blanks", "status"),
    [
        pytest.param("POST", "/api/folders/11/copy?deep=1", {"to": {"a": 1}}, REPLY, 418, id="unknown-route"),
        pytest.param("PUT", "/api/folders/11", NEW, REPLY, 418, id="unknown-method"),
        pytest.param("POST", "/%7Ba%7D/%22%23 x", {'a"\n#: \u2028😀': 1}, REPLY, 418, id="odd-text"),
        pytest.param("POST", "/rpc", {"jsonrpc": "2.0", "method": "a.b", "id": 1}, REPLY, 418, id="unknown-variant"),
        pytest.param("GET", "/api/themes/night?size=2", None, REPLY, 418, id="withheld-operation"),
        pytest.param("POST", "/api/folders", {**NEW, "colour": "red", "size": 2}, [], 201, id="unknown-inputs"),
        pytest.param("POST", "/api/folders", {"title": 7}, [], 201, id="unknown-kind-of-value"),
        pytest.param("PATCH", "/api/folders/11?notify=1", NEW, [], 200, id="unknown-query"),
        pytest.param("GET", "/api/folders?lang=en", None, ["ignored"], 200, id="unknown-list-parameter"),
        pytest.param("GET", "/api/folders/99", None, REPLY, 418, id="unknown-missing-reply"),
        pytest.param("POST", "/api/folders", {"title": "Winter Plans"}, REPLY, 418, id="withheld-guard"),
    ],
)
def test_the_override_settles_the_call(folder, written, method, target, sent, blanks, status):
    body = {} if sent is None else {"json": sent}
    before = envbuild.load(folder).sandbox().call(method, target, **body)
    assert before.status == 501
    after = written(filled(before.json()["override"], *blanks)).call(method, target, **body)
    assert (after.status, after.source) == (status, "state")


def test_an_unknown_route_keeps_the_parameters_of_its_neighbours(folder, written):
    override = envbuild.load(folder).sandbox().call("PUT", "/api/folders/11").json()["override"]
    sandbox = written(filled(override, "200", '"{id}"'))
    assert (sandbox.call("PUT", "/api/folders/12").json(), sandbox.call("GET", "/api/folders/11").status) == (12, 200)


def test_a_list_that_a_seed_outgrows_is_named_and_settled(folder, written):
    written("operations: [{route: GET /api/folders, listing: {size: null, longest: 9}}]")
    assert envbuild.seed(folder, {"folder": 1}).outgrown == []
    assert "  GET /api/folders\n" in run("seed", folder, "--count", "folder=9").stderr

    override = envbuild.load(folder).sandbox().call("GET", "/api/folders").json()["override"]
    assert written(filled(override, "4")).call("GET", "/api/folders").json()["total"] == 15


def test_a_withheld_guard_is_lifted(folder, written):
    taken = {"title": "Winter Plans"}
    override = envbuild.load(folder).sandbox().call("POST", "/api/folders", json=taken).json()["override"]
    lifted = re.sub(r"(?m)^ +when: .*", "        when: false", override).replace("reply: {", "# {")
    assert written(lifted).call("POST", "/api/folders", json=taken).status == 201


def test_a_strict_refusal_gives_the_rule_to_write(folder, written):
    override = envbuild.load(folder).sandbox(strict=True).call("POST", "/api/folders", json=NEW).json()["override"]
    sandbox = written(filled(override, '"{length(body.title)}"'), strict=True)
    assert sandbox.call("POST", "/api/folders", json=NEW).json()["code"] == 9


@pytest.mark.parametrize("target", ["/api/folders/17", "/api/folders"])
def test_a_withheld_field_leads_to_its_rule(folder, written, target):
    def read(sandbox):
        sandbox.call("POST", "/api/folders", json=NEW)
        return Service.in_process(sandbox).respond(envbuild.Request("GET", target))[0]

    advice = read(envbuild.load(folder).sandbox()).header("x-envbuild-settle")
    settled = read(written(advice.partition("overrides.yaml: ")[2].replace("FILL_IN", '"{length(title)}"')))
    assert (settled.status, settled.withheld, settled.header("x-envbuild-settle")) == (200, (), None)


def test_the_browser_s_page_holds_the_override_as_text(folder):
    sandbox, target = envbuild.load(folder).sandbox(), "/<b>?<i>=1"
    request = envbuild.Request("GET", target, (("sec-fetch-mode", "navigate"),))
    page = Service.in_process(sandbox).respond(request)[0].body.decode()
    shown = re.search(r"<pre>([^<]*)</pre>", page)[1]
    assert html.unescape(shown) == sandbox.call("GET", target).json()["override"]


def test_an_override_holds_no_sent_value_and_stays_short(folder):
    sent = {"password": "hunter2-hunter2", **{f"note{at}": "private" for at in range(500)}}
    override = envbuild.load(folder).sandbox().call("POST", "/api/new?q=private", json=sent).json()["override"]
    assert not re.search("hunter2|private", json.dumps(override))
    assert len(yaml.safe_load(override)["operations"][0]["inputs"]) == 40
