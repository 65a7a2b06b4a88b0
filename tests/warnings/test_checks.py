import base64
import json
from pathlib import Path

import pytest

from envbuild.capture.read import read_capture
from envbuild.capture.secrets import redact_captures
from envbuild.warnings import capture_warnings
from tests.secrets.traffic import JWT, TOKEN, b64
from tests.warnings.scenarios import found, request, run, save, scenario, written

EVIDENCE = Path(__file__).parents[2] / "datasets/saved-values/notes.evidence.json"
NAMED, LIKE = "credential-named-saved-values", "credential-like-saved-values"
SAVED = {"source": "saved", "name": "it"}


def literal(value):
    return {"source": "literal", "value": value}


def basic(user, password):
    return [{"name": "Authorization", "value": {"source": "basic_credentials", "parts": [user, password]}}]


def fill(value, /, **locator):
    return {"action": "fill", "locator": locator, "value": value}


def test_one_warning_names_each_unmarked_save(tmp_path):
    saves = [save("author_id"), save("apikey"), save("jwt", secret=True), save("otp", secret=False)]
    click = {"action": "click", "save_response": {"method": "POST", "path": "/", "save": [save("accessToken")]}}
    file = written(tmp_path / "s.json", scenario(request(save=saves), click))
    assert found(file, "--select", "credential") == {
        NAMED: ["/actions/0/save/1", "/actions/0/save/3", "/actions/1/save_response/save/0"]
    }


@pytest.mark.parametrize(
    ("pointer", "use", "is_unsafe"),
    [
        pytest.param("/data/access_token", request("/{saved:it}"), True, id="pointer"),
        pytest.param("/token/value", request("/{saved:it}"), True, id="pointer-in-two-steps"),
        pytest.param("/a", request(headers=[{"name": "X-Api-Key", "value": SAVED}]), True, id="header"),
        pytest.param("/a", request(headers=[{"name": "X-A", "prefix": "Bearer ", "value": SAVED}]), True, id="prefix"),
        pytest.param("/a", request(headers=basic(literal("ines"), SAVED)), True, id="basic-password"),
        pytest.param("/a", request(json={"user": {"password": "{saved:it}"}}), True, id="body"),
        pytest.param("/a", request("/x?api_key={saved:it}"), True, id="query"),
        pytest.param("/a", {"action": "goto", "destination": {"url": "/?jwt=%7Bsaved%3Ait%7D"}}, True, id="goto"),
        pytest.param("/token/id", request("/tokens/{saved:it}"), False, id="id-of-a-token"),
        pytest.param("/next_page_token", request("/x?page_token={saved:it}"), False, id="cursor"),
        pytest.param("/a", request(headers=basic(SAVED, {"source": "secret"})), False, id="basic-user"),
        pytest.param("/a", request(headers=[{"name": "X-Project", "value": SAVED}]), False, id="other-header"),
    ],
)
def test_a_harmless_name_is_judged_by_source_and_use(tmp_path, pointer, use, is_unsafe):
    file = written(tmp_path / "s.json", scenario(request(save=[save("it", pointer)]), use))
    assert found(file) == ({LIKE: ["/actions/0/save/0"]} if is_unsafe else {})


@pytest.mark.parametrize(
    ("action", "pointer"),
    [
        pytest.param(fill(literal("hunter"), selector="form input[type=password]"), "/value/value", id="css"),
        pytest.param(fill(literal("hunter"), role="textbox", name="Your password"), "/value/value", id="role"),
        pytest.param(fill(literal("hunter"), kind="test_id", value="password-input"), "/value/value", id="test-id"),
        pytest.param(fill(literal(JWT), selector="#notes"), "/value/value", id="by-its-form"),
        pytest.param(request(json={"user": "a", "password": "hunter"}), "/json/password", id="body"),
        pytest.param(request(f"/x?access_token={TOKEN}"), "/path", id="path"),
        pytest.param(request(query=[{"name": "api_key", "value": literal(TOKEN)}]), "/query/0/value/value", id="query"),
        pytest.param(
            request(headers=[{"name": "Authorization", "prefix": "Bearer ", "value": literal(TOKEN)}]),
            "/headers/0/value/value",
            id="header",
        ),
        pytest.param(fill({"source": "secret", "secret_id": "password"}, selector="#password"), None, id="declared"),
        pytest.param(fill(literal("ines"), selector="#password-form input[name=user]"), None, id="user-name"),
        pytest.param(fill(literal(""), selector="#password"), None, id="cleared"),
        pytest.param(request(json={"title": "My password", "key": "color"}), None, id="data"),
    ],
)
def test_literal_credentials(tmp_path, action, pointer):
    file = written(tmp_path / "s.json", scenario(action))
    assert found(file) == ({"literal-credential": [f"/actions/0{pointer}"]} if pointer else {})
    for format in ("text", "json", "sarif"):
        report = run(file, "--format", format).output
        assert [secret for secret in ("hunter", TOKEN, JWT) if secret in report] == []


