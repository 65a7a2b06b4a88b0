"""One more capture, which keeps less of its credentials, does not turn `auth` off."""

import json

import pytest

import envbuild
from tests.support.board import Board, CookieBoard, credentials, signed_in_session, visit
from tests.support.recorder import Call, record, record_evidence

FIRST = ["GET /health", "GET /me", *signed_in_session(Board)]
GUESS = {"authorization": "Bearer guess"}


def statuses(tmp_path, captures, *calls):
    sandbox = envbuild.learn(captures, tmp_path, "app").environments[0].sandbox(auth=True)
    return [sandbox.call("GET", path, headers=headers).status for path, headers in calls]


def test_evidence_that_hides_its_credentials_does_not_admit_any(tmp_path):
    board = Board()
    first = record(tmp_path / "first.har", board, FIRST)
    token = {"authorization": f"Bearer {next(iter(board.sessions))}"}
    record_evidence(tmp_path / "more.json", board, [Call("GET /posts", headers=token)], header_values=False)
    assert statuses(tmp_path, [first, tmp_path / "more.json"], ("/posts", GUESS), ("/health", {})) == [401, 200]


def test_any_credential_is_admitted_where_all_are_hidden(tmp_path):
    record_evidence(tmp_path / "all.json", Board(), FIRST, header_values=False)
    assert statuses(tmp_path, [tmp_path / "all.json"], ("/posts", GUESS), ("/posts", {})) == [200, 401]


@pytest.mark.parametrize("calls", [visit(Board), ["GET /me", *visit(Board, "Tide is in")]], ids=["reads", "writes"])
def test_a_capture_without_its_credentials_opens_no_route(tmp_path, calls):
    board = Board()
    first = record(tmp_path / "first.har", board, FIRST)
    more = record(tmp_path / "more.har", board, [credentials("ines"), *calls])
    document = json.loads(more.read_text())
    for request in (each["request"] for each in document["log"]["entries"]):
        request["headers"] = [each for each in request["headers"] if each["name"] != "authorization"]
    more.write_text(json.dumps(document))
    assert statuses(tmp_path, [first, more], ("/posts", {})) == [401]


def test_a_visit_while_signed_out_shows_what_is_open(tmp_path):
    board = Board()
    captures = [record(tmp_path / "out.har", board, FIRST[:2]), record(tmp_path / "in.har", board, FIRST[2:])]
    assert statuses(tmp_path, captures, ("/health", {}), ("/posts", {})) == [200, 401]


def test_a_blank_cookie_beside_the_session_hides_nothing(tmp_path):
    class WithBlank(CookieBoard):
        credential = {"cookie": "theme=; <cookie>"}  # noqa: RUF012

    capture = record(tmp_path / "first.har", WithBlank(), ["GET /me", *signed_in_session(WithBlank)])
    assert statuses(tmp_path, [capture], ("/posts", {"cookie": "sessionid=guess"})) == [403]
