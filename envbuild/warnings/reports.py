"""A lint report as text and as SARIF. No source line is quoted, because a line may hold a secret."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from envbuild.capture.secrets.wording import counted
from envbuild.diagnostic import Diagnostic
from envbuild.jsontypes import JsonObject
from envbuild.warnings.codes import CODES
from envbuild.warnings.run import LintReport

_SARIF_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_PLACES_SHOWN = 12


def as_lines(report: LintReport) -> list[str]:
    lines = [line for warning in report.warnings for line in _lines(warning, report)]
    if report.fixed:
        lines.append(f"Marked {counted(report.fixed, 'saved value', 'saved values')} secret.")
    checked = counted(report.checked, "file", "files")
    if report.warnings:
        lines.append(f"Found {counted(len(report.warnings), 'warning', 'warnings')} in {checked}.")
    elif not report.errors:
        lines.append(f"No warnings in {checked}." if report.checked else "Found nothing to check.")
    if report.fixable:
        lines.append(f"`--fix` marks {counted(report.fixable, 'saved value', 'saved values')} secret.")
    return lines


def _lines(warning: Diagnostic, report: LintReport) -> Iterator[str]:
    yield f"{warning.file}:{warning.line}:{warning.column}: {warning.code} {warning.message}"
    for pointer in warning.pointers[:_PLACES_SHOWN]:
        position = report.positions.get((warning.file, pointer))
        yield f"  --> {warning.file}:{position[0]}:{position[1]} {pointer}" if position else f"  --> {pointer}"
    if len(warning.pointers) > _PLACES_SHOWN:
        yield f"  ... and {len(warning.pointers) - _PLACES_SHOWN} more; `--format json` lists them all"
    yield f"  help: {warning.help}"
    yield ""


def as_sarif(report: LintReport, version: str) -> JsonObject:
    rules = [
        {"id": code.name, "shortDescription": {"text": code.summary}, "help": {"text": code.help}}
        for code in CODES.values()
    ]
    failures = [{"level": "error", "message": {"text": error.message}} for error in report.errors]
    run = {
        "tool": {"driver": {"name": "envbuild", "version": version, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "invocations": [{"executionSuccessful": not failures, "toolExecutionNotifications": failures}],
        "results": [_result(warning, report) for warning in report.warnings],
    }
    return {"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}


def _result(warning: Diagnostic, report: LintReport) -> JsonObject:
    path = Path(warning.file)
    uri = path.as_uri() if path.is_absolute() else quote(path.as_posix(), errors="surrogateescape")

    def location(line: int | None, column: int | None) -> JsonObject:
        region = {"startLine": line or 1, "startColumn": column or 1}
        return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}

    placed = [(pointer, report.positions.get((warning.file, pointer))) for pointer in warning.pointers]
    return {
        "ruleId": warning.code,
        "ruleIndex": list(CODES).index(warning.code),
        "level": "warning",
        "message": {"text": f"{warning.message}; {warning.help}"},
        "locations": [location(warning.line, warning.column)],
        "relatedLocations": [
            {"id": index, "message": {"text": pointer}, **location(*position)}
            for index, (pointer, position) in enumerate(placed)
            if position
        ],
        "properties": {"pointers": list(warning.pointers)},
    }
