import re

import pytest

import envbuild
from tests.review.library import SESSION, Library, documented, learned, run
from tests.support.application import route, slugify

SLUG = """fields:\n  folder.slug: "{slug(title, 'ampersand=word:and')}"\n"""


def corrected(tmp_path, overrides, calls=SESSION, **options):
    """A sandbox of the saved environment, and the warnings about corrections."""
    path, report = learned(tmp_path, calls, overrides=overrides, **options)
    return envbuild.load(path).sandbox(), [each for each in report.warnings if "correction" in each.code]


def create(sandbox, title="Salt & Pepper", **more):
    return sandbox.call("POST", "/api/folders", json={"title": title, **more})


def rename(sandbox):
    return sandbox.call("PATCH", "/api/folders/11", json={"title": "New Name"}).json()


@pytest.mark.parametrize("start", ["first", "last"])
def test_a_rule_settles_what_the_captures_left_open(library, tmp_path, start):
    assert "/slug" in create(envbuild.load(library).sandbox()).withheld
    sandbox, warnings = corrected(tmp_path, SLUG, start=start)
    assert create(sandbox).json()["slug"] == "salt-and-pepper"
    assert rename(sandbox)["slug"] == "harbour-lights"
    assert warnings == []
    assert "Set in overrides.yaml" in run("explain", tmp_path / "library", "folder.slug").stdout


def test_the_documented_example_applies_without_a_warning(tmp_path):
    example = documented("Fields, names, routes and parameters")
    sandbox, warnings = corrected(tmp_path, example, [*SESSION, "GET /api/themes/night", "GET /api/themes/day"])
    assert create(sandbox, " A & B ", client="web").json()["title"] == "A & B"
    assert warnings == []


def test_corrections_survive_relearning_byte_for_byte(tmp_path):
    path, _ = learned(tmp_path, overrides=SLUG)
    first = {each.name: each.read_bytes() for each in path.iterdir()}
    learned(tmp_path)
    assert {each.name: each.read_bytes() for each in path.iterdir()} == first
    assert first["overrides.yaml"].decode() == SLUG


@pytest.mark.parametrize("where", ["read", "write", "PATCH /api/folders/{id}"])
@pytest.mark.parametrize("start", ["first", "last"])
def test_a_contradicted_correction_wins_but_is_reported(tmp_path, where, start):
    overrides = f'fields:\n  folder.slug:\n    rule: "{{slug(title)}}"\n    in: {where}\n'
    sandbox, (warning,) = corrected(tmp_path, overrides, start=start)
    assert rename(sandbox)["slug"] == "new-name"
    assert (warning.code, warning.line) == ("contradicted-correction", 3)
    assert "2 recorded calls (library.har#8, library.har#9)" in warning.message
    assert "contradicted-correction" in run("show", tmp_path / "library").stdout
    assert re.search(r"against +library.har#8", run("explain", tmp_path / "library", "folder.slug").stdout)


def test_a_computed_field_can_be_made_stored(tmp_path):
    class Following(Library):
        @route("GET /api/folders/{key}")
        def show(self, key):
            for row in self.rows:
                row["slug"] = slugify(row["title"])
            return super().show(key)

    plain, _ = corrected(tmp_path / "plain", "", application=Following())
    assert rename(plain)["slug"] == "new-name"
    overrides = 'fields: {folder.slug: {rule: "{slug(title)}", in: create}}'
    sandbox, warnings = corrected(tmp_path, overrides, application=Following())
    assert rename(sandbox)["slug"] == "harbour-lights"
    assert [each.code for each in warnings] == ["contradicted-correction"]


def test_a_rule_follows_the_fields_that_it_reads_and_may_read_a_new_input(tmp_path):
    sandbox, _ = corrected(tmp_path, """fields: {folder.slug: "{code}", folder.code: "{body.code or 'none'}"}""")
    assert create(sandbox, code="x1").json()["slug"] == "x1"


def test_a_withheld_field_is_withheld_for_held_and_new_entities(tmp_path):
    sandbox, warnings = corrected(tmp_path, "fields: {folder.code: withhold, folder.title: {withhold: unsure}}")
    assert set(sandbox.call("GET", "/api/folders/11").withheld) == {"/code", "/title"}
    assert "/title" in create(sandbox).withheld
    assert warnings == []


@pytest.mark.parametrize("name", ["folder", "shelf"])
def test_a_renamed_type_answers_as_before(library, tmp_path, name):
    sandbox, warnings = corrected(tmp_path, f'types: {{folder: shelf}}\nfields: {{{name}.code: "{{unknown}}"}}')
    before = envbuild.load(library).sandbox()
    assert create(sandbox, "Plain Words").json() == create(before, "Plain Words").json()
    assert sandbox.call("GET", "/api/folders").json()["total"] == 7
    assert list(sandbox.state()["entities"]) == ["shelf"]
    assert "create_shelf" in [each.name for each in sandbox.environment.model.operations]
    assert warnings == []


