"""Evidence without header values gives the same calls as Evidence with them."""

import json

import pytest

from envbuild.capture.read import read_capture
from tests.support.application import Application, route
from tests.support.recorder import Call, record_evidence

FIELDS = {"first name": "Ada & co", "tags[]": "a=b", "form$note": ""}


class Anything(Application):
    @route("(?:POST|DELETE) /things")
    def accept(self):
        return {"ok": True}


def read_bare(tmp_path, call):
    """The call as it is read when neither its headers nor its body say what type it has."""
    path = record_evidence(tmp_path / "bare.json", Anything(), [call], header_values=False)
    evidence = json.loads(path.read_text())
    for event in evidence["normalized_result"]["events"]["items"]:
        event.get("body", {}).pop("media_type", None)
    path.write_text(json.dumps(evidence))
    [transaction] = read_capture(path).transactions
    return transaction


@pytest.mark.parametrize("encoding", ["json", "form", "multipart"])
def test_a_body_is_told_by_its_bytes(tmp_path, encoding):
    transaction = read_bare(tmp_path, Call("POST /things", FIELDS, encoding))

    assert (transaction.request_body.kind, transaction.request_body.data) == (encoding, FIELDS)
    assert transaction.response_body.data == {"ok": True}


@pytest.mark.parametrize(
    ("method", "header", "kind"),
    [("DELETE", "content-type", "none"), ("DELETE", "content-length", "unknown"), ("POST", "content-type", "unknown")],
)
def test_a_body_that_the_browser_did_not_expose(tmp_path, method, header, kind):
    assert read_bare(tmp_path, Call(f"{method} /things", headers={header: "9"})).request_body.kind == kind
