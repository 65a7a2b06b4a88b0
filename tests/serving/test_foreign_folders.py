"""An environment from someone else is data: it reads no other file, opens no door, and cannot hang its server."""

import os
import shutil

import httpx
import pytest
import yaml

import envbuild
from envbuild import effort
from envbuild.environments.engine.messages import Request
from envbuild.environments.engine.recordings import Recording
from envbuild.environments.storage.packing import unpack
from envbuild.environments.storage.writer import save
from envbuild.errors import EnvbuildError
from envbuild.rules import patterns
from envbuild.serving.exports.cargo import pack_with_tasks
from envbuild.serving.exports.write import document
from envbuild.serving.http.sandboxes import Sandboxes
from envbuild.serving.http.service import Service
from envbuild.serving.http.trust import Trust
from envbuild.testing import serve
from tests.serving.notes import ORIGIN, TASK, notes

BACKTRACKS, NEARLY = "(a|aa)+", "a" * 80 + "b"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    path = tmp_path_factory.mktemp("foreign") / "notes"
    recording = Recording(key="k", call="GET /big", status=200, headers=(), body=lambda: b"x" * 3000, evidence="a#1")
    save(notes(recordings=[recording]), path, {})
    shutil.copy(path / "state.json", path / "seed.json")
    texts = {"tasks/job.yaml": TASK, "overrides.yaml": "", "overrides.lock": "null", "pages/note.html": "<p>"}
    unpack({name: text.encode() for name, text in (texts | {"overrides/pages/other.html": "<p>"}).items()}, path)
    return path


@pytest.fixture
def folder(original, tmp_path, monkeypatch):
    monkeypatch.setattr(effort, "MAX_SECONDS", 0.05)
    monkeypatch.setattr(effort, "MAX_CHARACTERS", 1_000_000)
    monkeypatch.setattr(effort, "MAX_JSON_VALUES", 50_000)
    monkeypatch.setattr(patterns, "MAX_SECONDS", 0.02)
    return shutil.copytree(original, tmp_path / "notes")


def edit(folder, *, reply=None, fields=None, views=None, operation=None, **top):
    """`reply` and `operation` change `GET /notes/{id}`; `fields` are computed ones of a note."""
    model = yaml.load((folder / "model.yaml").read_text(), yaml.CSafeLoader) | top
    note, read = model["types"]["note"], model["operations"][2]
    note["fields"] |= {name: {"computed": {"rule": rule}} for name, rule in (fields or {}).items()}
    note["views"] |= views or {}
    read["reply"] |= reply or {}
    read |= operation or {}
    (folder / "model.yaml").write_text(yaml.dump(model, Dumper=yaml.CSafeDumper, sort_keys=False))


def move_out(folder, pattern):
    path = next(folder.glob(pattern))
    path.symlink_to(path.rename(folder.parent / "outside"))


PARTS = ["model.yaml", "state.json", "seed.json", "recordings.json", "replay.json", "flows.json", "bodies"]
PARTS += ["bodies/*.body", "pages", "pages/*.html", "tasks", "tasks/*"]
PARTS += ["overrides.yaml", "overrides.lock", "overrides", "overrides/pages/*"]


@pytest.mark.parametrize("part", PARTS)
def test_no_link_leads_out(folder, part):
    edit(folder, reply={"page": {"template": "note"}})
    earlier = envbuild.load(folder)
    move_out(folder, part)
    for attempt in (lambda: envbuild.load(folder).tasks(), lambda: pack_with_tasks(earlier)):
        with pytest.raises(EnvbuildError, match="symbolic link that leads out"):
            attempt()


@pytest.mark.parametrize(
    ("part", "read"),
    [
        ("tasks/*", lambda environment: environment.sandbox(task="job")),
        ("flows.json", lambda environment: document(environment, "graphml")),
    ],
)
def test_a_link_that_appears_after_loading_is_not_followed(folder, part, read):
    environment = envbuild.load(folder)
    environment.tasks()
    move_out(folder, part)
    with pytest.raises(EnvbuildError, match="symbolic link"):
        read(environment)


def test_a_body_that_becomes_a_link_after_loading_is_not_read_again(folder, tmp_path):
    environment = envbuild.load(folder)
    move_out(folder, "bodies/*.body")
    (tmp_path / "outside").write_text("private")
    assert environment.recordings[0].body() == b"x" * 3000


