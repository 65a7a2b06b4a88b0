"""Comparing two runs."""

import copy
import json

import pytest
from click.testing import CliRunner

from envbuild.capture.scenario.compare import compare_runs, load_evidence
from envbuild.capture.scenario.normalize import ARTIFACTS, Replacement
from envbuild.cli import main
from tests.scenario.building import EVERYTHING, goto, request, steps


def compare(tmp_path, before, after, *options):
    for name, evidence in (("a", before), ("b", after)):
        (tmp_path / name).write_text(json.dumps(evidence))
    arguments = ["compare", str(tmp_path / "a"), str(tmp_path / "b"), *options]
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def statuses(comparison):
    return [step["status"] for step in comparison["steps"]]


def test_two_real_runs_differ_only_in_the_step_whose_answer_changed(play, site, tmp_path):
    site.answer("GET /old", b"", status=302, headers={"Location": "/"})
    runs = []
    for colour in ("teal", "pink"):
        site.answer("GET /api/colour", {"colour": colour})
        capture = {**EVERYTHING, "after_each_step": ["dom", "url", "storage", "history"]}
        runs.append(play(request("GET /api/colour"), goto(site.origin + "/old"), capture=capture))
    result = compare(tmp_path, *runs)
    assert result.exit_code == 1
    assert [line.split() for line in result.stdout.splitlines()] == [
        ["unchanged", "scenario_start"], ["changed", "s1", "events"], ["unchanged", "s2"], ["overall:", "changed"],
    ]  # fmt: skip
    assert compare(tmp_path, *runs, "--replace", "pink", "teal").exit_code == 0
    assert compare(tmp_path, *runs, "--replace", "pink", "teal", "--in", "dom").exit_code == 1


def call(name, url, step, before=None):
    shared = {"transaction_id": name, "url": {"url": url}, "redirected_from_transaction_id": before}
    shared |= {} if before else {"redirected_from_transaction_state": "root"}
    return [{"kind": kind, "step_index": step, **shared} for kind in ("request", "response")]


def entry(name):
    return {"name": name, "value_state": "hashed", "value_sha256": name * 64}


@pytest.fixture
def run():
    storage = {
        "fingerprint_version": 2,
        "cookies": [entry("a"), entry("b")],
        "local_storage": [],
        "session_storage": [],
    }
    artifacts = {name: {"state": "not_requested"} for name in ARTIFACTS}
    step = {"action": "click", "status": "completed", "error": None}
    return {
        "evidence_id": "ev_old",
        "operation": "capture_browser_scenario",
        "parameters": {"actions": [{"step_id": "b", "action": "request"}], "scenario_sha256": "old"},
        "normalized_result": {
            "browser": {"mode": "launch"},
            "scenario": {"start_origin": "http://app.test", "event_families": ["network"]},
            "completeness": {"missing_sections": [], "truncated_sections": []},
            "events": {"dropped": 0, "items": call("r1", "/x", 0) + call("r2", "/y", 0) + call("r3", "/z", 1, "r1")},
            "steps": [
                {**step, "step_index": 0, "step_id": "a", "artifacts": artifacts},
                {
                    **step,
                    "step_index": 1,
                    "step_id": "b",
                    "artifacts": {**artifacts, "storage": {"state": "captured", "value": storage}},
                },
            ],
        },
    }


def storage_of(result):
    return result["steps"][1]["artifacts"]["storage"]["value"]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        pytest.param(lambda r: r["events"]["items"].reverse(), "unchanged unchanged", id="arrival-order"),
        pytest.param(
            lambda r: r["events"]["items"][1].update(step_index=1, elapsed_ms=9), "unchanged unchanged", id="late"
        ),
        pytest.param(lambda r: storage_of(r)["cookies"].reverse(), "unchanged unchanged", id="storage-order"),
        pytest.param(lambda r: storage_of(r)["cookies"].append(entry("a")), "unchanged changed", id="repeated-cookie"),
        pytest.param(lambda r: storage_of(r).pop("fingerprint_version"), "unchanged unknown", id="old-fingerprints"),
        pytest.param(lambda r: r["events"]["items"][1].update(status=308), "changed changed", id="earlier-hop"),
        pytest.param(
            lambda r: r["events"]["items"][0].update(redirected_from_transaction_id="r3"), "unknown unknown", id="loop"
        ),
        pytest.param(lambda r: r["events"].update(dropped=1), "unknown unknown", id="dropped-events"),
        pytest.param(lambda r: r["scenario"].pop("event_families"), "unknown unknown", id="selection-not-recorded"),
        pytest.param(
            lambda r: r["scenario"].update(network_content={"a": True}), "unknown unknown", id="other-content"
        ),
        pytest.param(
            lambda r: r["steps"][0]["artifacts"]["dom"].update(state="missing"), "unknown unknown", id="missing"
        ),
        pytest.param(lambda r: r["steps"][1].update(status="failed"), "unchanged changed", id="failed"),
        pytest.param(lambda r: r["steps"][1].update(action="goto"), "unchanged unknown", id="other-action"),
        pytest.param(lambda r: r["steps"][1].update(step_id="c"), "unchanged unknown unknown", id="no-counterpart"),
        pytest.param(lambda r: r["steps"].append(r["steps"][0]), "unknown unchanged", id="repeated-id"),
    ],
)
def test_what_counts_as_a_change(run, change, expected):
    other = copy.deepcopy(run)
    change(other["normalized_result"])
    assert statuses(compare_runs(run, other)) == expected.split()


def test_runs_of_different_origins_are_never_called_unchanged(run):
    other = copy.deepcopy(run)
    other["normalized_result"]["scenario"]["start_origin"] = "http://other.test"
    assert compare_runs(run, other)["status"] == "unknown"


def test_the_order_of_replacements_does_not_matter(run):
    rules = [Replacement("a", "b"), Replacement("b", "c", ("url", "dom"))]
    assert compare_runs(run, run, rules) == compare_runs(run, run, rules[::-1])
    assert compare_runs(run, run, rules)["normalization"] != compare_runs(run, run)["normalization"]


def test_retained_evidence_keeps_its_representation_and_identity(run, tmp_path):
    newer = copy.deepcopy(run) | {"evidence_id": "ev_new"}
    newer["parameters"]["actions"][0]["save"] = []
    comparison = json.loads(compare(tmp_path, {"records": [run]}, newer, "--json").stdout)
    assert [comparison[key] for key in ("status", "before_evidence_id", "after_evidence_id")] == [
        "unchanged", "ev_old", "ev_new",
    ]  # fmt: skip
    assert load_evidence(tmp_path / "a") == run


def test_what_is_not_whole_evidence_cannot_be_compared(run, tmp_path):
    damaged = copy.deepcopy(run)
    del steps(damaged)[0]["artifacts"]
    for other, message in [({"log": {"entries": []}}, "no browser-scenario Evidence"), (damaged, "lacks 'artifacts'")]:
        result = compare(tmp_path, run, other)
        assert result.exit_code == 2
        assert message in result.stderr
