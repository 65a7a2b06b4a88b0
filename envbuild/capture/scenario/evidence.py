"""Assemble the Evidence of a run. This is the one place where observations are redacted and become JSON."""

import platform
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib.metadata import version

from envbuild.capture.scenario.events import EventLog
from envbuild.capture.scenario.observed import digest, publish
from envbuild.capture.scenario.redaction import Redactor
from envbuild.capture.scenario.schema import Scenario
from envbuild.jsontypes import Json, JsonObject

OPERATION = "capture_browser_scenario"
EVIDENCE_FORMAT = 2

# The fields of a scenario that hold free text, into which an author may have pasted a secret.
_FREE_TEXT = frozenset({"url", "path", "value", "prefix", "selector", "json", "locator"})
_VOCABULARY = frozenset({"source", "secret_id", "kind", "role"})


@dataclass(slots=True)
class Run:
    """What has been observed so far, not yet redacted."""

    scenario: Scenario
    log: EventLog
    browser: JsonObject
    steps: list[JsonObject] = field(default_factory=list)
    limitations: list[str] = field(default_factory=list)
    missing: set[str] = field(default_factory=set)
    duration_ms: int = 0

    def note(self, limitation: str, missing_section: str | None = None) -> None:
        self.limitations.append(limitation)
        self.missing.update([missing_section] if missing_section else [])


def build_evidence(run: Run, redactor: Redactor) -> JsonObject:
    scenario, selection = run.scenario, run.scenario.capture
    parameters = _redact_parameters(scenario.to_json(), redactor)
    steps, events = publish(run.steps, redactor), run.log.publish(redactor)
    missing = run.missing | ({"events"} if _lacks_content(events["items"]) else set())
    for step in steps:
        lacking = [name for name, artifact in step["artifacts"].items() if artifact["state"] == "missing"]
        lacking += [] if step["status"] == "completed" else ["action"]
        step["completeness"] = _completeness(lacking, [])
        missing.update(lacking)
    result = {
        "browser": run.browser,
        "scenario": {
            "start_origin": redactor.text(scenario.start_origin),
            "action_count": len(scenario.actions),
            "secret_references": sorted(secret.secret_id for secret in scenario.secrets),
            "network_content": selection.network.model_dump(),
            "event_families": sorted(set(selection.events)),
            "limits": selection.limits.model_dump(),
        },
        "duration_ms": run.duration_ms,
        "steps": steps,
        "events": events,
        "completeness": _completeness(missing, ["events"] if events["dropped"] else []),
        "limitations": run.limitations,
    }
    evidence = {
        "evidence_format": EVIDENCE_FORMAT,
        "subject": {"identity": {"kind": "unknown", "reason": "not-observed"}, "name": None, "local_path": None},
        "provider": {"id": "envbuild", "name": "envbuild", "version": version("envbuild")},
        "predicate_type": "rea.browser-scenario-capture",
        "operation": OPERATION,
        "parameters": {**parameters, "scenario_sha256": digest(parameters)},
        "raw_result": None,
        "normalized_result": result,
        "confidence": "observed",
        "authority": "controlled-replay",
        "environment": {
            "id": f"chromium-{run.browser['mode']}",
            "platform": sys.platform,
            "architecture": platform.machine(),
            "isolation": "process" if run.browser["mode"] == "launch" else "none",
        },
        "analysis_profile": None,
        "relationship_coverage": None,
        "limitations": run.limitations,
        "locations": [],
        "evidence_links": [],
    }
    return {"evidence_id": f"ev_{digest(evidence)}", **evidence}


def unsuccessful_step(evidence: JsonObject) -> JsonObject | None:
    """The step that ended the run by failing or being interrupted. None when all completed, or were optional."""
    steps = evidence["normalized_result"]["steps"]
    return next((step for step in steps if step["status"] != "completed" and not step.get("passed_over")), None)


def _redact_parameters(node: Json, redactor: Redactor, *, free: bool = False, body: bool = False) -> Json:
    if isinstance(node, list):
        return [_redact_parameters(item, redactor, free=free, body=body) for item in node]
    if isinstance(node, dict):
        return {
            redactor.text(key) if body else key: _redact_parameters(
                value,
                redactor,
                free=body or key in _FREE_TEXT or (free and key not in _VOCABULARY),
                body=body or key == "json",
            )
            for key, value in node.items()
        }
    if free and (isinstance(node, str) or (body and type(node) in (int, float))):
        return node if (redacted := redactor.text(str(node))) == str(node) else redacted
    return node


def _lacks_content(events: list[JsonObject]) -> bool:
    def lacking(event: JsonObject) -> bool:
        if "unavailable" in (event["headers"]["state"], event["body"]["state"]):
            return True
        sent_a_body = "content-type" in events[event["source_event_sequence"] - 1]["header_names"]
        return event["phase"] == "request" and event["body"]["state"] == "not_exposed" and sent_a_body

    return any(lacking(event) for event in events if event["kind"] == "network-content")


def _completeness(missing: Iterable[str], truncated: list[str]) -> JsonObject:
    absent = sorted(missing)
    return {
        "status": "truncated" if truncated else "incomplete" if absent else "complete",
        "equality_eligible": not absent and not truncated,
        "missing_sections": absent,
        "truncated_sections": truncated,
    }
