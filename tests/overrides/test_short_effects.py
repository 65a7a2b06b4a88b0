"""What an effect may leave out: a link's `find`, a new key, and what happens to an input that is not sent."""

import pytest

import envbuild
from envbuild.environments.storage.writer import save
from tests.serving.notes import notes


@pytest.fixture
def sandbox_with(tmp_path):
    def load(route, effect):
        save(notes(), tmp_path / "notes", {})
        entry = f"""{{route: "{route}", effects: [{effect}], reply: {{body: "{{view(this, 'item')}}"}}}}"""
        (tmp_path / "notes/overrides.yaml").write_text(f"operations: [{entry}]")
        return envbuild.load(tmp_path / "notes").sandbox()

    return load


@pytest.mark.parametrize("rule", ['"{body.to}"', '{rule: "{body.to or 1}"}'])
def test_a_link_is_set_by_its_key(sandbox_with, rule):
    sandbox = sandbox_with("PUT /notes/{id}", f"{{set: {{folder: {rule}}}}}")
    assert [sandbox.call("PUT", "/notes/1", json={"to": key}).json().get("folder") for key in (1, "1")] == [1, 1]
    assert sandbox.call("PUT", "/notes/1", json={"to": 9}).source == "withheld"
    assert not any(sandbox.changes().values())


@pytest.mark.parametrize(("rule", "title"), [('"{body.title}"', "Note 1"), ('{rule: "{body.title}"}', None)])
def test_only_the_short_form_keeps_a_field_that_is_not_sent(sandbox_with, rule, title):
    sandbox = sandbox_with("PUT /notes/{id}", f"{{set: {{title: {rule}}}}}")
    assert sandbox.call("PUT", "/notes/1", json={}).json().get("title") == title
    assert sandbox.call("PUT", "/notes/1", json={"title": "Tea"}).json()["title"] == "Tea"


def test_a_create_draws_its_key_as_the_learned_one_does(sandbox_with):
    sandbox = sandbox_with("POST /notes/{id}/copy", '{do: create, type: note, set: {title: "{found.note.title}"}}')
    copy = sandbox.call("POST", "/notes/1/copy")
    assert (copy.json()["id"], copy.json()["title"], "/done" in copy.withheld) == (3, "Note 1", True)
    assert sandbox.call("POST", "/notes", json={"title": "Tea"}).json()["id"] == 4


def test_a_new_field_that_reads_itself_is_a_mistake(sandbox_with):
    with pytest.raises(envbuild.EnvbuildError, match=r"line 1: .* no `title` yet") as raised:
        sandbox_with("POST /notes/{id}/copy", '{do: create, type: note, set: {title: "{title} again"}}')
    assert "`found.note.title`" in raised.value.help
