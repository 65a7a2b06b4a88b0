import json
import shutil

import pytest

import envbuild
from envbuild.environments.engine.messages import Request
from envbuild.environments.storage.packing import pack, unpack
from envbuild.errors import EnvbuildError
from envbuild.review.page import render_page
from envbuild.warnings import lint
from tests.review.library import run
from tests.support.pantry import Offering, Weighed, correct, learned_pantry


@pytest.fixture(scope="module")
def weighed(tmp_path_factory):
    return learned_pantry(tmp_path_factory.mktemp("weighed"), Weighed())


@pytest.fixture
def folder(tmp_path):
    return learned_pantry(tmp_path)[0]


def listing(environment):
    return environment.sandbox().handle(Request("GET", "/jars"))


def test_explain_gives_each_name_its_source(weighed):
    lines = [" ".join(each.split()) for each in run("explain", weighed[0], "pages/jars.html").output.splitlines()]
    assert lines[0] == "pages/jars.html partly"
    for start, end in [
        ("list jars =", "from list_jar)"),
        ("field jars.label = {label}", "of jar)"),
        ("slot count = {page.total}", "pantry.har#21)"),
        ("withheld weight", "no rule explains what the page shows there; seen in 7 pages)"),
    ]:
        assert any(each.startswith(start) and each.endswith(end) for each in lines), start


def test_show_lists_pages_messages_and_refusals(weighed):
    pages = json.loads(run("show", weighed[0], "--json").output)["pages"]
    uses = {(each["operation"], each["occasion"]): each for each in pages}
    assert {("create_jar", "message"), ("create_jar", "page if body.label is empty")} <= uses.keys()
    assert uses["list_jar", "page"]["names"]["weight"]["status"] == "withheld"
    assert "page of GET /jars; not settled: weight" in run("show", weighed[0]).output


def test_learn_and_lint_count_a_withheld_slot(weighed):
    assert weighed[1].to_json()["environments"][0]["pages"]["withheld_slots"] == ["jars.weight"]
    messages = " ".join(each.message for each in lint([weighed[0]]).warnings)
    assert "`weight` in pages/jars.html" in messages
    assert messages.count("the slots of pages/jars_new.html") == 1


def test_the_review_page_keeps_a_slots_markup_as_text(folder):
    model = folder / "model.yaml"
    model.write_text(model.read_text().replace('"{page.total}"', "<img src=x>"))
    page = render_page(envbuild.load(folder))
    assert "count = &lt;img src=x&gt;" in page
    assert "<img" not in page


def test_suggest_names_the_page_and_never_its_list(tmp_path):
    folder, report = learned_pantry(tmp_path, Offering())
    assert any("/__envbuild/" in each.route for each in report.environments[0].model.operations)
    result = run("suggest", folder, "--top", 99, "-o", tmp_path / "more.json")
    assert result.exit_code == 0
    assert "__envbuild" not in result.output + (tmp_path / "more.json").read_text()


def test_diff_shows_a_changed_line_and_a_new_slot(folder, weighed, tmp_path):
    shutil.copytree(folder, old := tmp_path / "old")
    assert run("diff", old, folder).exit_code == 0
    correct(folder, "<h1>Jars", "<h1>Pots")
    [change] = json.loads(run("diff", old, folder, "--json").output)["changes"]
    assert (change["subject"], change["aspect"], change["new"]) == ("pages/jars.html", "line 3", "<h1>Pots</h1>")
    assert "+ page, weight: withheld" in run("diff", old, weighed[0]).output


def test_a_corrected_template_is_served_survives_learning_and_is_packed(folder, tmp_path):
    correct(folder, "<h1>", '<h1 id="top">')
    assert b'id="top"' in listing(envbuild.load(folder)).body
    report = learned_pantry(tmp_path)[1]
    assert [each.code for each in report.warnings] == []
    assert 'id="top"' not in (folder / "pages/jars.html").read_text()
    unpack(pack(envbuild.load(folder)), tmp_path / "copy")
    for environment in (report.environments[0], envbuild.load(tmp_path / "copy")):
        assert b'id="top"' in listing(environment).body
    assert "overrides/pages/jars.html" in run("show", folder).output


@pytest.mark.parametrize(
    ("old", "new", "name", "code", "line", "advice"),
    [
        pytest.param("<h1>", "<h1>", "jarz", "stale-correction", 1, "`jars`", id="no-such-template"),
        pytest.param("{{count}}", "{{cont}}", "jars", "stale-correction", 7, "`count`", id="no-such-slot"),
        pytest.param("{{count}}", "{{label}}", "jars", "stale-correction", 7, "", id="field-outside-its-list"),
        pytest.param("<h1>Jars", "<h1>Pots", "jars", "contradicted-correction", 1, "applied", id="other-text"),
    ],
)
def test_learn_warns_of_a_template_that_does_not_fit(folder, tmp_path, old, new, name, code, line, advice):
    path = correct(folder, old, new, name)
    [warning] = learned_pantry(tmp_path)[1].warnings
    assert (warning.code, warning.file, warning.line) == (code, str(path), line)
    assert advice in warning.help
    assert f"warning[{code}] overrides/pages/{name}.html" in run("show", folder).output


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        pytest.param("{{count}}", "{{count", "line 7: `{{` begins no tag", id="half-a-tag"),
        pytest.param("{{/jars}}", "", "line 5: {{#jars}} is never closed", id="open-section"),
    ],
)
def test_a_broken_template_gives_file_line_and_cause(folder, tmp_path, old, new, problem):
    path = correct(folder, old, new)
    for attempt in (lambda: envbuild.load(folder), lambda: learned_pantry(tmp_path)):
        with pytest.raises(EnvbuildError) as raised:
            attempt()
        assert f"{path}: {problem}" in raised.value.message


@pytest.mark.parametrize("linked", ["overrides", "overrides/pages", "overrides/pages/jars.html"])
def test_no_link_leads_out_of_the_folder(folder, tmp_path, linked):
    correct(folder, "<h1>", "<h2>")
    environment = envbuild.load(folder)
    (folder / linked).symlink_to((folder / linked).rename(tmp_path / "outside"))
    for attempt in (lambda: envbuild.load(folder), lambda: pack(environment)):
        with pytest.raises(EnvbuildError, match="symbolic link"):
            attempt()


def test_a_renamed_type_fills_the_same_pages(tmp_path):
    folder = learned_pantry(tmp_path, Offering())[0]

    def pages():
        sandbox = envbuild.load(folder).sandbox()
        return [sandbox.handle(Request("GET", path)) for path in ("/jars", "/jars/2/edit")]

    before = pages()
    (folder / "overrides.yaml").write_text("types: {jar: pot}")
    report = learned_pantry(tmp_path, Offering())[1]
    assert (list(report.environments[0].model.types), report.warnings) == (["pot"], [])
    assert [(each.source, each.body) for each in pages()] == [("state", each.body) for each in before]
