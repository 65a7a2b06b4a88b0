"""Compare two runs of a scenario, step by step. What was not captured on both sides is unknown, never equal."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from envbuild.capture.readers.containers import open_sources
from envbuild.capture.readers.evidence import load_records
from envbuild.capture.scenario.normalize import BUILT_IN_RULES, PARTS, Reading, Replacement, read_steps
from envbuild.capture.scenario.observed import digest
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json, JsonObject

COMPARISON_FORMAT = 1
_OTHER_SELECTION = "the runs selected different events or network content; capture both with the same `capture`"


def load_evidence(path: Path) -> JsonObject:
    """The one run in a file, exactly as it was written."""
    records: list[JsonObject] = []
    with open_sources(path) as sources:
        for source in sources:
            found, damage = load_records(source)
            if damage:
                raise EnvbuildError(f"cannot read {source.label}: it {damage}", "capture the scenario again")
            records += found
    if len(records) != 1:
        raise EnvbuildError(f"{path} holds {len(records)} runs", "give a file with the Evidence of one run")
    return records[0]


def compare_runs(before: JsonObject, after: JsonObject, replacements: Iterable[Replacement] = ()) -> JsonObject:
    """Say of each step, and of the whole, whether it is `changed`, `unchanged` or `unknown`."""
    rules = sorted({Replacement(rule.old, rule.new, tuple(sorted(set(rule.parts)))) for rule in replacements})
    if any(not rule.old for rule in rules):
        raise EnvbuildError("a replacement has no text to look for", "give the exact text that differs between runs")
    old, new = _Side.of(before, rules, "first"), _Side.of(after, rules, "second")
    failures = list(_alignment_failures(old, new))
    unaligned = {failure["step_id"] for failure in failures}
    steps = [
        {"step_id": step_id, "status": "unknown", "differences": []}
        if step_id in unaligned
        else _compare_step(step_id, old, new)
        for step_id in {**old.actions, **new.actions}
    ]
    normalization = {
        "built_in_rules": list(BUILT_IN_RULES),
        "rules": [{"old": rule.old, "new": rule.new, "parts": list(rule.parts)} for rule in rules],
    }
    return {
        "comparison_format": COMPARISON_FORMAT,
        "status": _worst([step["status"] for step in steps] + ["unknown"] * bool(failures)),
        "before_evidence_id": before.get("evidence_id"),
        "after_evidence_id": after.get("evidence_id"),
        "alignment_failures": failures,
        "steps": steps,
        "normalization": {**normalization, "sha256": digest(normalization)},
    }


@dataclass(frozen=True)
class _Side:
    actions: dict[str, str]
    repeated: list[str]
    readings: dict[str, dict[str, Reading]]
    context: dict[str, Json]
    selection: Json
    storage_in_doubt: bool

    @classmethod
    def of(cls, evidence: JsonObject, rules: Sequence[Replacement], which: str) -> "_Side":
        try:
            result = evidence["normalized_result"]
            steps, scenario = result["steps"], result["scenario"]
            names = [str(step["step_id"]) for step in steps]
            if not names:
                raise KeyError("steps")
            return cls(
                {name: step["action"] for name, step in zip(names, steps, strict=True)},
                [name for name, count in Counter(names).items() if count > 1],
                dict(zip(names, read_steps(result, rules), strict=True)),
                {
                    "browser": [result["browser"].get(key) for key in ("mode", "product")],
                    "start origin": scenario["start_origin"],
                },
                [scenario.get("event_families"), scenario.get("network_content")],
                "storage" in result["completeness"]["missing_sections"],
            )
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            flaw = f"lacks {error}" if isinstance(error, KeyError) else "has a field of the wrong type"
            raise EnvbuildError(f"the {which} Evidence {flaw}", "capture its scenario again") from None


def _alignment_failures(old: _Side, new: _Side) -> Iterator[JsonObject]:
    for what, value in old.context.items():
        if value != new.context[what]:
            yield {"step_id": None, "reason": f"the runs differ in their {what}"}
    for step_id in {**old.actions, **new.actions}:
        if step_id in old.repeated or step_id in new.repeated:
            yield {"step_id": step_id, "reason": "one run has several steps with this id"}
        elif step_id not in old.actions or step_id not in new.actions:
            yield {
                "step_id": step_id,
                "reason": f"only the {'first' if step_id in old.actions else 'second'} run has it",
            }
        elif old.actions[step_id] != new.actions[step_id]:
            yield {"step_id": step_id, "reason": "its action is of another kind"}


def _compare_step(step_id: str, old: _Side, new: _Side) -> JsonObject:
    differences = []
    for part in PARTS:
        before, after = old.readings[step_id][part], new.readings[step_id][part]
        doubt = before.doubt or after.doubt
        if part == "action":
            doubt = "it ran in neither run" if before.state == after.state == "cancelled" else ""
        elif part == "events" and old.selection != new.selection:
            doubt = _OTHER_SELECTION
        elif part == "events" and any(side.readings[step_id]["action"].state == "cancelled" for side in (old, new)):
            doubt = "the step did not run" if before.state == "captured" else ""
        elif before.state != after.state:
            doubt = doubt or "only one run captured it"
        elif part == "storage" and before.sha256 and (old.storage_in_doubt or new.storage_in_doubt):
            doubt = doubt or "one run's storage is incomplete"
        if doubt or before != after:
            differences.append(
                {
                    "part": part,
                    "status": "unknown" if doubt else "changed",
                    "reason": doubt or None,
                    "before": {"state": before.state, "sha256": before.sha256},
                    "after": {"state": after.state, "sha256": after.sha256},
                }
            )
    return {"step_id": step_id, "status": _worst([each["status"] for each in differences]), "differences": differences}


def _worst(statuses: list[Json]) -> str:
    return next((status for status in ("changed", "unknown") if status in statuses), "unchanged")
