"""Warn when the limits of a scenario cost the learner something it needs."""

import math
from collections.abc import Iterator

from envbuild.capture.scenario.observed import body_allocation
from envbuild.diagnostic import Diagnostic
from envbuild.jsontypes import JsonObject

# Nothing is learned from scripts, styles, images and fonts, so losing those is no cause for a warning.
_LEARNED_FROM = ("fetch", "xhr", "document")
_EVENTS = "/normalized_result/events"
_EVENT_BYTES_PER_BODY_BYTE = 3  # base64, at two bytes a character


def starvation_warnings(evidence: JsonObject, file: str) -> list[Diagnostic]:
    """For Evidence that `run_scenario` has just returned. Each warning names the limit to raise."""
    result = evidence["normalized_result"]
    return [*_lost_bodies(result, file), *_lost_events(result, file)]


def _lost_bodies(result: JsonObject, file: str) -> Iterator[Diagnostic]:
    events = result["events"]["items"]
    sizes = {
        index: size
        for index, event in enumerate(events)
        if event["kind"] == "network-content"
        and events[event["source_event_sequence"] - 1]["resource_type"] in _LEARNED_FROM
        and (size := _lost_size(event["body"]))
    }
    if not sizes:
        return
    largest = max(sizes.values())
    # A body that passed one limit only to meet the next would cost the user another recording.
    needs = {
        "max_network_body_bytes": largest,
        "max_network_body_allocation_bytes": body_allocation(largest),
        "max_event_allocation_bytes": _EVENT_BYTES_PER_BODY_BYTE * largest,
    }
    limits = result["scenario"]["limits"]
    raises = [f"capture.limits.{name} to {_roomy(need)}" for name, need in needs.items() if need > limits[name]]
    count = "1 body was" if len(sizes) == 1 else f"{len(sizes)} bodies were"
    yield Diagnostic(
        "limit-starves-learner",
        f"{count} too large to keep (up to {largest:,} bytes); to learn from them, raise {' and '.join(raises)}",
        file,
        tuple(f"{_EVENTS}/items/{index}/body" for index in sizes),
        "then capture again",
    )


def _lost_size(body: JsonObject) -> int:
    if body.get("reason") == "body-allocation-limit":
        return math.ceil(int(body["observed_allocation_bytes"]) * 3 / body_allocation(3))
    return int(body["observed_bytes"]) if body.get("reason") == "body-size-limit" else 0


def _roomy(size: int) -> int:
    """The next power of two, as the next recording will not be exactly the same."""
    return 1 << size.bit_length()


def _lost_events(result: JsonObject, file: str) -> Iterator[Diagnostic]:
    rows = result["events"]["omissions"]["by_kind"]
    lost = [row for row in rows if row["kind"].startswith(("request", "response", "network"))]
    if lost:
        names = sorted({f"capture.limits.{reason.replace('-', '_')}" for row in lost for reason in row["reasons"]})
        count = sum(row["count"] for row in lost)
        message = f"network events were left out ({count}); to learn from them, raise {' and '.join(names)}"
        yield Diagnostic("limit-starves-learner", message, file, (f"{_EVENTS}/omissions",), "then capture again")
