import httpx
import pytest
import yaml
from click.testing import CliRunner

import envbuild
from envbuild.cli import main
from envbuild.environments.engine.calls import decode_call
from envbuild.environments.engine.recordings import Recording, call_key
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.engine.state import load_state
from envbuild.environments.model import Model
from envbuild.environments.storage.writer import save
from envbuild.serving.http.journal import Journal
from envbuild.serving.http.sandboxes import Sandboxes
from envbuild.testing import Transport
from envbuild.wire import NO_BODY
from tests.serving.notes import MODEL, ORIGIN
from tests.serving.processes import serving

GUESSED, WITHHELD = "x-envbuild-guessed", "x-envbuild-withheld"
RIVALS = {"rule": "{agreed(length(body.title), 4)}"}
UNUSUAL = {"title": "Milk", "colour": "red"}


def notes(score=RIVALS, complete=True, **members):
    """The notes, with a score in each. `members` are laid over the operations that they name."""
    data = yaml.safe_load(MODEL)
    data["types"]["note"]["views"]["item"]["score"] = "{score}"
    data["types"]["folder"]["views"] = {"ticket": "{token('uuid4')}"}
    data["operations"][1]["effects"][0]["set"]["score"] = score
    data["operations"] = [each | members.get(each["name"], {}) for each in data["operations"]]
    model = Model.model_validate(data | {"templates": {"note": "<p>{{title}}: {{score}}</p>"}})
    fields = [
        {"id": n, "title": title, "done": False, "score": 7, "folder": 1} for n, title in ((1, "Tea"), (2, "Jam"))
    ]
    entities = {"folder": [{"id": 1, "fields": {"id": 1}}], "note": [{"id": 1 + f["id"], "fields": f} for f in fields]}
    state = {"entities": entities, "complete": {"note": [[]] * complete}, "counters": {"note.id": 3}}
    key = call_key(decode_call("GET", "/stats", (), (), NO_BODY), ["stats"])
    stats = Recording(key, "GET /stats", 200, (), lambda: b'{"notes":2}', "a.har#1", depends=["note"])
    return Environment(model, load_state(state, model), [stats])


def create(sandbox, title="Bread", **more):
    return sandbox.call("POST", "/notes", json={"title": title, **more})


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        pytest.param(RIVALS, 7, id="first-of-close-rivals"),
        pytest.param({"rule": "{agreed(unknown, 3)}"}, 3, id="first-rival-that-is-known"),
        pytest.param({"rule": "{unknown if body.title != 'Tea' else 5}"}, 5, id="the-recorded-branch"),
        pytest.param({"rule": "{1 if agreed(true, false) else 2}"}, 1, id="open-condition"),
        pytest.param(
            {"rule": "{unknown}", "rivals": ["{oops(", "{find('note', 'id', 9)}", 6 * "1"]}, "111111", id="lost"
        ),
        pytest.param({"rule": "{unknown}"}, 7, id="usual-value"),
        pytest.param({"rule": "{slug(body.title, 'django; unseen=ampersand')}"}, "up-go", id="unseen-in-a-slug"),
    ],
)
def test_a_withheld_field_gets_its_best_candidate_and_is_named_in_every_read(rule, expected):
    environment = notes(rule)
    assert create(environment.sandbox(), "Up & Go").withheld == ("/score",)

    sandbox = environment.sandbox(guess=True)
    for answer in (create(sandbox, "Up & Go"), sandbox.call("GET", "/notes/3"), sandbox.call("GET", "/notes/3")):
        assert (answer.json()["score"], answer.header(GUESSED)) == (expected, "/score")
        assert (answer.withheld, answer.header(WITHHELD)) == ((), None)
    assert sandbox.call("PATCH", "/notes/3", json={"done": True}).header(GUESSED) == "/score"
    assert sandbox.call("GET", "/notes").header(GUESSED) == "/2/score"
    assert sandbox.requests()[-1]["guessed"] == ["/2/score"]


def test_what_needs_no_guess_is_as_without_the_switch():
    drawn = {"reply": {"status": 200, "body": {"ticket": "{view(folder if agreed(true, false) else null, 'ticket')}"}}}
    environment = notes(get_note_score=drawn, update_note={"reply": {"status": 200, "body": "{token('uuid4')}"}})
    plain, guessing = environment.sandbox(), environment.sandbox(guess=True)
    for sandbox in (plain, guessing):
        create(sandbox)
        sandbox.call("GET", "/notes/1/score")

    for method, target, body in [
        ("POST", "/notes", {"title": "Milk"}),
        ("POST", "/notes", {"title": ""}),
        ("PATCH", "/notes/1", {"done": True}),
        ("DELETE", "/notes/2", {}),
        ("GET", "/notes?done=true", {}),
        ("GET", "/notes/2", {}),
        ("POST", "/notes/1/share", {}),
        ("GET", "/nowhere", {}),
    ]:
        assert guessing.call(method, target, json=body) == plain.call(method, target, json=body), target


