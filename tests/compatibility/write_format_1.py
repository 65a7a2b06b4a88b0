"""Wrote `format_1/`: what release 0.1 stores, and what it answers. The files are never written by later code.

Run it from a checkout of f658a0f, whose test applications it uses: `PYTHONPATH=. python THIS_FILE FOLDER`.
"""

import html
import json
import os
import shutil
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from envbuild.environments.server.journal import Journal
from envbuild.environments.server.sandboxes import Sandboxes

import envbuild
from envbuild.capture.read import read_capture
from envbuild.capture.scenario.parse import parse_scenario
from envbuild.capture.scenario.run import run_scenario
from tests.learn import test_forms as forms
from tests.learn import test_life_cycle as chores
from tests.learn import test_lists as lists
from tests.scenario.building import EVERYTHING, declare, header, request, save, scenario, secret
from tests.support import collection, tracker
from tests.support.application import Reply, route, slugify
from tests.support.recorder import Call, record, remember
from tests.workflows.application import PASSWORD, USER, Application
from tests.workflows.commands import distill, run
from tests.workflows.recordings import record_api, record_notebook

OVERRIDES = """\
envbuild: 1
types:
  label: badge
fields:
  ticket.subject:
    - rule: "{text(body.subject, 'trim')}"
      in: create
ignore:
  - utm_source
"""


class Site(tracker.Tracker):
    @route("GET /about")
    def about(self):
        return "<h1>About</h1>" + "<p>Boats, and what they need.</p>\n" * 70

    @route("GET /logo.png")
    def logo(self):
        return Reply(200, b"\x89PNG\r\n\x1a\n" + bytes(range(64)), {"content-type": "image/png"})

    @route("GET /version")
    def version(self):
        return {"version": "4.2"}


def spelled(application, sent):
    title, key = sent["title"], application.token(12)
    derived = {"slug": slugify(title), "html": f"<p>{html.escape(title, quote=False)}</p>\n"}
    return {"id": key, **sent, **derived, "url": f"/f/{key}/{slugify(title)}", "created": application.stamp()}


def books(*queries):
    return [f"GET /v1/books?{each}" for each in queries]


# Each example's application, the calls that are recorded, and the calls that are asked of its environment.
EXAMPLES = {
    "tracker": (
        Site(),
        [*tracker.LOOK, "GET /about", "GET /logo.png", "GET /version", *tracker.BUILD, *tracker.CHANGE, *tracker.FAIL],
        [
            "GET /about", "GET /logo.png", "GET /version", "GET /projects?utm_source=mail", "GET /projects?sort=name",
            ("POST /projects", {"name": "Quay"}), ("POST /projects", {"name": "Quay"}), ("POST /projects", {}),
            ("POST /projects/4/tickets", tracker.ticket("  Mend nets ", "chidi", [1, 3])),
            ("POST /projects/4/tickets", tracker.ticket("Tar", "zed")), ("PATCH /projects/4", {"name": "Pier"}),
            "PUT /projects/4/tickets/1/labels/2", "DELETE /projects/4/tickets/1/labels/3", "DELETE /labels/1",
            "GET /projects/4/tickets", "DELETE /projects/2", "GET /projects/2", "GET /projects", "GET /tickets",
        ],
    ),
    "chores": (
        chores.Chores(),
        chores.RECORDED,
        [
            ("PUT /tasks/44", {"summary": "Post parcels"}), ("PATCH /tasks/43", {"priority": 1}), "DELETE /tasks/44",
            *chores.LISTS, "POST /tasks/44/restore", *["POST /tasks/45/complete"] * 2, chores.batch("Darn", "Dust"),
            ("POST /tasks/prioritise", {"ids": [41, 45], "priority": 2}), ("POST /tasks/purge", {"ids": [42]}),
            "GET /tasks", ("PUT /settings/mode", {"value": "calm"}), "GET /settings", *chores.export("pdf", 4),
        ],
    ),
    "library": (
        lists.Library(),
        [*books("", "genre=novel", "genre=travel", "state=all", "search=roads", "search=night", "ordering=title"),
         *books("ordering=-pages", "min_pages=310", "min_pages=150", "fields=id,title", "fields=id,pages"),
         *lists.WRITES, "GET /v1/books"],
        [("POST /v1/books", lists.NEW), *books("genre=poetry", "search=river", "ordering=-title&genre=novel"),
         *books("min_pages=264", "fields=id,genre", "shelf=3")],
    ),
    "cursors": (
        lists.ByCursor(),
        [*books("", lists.NEXT, lists.NEXT, "limit=6", f"limit=6&{lists.NEXT}"), *lists.WRITES, "GET /v1/books"],
        [("POST /v1/books", lists.NEW), *books("limit=5", *[f"limit=5&{lists.NEXT}"] * 2)],
    ),
    "pages": (
        lists.ByPage(),
        [*books("", "page=2", "page=3", "per_page=3&page=2", "per_page=50"), *lists.WRITES, "GET /v1/books"],
        [("POST /v1/books", lists.NEW), *books("page=3", "per_page=5&page=2", "page=9")],
    ),
    "cookbook": (
        forms.Cookbook("/r/{id}-{slug}?saved=1"),
        forms.recorded("form"),
        [forms.form("new", name="Corn Chowder", serves=11, public="on"), forms.form("63/edit", serves=20),
         forms.form("61/delete"), "GET /api/recipes"],
    ),
    "folders": (
        collection.Folders(spelled),
        collection.session([*collection.CREATED, "Salt & Pepper", "Ann's Desk"]),
        [*map(collection.create, ["Lamp Oil", "Oil & Wick's End", "Why (Not)?", "Crème"]), "GET /api/folders/<id>"],
    ),
}  # fmt: skip


