import json
import stat

import httpx
import keyring
import pytest

from tests.workflows.application import PASSWORD, USER, Application
from tests.workflows.commands import envbuild, run


def test_a_form_workflow_signs_in_and_creates_with_new_values(tools, app):
    report = run(tools / "site/add-note.yaml", app, title="Nets & “ropes” = 100%", text="a+b\n${title}")
    assert app.notes == [{"title": "Nets & “ropes” = 100%", "text": "a+b\n${title}", "by": USER}]
    write = {"step": "post_note", "method": "POST", "path": "/notes", "status": 303, "outcome": "made"}
    assert (report["ok"], report["location"], report["session"], report["writes"]) == (True, "/notes/1", "new", [write])


def test_a_json_workflow_keeps_types(tools, app):
    report = run(tools / "api/add-item.yaml", app, name='12 "inch"', count=7, note="x")
    assert report["result"] == app.items[-1] == {"id": 3, "name": '12 "inch"', "count": 7}


def test_one_step_feeds_the_next(tools, app):
    run(tools / "api/publish.yaml", app, subject="Closed", audience="Staff")
    assert [(draft["subject"], draft["audience"]) for draft in app.drafts.values()] == [("Closed", "Staff")]


def test_an_edit_keeps_the_fields_that_are_not_given(tools, app):
    app.notes += [{"title": "One", "text": "first"}, {"title": "Two & <b>", "text": "second"}]
    run(tools / "site/edit-note.yaml", app, note_id=2, text="changed")
    assert app.notes == [{"title": "One", "text": "first"}, {"title": "Two & <b>", "text": "changed"}]


def test_tools_share_one_private_session_and_then_need_no_password(tools, app, tmp_path, monkeypatch):
    run(tools / "site/add-note.yaml", app, title="One")
    monkeypatch.delenv("ENVBUILD_PASSWORD")
    assert run(tools / "site/edit-note.yaml", app, note_id=1, title="Two")["session"] == "reused"
    assert app.log.count("POST /login") == 1
    [kept] = (tmp_path / "sessions").iterdir()
    assert (stat.S_IMODE(kept.stat().st_mode), stat.S_IMODE(kept.parent.stat().st_mode)) == (0o600, 0o700)
    assert PASSWORD not in kept.read_text()


@pytest.mark.parametrize("change", ["other-user", "damaged", "readable-by-others", "asked"])
def test_a_session_is_not_reused(tools, app, tmp_path, monkeypatch, change):
    run(tools / "site/add-note.yaml", app, title="One")
    [kept] = (tmp_path / "sessions").iterdir()
    if change == "other-user":
        monkeypatch.setenv("ENVBUILD_USERNAME", "bram")
    elif change == "damaged":
        kept.write_text("{")
    elif change == "readable-by-others":
        kept.chmod(0o644)
    options = ["--new-session"] * (change == "asked")
    assert run(tools / "site/add-note.yaml", app, *options, title="Two")["session"] == "new"
    assert app.notes[1]["by"] == ("bram" if change == "other-user" else USER)


@pytest.mark.parametrize("moment", ["GET /notes/new", "POST /notes"])
def test_an_expired_session_is_renewed_and_the_write_made_once(tools, app, moment):
    run(tools / "site/add-note.yaml", app, title="One")
    app.trouble[moment] = "expire"
    assert run(tools / "site/add-note.yaml", app, title="Two")["session"] == "renewed"
    assert [note["title"] for note in app.notes] == ["One", "Two"]


def test_renewal_between_two_writes_does_not_repeat_the_first(tools, app):
    workflow = tools / "api/publish.yaml"
    run(workflow, app, subject="One", audience="All")
    workflow.write_text(workflow.read_text().replace("/api/drafts/${draft_id}/publish", "/api/echo"))
    app.trouble["POST /api/echo"] = "expire"
    report = run(workflow, app, subject="Two", audience="All")
    assert (report["session"], len(app.drafts), len(report["writes"])) == ("renewed", 2, 2)


def test_a_session_is_renewed_only_once(tools, app):
    run(tools / "api/add-item.yaml", app, name="a", count=1, note="x")
    app.trouble["POST /api/items"] = 401
    report = run(tools / "api/add-item.yaml", app, name="b", count=1, note="x", exit_code=1)
    assert (app.log.count("POST /api/session"), report["writes"]) == (2, [])


