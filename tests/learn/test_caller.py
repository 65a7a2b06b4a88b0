"""Sign-ins, the fields that follow the caller, and `auth`."""

import pytest

from tests.support.board import Board, CookieBoard, credentials, signed_in_session, visit
from tests.support.recorder import Call
from tests.support.twins import learned


def sign_in(twins, name):
    """The stand-in's credentials are its own, so only the status is compared."""
    assert twins.compare(credentials(name)).answer.status == 200


@pytest.fixture(scope="module", params=[Board, CookieBoard])
def board(request):
    return learned(request.param(), ["GET /health", "GET /posts", *signed_in_session(request.param)])


@pytest.mark.parametrize("auth", [False, True])
def test_me_author_and_owner_follow_the_signed_in_user(board, auth):
    twins = board.twins(auth=auth)
    for name in ("bruno", "ines"):
        sign_in(twins, name)
        twins.agree(*visit(board.application, f"Hello from {name}"))


def test_with_auth_a_call_without_credentials_gets_the_applications_refusal(board):
    twins = board.twins(auth=True)
    twins.agree("GET /posts", "GET /me", ("POST /posts", {"text": "Psst"}), "GET /health")
    twins.agree(Call("GET /posts", headers=dict.fromkeys(board.application.credential, "sessionid=guess")))
    assert twins.sandbox.changes()["created"] == []


def test_without_auth_any_credentials_are_accepted(board):
    for headers in ({}, {"authorization": "Bearer anything"}):
        assert len(board.environment.sandbox().call("GET", "/posts", headers=headers).json()) == 3


def test_a_refusal_that_was_never_recorded_is_withheld():
    learned(Board(), signed_in_session(Board)).twins(auth=True).withhold("GET /posts")