def answers(sandbox, calls):
    saved = {}
    for written in calls:
        call = Call.of(written).filled(saved)
        (method, target), (body, headers) = call.line.split(" ", 1), call.encoded()
        answer = sandbox.handle(envbuild.Request(method, target, tuple(headers.items()), body))
        remember(saved, answer.json() if answer.body[:1] == b"{" else None)
        sent = {"method": method, "target": target, "headers": headers, "body": body.decode()}
        got = {"status": answer.status, "headers": answer.headers, "body": answer.body.decode("latin-1")}
        yield {"request": sent, "answer": got}


def write_lines(path, entries):
    path.write_text("".join(json.dumps(entry) + "\n" for entry in entries))


def write_environments(folder, scratch):
    (folder / "environments/tracker").mkdir(parents=True)
    (folder / "environments/tracker/overrides.yaml").write_text(OVERRIDES)
    for name, (application, recorded, asked) in EXAMPLES.items():
        envbuild.learn([record(scratch / f"{name}.har", application, recorded)], folder / "environments", name)
        sandbox = envbuild.load(folder / "environments" / name).sandbox()
        write_lines(folder / f"answers/{name}.jsonl", answers(sandbox, asked))


def write_states(folder, scratch):
    sandboxes = Sandboxes(envbuild.load(folder / "environments/tracker").sandbox())
    later = [("POST /projects", {"name": "Yard"}), "GET /projects", "GET /labels", "GET /projects/4/tickets"]
    with closing(Journal(scratch / "journal.jsonl", sandboxes)):
        list(answers(sandboxes.default, EXAMPLES["tracker"][2]))
        (folder / "state.json").write_text(json.dumps(sandboxes.default.state()) + "\n")
        sandboxes.get("loaded").load_state(sandboxes.default.state())
        sandboxes.get("loaded").call("PATCH", "/projects/4", json={"name": "Jetty"})
        shutil.copyfile(scratch / "journal.jsonl", folder / "journal.jsonl")
        for name, sandbox in sandboxes.held.items():
            write_lines(folder / f"answers/journal-{name or 'default'}.jsonl", answers(sandbox, later))


def write_evidence(folder):
    bearer = [header("Authorization", {"source": "secret", "secret_id": "token"}, prefix="Bearer ")]
    with Application() as app:
        app.tokens.add(token := os.urandom(16).hex())
        os.environ["TOKEN"] = token
        actions = [
            request("GET /api/items", headers=bearer),
            request("POST /api/items", headers=bearer, json={"name": "Cleat", "count": 3}, save=[save("item", "/id")]),
            request("GET /api/items/{saved:item}", headers=bearer),
            request("POST /api/items", headers=bearer, json={"name": "Fender", "count": 8}),
            request("GET /api/items", query=[{"name": "key", "value": secret("token")}], headers=bearer),
        ]
        settings = {"secrets": declare("token"), "capture": EVERYTHING, "start_url": {"url": f"{app.url}/api/items"}}
        evidence = run_scenario(parse_scenario(scenario(app.url, *actions, **settings)))
    (folder / "items.evidence.json").write_text(json.dumps(evidence) + "\n")
    calls = [
        [each.step, each.method, each.path, each.query, each.status, each.request_body.data, each.response_body.data]
        for each in read_capture(folder / "items.evidence.json").transactions
    ]
    write_lines(folder / "answers/evidence.jsonl", calls)


def write_workflows(folder, scratch):
    os.environ.update(ENVBUILD_USERNAME=USER, ENVBUILD_EMAIL=f"{USER}@example.com", ENVBUILD_PASSWORD=PASSWORD)
    os.environ["ENVBUILD_SESSIONS"] = str(scratch / "sessions")
    runs = []
    for record_task, goal, file, parameters in [
        (record_notebook, "POST /notes", "site/add-note.yaml", {"title": "Nets & ropes", "text": "a+b"}),
        (record_api, "POST /api/items", "api/add-item.yaml", {"name": "Cleat", "count": 7, "note": "no"}),
    ]:
        with Application() as app:
            workflow = distill(record_task(app, scratch / "task.har"), goal, folder / "workflows" / file)
        with Application() as app:
            report = run(workflow, app, **parameters)
            runs.append({"file": file, "parameters": parameters, "report": report, "calls": app.log})
    write_lines(folder / "answers/workflows.jsonl", runs)


if __name__ == "__main__":
    output = Path(sys.argv[1])
    (output / "answers").mkdir(parents=True)
    with tempfile.TemporaryDirectory() as temporary:
        write_environments(output, Path(temporary))
        write_states(output, Path(temporary))
        write_workflows(output, Path(temporary))
    write_evidence(output)