@pytest.mark.parametrize(("trouble", "outcomes"), [(500, ["unknown"]), ("drop", ["unknown"]), (422, [])])
def test_a_failed_write_is_not_sent_again(tools, app, trouble, outcomes):
    run(tools / "site/add-note.yaml", app, title="One")
    app.trouble["POST /notes"] = trouble
    report = run(tools / "site/add-note.yaml", app, title="Two", exit_code=1)
    assert (app.log.count("POST /notes"), [write["outcome"] for write in report["writes"]]) == (2, outcomes)


def test_an_interrupted_write_is_accounted_for(tools, app, monkeypatch):
    def interrupt(client, request, **options):
        if request.url.path == "/notes":
            raise KeyboardInterrupt
        return send(client, request, **options)

    send = httpx.Client.send
    monkeypatch.setattr(httpx.Client, "send", interrupt)
    report = run(tools / "site/add-note.yaml", app, title="One", exit_code=1)
    assert (report["failure"]["got"], report["writes"][0]["outcome"]) == ("an interrupt", "unknown")


def test_a_form_that_is_sent_back_to_its_page_has_failed(tools, app):
    app.trouble["POST /notes"] = "/notes/new"
    report = run(tools / "site/add-note.yaml", app, title="One", exit_code=1)
    assert report["failure"]["expected"] == "a redirect away from /notes/new"


def test_a_failure_names_the_step_the_expectation_and_the_writes_made(tools, app):
    workflow = tools / "api/publish.yaml"
    workflow.write_text(workflow.read_text().replace("/api/drafts/${draft_id}/publish", "/api/gone"))
    app.trouble["POST /api/gone"] = 404
    result = envbuild("run", workflow, "--url", app.url, "-p", "subject=a", "-p", "audience=b")
    assert result.stderr.splitlines()[:2] == [
        "error: step post_publish failed: expected status 200, got status 404",
        "already made: create_draft (POST /api/drafts)",
    ]
    assert (result.exit_code, json.loads(result.stdout)["result"]) == (1, {"error": "trouble"})


@pytest.mark.parametrize("route", ["GET /notes/new", "POST /notes", "POST /login"])
def test_nothing_is_sent_to_another_origin(tools, app, route):
    with Application() as other:
        app.trouble[route] = f"{other.url}/elsewhere"
        envbuild("run", tools / "site/add-note.yaml", "--url", app.url, "-p", "title=x")
    assert route in app.log
    assert other.log == []


def test_a_wrong_password_is_named_and_not_kept(tools, app, tmp_path, monkeypatch):
    monkeypatch.setenv("ENVBUILD_PASSWORD", "not-the-one")
    report = run(tools / "site/add-note.yaml", app, title="x", exit_code=1)
    assert (report["failure"]["step"], report["writes"]) == ("sign-in/post_login", [])
    assert not (tmp_path / "sessions").exists()


def test_credentials_come_from_a_named_variable_or_the_keyring(tools, app, monkeypatch):
    sign_in = tools / "site/sign-in.yaml"
    sign_in.write_text(sign_in.read_text().replace("ENVBUILD_USERNAME", "NOTEBOOK_USER"))
    monkeypatch.setenv("NOTEBOOK_USER", "bram")
    monkeypatch.delenv("ENVBUILD_PASSWORD")
    assert "set ENVBUILD_PASSWORD" in run(tools / "site/add-note.yaml", app, title="x", exit_code=2)
    assert app.log == []
    keyring.set_password(f"envbuild:{app.url}", "password", PASSWORD)
    run(tools / "site/add-note.yaml", app, title="x")
    assert app.notes[0]["by"] == "bram"


@pytest.mark.parametrize(
    ("raised", "message"),
    [
        pytest.param(keyring.errors.KeyringLocked(), "cannot read username: the system keyring is locked", id="locked"),
        pytest.param(keyring.errors.InitError(PASSWORD), "locked or out of order (InitError)", id="prompt-dismissed"),
        pytest.param(keyring.errors.NoKeyringError(), "needs username", id="none-installed"),
    ],
)
def test_a_keyring_that_cannot_be_read_stops_only_a_sign_in(tools, app, monkeypatch, raised, message):
    def refuse(service, username):
        raise raised

    monkeypatch.setattr(keyring.get_keyring(), "get_password", refuse)
    with monkeypatch.context() as unset:
        unset.delenv("ENVBUILD_USERNAME")
        said = run(tools / "site/add-note.yaml", app, title="x", exit_code=2)
    assert (message in said, "set ENVBUILD_USERNAME" in said, PASSWORD in said, app.log) == (True, True, False, [])
    run(tools / "site/sign-in.yaml", app)
    monkeypatch.delenv("ENVBUILD_USERNAME")
    assert run(tools / "site/add-note.yaml", app, title="x")["session"] == "reused"


