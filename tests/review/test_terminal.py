import json

import pytest

from tests.review.library import SESSION, THIN, Library, learned, run
from tests.support.collection import HELD


def line_with(text, result):
    return next(line for line in result.stdout.splitlines() if text in line).split()


def test_show_gives_each_status(library):
    result = run("show", library)
    assert line_with("folder.code", result)[0] == "withheld"
    assert line_with("folder.slug", result)[0] == "partly"
    assert line_with("POST /api/folders", result)[0] == "partly"
    assert line_with("GET /api/folders/{folder}", result)[0] == "served"


def test_show_counts_every_operation_call_and_field_once(library):
    coverage = json.loads(run("show", library, "--json").stdout)["coverage"]
    totals = {measure: sum(counts.values()) for measure, counts in coverage.items()}
    assert totals == {"operations": 4, "calls": len(SESSION), "fields": 4}
    assert coverage["fields"]["withheld"] == 1


def test_show_of_a_type_gives_its_rules(library):
    assert "{next('folder.id')}" in line_with(" id ", run("show", library, "folder"))


def test_explain_gives_the_rule_an_example_the_evidence_and_what_to_record(library):
    text = run("explain", library, "folder.slug").stdout
    for expected in ("slug(", "example", "library.har#1", "for text with `&`", "To settle it"):
        assert expected in text


def test_explain_cites_what_speaks_against_a_withheld_field(library):
    assert "library.har#1," in line_with("against", run("explain", library, "folder.code"))


@pytest.mark.parametrize(
    "subject",
    [
        pytest.param(["PATCH /api/folders/{folder}"], id="route"),
        pytest.param(["patch", "/api/folders/{id}"], id="unquoted-with-another-parameter-name"),
        pytest.param(["PATCH /api/folders/12/?x=1"], id="real-path"),
        pytest.param(["/api/folders/12"], id="any-method"),
        pytest.param(["update_folder"], id="name"),
    ],
)
def test_explain_finds_an_operation(library, subject):
    assert "update_folder" in run("explain", library, *subject).stdout


@pytest.mark.parametrize(
    ("arguments", "meant"),
    [
        (["show", "foldr"], "folder"),
        (["explain", "foldr.slug"], "folder"),
        (["explain", "folder.slgu"], "folder.slug"),
        (["explain", "POST /api/folder"], "POST /api/folders"),
        (["suggest", "--type", "foldr"], "folder"),
    ],
)
def test_a_mistyped_name_gets_a_near_match(library, arguments, meant):
    result = run(arguments[0], library, *arguments[1:])
    assert result.exit_code == 2
    assert f"did you mean `{meant}`?" in result.stderr


def test_captured_text_does_not_steer_the_terminal(tmp_path):
    application = Library(lambda application, sent: {"id": application.count, **sent, "\x1b[2Jnote": "\x1b]0;x\x07"})
    path, _ = learned(tmp_path, application=application)
    for result in (run("show", path, "folder"), run("explain", path, "folder")):
        assert "\\x1b[2Jnote" in result.stdout
        assert "\x07" not in result.stdout


def test_an_environment_without_types_can_be_reviewed(tmp_path):
    path, _ = learned(tmp_path, ["GET /api/themes/night"])
    assert "Types: none" in run("show", path).stdout
    assert run("review", path, "-o", tmp_path / "page.html").exit_code == 0
    assert "envbuild record" in run("suggest", path, "-o", tmp_path / "next.json").stderr


@pytest.mark.parametrize("command", ["review", "suggest"])
def test_an_input_is_never_overwritten(library, command):
    before = (library / "model.yaml").read_bytes()
    assert run(command, library, "-o", library / "model.yaml").exit_code == 2
    assert (library / "model.yaml").read_bytes() == before


def test_diff_ignores_evidence_held_data_and_origin(library, tmp_path):
    other, _ = learned(tmp_path, ["GET /api/folders", *SESSION], Library(held=[*HELD, "Long Pier"]))
    model = other / "model.yaml"
    model.write_text(model.read_text().replace("app.example.test", "localhost:8000"))
    result = run("diff", library, other)
    assert (result.exit_code, result.stdout) == (0, "No change of behaviour.\n")


def test_diff_lists_operations_that_come_and_go(library, tmp_path):
    thin, _ = learned(tmp_path, THIN)
    result = run("diff", thin, library)
    assert result.exit_code == 1
    assert "+ PATCH /api/folders/{folder}: served" in result.stdout
    assert "- PATCH /api/folders/{folder}: served" in run("diff", library, thin).stdout


def test_diff_gives_the_old_and_the_new_rule(library, tmp_path):
    other, _ = learned(tmp_path, overrides='fields: {folder.code: "{length(title)}"}')
    change = {"kind": "changed", "subject": "POST /api/folders", "aspect": "folder.code"}
    changes = json.loads(run("diff", library, other, "--json").stdout)["changes"]
    assert changes == [change | {"old": "withheld", "new": "{length(title)}"}]
    assert "1 no longer withheld, 0 newly withheld" in run("diff", library, other).stdout
