"""Actions, settings, seeds, artifacts and page events, in a real browser."""

import base64
import hashlib
import json

from envbuild.capture.scenario.observed import digest
from envbuild.capture.scenario.parse import parse_scenario
from tests.scenario.building import (
    artifact,
    declare,
    error,
    events,
    goto,
    literal,
    on,
    pause,
    request,
    scenario,
    secret,
    shown,
    steps,
)

FORM = """
<form action=/sent>
  <label>Title <input name=title></label>
  <select name=colour data-testid=colour><option>red<option>teal</select>
  <input type=checkbox name=a id=a><input type=checkbox name=b id=b checked>
  <input type=hidden name=mouse id=mouse>
  <button type=button oncontextmenu="mouse.value += 'right'" ondblclick="mouse.value += ' double'">Mark</button>
  <button type=button>Mark all</button>
</form>"""
ARTIFACTS = ["screenshot", "dom", "accessibility", "url", "history", "storage"]


def test_every_action_locator_and_artifact(play, site):
    site.page("/form", FORM)
    site.page(
        "/sent", "<title>Sent</title><h1>Thanks</h1><script>localStorage.a = 'é'; localStorage.b = '\\ud800'</script>"
    )
    title = {"kind": "role", "role": "textbox", "name": "Title"}
    mark = {"kind": "role", "role": "button", "name": "Mark"}
    evidence = play(
        goto(f"{site.origin}/form?a=1#top", query=[{"name": "b c", "value": literal("d&e")}]),
        {"action": "fill", "locator": title, "value": literal("Tea & jam")},
        {"action": "select_option", "locator": {"kind": "test_id", "value": "colour"}, "value": literal("teal")},
        on("check", "#a"),
        on("uncheck", "input:visible >> nth=2"),
        {"action": "click", "locator": mark, "button": "right"},
        {"action": "click", "locator": mark, "click_count": 2},
        pause(),
        {"action": "press", "locator": title, "key": "Enter"},
        on("wait_for", "h1:text-is('Thanks')", state="visible"),
        capture={"after_each_step": ["url"], "at_end": ARTIFACTS},
    )
    assert error(evidence) is None
    assert site.requests("/sent")[0].target == "/sent?title=Tea+%26+jam&colour=teal&a=on&mouse=right+double"
    assert artifact(evidence, "url", 1)["value"] == {
        "url": f"{site.origin}/form?a=1&b+c=d%26e#top",
        "origin": site.origin,
        "query_parameter_names": ["a", "b c"],
        "redacted": False,
    }
    assert (steps(evidence)[0]["step_id"], steps(evidence)[0]["action"]) == ("scenario_start", "goto_start")
    assert artifact(evidence, "dom", 1) == {"state": "not_requested"}
    final = {name: artifact(evidence, name)["value"] for name in ARTIFACTS}
    assert base64.b64decode(final["screenshot"]["content"]).startswith(b"\x89PNG")
    assert "<h1>Thanks</h1>" in final["dom"]["text"]
    assert 'heading "Thanks"' in final["accessibility"]["text"]
    assert final["history"]["entries"][final["history"]["current_index"]]["title"] == "Sent"
    assert {entry["name"]: entry["value_sha256"] for entry in final["storage"]["local_storage"]} == {
        "a": hashlib.sha256("é".encode()).hexdigest(),
        "b": hashlib.sha256(b"\xff\x00\xd8").hexdigest(),
    }
    assert evidence["normalized_result"]["completeness"]["equality_eligible"]


def test_a_failed_step_cancels_the_rest_and_new_evidence_carries_the_parsed_steps(play, site):
    actions = [on("click", "#absent", timeout_ms=50), request("POST /api/never", json=None)]
    evidence = play(*actions, capture={"at_end": ["dom"]})
    assert [step["status"] for step in steps(evidence)] == ["completed", "failed", "cancelled"]
    assert error(evidence) == "timed out after 50 ms waiting for #absent"
    assert "Home" in artifact(evidence, "dom", 1)["value"]["text"]
    assert not site.requests("/api")
    assert not evidence["normalized_result"]["completeness"]["equality_eligible"]

    parameters = evidence["parameters"]
    assert parameters.pop("scenario_sha256") == digest(parameters)
    assert parameters["actions"][1] == {"step_id": "s2", **actions[1], "query": [], "headers": [], "save": []}
    assert "command_timeout_ms" not in parameters
    assert parse_scenario(parameters) == parse_scenario(scenario(site.origin, *actions, capture={"at_end": ["dom"]}))


