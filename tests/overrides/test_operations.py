"""What `operations:` and written types add to an environment, with no new `learn`."""

import json
import shutil
from pathlib import Path

import jsonschema
import pytest
import yaml

import envbuild
from envbuild.environments.seeding.run import seed
from tests.review.library import documented, run

TRACKER = Path(__file__).parents[1] / "compatibility/format_1/environments/tracker"


def entry(route, *lines):
    return "\n".join(["operations:", f"  - route: {route}", *(f"    {each}" for each in lines)]) + "\n"


def guard(route, when):
    return entry(route, "guards:", f'  - when: "{when}"', "    reply: {status: 409, body: {message: refused}}")


def create(sandbox, title="Blue Door", **more):
    return sandbox.call("POST", "/api/folders", json={"title": title, **more})


def test_a_guard_an_effect_and_an_operation_are_added(written):
    sandbox = written(documented("Overrides"))
    refused = create(sandbox, "admin")
    assert (refused.status, refused.json()) == (422, {"message": "admin is reserved"})
    assert (refused.source, refused.header("content-type")) == ("state", "application/json")
    assert not any(sandbox.changes().values())
    made = create(sandbox).json()
    assert (made["archived"], sandbox.call("GET", "/api/folders").json()["total"]) == (False, 7)
    assert sandbox.call("POST", f"/api/folders/{made['id']}/archive").json()["archived"] is True
    assert sandbox.call("GET", f"/api/folders/{made['id']}").json()["archived"] is True
    assert "/archived" in sandbox.call("GET", "/api/folders/11").withheld
    operations = {each.name: each for each in sandbox.environment.model.operations}
    assert operations["new_folder"].description.startswith("Make a folder")
    assert (operations["archive_folder"].kind, operations["archive_folder"].type) == ("update", "folder")


def test_a_new_type_is_created_listed_and_deleted(written):
    sandbox = written(documented("Types"))
    notes = [sandbox.call("POST", f"/api/folders/{at}/notes", json={"text": "Hi"}).json() for at in (11, 12, 11)]
    assert notes[1] == {"id": 2, "text": "Hi", "folder": 12}
    assert sandbox.call("GET", "/api/folders/11/notes").json() == [notes[0], notes[2]]
    assert [sandbox.call("DELETE", f"/api/folders/11/notes/{at}").status for at in (1, 1, 2)] == [204, 404, 404]
    assert sandbox.call("GET", "/api/folders/11/notes").json() == [notes[2]]
    sandbox.load_state(sandbox.state())


def test_a_written_type_can_be_seeded(folder, written):
    written(documented("Types"))
    seed(folder, {"note": 3}, 1)
    environment = envbuild.load(folder)
    assert len(environment.sandbox().state()["entities"]["note"]) == 3
    assert environment.sandbox(at="library.har").call("GET", "/api/folders/11/notes").json() == []


@pytest.mark.parametrize(
    ("route", "when", "target", "at"),
    [
        pytest.param("GET /api/themes/night", "{true}", "/api/themes/night", None, id="a-recording"),
        pytest.param("GET /api/folders", "{true}", "/api/folders", "library.har", id="a-tape"),
        pytest.param("GET /api/folders", "has(query.odd)", "/api/folders?odd=1", None, id="an-unknown-input"),
        pytest.param("GET /api/folders/{n}", "{path.n == '11' and id == 11}", "/api/folders/11", None, id="a-rule"),
    ],
)
def test_a_written_guard_comes_first(folder, written, route, when, target, at):
    assert envbuild.load(folder).sandbox(at=at).call("GET", target).status != 409
    assert written(guard(route, when), at=at).call("GET", target).status == 409


def test_a_call_that_passes_a_guard_is_answered_as_before(written):
    sandbox = written(guard("GET /api/themes/night", "{has(query.x)}"))
    assert sandbox.call("GET", "/api/themes/night").source == "recording"


def test_a_read_may_be_guarded_by_a_header(written):
    sandbox = written(guard("GET /api/folders", "{not header['x-team']}"))
    assert [sandbox.call("GET", "/api/folders", headers=each).status for each in ({}, {"x-team": "a"})] == [409, 200]


