import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from envbuild.environments.engine.request_log import MAX_LOGGED_CALLS
from envbuild.errors import EnvbuildError
from envbuild.rules.syntax import parse
from envbuild.rules.values import Ref
from tests.serving.notes import notes

NOTHING = {"created": [], "changed": [], "deleted": []}


def test_sandboxes_do_not_see_each_other(environment):
    first, second = environment.sandbox(), environment.sandbox()
    first.call("DELETE", "/notes/1")
    assert [each.call("GET", "/notes/1").status for each in (first, second, environment.sandbox())] == [404, 200, 200]


def test_parallel_writes_get_distinct_ids(sandbox):
    with ThreadPoolExecutor(8) as pool:
        made = list(pool.map(lambda n: sandbox.call("POST", "/notes", json={"title": f"t{n}"}).json(), range(300)))
    assert sorted(note["id"] for note in made) == list(range(3, 303))
    assert all(sandbox.call("GET", f"/notes/{note['id']}").json() == note for note in made)


def test_changes_list_what_was_created_changed_and_deleted(sandbox):
    sandbox.call("POST", "/notes", json={"title": "Milk"})
    sandbox.call("PATCH", "/notes/1", json={"done": True})
    sandbox.call("DELETE", "/notes/2")
    changes = sandbox.changes()
    fields = {"id": 3, "title": "Milk", "done": False, "folder": 1, "url": "https://notes.example/notes/3"}
    assert changes["created"] == [{"type": "note", "key": {"id": 3}, "fields": fields, "unknown": ["score"]}]
    assert [(each["key"], each["before"], each["after"]) for each in changes["changed"]] == [
        ({"id": 1}, {"done": False}, {"done": True})
    ]
    assert [each["fields"]["title"] for each in changes["deleted"]] == ["Note 2"]
    sandbox.reset()
    assert sandbox.changes() == NOTHING


def test_changes_are_net(sandbox):
    sandbox.call("POST", "/notes", json={"title": "Milk"})
    sandbox.call("DELETE", "/notes/3")
    sandbox.call("PATCH", "/notes/1", json={"done": True})
    sandbox.call("PATCH", "/notes/1", json={"done": False})
    assert sandbox.changes() == NOTHING


def test_editing_a_state_that_was_handed_out_or_in_changes_no_sandbox(environment, sandbox):
    state = sandbox.state()
    state["entities"]["note"][0]["fields"]["title"] = ["a"]
    state["entities"]["note"][0]["unchecked"] = ["title"]
    sandbox.load_state(state)
    state["entities"]["note"][0]["fields"]["title"].append("b")
    sandbox.state()["entities"]["note"][0]["fields"]["title"].append("c")
    assert sandbox.call("GET", "/notes/1").json()["title"] == ["a"]
    assert environment.sandbox().call("GET", "/notes/1").json()["title"] == "Note 1"


def test_the_log_gives_each_source_and_hides_credentials(sandbox):
    sandbox.call("GET", "/notes?access_token=hunter2&limit=1")
    sandbox.call("POST", "/notes/1/share")
    read, withheld = sandbox.requests()
    assert (read["source"], read["operation"], read["query"]) == ("state", "list_notes", "access_token=***&limit=1")
    assert (withheld["status"], withheld["reason"]) == (501, "its effect was never seen")


def test_the_log_keeps_the_latest_calls(sandbox):
    for _ in range(MAX_LOGGED_CALLS + 5):
        sandbox.call("GET", "/notes/1")
    assert [entry["number"] for entry in sandbox.requests()] == list(range(6, MAX_LOGGED_CALLS + 6))


@pytest.mark.parametrize("operation", ["create_note", "POST /notes", "*"])
def test_a_fault_strikes_so_many_times_and_writes_nothing(sandbox, operation):
    sandbox.add_fault(operation, status=429, times=2, headers={"Retry-After": "1"})
    answers = [sandbox.call("POST", "/notes", json={"title": "Milk"}) for _ in range(3)]
    assert [answer.status for answer in answers] == [429, 429, 201]
    assert (answers[0].header("retry-after"), answers[2].json()["id"]) == ("1", 3)
    assert [entry.get("fault", False) for entry in sandbox.requests()] == [True, True, False]


def test_a_fault_spares_other_operations_and_ends_at_a_reset(sandbox):
    sandbox.add_fault("GET /notes/{note}", status=503, times=None)
    assert [sandbox.call("GET", path).status for path in ("/notes/1", "/notes", "/notes/2")] == [503, 200, 503]
    sandbox.reset()
    assert sandbox.call("GET", "/notes/1").status == 200


def test_a_delay_alone_gives_the_real_answer_late(sandbox):
    sandbox.add_fault("create_note", delay=0.05)
    began = time.monotonic()
    assert sandbox.call("POST", "/notes", json={"title": "Milk"}).status == 201
    assert time.monotonic() - began >= 0.05


@pytest.mark.parametrize(
    ("operation", "options", "said"),
    [
        ("create_notes", {"status": 500}, "did you mean `create_note`"),
        ("create_note", {}, "needs a `status`"),
        ("create_note", {"status": 99}, "200 to 599"),
        ("create_note", {"delay": float("nan")}, "`delay`"),
        ("create_note", {"status": 500, "times": 0}, "`times`"),
        ("create_note", {"status": 500, "headers": {"a\r\nb": "c"}}, "`headers`"),
    ],
)
def test_a_bad_fault_is_explained(sandbox, operation, options, said):
    with pytest.raises(EnvbuildError) as raised:
        sandbox.add_fault(operation, **options)
    assert said in f"{raised.value.message} {raised.value.help}"


def test_a_bug_in_the_engine_withholds_the_call_and_writes_nothing(monkeypatch):
    sandbox = notes().sandbox()
    monkeypatch.setattr("envbuild.environments.engine.replies.render", lambda *_: 1 / 0)
    answer = sandbox.call("POST", "/notes", json={"title": "Milk"})
    assert (answer.status, answer.source, sandbox.changes()) == (501, "withheld", NOTHING)


def test_a_repeated_read_follows_every_kind_of_change(sandbox):
    def title():
        return [sandbox.call("GET", "/notes/1").json()["title"] for _ in range(2)][1]

    seen = [title()]
    sandbox.call("PATCH", "/notes/1", json={"title": "Milk"})
    seen.append(title())
    saved = sandbox.state()
    sandbox.reset()
    seen.append(title())
    sandbox.load_state(saved)
    assert [*seen, title()] == ["Note 1", "Milk", "Note 1", "Milk"]


def test_a_read_that_draws_a_token_is_not_repeated():
    environment = notes()
    environment.model.types["note"].views["item"] = parse({"nonce": "{token('hex:8')}"})
    first, second = (
        [each.call("GET", "/notes/1").body for _ in range(3)] for each in [environment.sandbox() for _ in "ab"]
    )
    assert (len(set(first)), first) == (3, second)


def test_a_repeated_read_follows_a_record_that_is_put_in_the_layer(environment, sandbox):
    assert sandbox.call("GET", "/notes/1").status == 200
    sandbox.layer.put(Ref("note", 2), None)
    assert sandbox.call("GET", "/notes/1").status == 404
    assert environment.sandbox().call("GET", "/notes/1").status == 200


def test_two_sandboxes_that_each_had_a_record_put_share_no_answer(environment):
    statuses = []
    for number in (2, 3):
        sandbox = environment.sandbox()
        sandbox.layer.put(Ref("note", number), None)
        statuses.append(sandbox.call("GET", "/notes/1").status)
    assert statuses == [404, 200]
