"""Network events, their content and their limits."""

import hashlib
import json
import re

from envbuild.capture.read import read_capture
from envbuild.capture.scenario.events import EventLog
from envbuild.capture.scenario.redaction import Redactor
from envbuild.capture.scenario.schema import Limits
from envbuild.capture.scenario.starvation import starvation_warnings
from tests.scenario.building import EVERYTHING, body, content, events, goto, request, shown


def test_transactions_keep_their_content_redirects_and_endings(play, site, tmp_path):
    site.answer("GET /old", b"", status=302, headers={"Location": "/new", "Set-Cookie": "sid=kept-from-evidence"})
    site.answer("GET /api/blob", {"read": "as a blob"})
    site.answer("GET /api/endless", b"[1, 2]", stall=True)
    site.answer("GET /api/broken", b"", status=None)
    site.answer("POST /api/notes", {"id": 7}, status=201)
    site.page(
        "/new",
        """<body><script>Promise.allSettled([fetch('/api/blob').then(r => r.blob()), fetch('/api/endless'),
        fetch('/api/broken')]).then(() => document.body.id = 'done')</script>""",
    )
    evidence = play(
        goto(site.origin + "/old"), shown("#done"), request("POST /api/notes", json={"a": 1}), capture=EVERYTHING
    )
    _, old, new, *_ = events(evidence, "request")
    assert old["redirected_from_transaction_state"] == "root"
    assert new["redirected_from_transaction_id"] == old["transaction_id"]
    assert {"name": "Set-Cookie", "value": None, "redacted": True} in content(evidence, "/old")["headers"]["items"]
    assert "kept-from-evidence" not in json.dumps(evidence)
    assert body(evidence, "/api/blob") == b'{"read": "as a blob"}'
    assert content(evidence, "/api/notes")["body"]["sha256"] == hashlib.sha256(b'{"id": 7}').hexdigest()
    assert content(evidence, "/api/endless")["body"]["reason"] == "response-unfinished"
    assert [event["reason"] for event in events(evidence, "request-unfinished")] == ["capture-ended"]
    assert [event["failure"] for event in events(evidence, "request-failed")] == ["net::ERR_EMPTY_RESPONSE"]

    (tmp_path / "run.json").write_text(json.dumps(evidence))
    create = read_capture(tmp_path / "run.json").transactions[-1]
    assert (create.step, create.status, create.request_body.data, create.response_body.data) == (
        "s3", 201, {"a": 1}, {"id": 7},
    )  # fmt: skip
    assert create.started


def test_a_starving_limit_is_named_and_raising_it_as_told_keeps_the_body(play, site):
    site.answer("GET /api/large", json.dumps("x" * 600_000))
    site.answer("GET /big.js", "//" + "x" * 70_000, media_type="text/javascript")
    site.page("/", "<script src=/big.js></script>")
    evidence = play(request("GET /api/large"), capture=EVERYTHING)
    lost = content(evidence, "/api/large")["body"]
    assert (lost["reason"], lost["limit_bytes"], lost["observed_bytes"]) == ("body-size-limit", 65_536, 600_002)
    (warning,) = starvation_warnings(evidence, "run.json")
    assert len(warning.pointers) == 1, "a script is nothing to learn from"

    limits = {name: int(value) for name, value in re.findall(r"limits\.(\w+) to (\d+)", warning.message)}
    assert list(limits) == ["max_network_body_bytes", "max_network_body_allocation_bytes"]
    evidence = play(request("GET /api/large"), capture={**EVERYTHING, "limits": limits})
    assert len(body(evidence, "/api/large")) == 600_002
    assert starvation_warnings(evidence, "run.json") == []


def test_what_the_limits_leave_out_is_counted(play):
    limits = {
        "max_network_transactions": 2,
        "max_events": 8,
        "max_network_header_allocation_bytes": 10,
        "max_network_body_allocation_bytes": 10,
    }
    evidence = play(*(request(f"GET /api/{n}") for n in range(3)), capture={**EVERYTHING, "limits": limits})
    result = evidence["normalized_result"]
    assert (result["events"]["retained"], result["events"]["dropped"]) == (8, 12)
    assert result["events"]["omissions"]["network_transaction_range"] == {
        "first_transaction_id": "request-3",
        "last_transaction_id": "request-4",
        "count": 2,
        "reason": "max-network-transactions",
    }
    (partial,) = result["events"]["omissions"]["network_transactions"]
    assert (partial["transaction_id"], partial["reasons"]) == ("request-2", ["max-events"])
    assert content(evidence, "/")["headers"]["state"] == "unavailable"
    assert content(evidence, "/")["body"]["reason"] == "body-allocation-limit"
    assert result["completeness"]["status"] == "truncated"
    assert "max_events and capture.limits.max_network_transactions" in starvation_warnings(evidence, "")[-1].message


def test_each_allocation_limit_gives_its_own_reason():
    limits = Limits(
        max_event_allocation_bytes=1000,
        max_total_event_allocation_bytes=1000,
        max_network_metadata_allocation_bytes=200,
    )
    log = EventLog(limits)
    log.add("console", {"text": "x" * 600})
    log.add("request", {"method": "GET", "transaction_id": "request-1", "url": "x" * 100})
    log.add("page-error", {"message": "x" * 300})
    log.add("page-error", {"message": "x" * 300})
    published = log.publish(Redactor())
    assert published["retained"] == 1
    assert {row["kind"]: row["reasons"] for row in published["omissions"]["by_kind"]} == {
        "console": ["max-event-allocation-bytes"],
        "request": ["max-network-metadata-allocation-bytes"],
        "page-error": ["max-total-event-allocation-bytes"],
    }
