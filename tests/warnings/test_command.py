import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml

from envbuild.warnings.codes import CODES
from tests.warnings.scenarios import UNSAFE, found, request, run, scenario, written

ROOT = Path(__file__).parents[2]
NAMED, UNUSED = "credential-named-saved-values", "unused-saved-value"


def test_text_gives_the_place_the_reason_and_the_fix(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = run(written(Path("s.json"), UNSAFE), "--select", NAMED)
    assert result.exit_code == 1
    assert result.stdout.splitlines() == [
        f"s.json:16:9: {NAMED} 1 saved value is named like a credential and not marked secret: `token`",
        "  --> s.json:16:9 /actions/0/save/0",
        f"  help: {CODES[NAMED].help}",
        "",
        "Found 1 warning in 1 file.",
        "`--fix` marks 1 saved value secret.",
    ]


def test_a_clean_file_exits_0(tmp_path):
    result = run(written(tmp_path / "s.json", scenario(request())), "--format", "json")
    assert (result.exit_code, json.loads(result.stdout)) == (0, {"warnings": []})


def test_sarif_is_valid(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = [written(Path("my scenario.json"), UNSAFE), ROOT / "datasets/saved-values", "missing.json"]
    report = json.loads(run(*files, "--format", "sarif").stdout)
    jsonschema.validate(report, json.loads((Path(__file__).parent / "sarif/sarif-schema-2.1.0.json").read_text()))
    [only] = report["runs"]
    assert [only["tool"]["driver"]["rules"][each["ruleIndex"]]["id"] for each in only["results"][:2]] == [NAMED, UNUSED]
    assert only["results"][0]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20scenario.json"},
        "region": {"startLine": 16, "startColumn": 9},
    }
    assert only["invocations"][0]["executionSuccessful"] is False


@pytest.mark.parametrize(
    ("before", "after"),
    [
        pytest.param(
            '{"name":"jwt","json_pointer":"/é"}', '{"name":"jwt","json_pointer":"/é","secret":true}', id="tight"
        ),
        pytest.param('{ "name" : "jwt" }', '{ "name" : "jwt", "secret" : true }', id="spaced"),
        pytest.param('{"secret": false, "name": "jwt"}', '{"secret": true, "name": "jwt"}', id="false"),
        pytest.param(
            '{\r\n\t"name": "jwt",\r\n\t"json_pointer": "/}"\r\n}',
            '{\r\n\t"name": "jwt",\r\n\t"json_pointer": "/}",\r\n\t"secret": true\r\n}',
            id="tabs-and-crlf",
        ),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_fix_changes_nothing_else(tmp_path, before, after, encoding):
    def content(save):
        return (
            f'{{"start_url":  {{}},\n "actions": [{{"n": 1.50, "save": [{save}, {{"name": "id"}},{save}]}}]}}'.encode(
                encoding
            )
        )

    file = tmp_path / "s.json"
    file.write_bytes(content(before))
    file.chmod(0o640)
    result = run(file, "--fix", "--select", "credential")
    assert (result.exit_code, file.read_bytes()) == (0, content(after))
    assert file.stat().st_mode & 0o777 == 0o640


def test_fix_leaves_evidence_and_ignored_codes(tmp_path):
    evidence = tmp_path / "e.json"
    evidence.write_bytes((ROOT / "datasets/saved-values/notes.evidence.json").read_bytes())
    files = {file: file.read_bytes() for file in (evidence, written(tmp_path / "s.json", UNSAFE))}
    assert run(evidence, "--fix").exit_code == 1
    run(tmp_path / "s.json", "--fix", "--ignore", NAMED)
    assert {file: file.read_bytes() for file in files} == files


@pytest.mark.parametrize(
    ("settings", "options", "expected"),
    [
        pytest.param("", [], [NAMED, UNUSED], id="all"),
        pytest.param("", ["--ignore", f"{NAMED},{UNUSED}"], [], id="ignore"),
        pytest.param(f'select = ["{UNUSED}"]', [], [UNUSED], id="selected-in-settings"),
        pytest.param('ignore = ["credential"]', [], [UNUSED], id="first-words"),
        pytest.param('ignore = ["ALL"]', ["--select", NAMED], [NAMED], id="option-wins"),
        pytest.param('exclude = ["flows"]', [], [], id="excluded"),
        pytest.param(f'per-file-ignores = {{"flows/*.json" = ["{UNUSED}"]}}', [], [NAMED], id="per-file"),
        pytest.param(f'per-file-ignores = {{"other/*" = ["{UNUSED}"]}}', [], [NAMED, UNUSED], id="another-file"),
    ],
)
def test_selection(tmp_path, settings, options, expected):
    (tmp_path / "pyproject.toml").write_text(f"[tool.envbuild.lint]\n{settings}")
    written(tmp_path / "flows/s.json", UNSAFE)
    assert list(found(tmp_path, *options)) == expected


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ('ignore = ["unused-saved-values"]', "did you mean unused-saved-value?"),
        ("ignor = []", "did you mean ignore?"),
        ('select = "ALL"', "must hold a list"),
        ("select = [", "cannot read the settings"),
    ],
)
def test_bad_settings_exit_2(tmp_path, settings, cause):
    (tmp_path / "pyproject.toml").write_text(f"[tool.envbuild.lint]\n{settings}")
    result = run(written(tmp_path / "s.json", UNSAFE))
    assert result.exit_code == 2
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        pytest.param(None, "No such file", id="missing"),
        pytest.param("", "is empty", id="empty"),
        pytest.param('{"name": "site"}', "lint reads scenarios", id="other-json"),
        pytest.param('{"start_url": {},\n"actions": [,]}', "line 2, column 13", id="broken-scenario"),
    ],
)
def test_a_bad_file_exits_2_and_the_others_are_checked(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "bad.json").write_text(content)
    result = run(tmp_path / "bad.json", written(tmp_path / "s.json", UNSAFE))
    assert result.exit_code == 2
    assert cause in result.stderr
    assert NAMED in result.stdout


def test_the_hook_passes_over_other_files(tmp_path):
    [hook] = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    program, command, *options = shlex.split(hook["entry"])
    other, unsafe = written(tmp_path / "package.json", {"name": "site"}), written(tmp_path / "s.json", UNSAFE)
    assert (program, command) == ("envbuild", "lint")
    assert all(re.search(hook["files"], name) for name in ("s.json", "ui.har", "shop/model.yaml"))
    assert [run(*options, file).exit_code for file in (other, unsafe)] == [0, 1]


def test_linting_a_scenario_loads_nothing_heavy(tmp_path):
    code = "import sys, envbuild.cli.lint as m; m.lint([sys.argv[1]]); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", code, written(tmp_path / "s.json", UNSAFE)], capture_output=True, check=True
    )
    assert {"pydantic", "yaml", "pandas", "envbuild.capture.read"}.isdisjoint(done.stdout.decode().split())


def test_the_docs_list_every_code_with_its_summary():
    page = (ROOT / "docs/lint.md").read_text()
    assert re.findall(r"(?m)^### (\S+)\n\n(.*)", page) == [(code.name, code.summary) for code in CODES.values()]