def test_links_to_the_folder_and_within_it_work(folder, tmp_path):
    expected = pack_with_tasks(envbuild.load(folder))
    (folder / "..data").mkdir()
    for each in ("model.yaml", "bodies", "tasks"):
        (folder / each).rename(folder / "..data" / each)
        (folder / each).symlink_to(f"..data/{each}")
    (tmp_path / "link").symlink_to(folder)
    environment = envbuild.load(tmp_path / "link")
    assert environment.sandbox(task="job").call("GET", "/notes/1").status == 200
    assert pack_with_tasks(environment) == expected


def test_a_link_does_not_carry_off_the_users_hidden_files(folder):
    (folder / "flows.json").symlink_to((folder / "flows.json").rename(folder / ".env"))
    with pytest.raises(EnvbuildError, match="hidden file"):
        envbuild.load(folder)


def test_a_pipe_is_not_waited_for(folder):
    (folder / "state.json").unlink()
    os.mkfifo(folder / "state.json")
    with pytest.raises(EnvbuildError, match="not a plain file"):
        envbuild.load(folder)


@pytest.mark.parametrize("start", ["../..", "{outside}"])
def test_a_stored_name_does_not_lead_out(folder, tmp_path, start):
    start = start.format(outside=tmp_path)
    (tmp_path / "abc.html").write_text("private")
    with pytest.raises(EnvbuildError, match="not within it"):
        unpack({f"{start}/abc.html": b""}, folder / "bodies")
    recordings = folder / "recordings.json"
    recordings.write_text(recordings.read_text().replace(next(folder.glob("bodies/*.body")).name, f"{start}/abc.html"))
    with pytest.raises(EnvbuildError, match="a body is missing"):
        envbuild.load(folder)
    edit(folder, reply={"page": {"template": f"{start}/abc"}})
    with pytest.raises(EnvbuildError, match="not a plain file"):
        envbuild.load(folder)


@pytest.mark.parametrize("origin", ["*", "null", ""])
def test_a_model_cannot_name_every_page(folder, origin):
    edit(folder, origins=[origin])
    with pytest.raises(EnvbuildError, match="/origins/0: write a scheme and a host"):
        envbuild.load(folder)


def test_overrides_cannot_name_origins(folder):
    (folder / "overrides.yaml").write_text("origins: ['*']")
    with pytest.raises(EnvbuildError, match="origins"):
        envbuild.load(folder)


def test_a_recorded_origin_may_call_the_application_but_not_control_it(folder):
    page, asking = {"origin": ORIGIN}, {"origin": ORIGIN, "access-control-request-method": "PUT"}
    with serve(envbuild.load(folder).sandbox()) as url, httpx.Client(base_url=url, trust_env=False) as client:
        assert client.get("/notes/1", headers=page).headers["access-control-allow-origin"] == ORIGIN
        for method, headers in (("GET", page), ("OPTIONS", asking), ("GET", {"host": "notes.example"})):
            answer = client.request(method, "/__envbuild/state", headers=headers)
            assert (answer.status_code, answer.headers.get("access-control-allow-origin")) == (403, None)


def test_the_user_can_let_a_page_control_it(sandbox):
    service = Service(Sandboxes(sandbox), Trust(controlling=frozenset([ORIGIN])))
    answer, _ = service.respond(Request.build("GET", "/__envbuild/state", headers={"origin": ORIGIN}))
    assert (answer.status, answer.header("access-control-allow-origin")) == (200, ORIGIN)


def chain(first, following):
    """Sixty rules, each made of the one before it; `a60` is the last."""
    return {"a0": first} | {f"a{n + 1}": following.replace("@", f"a{n}") for n in range(60)}


LOCATOR = {"name": "this", "type": "note", "by": [{"id": "{path.id}"}], "form": BACKTRACKS}
LISTING = {"parameters": {"query.q": {"role": "filter", "rule": "{true}", "form": BACKTRACKS}}}
SLOW, LARGE, PATTERN = "rules take more", "rules make more", "regular expression takes"
LAST = {"body": "{a60}"}
IN_A_VIEW = {"views": {"last": "{a60}"}, "reply": {"body": "{view(this, 'last')}"}}


