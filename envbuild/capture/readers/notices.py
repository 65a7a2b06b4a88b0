"""The warnings that reading gives, one for each kind of trouble in a capture."""

from collections.abc import Sequence

from envbuild import limits
from envbuild.capture.readers import exchange, payloads
from envbuild.diagnostic import Diagnostic

OVER_BUDGET = "asset-budget"
MALFORMED_ENTRY = "malformed-entry"
_MAX_POINTERS = 20
_MAX_FAULTS = 5

# For each code: what is true of the entries, and the next step.
_NOTICES = {
    MALFORMED_ENTRY: ("not readable as a request and an answer, and skipped", "export the capture again"),
    "websocket": ("a WebSocket, which is not served", "the page must work without it against the environment"),
    "event-stream": ("an event stream, which is not served", "the page must work without it against the environment"),
    payloads.CUT_SHORT: (
        "the body was cut short, so it counts as unknown",
        "raise the recorder's body limit (in Firefox, devtools.netmonitor.responseBodyLimit) and record again",
    ),
    payloads.DAMAGED: (
        "the body was damaged when it was saved (not valid UTF-8 or base64), so it counts as unknown",
        "export the capture again, and keep it in UTF-8 if you edit it",
    ),
    payloads.OVER_SCENARIO_LIMIT: (
        "the body passed a limit of the scenario, so it counts as unknown",
        "raise max_network_body_bytes and max_network_body_allocation_bytes in capture.limits, and run it again",
    ),
    payloads.TOO_LARGE: (
        f"the body passes the limit of {limits.in_mib(limits.MAX_BODY_BYTES)} or {limits.MAX_JSON_VALUES:,} values, "
        "or decompresses too far, so it counts as unknown",
        "record those calls with smaller pages",
    ),
    payloads.TOO_DEEP: (
        f"the body nests deeper than the limit of {limits.MAX_NESTING} levels, so it counts as unknown",
        "leave those calls out with --exclude",
    ),
    payloads.MISSING_FILE: (
        "the body's file is missing or lies outside the capture's folder, so the body counts as unknown",
        "keep the attached files beside the HAR, or in `__files` beside `mappings`",
    ),
    OVER_BUDGET: (
        f"the asset does not fit the budget of {limits.in_mib(limits.ASSET_BUDGET_BYTES)}, so it counts as unknown",
        "record fewer images and media if the pages need these",
    ),
}
CODE_FOR_SKIP = {
    exchange.MALFORMED: MALFORMED_ENTRY,
    exchange.WEBSOCKET: "websocket",
    exchange.EVENT_STREAM: "event-stream",
}


def notice(code: str, file: str, entries: list[int], pointer: str, faults: Sequence[str] = ()) -> Diagnostic:
    """One warning for all of `entries`; `pointer` is the JSON pointer of the list that they index, if there is one.

    `faults` names the fields that made entries malformed.
    """
    claim, next_step = _NOTICES[code]
    if code == MALFORMED_ENTRY and faults:
        fields = list(dict.fromkeys(faults))
        more = f" and {len(fields) - _MAX_FAULTS:,} more" if len(fields) > _MAX_FAULTS else ""
        claim += f" (missing or not valid: {', '.join(fields[:_MAX_FAULTS])}{more})"
        next_step = f"correct the field, or {next_step}"
    entries = sorted(set(entries))
    which = f"entry {entries[0]}" if len(entries) == 1 else f"{len(entries):,} entries, first entry {entries[0]}"
    pointers = tuple(f"{pointer}/{entry}" for entry in entries[:_MAX_POINTERS]) if pointer else ()
    return Diagnostic(code, f"{which}: {claim}", file, pointers, next_step)
