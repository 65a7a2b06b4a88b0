"""A real browser: as the recorder of what is distilled, and as a workflow's fallback."""

import json

import keyring
import pytest

from tests.workflows.application import USER, Application
from tests.workflows.commands import distill, envbuild, run


def scenario(url, title):
    def fill(name, value):
        locator = {"kind": "css", "selector": f"[name={name}]"}
        return {"step_id": name, "action": "fill", "timeout_ms": 20000, "locator": locator, "value": value}

    def press(step, selector):
        return {
            "step_id": step,
            "action": "click",
            "timeout_ms": 20000,
            "locator": {"kind": "css", "selector": selector},
        }

    heading = {"kind": "css", "selector": "h1"}
    return {
        "start_url": {"url": f"{url}/login"},
        "secrets": [{"secret_id": "password", "environment_variable": "ENVBUILD_PASSWORD"}],
        "actions": [
            fill("username", {"source": "literal", "value": USER}),
            fill("password", {"source": "secret", "secret_id": "password"}),
            press("sign_in", "button"),
            press("new", "a"),
            fill("title", {"source": "literal", "value": title}),
            press("save", "button"),
            {"step_id": "saved", "action": "wait_for", "locator": heading, "state": "visible", "timeout_ms": 20000},
        ],
        "capture": {"network": {"request_body": True, "response_body": True}},
    }


@pytest.fixture
def with_fallback(tools):
    (tools / "site/add-note.json").write_text(json.dumps(scenario("http://127.0.0.1:1", "${title}")))
    workflow = tools / "site/add-note.yaml"
    workflow.write_text(workflow.read_text() + "fallback: add-note.json\n")
    return workflow


def test_evidence_without_header_values_is_distilled(app, tmp_path):
    with Application() as recorded:
        result = envbuild("capture", json.dumps(scenario(recorded.url, "Tide times")), "-o", tmp_path / "visit.json")
    assert result.exit_code == 0, result.output
    run(distill(tmp_path / "visit.json", "POST /notes", tmp_path / "add.yaml"), app, title="Fresh")
    assert app.notes == [{"title": "Fresh", "text": "", "by": USER}]


def test_the_browser_does_what_direct_requests_cannot(with_fallback, app):
    app.needs_script = True
    report = run(with_fallback, app, title='By "browser"')
    assert app.notes == [{"title": 'By "browser"', "text": "", "by": USER}]
    assert (report["fallback"]["because"]["got"], report["location"]) == ("status 422", f"{app.url}/notes/1")


def test_the_fallback_is_not_used_once_a_write_may_have_gone_through(with_fallback, app):
    app.trouble["POST /notes"] = 502
    report = run(with_fallback, app, title="x", exit_code=1)
    assert (list(report["fallback"]), app.log.count("POST /login")) == (["not_used"], 1)


def test_the_fallback_may_not_open_another_origin(with_fallback, app):
    with Application() as other:
        leaving = scenario("http://127.0.0.1:1", "x")
        leaving["actions"] = [
            {"step_id": "go", "action": "goto", "destination": {"url": other.url}, "wait_until": "load"}
        ]
        with_fallback.with_suffix(".json").write_text(json.dumps(leaving))
        app.needs_script = True
        assert "outside" in run(with_fallback, app, title="x", exit_code=1)["fallback"]["not_used"]
    assert other.log == []


def test_the_fallback_says_that_the_keyring_is_locked(with_fallback, app, monkeypatch):
    def refuse(service, username):
        raise keyring.errors.KeyringLocked

    run(with_fallback.with_name("sign-in.yaml"), app)
    monkeypatch.delenv("ENVBUILD_PASSWORD")
    monkeypatch.setattr(keyring.get_keyring(), "get_password", refuse)
    app.needs_script = True
    assert "keyring is locked; unlock" in run(with_fallback, app, title="x", exit_code=1)["fallback"]["not_used"]


def test_a_missing_fallback_is_reported_before_anything_is_sent(with_fallback, app):
    with_fallback.with_suffix(".json").unlink()
    assert "cannot read the fallback" in run(with_fallback, app, title="x", exit_code=2)
    assert app.log == []