@pytest.mark.parametrize(
    ("changes", "target", "reason"),
    [
        pytest.param({"operation": {"find": [LOCATOR]}}, NEARLY, PATTERN, id="form-of-a-key"),
        pytest.param(
            {"operation": {"inputs": {"query.q": {"form": BACKTRACKS}}}}, f"1?q={NEARLY}", PATTERN, id="input"
        ),
        pytest.param({"operation": {"listing": LISTING}}, f"1?q={NEARLY}", PATTERN, id="form-of-a-filter"),
        pytest.param({"reply": {"body": f"{{fits('{NEARLY}', '{BACKTRACKS}')}}"}}, "1", PATTERN, id="fits"),
        pytest.param({"reply": {"body": "{finds('a', 'a{999999999}')}"}}, "1", "not known", id="finds"),
        pytest.param({"fields": {"a60": "{b}", "b": "{a60}"}, "reply": LAST}, "1", "circle", id="circle"),
        pytest.param({"fields": chain(1, "{agreed(@, @)}"), "reply": LAST}, "1", SLOW, id="fields-double-the-work"),
        pytest.param({"fields": chain("x", "{@}{@}"), **IN_A_VIEW}, "1", LARGE, id="text-doubles"),
        pytest.param({"fields": chain("x", "{[@, @]}"), **IN_A_VIEW}, "1", "rules", id="list-doubles"),
        pytest.param({"fields": chain(3, "{times(@, @)}"), **IN_A_VIEW}, "1", "not known", id="number-squares"),
        pytest.param(
            {"views": chain(1, "{[view(this, '@'), view(this, '@')]}"), "reply": {"body": "{view(this, 'a60')}"}},
            *("1", SLOW),
            id="views-double",
        ),
        pytest.param({"reply": {"body": f"{{text(title, '{'base64 ' * 200}')}}"}}, "1", "rules", id="steps-grow"),
        pytest.param({"reply": {"body": "{times(title, 99999999999)}"}}, "1", "not known", id="text-times-a-count"),
        pytest.param({"reply": {"body": "{page_numbers(99999999999, 1)}"}}, "1", "not known", id="pages"),
        pytest.param(
            {"reply": {"body": "{append(page_numbers(9999, 1), page_numbers(9999, 2))}"}}, "1", SLOW, id="pairs"
        ),
        pytest.param({"reply": {"body": [f"{{text(title, '{'base64 ' * 38}')}}"] * 99}}, "1", "rules", id="many-texts"),
        pytest.param({"reply": {"body": "{token('hex:99999999999')}"}}, "1", "not known", id="token"),
        pytest.param(
            {"reply": {"page": {"template": "note", "lists": {"a": "/notes/1", "b": "/notes/1"}}}},
            *("1", SLOW),
            id="page-holds-itself",
        ),
    ],
)
def test_a_call_that_would_not_end_is_withheld_and_the_next_is_answered(folder, changes, target, reason):
    edit(folder, **changes)
    sandbox = envbuild.load(folder).sandbox()
    answer = sandbox.call("GET", f"/notes/{target}")
    assert answer.status == 501
    assert reason in answer.json()["reason"]
    assert sandbox.call("GET", "/notes").status == 200


def test_sections_of_a_page_cannot_multiply_without_end(folder):
    (folder / "pages/note.html").write_text("{{#rows}}" * 60 + "{{/rows}}" * 60)
    edit(folder, reply={"page": {"template": "note"}, "body": {"rows": [1, 2]}})
    assert SLOW in envbuild.load(folder).sandbox().call("GET", "/notes/1").json()["reason"]


def test_a_write_that_would_not_end_changes_nothing(folder):
    effect = {"do": "create", "type": "note", "each": "{every('note')}"}
    edit(folder, operation={"kind": "create", "effects": [effect] * 60})
    sandbox = envbuild.load(folder).sandbox()
    assert SLOW in sandbox.call("GET", "/notes/1").json()["reason"]
    assert sandbox.changes()["created"] == []


def test_changes_that_would_not_end_are_an_error(folder):
    edit(folder, fields=chain(1, "{agreed(@, @)}"))
    sandbox = envbuild.load(folder).sandbox()
    sandbox.call("POST", "/notes", json={"title": "Tea"})
    with pytest.raises(EnvbuildError, match=SLOW):
        sandbox.changes()


def test_an_export_of_endlessly_nested_views_is_an_error(folder):
    views = {f"v{n}": {"next": f"{{view(this, 'v{n + 1}')}}"} for n in range(900)}
    edit(folder, views=views, reply={"body": "{view(this, 'v0')}"})
    with pytest.raises(EnvbuildError, match="too many levels deep"):
        document(envbuild.load(folder), "openapi")


@pytest.mark.parametrize("name", ["model.yaml", "overrides.yaml", "tasks/job.yaml"])
def test_aliases_cannot_multiply_rules(folder, name):
    (folder / name).write_text(f"a: &a '{'{id}' * 1000}'\nb: [{'*a, ' * 1000}]")
    with pytest.raises(EnvbuildError, match="aliases expand past the limit"):
        envbuild.load(folder).tasks()