def test_a_write_may_set_what_was_computed(written):
    computed = "types: {folder: {fields: {size: {computed: '{length(title)}'}}}}\n"
    read = """  - {route: "GET /api/folders/{id}/size", reply: {body: "{size} letters"}}\n"""
    sandbox = written(computed + entry("PUT /api/folders/{id}", "effects: {set: {size: 0}}", "reply: {}") + read)
    sandbox.call("PUT", "/api/folders/11")
    assert [sandbox.call("GET", f"/api/folders/{at}/size").body for at in (11, 12)] == [b"0 letters", b"12 letters"]


def test_a_field_is_corrected_on_load_too(written):
    assert create(written("types: {folder: shelf}\nfields: {folder.code: 7}")).json()["code"] == 7


def test_all_that_the_model_shows_can_be_pasted_and_changes_nothing(tmp_path):
    folder = shutil.copytree(TRACKER, tmp_path / "tracker")
    pasted = {"operations": yaml.safe_load((folder / "model.yaml").read_bytes())["operations"]}
    (folder / "overrides.yaml").write_text(
        (folder / "overrides.yaml").read_text() + yaml.safe_dump(pasted, sort_keys=False)
    )
    before, after = (envbuild.load(each).model.operations for each in (TRACKER, folder))
    assert all(each.corrected for each in after)
    assert [each.model_dump(exclude={"corrected"}) for each in after] == [
        each.model_dump(exclude={"corrected"}) for each in before
    ]
    jsonschema.validate(pasted, json.loads(run("schema", "overrides").stdout))


def test_overrides_survive_learning_and_stay_out_of_the_model(plain, folder, written):
    written(documented("Types"))
    report = envbuild.learn(plain.parent / "library.har", folder.parent, "library")
    assert [each for each in report.warnings if "correction" in each.code] == []
    for environment in (envbuild.load(folder), report.environments[0]):
        assert environment.sandbox().call("GET", "/api/folders/11/notes").json() == []
    assert (folder / "model.yaml").read_bytes() == (plain / "model.yaml").read_bytes()
    assert written("").call("GET", "/api/folders/11/notes").status == 501
    assert "has changed" not in run("show", folder).stdout


@pytest.mark.parametrize(
    ("overrides", "cited"),
    [
        pytest.param(guard("POST /api/folders", "{body.title == 'Blue Kettle'}"), "library.har#5", id="a-guard"),
        pytest.param(entry("PATCH /api/folders/{id}", "effects: {set: {slug: x}}"), "library.har#8", id="an-effect"),
        pytest.param(entry("GET /api/themes/night", "reply: {body: {dark: false}}"), "library.har#10", id="a-reply"),
    ],
)
def test_a_contradiction_is_reported_with_its_entry(plain, folder, written, overrides, cited):
    harmless = "operations:\n  - {route: GET /api/ping, reply: {body: pong}}\n"
    written(overrides.replace("operations:\n", harmless))
    capture = plain.parent / "library.har"
    learn = ("learn", capture, "-o", folder.parent, "--name", "library")
    for command in (("verify", folder, capture), learn, ("show", folder), ("lint", folder)):
        (line,) = [each for each in run(*command).output.splitlines() if "gives a wrong answer" in each]
        assert "line 3" in line
        assert cited in line
    written(harmless)
    assert "wrong answer" not in run("show", folder).output


ERROR = "reply: {status: 400}"