SUSPECTED = {"guards": [{"name": "taken", "when": "{holder('note', 'title', body.title)}", "suspected": True}]}
OPEN_ORDER = {"listing": {"order": ["title", "#"]}}


@pytest.mark.parametrize(
    ("changes", "call", "status", "shown"),
    [
        pytest.param({"create_note": SUSPECTED}, ("POST", "/notes", {"title": "Tea"}), 201, b'"id":3', id="guard"),
        pytest.param({}, ("POST", "/notes", UNUSUAL), 201, b"Milk", id="new-input"),
        pytest.param({}, ("PATCH", "/notes/1", {"score": 99}), 200, b'"score":99', id="input-named-like-a-field"),
        pytest.param({}, ("POST", "/notes", {"title": 55}), 201, b'"title":55', id="new-kind-of-value"),
        pytest.param({"complete": False}, ("GET", "/notes", {}), 200, b"Jam", id="incomplete-list"),
        pytest.param({"complete": False}, ("GET", "/notes?done=true", {}), 200, b"[]", id="incomplete-filter"),
        pytest.param({"complete": False}, ("GET", "/notes/0", {}), 404, b"not found", id="unlisted-entity"),
        pytest.param({"list_notes": OPEN_ORDER}, ("GET", "/notes", {}), 200, b'[{"id":2', id="open-order"),
        pytest.param({}, ("GET", "/notes?title=Jam", {}), 200, b'[{"id":2', id="new-filter"),
        pytest.param({"get_note": {"withheld": "why"}}, ("GET", "/notes/1", {}), 200, b"Tea", id="operation"),
    ],
)
def test_a_withheld_call_gets_its_best_candidate(changes, call, status, shown):
    environment, (method, target, body) = notes(**changes), call
    refused = environment.sandbox().call(method, target, json=body)
    answer = environment.sandbox(guess=True).call(method, target, json=body)

    assert (refused.status, answer.status, answer.header(GUESSED)) == (501, status, "/*")
    assert shown in answer.body
    assert answer.header("x-envbuild-guessed-because") == refused.json()["reason"]


def test_a_refusal_whose_answer_is_not_known_has_no_candidate():
    guards = [{"name": "odd", "when": "{body.title == 'Tea'}", "withheld": "it was refused"}]
    sandbox = notes(create_note={"guards": guards}).sandbox(guess=True)
    before = sandbox.state()

    assert create(sandbox, "Tea").status == 501
    assert sandbox.state() == before


def test_an_operation_that_a_reviewer_withholds_is_not_guessed():
    assert create(notes(create_note={"withheld": "it is wrong", "corrected": True}).sandbox(guess=True)).status == 501


def test_a_guess_does_not_let_a_stranger_in():
    assert notes().sandbox(guess=True, auth=True).call("POST", "/notes", json=UNUSUAL).status == 401


def test_a_stale_recording_is_a_guess():
    sandbox = notes().sandbox(guess=True)
    assert sandbox.call("GET", "/stats").header(GUESSED) is None
    create(sandbox, "Milk")

    answer = sandbox.call("GET", "/stats")
    assert (answer.source, answer.json(), answer.header(GUESSED)) == ("recording", {"notes": 2}, "/*")


@pytest.mark.parametrize(
    ("write", "named"),
    [
        pytest.param(("POST", "/notes"), {"/notes/3": "/*", "/notes": "/*", "/notes/1": None}, id="create"),
        pytest.param(
            ("PATCH", "/notes/1"), {"/notes/1": "/title", "/notes": "/0/title", "/notes/2": None}, id="update"
        ),
        pytest.param(("DELETE", "/notes/1"), {"/notes/1": "/*", "/notes": "/*", "/notes/2": None}, id="delete"),
    ],
)
@pytest.mark.parametrize("complete", [True, False])
def test_what_follows_from_a_guessed_write_is_named_also_in_a_saved_state(write, named, complete):
    environment = notes(complete=complete)
    sandbox, copy = environment.sandbox(guess=True), environment.sandbox(guess=True)
    assert sandbox.call(*write, json=UNUSUAL).status < 300
    copy.load_state(sandbox.state())

    named = named if complete else named | {"/notes": "/*"}
    for each in (sandbox, copy):
        assert {target: each.call("GET", target).header(GUESSED) for target in named} == named


def test_a_sure_write_or_a_reset_ends_a_guess():
    sandbox = notes().sandbox(guess=True)
    sandbox.call("PATCH", "/notes/1", json=UNUSUAL)
    assert sandbox.call("PATCH", "/notes/1", json={"title": "Milk"}).header(GUESSED) is None
    assert sandbox.call("GET", "/notes/1").header(GUESSED) is None

    create(sandbox)
    sandbox.reset()
    assert create(sandbox, "Milk").header(GUESSED) is None


