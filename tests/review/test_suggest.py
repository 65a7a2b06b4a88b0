import json
import threading
from collections import Counter
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

import envbuild
from envbuild.capture.read import read_capture
from envbuild.capture.scenario.parse import parse_scenario
from envbuild.capture.scenario.placeholders import Expansion
from envbuild.capture.scenario.prerequisites import lacking
from envbuild.capture.scenario.problems import StepFailed
from envbuild.capture.scenario.values import Values
from envbuild.environments.verify.replay import replay
from tests.review.library import SESSION, THIN, Library, folder, learned, run
from tests.support.application import ORIGIN, Refused, Reply, route
from tests.support.collection import CREATED, HELD, create, session
from tests.support.recorder import record

FORMAT_1 = Path(__file__).parents[1] / "compatibility" / "format_1" / "environments"
WORDPRESS = Path(__file__).parents[2] / "datasets" / "wordpress-review"


def scenario_for(environment, path, *options):
    assert run("suggest", environment, "-o", path, *options).exit_code == 0
    assert run("validate", path).exit_code == 0
    return json.loads(path.read_text())


def requests_for(environment, path):
    return [each for each in scenario_for(environment, path)["actions"] if each["action"] == "request"]


def rehearse(steps, application):
    """Play the steps without a browser, by the recorder's own rules. Returns the calls that were sent."""
    values, completed, sent = Values([], {}), set(), []
    for step in parse_scenario({"start_url": {"url": ORIGIN}, "actions": steps}).actions:
        with suppress(StepFailed):
            if not lacking(step, completed, values.saved):
                filled = Expansion(values.saved)
                sent.append((step.method, filled.url(step.path)))
                reply = handled(application, *sent[-1], filled.json(step.body))
                text = reply.encoded()[0].decode()
                has_text = any(each in text.lower() for each in step.expected_text or [""])
                if has_text and reply.status in (step.expected_status or [reply.status]):
                    step.save and values.save(step.step_id, step.save, text, allow_empty=False)
                    completed.add(step.step_id)
        step.step_id in completed or values.forget(step.save)
    return sent


def handled(application, method, target, body):
    try:
        return application.handle(method, target, body, {})
    except AssertionError:
        return Reply(405, {"message": "not allowed"})
    except KeyError:
        return Reply(400, {"message": "title is required"})


def outcomes(environment, capture):
    return Counter(each.outcome for each in replay(environment, read_capture(capture).transactions))


@contextmanager
def serving(application):
    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            sent = self.rfile.read(int(self.headers.get("content-length", 0)))
            reply = handled(application, self.command, self.path, json.loads(sent or "null"))
            body, media = reply.encoded()
            self.send_response(reply.status)
            self.send_header("content-type", media)
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_field_that_every_call_lacks_ranks_above_rare_cases(library):
    suggestions = json.loads(run("suggest", library, "--json").stdout)["suggestions"]
    subjects = [gap["subject"] for each in suggestions for gap in each["unlocks"]]
    assert subjects.index("folder.code") < subjects.index("folder.slug") < subjects.index("this")
    assert "a call that deletes a folder" in [each["record"] for each in suggestions]


def test_running_the_scenario_unlocks_what_was_withheld(tmp_path):
    def without_code(application, sent):
        return {name: value for name, value in folder(application, sent).items() if name != "code"}

    application = Library(without_code)
    thin, _ = learned(tmp_path, THIN, application)
    held = [dict(row) for row in application.rows]
    with serving(application) as origin:
        scenario_for(thin, tmp_path / "next.json", "--origin", origin)
        assert application.rows == held
        assert run("capture", tmp_path / "next.json", "-o", tmp_path / "more.json").exit_code == 0
    assert application.rows == held
    first = tmp_path / "library.har"
    first.write_text(first.read_text().replace(ORIGIN, origin))
    after = envbuild.learn([first, tmp_path / "more.json"], tmp_path, "after").environments[0]
    rename, delete = ("PATCH /api/folders/<id>", {"title": "Oars"}), "DELETE /api/folders/<id>"
    calls = [create("Fish & Chips"), rename, delete, "GET /api/folders/<id>"]
    check = record(tmp_path / "check.har", Library(without_code), calls)
    assert outcomes(envbuild.load(thin), check) == {"withheld": 4}
    assert outcomes(after, check) == {"agree": 4}