def test_routes_are_merged_and_split(tmp_path):
    calls = [*SESSION, "GET /api/themes/night", "GET /api/themes/day"]
    overrides = (
        "routes:\n  merge:\n    - /api/themes/{name}\n    - /api/folders/{any}\n  split:\n    - /api/folders/17\n"
    )
    sandbox, warnings = corrected(tmp_path, overrides, calls)
    routes = {each.route for each in sandbox.environment.model.operations}
    assert {"GET /api/themes/{name}", "GET /api/folders/17", "GET /api/folders/{folder}"} <= routes
    assert "GET /api/themes/day" not in routes
    assert warnings == []


def test_an_ignored_parameter_takes_any_value(library, tmp_path):
    sandbox, _ = corrected(tmp_path, "ignore:\n  - trace\n  - {parameter: body.client, in: POST /api/folders}\n")
    for target in ("/api/folders?trace=1", "/api/folders/11?trace=on"):
        assert envbuild.load(library).sandbox().call("GET", target).status == 501
        assert sandbox.call("GET", target).source == "state"
    assert create(sandbox, client="web").status == 201
    assert sandbox.call("PATCH", "/api/folders/11", json={"title": "A b", "client": "web"}).status == 501


def test_ignoring_a_parameter_that_has_an_effect_is_contradicted(tmp_path):
    _, warnings = corrected(tmp_path, "ignore: [body.title]")
    assert [each.code for each in warnings] == ["contradicted-correction"]


@pytest.mark.parametrize(
    ("overrides", "advice"),
    [
        ("fields:\n  foldr.slug: x", "did you mean `folder`?"),
        ("fields:\n  folder.slgu: x", "did you mean `slug`?"),
        ('fields:\n  folder.slug: "{slug(titel)}"', "did you mean `title`?"),
        ("fields:\n  folder.code: \"{count('foldr', 'id')}\"", "did you mean `folder`?"),
        ("fields:\n  folder.slug: {rule: x, in: craete}", "did you mean `create`?"),
        ("fields:\n  folder.slug: {rule: x, in: POST /api/folder}", "did you mean `POST /api/folders`?"),
        ('fields:\n  folder.slug: {rule: "{slug}-1", in: read}', "read another field"),
        ("fields:\n  folder.id: {rule: 1, in: read}", "say `in: write`"),
        ("types:\n  foldr: shelf", "did you mean `folder`?"),
        ("routes:\n  merge: /api/foldrs/{id}", "did you mean `/api/folders/{folder}`?"),
        ("ignore:\n  - body.titel", "did you mean `body.title`?"),
    ],
)
def test_a_stale_correction_is_left_out_with_a_warning(library, tmp_path, overrides, advice):
    _, (warning,) = corrected(tmp_path, overrides)
    assert (warning.code, warning.line, warning.help) == ("stale-correction", 2, advice)
    assert run("diff", library, tmp_path / "library").exit_code == 0


@pytest.mark.parametrize(
    ("overrides", "advice"),
    [
        ("\nfeilds: {}", "did you mean `fields`?"),
        ("fields:\n  folder.slug: {rul: x}", "did you mean `rule`?"),
        ('fields:\n  folder.slug: "{slugg(title)}"', "did you mean `slug`?"),
        ("fields:\n  folder.slug: \"{slug(title, 'djang')}\"", "did you mean 'django'?"),
        ("fields:\n  folder.slug: {slug(title)}", "needs quotes"),
        ("fields:\n  folder.slug: slug(title)", "between braces"),
        ("fields:\n  folder.slug: Withold", "did you mean `withhold`?"),
        ("fields:\n  folder.slug:", "has no rule"),
        ("fields:\n  slug: x", "TYPE.FIELD"),
        ("fields:\n  folder.slug: {rule: x, withhold: true}", "either `rule` or `withhold`"),
        ("types: {}\ntypes: {}", "given twice"),
        ("types:\n  folder: a.b", "cannot name a type"),
        ("routes:\n  merge: GET /a/{b}", "leave out the method"),
        ("routes:\n  merge: /a/{b}/{b}", "a name of its own"),
        ("routes:\n  marge: /a/{b}", "did you mean `merge`?"),
        ("ignore:\n  - 7", "a parameter's name"),
        ("\nenvbuild: 2", "upgrade"),
        ("fields:\n\tfolder.slug: x", "not valid YAML"),
    ],
)
def test_a_typing_error_gets_its_line_and_changes_nothing(library, tmp_path, overrides, advice):
    (tmp_path / "library").mkdir()
    (tmp_path / "library" / "overrides.yaml").write_text(overrides)
    result = run("learn", library.parent / "library.har", "-o", tmp_path, "--name", "library")
    assert result.exit_code == 2
    assert "overrides.yaml: line 2" in result.stderr
    assert advice in result.stderr
    assert not (tmp_path / "library" / "model.yaml").exists()


def test_corrections_that_were_not_learned_with_are_pointed_out(tmp_path):
    path, _ = learned(tmp_path)

    def is_noticed():
        shown = "has changed" in run("show", path).stdout
        assert shown == ("has changed" in run("explain", path, "folder.id").stderr)
        return shown

    assert not is_noticed()
    (path / "overrides.yaml").write_text(SLUG)
    assert is_noticed()
    learned(tmp_path)
    (path / "overrides.yaml").write_text(f"# a comment\n{SLUG}")
    assert not is_noticed()
    (path / "overrides.yaml").unlink()
    assert is_noticed()
    learned(tmp_path)
    assert not is_noticed()