def test_strict_refuses_only_what_has_no_candidate():
    assert create(notes().sandbox(guess=True, strict=True)).header(GUESSED) == "/score"

    corrected = notes({"rule": "{unknown}", "corrected": True, "rivals": ["{3}"]})
    assert create(corrected.sandbox(guess=True)).withheld == ("/score",)
    sandbox = corrected.sandbox(guess=True, strict=True)
    assert create(sandbox) == create(corrected.sandbox(strict=True))
    assert create(sandbox, colour="red").status == 501
    assert sandbox.changes()["created"] == []


@pytest.mark.parametrize("body", [{"title": "Bread"}, UNUSUAL])
def test_a_retry_is_told_of_the_guess(body):
    environment = notes()
    environment.model.http.retry_keys = {"idempotency-key": True}
    sandbox = environment.sandbox(guess=True)
    first, second = (sandbox.call("POST", "/notes", json=body, headers={"idempotency-key": "k"}) for _ in range(2))

    assert first.header(GUESSED)
    assert second == first


def test_the_tag_of_a_guessed_answer_holds():
    sandbox = notes({"rule": "{unknown}"}, get_note={"headers": {"etag": '"*"'}}).sandbox(guess=True)
    create(sandbox)
    tag = sandbox.call("GET", "/notes/3").header("etag")

    assert sandbox.call("GET", "/notes/3", headers={"if-none-match": tag}).status == 304
    assert sandbox.call("PATCH", "/notes/3", json={"done": True}, headers={"if-match": tag}).status == 200


def test_a_page_shows_a_guess_as_text():
    page = {"status": 200, "headers": {"content-type": "text/html"}, "body": "{view(this, 'item')}"}
    environment = notes({"rule": "{agreed(body.title, 1)}"}, get_note={"reply": page | {"page": {"template": "note"}}})
    sandbox = environment.sandbox(guess=True)
    create(sandbox, "<b>")

    answer = sandbox.call("GET", "/notes/3")
    assert (answer.body, answer.header(GUESSED)) == (b"<p>&lt;b&gt;: &lt;b&gt;</p>", "/score")


def test_named_sandboxes_guess_too():
    with httpx.Client(transport=Transport(notes().sandbox(guess=True)), base_url=ORIGIN) as client:
        assert client.post("/notes", json=UNUSUAL, headers={"x-envbuild-sandbox": "a"}).headers[GUESSED] == "/*"


def test_a_kept_state_keeps_its_guesses_and_is_not_served_as_sure(tmp_path):
    save(notes(), tmp_path / "notes", {})
    sandbox = envbuild.load(tmp_path / "notes").sandbox(guess=True)
    journal = Journal(tmp_path / "state", Sandboxes(sandbox))
    create(sandbox)
    journal.close()
    options = [str(tmp_path / "notes"), "--state", str(tmp_path / "state")]

    with serving(*options, "--guess") as (_, url):
        assert httpx.get(f"{url}/notes/3", trust_env=False).headers[GUESSED] == "/score"
    result = CliRunner().invoke(main, ["serve", *options, "--port", "0"])
    assert (result.exit_code, "it holds guesses" in result.stderr) == (2, True)


def test_a_list_inside_another_answer_is_named_after_a_guessed_delete():
    data = yaml.safe_load(MODEL)
    held = {"kind": "link", "link": "note", "many": True, "computed": {"rule": "{related('note', 'folder')}"}}
    data["types"]["folder"]["fields"]["notes"] = held
    data["types"]["note"]["views"]["item"]["beside"] = "{get(folder.notes, 'title')}"
    model = Model.model_validate(data)
    environment = Environment(model, load_state(notes().sandbox().state(), model))
    sandbox, copy, sure = (environment.sandbox(guess=True) for _ in range(3))
    assert sandbox.call("DELETE", "/notes/1?force=1").header(GUESSED) == "/*"
    assert sure.call("DELETE", "/notes/1").status == 204
    copy.load_state(sandbox.state())

    for each, named in ((sandbox, "/beside"), (copy, "/beside"), (sure, None)):
        answer = each.call("GET", "/notes/2")
        assert (answer.json()["beside"], answer.header(GUESSED)) == (["Jam"], named)


def test_a_guard_that_has_no_reply_to_guess_is_withheld_as_without_the_switch():
    guard = {"name": "taken", "when": "{body.title == 'Tea'}", "withheld": "the answer to a taken title is not known"}
    environment = notes(create_note={"guards": [guard]})

    assert create(environment.sandbox(guess=True), "Tea") == create(environment.sandbox(), "Tea")
