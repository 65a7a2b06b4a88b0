"""The comparison that the learner's tests rest on fails when it should."""

import pytest

from tests.support.collection import Folders, create, deriving, plain, session
from tests.support.twins import Twins, cases, learned


@pytest.fixture(scope="module")
def reads_only():
    return learned(Folders(plain), ["GET /api/folders", "GET /api/folders/11", "GET /api/folders/12"])


@cases(
    ("calls", "answered", "complaint"),
    {
        "everything is refused": (["DELETE /api/folders/11"], 1, "0 of 1 calls were answered"),
        "nothing is asked": ([], 1, "0 of 0 calls were answered"),
        "a refused write hides the rest": ([create("Lamp Oil"), "GET /api/folders/11"], 1, "0 of 2 calls"),
        "too little is answered": (["GET /api/folders/11", create("Lamp Oil")], 2, "1 of 2 calls"),
    },
)
def test_never_wrong_fails_when_too_much_is_refused(reads_only, calls, answered, complaint):
    with pytest.raises(pytest.fail.Exception, match=complaint):
        reads_only.twins().never_wrong(*calls, answered=answered)


def test_never_wrong_allows_a_refusal_beside_an_answer(reads_only):
    reads_only.twins().never_wrong("GET /api/folders/11", create("Lamp Oil"))


def test_never_wrong_fails_on_a_wrong_answer():
    sandbox = learned(Folders(deriving("display", str.upper)), session()).environment.sandbox()
    with pytest.raises(pytest.fail.Exception, match="wrong: GET"):
        Twins(Folders(deriving("display", str.lower)), sandbox).never_wrong("GET /api/folders/11")
