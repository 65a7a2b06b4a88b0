"""Views of a capture as JSON: a summary, its steps, its transactions, or one entry. No view holds a secret."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlencode

from envbuild import decimals
from envbuild.capture.applications import group_applications, is_asset
from envbuild.capture.browsing.patterns import Pattern
from envbuild.capture.read import read_capture, read_captures
from envbuild.capture.readers.containers import open_sources
from envbuild.capture.readers.evidence import load_records
from envbuild.capture.readers.exchange import as_amount, as_list, as_object, as_text
from envbuild.capture.secrets import redact_captures
from envbuild.capture.transaction import Capture, Transaction
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import JsonObject
from envbuild.wire import Body, Pairs

ROWS_PER_PAGE = 50
CHARACTERS_PER_PAGE = 8000


def summarize(path: Path) -> JsonObject:
    """What a capture file or folder holds, what `learn` would skip and why, and whose each origin is."""
    captures = _redacted(path)
    transactions = _transactions(captures)
    try:
        owners = {origin: each.name for each in group_applications(captures) for origin in each.origins}
    except EnvbuildError:  # Nothing is left to learn from, which the counts show.
        owners = {}
    times = [each.started for each in transactions if each.started is not None]
    origins = Counter(each.origin for each in transactions).most_common()
    return {
        "path": str(path),
        "format": ", ".join(sorted({capture.format for capture in captures})),
        "entries": sum(capture.entries for capture in captures),
        "transactions": len(transactions),
        "assets": sum(map(is_asset, transactions)),
        "steps": sum(len(_steps(capture)) for capture in captures),
        "started": _timestamp(min(times, default=None)),
        "ended": _timestamp(max(times, default=None)),
        "skipped": dict(sum((capture.skipped for capture in captures), Counter[str]()).most_common()),
        "origins": [{"origin": name, "transactions": n, "application": owners.get(name)} for name, n in origins],
        "methods": dict(Counter(each.method for each in transactions).most_common()),
        "statuses": dict(sorted(Counter(str(each.status) for each in transactions).items())),
        "response_bodies": dict(Counter(each.response_body.kind for each in transactions).most_common()),
        "warnings": [warning.to_json() for capture in captures for warning in capture.warnings],
    }


def list_steps(path: Path, offset: int = 0, limit: int = ROWS_PER_PAGE) -> JsonObject:
    """A page of a scenario's steps. Only Evidence has any."""
    rows = []
    for capture in _redacted(path):
        made = Counter(each.step for each in capture.transactions)
        rows += [{**step, "transactions": made[step["step"]]} for step in _steps(capture)]
    return {"steps": rows[offset : offset + limit], **_page(len(rows), offset, limit)}


def list_transactions(
    path: Path, offset: int = 0, limit: int = ROWS_PER_PAGE, *, step: str | None = None, match: Sequence[str] = ()
) -> JsonObject:
    """A page of transactions, of one `step` if given. `match` takes the patterns of `learn --include`."""
    patterns = list(map(Pattern, match))
    chosen = [
        each
        for each in _transactions(_redacted(path))
        if step in (None, each.step) and (not patterns or any(pattern.matches(each) for pattern in patterns))
    ]
    return {"transactions": list(map(_row, chosen[offset : offset + limit])), **_page(len(chosen), offset, limit)}


def show_entry(path: Path, entry: int, offset: int = 0, limit: int = CHARACTERS_PER_PAGE) -> JsonObject:
    """One transaction with its headers and a page of each body; `offset` and `limit` count characters."""
    captures = _redacted(path)
    if len(captures) > 1:
        raise EnvbuildError(f"{path} holds {len(captures)} captures, each with its own entries", "name one file")
    found = next((each for each in captures[0].transactions if each.entry == entry), None)
    if found is None:
        entries = captures[0].entries
        cause = "is one of those that are skipped" if 0 <= entry < entries else f"is not among its {entries}"
        raise EnvbuildError(f"{path}: entry {entry} {cause}", "list the entries with --transactions")
    return {
        **_row(found),
        "request": _message(found.request_headers, found.request_body, offset, limit),
        "response": _message(found.response_headers, found.response_body, offset, limit),
    }


def _redacted(path: Path) -> list[Capture]:
    if path.is_dir():
        captures, warnings = read_captures([path])
        captures[0].warnings += warnings
    else:
        captures = [read_capture(path)]
    # Steps ride in the scenario's place, so that the secrets found in the traffic are replaced in them too.
    stepped: set[Path] = set()
    for index, capture in enumerate(captures):
        has_steps = capture.format == "evidence" and capture.path not in stepped
        captures[index] = replace(capture, scenario={"steps": _recorded_steps(capture.path) if has_steps else []})
        stepped.add(capture.path)
    return redact_captures(captures).captures


def _steps(capture: Capture) -> list[JsonObject]:
    return as_list(as_object(capture.scenario).get("steps"))


def _recorded_steps(path: Path) -> list[JsonObject]:
    records = []
    with open_sources(path) as sources:
        for source in sources:
            try:
                records += load_records(source)[0]
            except EnvbuildError:  # Another member of the archive.
                continue
    return [_step(as_object(step)) for each in records for step in as_list(each["normalized_result"].get("steps"))]


def _step(step: JsonObject) -> JsonObject:
    error = step.get("error")
    artifacts = as_object(step.get("artifacts"))
    url = as_text(as_object(step.get("after_url")).get("url"))
    return {
        "step": as_text(step.get("step_id")),
        "action": as_text(step.get("action")),
        "status": as_text(step.get("status")),
        # A browser's later lines quote the page and what was typed into it.
        "error": as_text(error.get("message") if isinstance(error, dict) else error).partition("\n")[0] or None,
        "elapsed_ms": as_amount(step.get("elapsed_ms")),
        # A token in a fragment is never sent, so the traffic cannot reveal it as one.
        "url": url.partition("#")[0].partition("?")[0],
        "artifacts": [as_text(name) for name, each in artifacts.items() if as_object(each).get("state") == "captured"],
    }


def _transactions(captures: list[Capture]) -> list[Transaction]:
    return [transaction for capture in captures for transaction in capture.transactions]


def _page(total: int, offset: int, limit: int) -> JsonObject:
    return {"total": total, "offset": offset, "next_offset": offset + limit if offset + limit < total else None}


def _timestamp(seconds: float | None) -> str | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")


def _row(transaction: Transaction) -> JsonObject:
    query = urlencode(transaction.query, safe="[]:,/@!()*'")
    return {
        "capture": transaction.capture,
        "entry": transaction.entry,
        "method": transaction.method,
        "url": transaction.origin + transaction.path + (f"?{query}" if query else ""),
        "status": transaction.status,
        "started": _timestamp(transaction.started),
        "step": transaction.step,
        "cached": transaction.cached,
        "body": transaction.response_body.kind,
        "bytes": len(transaction.response_body.raw),
    }


def _message(headers: Pairs, body: Body, offset: int, limit: int) -> JsonObject:
    if body.kind == "text":
        text = body.data
    elif body.kind in ("json", "form", "multipart"):
        text = body.prefix + decimals.dumps(body.data, indent=2, ensure_ascii=False)
    else:
        text = ""
    described = {"kind": body.kind, "media_type": body.media_type, "bytes": len(body.raw)}
    return {
        "headers": [{"name": name, "value": value} for name, value in headers],
        "body": {**described, "text": text[offset : offset + limit], **_page(len(text), offset, limit)},
    }