def test_the_scenario_is_the_same_each_time_and_writes_only_to_its_own(library, tmp_path):
    steps = requests_for(library, tmp_path / "a.json")
    assert requests_for(library, tmp_path / "b.json") == steps
    changes = [each for each in steps if each["method"] in ("PATCH", "PUT", "DELETE")]
    assert {each["method"] for each in changes} == {"PATCH", "DELETE"}
    assert all("{saved:" in each["path"] for each in changes)
    assert any("&" in each.get("json", {}).get("title", "") for each in steps if each["method"] == "POST")


class Refusing(Library):
    @route("POST /api/folders")
    def create(self):
        return Reply(409, self.rows[0]) if len(self.rows) == len(HELD) else super().create()


class FindingOne(Library):
    @route("POST /api/folders")
    def create(self):
        return Reply(201, self.rows[0]) if len(self.rows) == len(HELD) else super().create()


class AddressedOtherwise(Library):
    """The address with a new folder's id is that of an old one."""

    @route("GET /api/folders/{key}")
    def show(self, key):
        return dict(self.rows[0])


@pytest.mark.parametrize(
    ("application", "calls"),
    [(Refusing, SESSION), (FindingOne, SESSION), (AddressedOtherwise, SESSION), (AddressedOtherwise, THIN[:2])],
)
def test_no_write_follows_unless_the_entity_is_shown_to_be_its_own(tmp_path, application, calls):
    steps = requests_for(learned(tmp_path, calls)[0], tmp_path / "next.json")
    assert {"PATCH", "DELETE"} <= {each["method"] for each in steps}
    assert {method for method, _ in rehearse(steps, application())} == {"GET", "POST"}


def test_few_are_made_when_the_guessed_delete_does_not_work(tmp_path):
    class Keeping(Library):
        @route("DELETE /api/folders/{key}")
        def remove(self, key):
            return Reply(405, {"message": "not allowed"})

    path, application = learned(tmp_path, THIN)[0], Keeping()
    rehearse(requests_for(path, tmp_path / "next.json"), application)
    assert len(application.rows) == len(HELD) + 4
    assert "for folder, so some of those may stay" in run("suggest", path, "-o", tmp_path / "next.json").stdout


@pytest.mark.parametrize("answers", [True, False])
def test_an_entity_is_deleted_after_a_rename_moved_it_or_was_refused(tmp_path, answers):
    class ByTitle(Library):
        def __init__(self):
            super().__init__(lambda application, sent: {"title": sent["title"]}, held=["old-mill"], key="title")

        def refuse(self):
            title = self.body["title"]
            if not 0 < len(title) < 40 or {"title": title} in self.rows:
                raise Refused(422, {"message": "choose another title"})

        @route("POST /api/folders")
        def create(self):
            return self.refuse() or super().create()

        @route("PATCH /api/folders/{key}")
        def change(self, key):
            row = self.rows[self.rows.index(self.show(key))]
            row.update(self.refuse() or self.body)
            return dict(row) if answers else Reply(204)

    titles = [each.lower().replace(" ", "-") for each in CREATED]
    calls = session(titles, "title")
    for title in titles[:2]:
        calls += [(f"PATCH /api/folders/{title}", {"title": f"new-{title}"}), f"GET /api/folders/new-{title}"]
    calls += [f"DELETE /api/folders/{titles[2]}", "GET /api/folders"]
    application = ByTitle()
    sent = rehearse(requests_for(learned(tmp_path, calls, ByTitle())[0], tmp_path / "next.json"), application)
    assert "PATCH" in dict(sent)
    assert application.rows == [{"title": "old-mill"}]


def test_an_environment_without_tapes_is_scripted_from_its_examples(tmp_path):
    steps, application = requests_for(FORMAT_1 / "folders", tmp_path / "next.json"), Library()
    held = [dict(row) for row in application.rows]
    assert set(dict(rehearse(steps, application))) == {"GET", "POST", "PATCH", "DELETE"}
    assert application.rows == held


def test_it_says_when_it_creates_under_what_was_there(library, tmp_path):
    said = run("suggest", Path(__file__).parents[2] / "environments" / "gitea", "-o", tmp_path / "next.json").stdout
    assert "under an existing org, whose" in said
    assert "under an existing" not in run("suggest", library, "-o", tmp_path / "next.json").stdout