def test_settings_and_seeds_are_in_place_before_the_first_script_and_seeded_once(play, site):
    site.page(
        "/",
        """<body><script>
        const seen = [localStorage.user, sessionStorage.tab, Object.keys(sessionStorage).length, innerWidth,
            devicePixelRatio, navigator.language, Intl.DateTimeFormat().resolvedOptions().timeZone,
            matchMedia('(prefers-color-scheme: dark)').matches, matchMedia('(prefers-reduced-motion)').matches];
        localStorage.user = ''; sessionStorage.clear();
        navigator.serviceWorker.register('/worker.js')
            .then(() => fetch('/seen', {method: 'POST', body: JSON.stringify(seen)}))
            .then(() => document.body.id = 'done');
        </script>""",
    )
    flags = {"http_only": True, "secure": False, "same_site": "Lax"}
    evidence = play(
        shown("#done"),
        goto(site.origin),
        shown("#done"),
        secrets=declare("sid"),
        environ={"SID": "c00kie-value"},
        environment={
            "viewport": {"width": 500, "device_scale_factor": 2},
            "locale": "de-DE",
            "timezone": "Asia/Tokyo",
            "color_scheme": "dark",
        },
        storage={
            "cookies": [{"name": "sid", "value": secret("sid"), "destination": {"url": site.origin}, **flags}],
            "local_storage": [{"origin": site.origin, "entries": [{"name": "user", "value": literal("ada")}]}],
            "session_storage": [{"origin": site.origin, "entries": [{"name": "tab", "value": literal("one")}]}],
        },
        capture={"at_end": ["storage", "screenshot"]},
    )
    assert error(evidence) is None
    first, second = (json.loads(each.body) for each in site.requests("/seen"))
    assert first == ["ada", "one", 1, 500, 2, "de-DE", "Asia/Tokyo", True, True]
    assert second[:3] == ["", None, 0]
    assert site.received[0].headers["Cookie"] == "sid=c00kie-value"
    assert not site.requests("/worker.js")
    (cookie,) = artifact(evidence, "storage")["value"]["cookies"]
    assert (cookie["value_state"], cookie["value_sha256"], cookie["http_only"]) == ("redacted-secret", None, True)
    assert artifact(evidence, "screenshot")["state"] == "missing"


def test_page_events_are_recorded_for_the_page_and_its_popups(play, site):
    site.answer("GET /report", b"a,b", headers={"Content-Disposition": "attachment; filename=report.csv"})
    site.answer("GET /worker.js", "postMessage(1)", media_type="text/javascript")
    site.page("/popup", "<script>fetch('/api/popup').then(() => { console.log('popup'); opener.step() })</script>")
    site.page(
        "/",
        """<iframe name=inner src=/frame></iframe><a href=/report>Get</a>
        <button onclick="confirm('Stay?') || window.open('/popup')">Open</button>
        <script>
        let left = 3;
        function step() { if (!--left) document.body.id = 'done' }
        new Worker('/worker.js').onmessage = step;
        new WebSocket(location.origin.replace('http', 'ws') + '/socket').onmessage = step;
        throw new Error('broken');
        </script>""",
    )
    families = ["console", "page-errors", "network", "websockets", "frames", "workers", "popups", "downloads"]
    evidence = play(on("click", "button"), shown("#done"), on("click", "a"), pause(300), capture={"events": families})
    assert error(evidence) is None
    assert "popup" in [event["text"] for event in events(evidence, "console")]
    assert [event["message"] for event in events(evidence, "page-error")] == ["broken"]
    assert [event["suggested_filename"] for event in events(evidence, "download-cancelled")] == ["report.csv"]
    assert "inner" in [event["name"] for event in events(evidence, "frame-navigated")]
    assert [event["payload_text"] for event in events(evidence, "websocket-frame-received")] == ["hello"]
    assert len(events(evidence, "popup-opened", "worker-created", "websocket-opened")) == 3
    requested = [event["url"]["url"].removeprefix(site.origin) for event in events(evidence, "request")]
    assert (requested.count("/popup"), requested.count("/api/popup")) == (1, 1)
    assert evidence["normalized_result"]["completeness"]["missing_sections"] == ["events"]
    assert all(word in " ".join(evidence["limitations"]) for word in ("popup", "dialog"))