def test_a_literal_session_cookie(tmp_path):
    cookies = [{"name": "lang", "value": literal("en")}, {"name": "sessionid", "value": literal(TOKEN)}]
    file = written(tmp_path / "s.json", scenario(request(), storage={"cookies": cookies}))
    assert found(file) == {"literal-credential": ["/storage/cookies/1/value/value"]}


def test_a_save_is_unused_when_it_is_replaced_before_any_use(tmp_path):
    saves = request(save=[save("it"), save("hidden", secret=True)])
    file = written(tmp_path / "s.json", scenario(saves, saves, request("/{saved:it}")))
    assert found(file) == {"unused-saved-value": ["/actions/0/save/0"]}


def test_a_scenario_without_bodies(tmp_path):
    assert found(written(tmp_path / "s.json", scenario(request(), capture={}))) == {
        "no-bodies-kept": ["/capture/network"]
    }


def test_a_scenario_of_the_wrong_shape_is_still_linted(tmp_path):
    odd = [
        7,
        {"save": "x", "headers": [{"value": "saved"}, {"value": {"parts": SAVED}}]},
        {"save": [None, save("jwt")]},
    ]
    file = written(tmp_path / "s.json", scenario() | {"actions": odd, "storage": ["value"]})
    assert found(file)[NAMED] == ["/actions/2/save/1"]


def test_lint_and_learn_warn_alike_about_the_shipped_evidence():
    [warning] = capture_warnings([read_capture(EVIDENCE)])
    assert (warning.code, warning.pointers) == (NAMED, ("/parameters/actions/0/save/0",))
    assert found(EVIDENCE, "--ignore", "live-credential") == {NAMED: list(warning.pointers)}


def test_a_bundle_points_into_its_records(tmp_path):
    record = json.loads(EVIDENCE.read_text())
    assert found(written(tmp_path / "b.json", {"records": [record, record]}))[NAMED] == [
        f"/records/{index}/parameters/actions/0/save/0" for index in (0, 1)
    ]


def evidence_that_saves(tmp_path, name, value):
    evidence = json.loads(EVIDENCE.read_text())
    evidence["parameters"]["actions"] = [{"step_id": "sign_in", "save": [save(name, "/result")]}]
    for body in (each["body"] for each in evidence["normalized_result"]["events"]["items"] if "body" in each):
        if b'"token"' in base64.b64decode(body.get("content", "")):
            body["content"] = b64(json.dumps({"result": value}))
    return written(tmp_path / "e.json", evidence)


def test_a_recorded_value_is_judged_by_its_form(tmp_path):
    assert found(evidence_that_saves(tmp_path, "it", JWT))[LIKE] == ["/parameters/actions/0/save/0"]
    assert LIKE not in found(evidence_that_saves(tmp_path, "it", TOKEN))


def test_a_value_that_only_its_save_names_is_redacted(tmp_path):
    capture = read_capture(evidence_that_saves(tmp_path, "apikey", TOKEN))
    assert TOKEN in repr(capture)
    assert TOKEN not in repr(redact_captures([capture]))


def test_a_capture_that_is_cut_short_is_linted_as_far_as_it_goes(tmp_path):
    entry = {"request": {"method": "GET", "url": f"https://shop.test/?token={TOKEN}"}, "response": {"status": 204}}
    (tmp_path / "a.har").write_text(json.dumps({"log": {"entries": [entry, entry]}})[:-30])
    assert "live-credential 1 live credential in entry 0" in run(tmp_path / "a.har").output


MODEL = """\
envbuild: 1
name: shop
types:
  item:
    fields:
      title: {}
      slug: {}
      rank: {}
operations:
- route: POST /items
  name: create_item
  kind: create
  type: item
  effects:
  - do: create
    type: item
    set:
      title: {rule: tea, support: 4}
      slug: {rule: tea, support: 1}
      rank: {rule: null, withheld: no rule fits}
  reply: {status: 201}
- route: GET /report
  name: report
  kind: other
  withheld: it is not understood
"""


def test_an_environment(tmp_path):
    (tmp_path / "model.yaml").write_text(MODEL)
    written(tmp_path / "state.json", {"entities": {"item": [{"id": 1, "fields": {"title": "ines@mail.test"}}]}})
    recording = {"key": "k", "call": "GET /me", "status": 200, "headers": [], "evidence": "a#1"}
    written(tmp_path / "recordings.json", {"recordings": [recording | {"text": '{"phone": "030 901820"}'}]})
    result = run(tmp_path, "--format", "json")
    assert [
        (each["code"], Path(each["file"]).name, each["line"], each["column"], each["pointers"])
        for each in json.loads(result.stdout)["warnings"]
    ] == [
        ("withheld-rule", "model.yaml", 20, 7, ["/operations/0/effects/0/set/rank", "/operations/1"]),
        ("single-example-rule", "model.yaml", 19, 7, ["/operations/0/effects/0/set/slug"]),
        ("personal-data", "state.json", 7, 20, ["/entities/item/*/fields/title"]),
        ("personal-data", "recordings.json", 1, 1, ["/phone"]),
    ]
    assert run(tmp_path / "model.yaml", tmp_path / "state.json", "--format", "json").stdout == result.stdout