def test_a_key_that_the_body_repeats_follows_the_path(tmp_path):
    path, _ = learned(tmp_path, [*THIN, ("PATCH /api/folders/<id>", {"id": "<id>", "title": "Green Kettle"})])
    changes = [each for each in requests_for(path, tmp_path / "next.json") if each["method"] == "PATCH"]
    assert changes
    assert all(each["path"].endswith(each["json"]["id"]) for each in changes)


def test_a_call_that_redirects_is_left_out(tmp_path):
    class Redirecting(Library):
        @route("POST /api/folders")
        def create(self):
            return Reply(303, None, {"location": f"/api/folders/{super().create().body['id']}"})

    path, _ = learned(tmp_path, [create("Blue Kettle"), "GET /api/folders/17", "GET /api/folders"], Redirecting())
    assert {each["method"] for each in requests_for(path, tmp_path / "next.json")} == {"GET"}


def test_a_create_by_put_does_not_replace_what_was_recorded(tmp_path):
    class ByPut(Library):
        @route("PUT /api/folders/{key}")
        def put(self, key):
            self.rows.append({"id": key, **self.body})
            return Reply(201, dict(self.rows[-1]))

    keys = ["red-one", "blue-two", "green-three"]
    calls = [
        call
        for key in keys
        for call in ((f"PUT /api/folders/{key}", {"title": key.title()}), f"GET /api/folders/{key}")
    ]
    path, _ = learned(tmp_path, ["GET /api/folders", *calls, "GET /api/folders"], ByPut(held=[]))
    written = [each["path"] for each in requests_for(path, tmp_path / "next.json") if each["method"] == "PUT"]
    assert written
    assert not any(key in each for key in keys for each in written)


def test_a_call_that_sends_a_credential_is_left_to_the_user(tmp_path):
    application = Library(lambda application, sent: {"id": application.count, "title": sent["title"]})
    calls = [create(title, password=f"Zq7-{number}wombat-4471") for number, title in enumerate(HELD[:2])]
    path, _ = learned(tmp_path, ["GET /api/folders", *calls, *SESSION[-1:]], application)
    assert {each["method"] for each in requests_for(path, tmp_path / "next.json")} == {"GET"}
    assert "[by hand]" in run("suggest", path, "-o", tmp_path / "next.json").stdout


def test_credentials_come_from_a_scenario_or_the_environment(library, tmp_path):
    token = {"name": "X-Token", "value": {"source": "saved", "name": "token"}}
    save = [{"name": "token", "json_pointer": "/token", "secret": True}]
    opening = [
        {"step_id": "in", "action": "request", "method": "POST", "path": "/session", "save": save},
        {"step_id": "me", "action": "request", "method": "GET", "path": "/me", "headers": [token]},
    ]
    (tmp_path / "in.json").write_text(json.dumps({"start_url": {"url": "http://localhost:1/"}, "actions": opening}))
    scenario = scenario_for(library, tmp_path / "next.json", "--after", tmp_path / "in.json", "--header", "X-Key=KEY")
    assert scenario["actions"][:2] == opening
    assert [each["environment_variable"] for each in scenario["secrets"]] == ["KEY"]
    steps = [each for each in scenario["actions"][2:] if each["action"] == "request"]
    assert {tuple(each["name"] for each in step["headers"]) for step in steps} == {("X-Token", "X-Key")}


def test_a_credential_given_in_place_of_a_variable_is_not_repeated(library, tmp_path):
    result = run("suggest", library, "-o", tmp_path / "next.json", "--header", "Authorization=Bearer s3cr3t")
    assert result.exit_code == 2
    assert "s3cr3t" not in result.output


def test_the_walk_through_improves_wordpress(tmp_path):
    thin, more, check = (WORDPRESS / f"{name}.evidence.json" for name in ("thin", "more", "check"))
    before, after = (
        outcomes(envbuild.learn(captures, tmp_path, name).environments[0], check)
        for name, captures in (("before", [thin]), ("after", [thin, more]))
    )
    assert after["withheld"] < before["withheld"]
    assert after["wrong"] == 0