@pytest.mark.parametrize(
    ("route", "lines", "at", "advice"),
    [
        ("POST /api/folders", ["gaurds: []"], 3, "did you mean `guards`?"),
        ("POST /api/folder", ["name: x"], 2, "did you mean `POST /api/folders`?"),
        ("/api/folders", [], 2, "a method and a path"),
        ("PSOT /api/folders", ["reply: {}"], 2, "did you mean `POST`?"),
        ("POST /api/folders", ["kind: craete"], 3, "did you mean `create`?"),
        ("POST /api/folders", ["name: get_folder"], 3, "is the name of GET"),
        ("POST /api/folders", ["name: make a folder"], 3, "cannot name a tool"),
        ("POST /api/folders", ["inputs: [colour]"], 3, "did you mean `body.colour`"),
        ("POST /api/folders", ["effects:", "  - do: create", "    type: foldr"], 5, "did you mean `folder`?"),
        ("POST /api/folders", ["effects:", "  - set:", "      slgu: x"], 5, "did you mean `slug`?"),
        ("POST /api/folders", ["effects:", "  - set:", "      slug: body.title"], 5, "between braces"),
        ("POST /api/folders", ["effects:", "  - set:", "      slug: no"], 5, "put it in quotes"),
        ("POST /api/folders", ["effects:", "  - set:", "      slug: {rul: x}"], 5, "did you mean `rule`?"),
        ("POST /api/folders", ["guards:", "  - when: lenght(body.title)"], 4, "did you mean `length`?"),
        ("POST /api/folders", ["guards:", "  - when: body.title = 1"], 4, "cannot read"),
        ("POST /api/folders", ["guards:", "  - when: {body.title}"], 4, "needs quotes"),
        ("POST /api/folders", ["guards:", '  - when: "{body.title} == 1"'], 4, "one pair of braces"),
        ("POST /api/folders", ["guards:", "  - when: body.title"], 4, "needs its error"),
        ("POST /api/folders", ["guards:", "  - when: body.titel", f"    {ERROR}"], 4, "did you mean `body.title`?"),
        ("POST /api/folders", ["guards:", "  - when: title", f"    {ERROR}"], 4, "write `body.`"),
        ("POST /api/folders", ["guards:", "  - when: true", "    reply: {body: x}"], 5, "needs its `status`"),
        ("GET /api/folders/{id}", ["guards:", "  - when: titel", f"    {ERROR}"], 4, "did you mean `title`?"),
        ("GET /api/folders/{key}", ["reply:", '  body: "{path.kye}"'], 4, "did you mean `key`?"),
        ("GET /api/folders/{id}", ["reply:", "  body: \"{view(this, 'itme')}\""], 4, "did you mean `item`?"),
        ("GET /api/x", ["reply:", "  status: fine"], 4, "integer"),
        ("GET /api/x", ["reply:", "  status: 99"], 4, "200 to 599"),
        ("GET /api/x", ["reply:", "  status: FILL_IN"], 4, "FILL_IN is still there"),
        ("GET /api/themes/night", ["inputs: [query.x]"], 3, "only with a `reply`"),
    ],
)
def test_a_mistake_has_its_line_and_advice(written, route, lines, at, advice):
    with pytest.raises(envbuild.EnvbuildError) as raised:
        written(entry(route, *lines))
    assert f"overrides.yaml: line {at}:" in raised.value.message
    assert advice in f"{raised.value.message} {raised.value.help}"


def test_learning_with_a_mistake_writes_nothing(plain, tmp_path):
    (tmp_path / "app").mkdir()
    (tmp_path / "app/overrides.yaml").write_text(entry("POST /api/folder", "name: x"))
    result = run("learn", plain.parent / "library.har", "-o", tmp_path, "--name", "app")
    assert (result.exit_code, "line 2" in result.stderr) == (2, True)
    assert not (tmp_path / "app/model.yaml").exists()


def test_the_json_schema_serves_an_editor():
    schema = json.loads(run("schema", "overrides").stdout)
    jsonschema.Draft202012Validator.check_schema(schema)
    checker = jsonschema.Draft202012Validator(schema)
    for heading in ("Overrides", "Types", "Fields, names, routes and parameters"):
        checker.validate(yaml.safe_load(documented(heading)))
    mistakes = [
        "operation: []",
        "operations: [{name: x}]",
        entry("GET /x", "gaurds: []"),
        entry("GET /x", "effects: [{do: make}]"),
        entry("GET /x", "guards: [{reply: {status: fine}}]"),
        "fields: {slug: x}",
    ]
    assert [each for each in mistakes if checker.is_valid(yaml.safe_load(each))] == []