def test_a_sign_in_can_be_run_by_itself(tools, app):
    assert run(tools / "site/sign-in.yaml", app)["session"] == "new"
    assert run(tools / "site/add-note.yaml", app, title="x")["session"] == "reused"


def test_a_one_time_code_is_asked_for_once(tools, guarded_app, monkeypatch):
    monkeypatch.setattr("secrets.randbelow", lambda limit: 382915)
    arguments = ["run", tools / "guarded/add-note.yaml", "--url", guarded_app.url, "-p", "title=x"]
    unanswered, wrong = envbuild(*arguments), envbuild(*arguments, input="000000\n")
    assert [json.loads(each.stdout)["failure"]["step"] for each in (unanswered, wrong)] == [
        "sign-in/post_two_factor"
    ] * 2
    first, second = envbuild(*arguments, input="482915\n"), envbuild(*arguments)
    assert (first.exit_code, "One-time code" in first.stderr) == (0, True)
    assert (second.exit_code, second.stderr, len(guarded_app.notes)) == (0, "", 2)


def test_a_dry_run_shows_the_requests_and_sends_none(tools, app, monkeypatch):
    monkeypatch.delenv("ENVBUILD_USERNAME")
    report = run(tools / "site/add-note.yaml", app, "--dry-run", title="Tea")
    assert app.log == []
    assert report["sign_in"][1]["form"]["password"] == "<ENVBUILD_PASSWORD>"
    assert report["requests"][1] == {
        "step": "post_note",
        "method": "POST",
        "url": f"{app.url}/notes",
        "writes": True,
        "form": {"csrf_token": "<csrf_token>", "title": "Tea", "text": ""},
    }


ECHO = """
version: 1
name: echo
sign_in: sign-in.yaml
parameters: {text: {}, extra: {type: integer, optional: true}}
steps:
- id: echo
  method: POST
  path: /api/echo/${text}/end
  query: {q: "${text}", extra: "${extra}", inner: {$json: ["${text}"]}}
  headers: {authorization: "Bearer ${access_token}", x-note: "${text}"}
  json: {whole: "${text}", part: "<${text}>", price: "$${text}", nested: {extra: "${extra}"}}
"""


def test_a_parameter_is_encoded_for_each_place_and_tokens_are_hidden(tools, app):
    (workflow := tools / "api/echo.yaml").write_text(ECHO)
    text = '../é?a=1&b="#" ${extra}'
    assert run(workflow, app, text=text)["result"] == {
        "segments": ["echo", text, "end"],
        "query": {"q": text, "inner": json.dumps([text], ensure_ascii=False)},
        "json": {"whole": text, "part": f"<{text}>", "price": "${text}"},
        "token": "[hidden]",
    }


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"text": ".."}, "text cannot go into a path"),
        ({"text": ""}, "text cannot go into a path"),
        ({"text": "a\r\nx-admin: 1"}, "text cannot go into the header x-note"),
        ({"text": "a", "extra": "1.5"}, "extra must be a whole number"),
        ({"txet": "a"}, "there is no parameter 'txet'; did you mean text?"),
        ({}, "no value is given for text"),
    ],
)
def test_bad_parameters_stop_the_run_before_it_sends(tools, app, given, message):
    (workflow := tools / "api/echo.yaml").write_text(ECHO)
    assert message in run(workflow, app, exit_code=2, **given)
    assert app.log == []


@pytest.mark.parametrize(
    "url", ["shop.test", "ftp://127.0.0.1", "http://a:hunter22@127.0.0.1", "http://127.0.0.1/shop"]
)
def test_the_url_must_be_an_origin(tools, url):
    result = envbuild("run", tools / "site/add-note.yaml", "--url", url, "-p", "title=x", "--dry-run")
    assert (result.exit_code, result.stderr.startswith("error: the URL")) == (2, True)
    assert "hunter22" not in result.output
