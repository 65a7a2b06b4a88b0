import json
import threading
from collections import Counter
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import envbuild
from envbuild.capture.read import read_capture
from envbuild.environments.verify.replay import replay
from tests.review.library import SESSION, THIN, Library, folder, learned, run
from tests.support.application import ORIGIN, Reply, route
from tests.support.collection import HELD, create
from tests.support.recorder import record

WORDPRESS = Path(__file__).parents[2] / "datasets" / "wordpress-review"


def scenario_for(environment, path, *options):
    assert run("suggest", environment, "-o", path, *options).exit_code == 0
    assert run("validate", path).exit_code == 0
    return json.loads(path.read_text())


def outcomes(environment, capture):
    return Counter(each.outcome for each in replay(environment, read_capture(capture).transactions))


@contextmanager
def serving(application):
    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            sent = self.rfile.read(int(self.headers.get("content-length", 0)))
            try:
                reply = application.handle(self.command, self.path, json.loads(sent or "null"), {})
            except AssertionError:
                reply = Reply(405, {"message": "not allowed"})
            except KeyError:
                reply = Reply(400, {"message": "title is required"})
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
    assert application.rows[: len(held)] == held
    first = tmp_path / "library.har"
    first.write_text(first.read_text().replace(ORIGIN, origin))
    after = envbuild.learn([first, tmp_path / "more.json"], tmp_path, "after").environments[0]
    rename, delete = ("PATCH /api/folders/<id>", {"title": "Oars"}), "DELETE /api/folders/<id>"
    calls = [create("Fish & Chips"), rename, delete, "GET /api/folders/<id>"]
    check = record(tmp_path / "check.har", Library(without_code), calls)
    assert outcomes(envbuild.load(thin), check) == {"withheld": 4}
    assert outcomes(after, check) == {"agree": 4}


def test_the_scenario_is_the_same_each_time_and_writes_only_to_its_own(library, tmp_path):
    steps = scenario_for(library, tmp_path / "a.json")["actions"]
    assert scenario_for(library, tmp_path / "b.json")["actions"] == steps
    changes = [each for each in steps if each["method"] in ("PATCH", "PUT", "DELETE")]
    assert {each["method"] for each in changes} == {"PATCH", "DELETE"}
    assert all("{saved:" in each["path"] for each in changes)
    assert any("&" in each.get("json", {}).get("title", "") for each in steps if each["method"] == "POST")


def test_a_key_that_the_body_repeats_follows_the_path(tmp_path):
    path, _ = learned(tmp_path, [*THIN, ("PATCH /api/folders/<id>", {"id": "<id>", "title": "Green Kettle"})])
    changes = [each for each in scenario_for(path, tmp_path / "next.json")["actions"] if each["method"] == "PATCH"]
    assert changes
    assert all(each["path"].endswith(each["json"]["id"]) for each in changes)


def test_a_call_that_redirects_is_left_out(tmp_path):
    class Redirecting(Library):
        @route("POST /api/folders")
        def create(self):
            return Reply(303, None, {"location": f"/api/folders/{super().create().body['id']}"})

    path, _ = learned(tmp_path, [create("Blue Kettle"), "GET /api/folders/17", "GET /api/folders"], Redirecting())
    assert {each["method"] for each in scenario_for(path, tmp_path / "next.json")["actions"]} == {"GET"}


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
    written = [
        each["path"] for each in scenario_for(path, tmp_path / "next.json")["actions"] if each["method"] == "PUT"
    ]
    assert written
    assert not any(key in each for key in keys for each in written)


def test_a_call_that_sends_a_credential_is_left_to_the_user(tmp_path):
    application = Library(lambda application, sent: {"id": application.count, "title": sent["title"]})
    calls = [create(title, password=f"Zq7-{number}wombat-4471") for number, title in enumerate(HELD[:2])]
    path, _ = learned(tmp_path, ["GET /api/folders", *calls, *SESSION[-1:]], application)
    assert {each["method"] for each in scenario_for(path, tmp_path / "next.json")["actions"]} == {"GET"}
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
    assert all([each["name"] for each in step["headers"]] == ["X-Token", "X-Key"] for step in scenario["actions"][2:])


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
