"""`envbuild inspect`."""

import json

import pytest
from click.testing import CliRunner

from envbuild.cli import main
from tests.capture.readers.fixtures import JSON, SESSIONS, SHOP, call, captured, entry, evidence, har, write

PASSWORD, TOKEN = "correct-horse-91", "Zk3qP8vR2mX7nB4tY6wL1cJ9"


@pytest.fixture
def run(tmp_path):
    def run(content, *arguments, status=0):
        result = CliRunner().invoke(main, ["inspect", str(write(tmp_path / "capture", content)), *arguments])
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in arguments else result.output

    return run


@pytest.mark.parametrize("name", SESSIONS)
def test_every_format_has_a_summary_and_bodies(run, name):
    summary = run(SESSIONS[name], "--json")
    assert (summary["entries"], summary["methods"]) == (2, {"POST": 1, "GET": 1})
    assert summary["origins"] == [{"origin": SHOP, "transactions": 2, "application": "shop-example"}]
    assert '"id": 9007199254740993' in run(SESSIONS[name], "--entry", "0")


def test_transactions_are_filtered_and_paged(run):
    content = har(*(entry(f"/items/{number}", "GET" if number else "PUT", at=number) for number in range(6)))
    page = run(content, "--match", "GET /items", "--offset", "1", "--limit", "2", "--json")
    assert ([row["entry"] for row in page["transactions"]], page["total"], page["next_offset"]) == ([2, 3], 5, 3)
    assert "continue with --offset 2" in run(content, "--transactions", "--limit", "2")


def test_a_body_is_paged(run):
    content = har(entry(text="0123456789", mime="text/plain"))
    body = run(content, "--entry", "0", "--offset", "6", "--limit", "4", "--json")["response"]["body"]
    assert (body["text"], body["total"], body["next_offset"]) == ("6789", 10, None)


def test_steps_and_their_transactions(run):
    content = json.dumps(evidence(call(1, step=0), call(2), call(3)))
    steps = run(content, "--steps", "--json")["steps"]
    assert [(each["step"], each["transactions"]) for each in steps] == [("scenario_start", 1), ("add", 2)]
    assert [row["entry"] for row in run(content, "--step", "add", "--json")["transactions"]] == [1, 2]


@pytest.mark.parametrize("view", [[], ["--steps"], ["--transactions"], ["--entry", "0"], ["--entry", "1"]])
def test_no_view_holds_a_secret(run, view):
    sent, answer = json.dumps({"password": PASSWORD}).encode(), json.dumps({"access_token": TOKEN}).encode()
    login = call(1, "/login", "POST", body=captured(answer), sent_body=captured(sent, JSON))
    document = evidence(login, call(2, f"/feed/{TOKEN}?token={TOKEN}"))
    document["normalized_result"]["steps"][1] |= {"error": f"typed {PASSWORD}", "after_url": {"url": f"{SHOP}/{TOKEN}"}}
    printed = run(json.dumps(document), *view) + str(run(json.dumps(document), *view, "--json"))
    assert PASSWORD not in printed
    assert TOKEN not in printed


def test_captured_text_cannot_steer_the_terminal(run):
    printed = run(har(entry(text="a\x1b]0;title\x9b\u202eb", mime="text/plain")), "--entry", "0")
    assert "a\\x1b]0;title\\x9b\\u202eb" in printed


def test_a_capture_with_nothing_to_learn_can_still_be_inspected(run):
    assert run(har(entry("data:,x")), "--json")["skipped"] == {"not HTTP": 1}


def test_a_folder_is_summarised_whole(tmp_path):
    write(tmp_path / "a.har", har(entry()))
    write(tmp_path / "b.json", SESSIONS["evidence"])
    summary = json.loads(CliRunner().invoke(main, ["inspect", str(tmp_path), "--json"]).stdout)
    assert (summary["format"], summary["entries"], summary["steps"]) == ("evidence, har", 3, 2)


def test_an_entry_that_is_not_there_is_an_error(run):
    assert "entry 7 is not among its 2" in run(SESSIONS["har"], "--entry", "7", status=2)
