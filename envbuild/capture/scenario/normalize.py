"""Reduce one run to what a comparison looks at: for each step, a state and a digest for each of its parts."""

import base64
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from envbuild.capture.scenario.fields import whole
from envbuild.capture.scenario.observed import digest
from envbuild.codecs.text import to_bytes
from envbuild.jsontypes import Json, JsonObject

ARTIFACTS = ("screenshot", "dom", "accessibility", "url", "history", "storage")
PARTS = ("action", *ARTIFACTS, "events")
BUILT_IN_RULES = (
    "attribute_network_events_to_requesting_step",
    "compare_network_transactions_as_unordered_collection",
    "compare_screenshots_by_content_digest",
    "compare_storage_entries_as_unordered_collection",
    "compare_text_artifacts_by_normalized_text",
    "ignore_date_header",
    "ignore_event_sequence_and_step_index",
    "ignore_network_request_timing",
    "ignore_network_transaction_ids",
    "ignore_step_elapsed_time",
    "preserve_redirect_transaction_ancestry",
)
_LOCAL_FIELDS = frozenset(
    {"sequence", "step_index", "transaction_id", "redirected_from_transaction_id", "source_event_sequence"}
    | {"redirected_from_transaction_state", "observed_at", "started_at", "elapsed_ms"}
)
_STORAGE_AREAS = ("cookies", "local_storage", "session_storage")


@dataclass(frozen=True, order=True)
class Replacement:
    """Reads the exact text `old` as `new` in the named parts of both runs."""

    old: str
    new: str
    parts: tuple[str, ...] = PARTS


@dataclass(frozen=True)
class Reading:
    """`doubt` says why the digest proves nothing."""

    state: str
    sha256: str | None = None
    doubt: str = ""


def read_steps(result: JsonObject, rules: Sequence[Replacement]) -> list[dict[str, Reading]]:
    """The readings of each step of a `normalized_result`."""
    rewrite = {part: partial(_rewrite, [rule for rule in rules if part in rule.parts]) for part in PARTS}
    events = _EventReader(result, rewrite["events"])
    return [
        {
            "action": Reading(step["status"], digest([step["status"], rewrite["action"](step["error"])])),
            **{name: _artifact(name, step["artifacts"][name], rewrite[name]) for name in ARTIFACTS},
            "events": events.of_step(step),
        }
        for step in result["steps"]
    ]


def _rewrite(rules: list[Replacement], value: Json) -> Json:
    if isinstance(value, list):
        return [_rewrite(rules, item) for item in value]
    if isinstance(value, dict) and value.get("encoding") == "base64":
        data = base64.b64decode(value["content"])
        for rule in rules:
            data = data.replace(to_bytes(rule.old), to_bytes(rule.new))
        return [value.get("media_type"), data.hex()]
    if isinstance(value, dict):
        is_date = str(value.get("name")).lower() == "date" and "value" in value
        return "date" if is_date else {key: _rewrite(rules, item) for key, item in value.items()}
    for rule in rules if isinstance(value, str) else ():
        value = value.replace(rule.old, rule.new)
    return whole(value)


def _artifact(name: str, artifact: JsonObject, rewrite: Callable[[Json], Json]) -> Reading:
    state = artifact["state"]
    if state != "captured":
        return Reading(state, doubt="" if state == "not_requested" else f"it is {state} in one run")
    value = artifact["value"]
    if name == "screenshot":
        return Reading(state, value["sha256"])
    if name == "storage":
        entries = {area: value[area] for area in _STORAGE_AREAS}
        hashed = any(entry["value_sha256"] for area in entries.values() for entry in area)
        legacy = hashed and "fingerprint_version" not in value
        inventory = {area: sorted(digest(rewrite(entry)) for entry in held) for area, held in entries.items()}
        return Reading(state, digest(inventory), "its fingerprints are of an old kind; capture again" if legacy else "")
    return Reading(state, digest(rewrite(value["text"] if name in ("dom", "accessibility") else value)))


class _EventReader:
    def __init__(self, result: JsonObject, rewrite: Callable[[Json], Json]) -> None:
        self._rewrite = rewrite
        self._transactions: defaultdict[str, list[JsonObject]] = defaultdict(list)
        self._others: defaultdict[int, list[str]] = defaultdict(list)
        for event in result["events"]["items"]:
            if event.get("transaction_id"):
                self._transactions[event["transaction_id"]].append(event)
            else:
                self._others[event["step_index"]].append(self._digest(event))
        # A body often arrives during a later step than the one that asked for it.
        self._sent: defaultdict[int, list[str]] = defaultdict(list)
        for name, events in self._transactions.items():
            self._sent[(self._request(name) or events[0])["step_index"]].append(name)
        scenario, completeness = result["scenario"], result["completeness"]
        content = scenario.get("network_content") or {}
        self._requested = scenario.get("event_families") != [] or any(content.values())
        self._doubt = ""
        if scenario.get("event_families") is None:
            self._doubt = "one run does not say which events it selected; capture it again"
        elif result["events"]["dropped"] or "events" in completeness["truncated_sections"]:
            self._doubt = "one run left events out; raise its capture.limits"
        elif "events" in completeness["missing_sections"]:
            self._doubt = "one run lacks some of the events or content that it selected"

    def of_step(self, step: JsonObject) -> Reading:
        if not self._requested:
            return Reading("not_requested")
        fingerprints = [self._fingerprint(name) for name in self._sent[step["step_index"]]]
        doubt = self._doubt or ("a redirect's earlier hop is missing" if None in fingerprints else "")
        summary = [self._others[step["step_index"]], sorted(filter(None, fingerprints))]
        return Reading("captured", digest(summary), doubt)

    def _digest(self, event: JsonObject) -> str:
        return digest(self._rewrite({key: value for key, value in event.items() if key not in _LOCAL_FIELDS}))

    def _request(self, name: str) -> JsonObject | None:
        return next((event for event in self._transactions.get(name, ()) if event["kind"] == "request"), None)

    def _fingerprint(self, name: str) -> str | None:
        """Covers every hop that led to the transaction. None when one of them is missing, or they form a loop."""
        hops: list[str] = []
        while name not in hops and (request := self._request(name)):
            hops.append(name)
            if request.get("redirected_from_transaction_id") is None:
                return self._chain(hops) if request.get("redirected_from_transaction_state") == "root" else None
            name = request["redirected_from_transaction_id"]
        return None

    def _chain(self, hops: list[str]) -> str | None:
        fingerprint = None
        for hop in reversed(hops):
            events = sorted(map(self._digest, self._transactions[hop]))
            fingerprint = digest({"events": events, "redirected_from": fingerprint})
        return fingerprint
