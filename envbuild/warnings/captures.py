"""Checks of a capture."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from envbuild import pointers
from envbuild.capture.read import read_capture
from envbuild.capture.scrub.documents import DamagedError, Package, load_package
from envbuild.capture.scrub.rewrite import rewrite_package
from envbuild.capture.scrub.scrub import replacer_for
from envbuild.capture.secrets.redact import Redactor
from envbuild.capture.secrets.saves import objects, recorded_saves
from envbuild.capture.secrets.wording import counted, listed
from envbuild.capture.transaction import Capture
from envbuild.diagnostic import Diagnostic
from envbuild.warnings.codes import LIVE_CREDENTIAL
from envbuild.warnings.personal import personal_data_in_captures
from envbuild.warnings.saved import unsafe_saves
from envbuild.warnings.scenarios import literals


def recorded_warnings(captures: list[Capture], mask: Sequence[str] = ()) -> list[Diagnostic]:
    warnings = [warning for capture in captures for warning in _of_scenario(capture, "/parameters")]
    return _one_a_file(warnings + personal_data_in_captures(captures, mask))


def capture_file_warnings(path: Path) -> list[Diagnostic]:
    capture = read_capture(path)
    try:
        package = load_package(path)
    except DamagedError:
        return [*recorded_warnings([capture]), *_live_in_entries(capture)]
    records = [record for each in package.documents for record in objects(pointers.resolve(each.data, "/records"))]
    warnings = [] if records else _of_scenario(capture, "/parameters")
    for index, record in records:
        if isinstance(scenario := record.get("parameters"), dict):
            warnings += _of_scenario(replace(capture, scenario=scenario), f"/records/{index}/parameters")
    return [*_one_a_file(warnings), *personal_data_in_captures([capture]), *_live_in_file(capture, package)]


def _of_scenario(capture: Capture, root: str) -> list[Diagnostic]:
    file = str(capture.path)
    return [*unsafe_saves(recorded_saves(capture, root), file), *literals(capture.scenario or {}, file, root)]


def _live_in_file(capture: Capture, package: Package) -> list[Diagnostic]:
    """A credential is live if `scrub` would replace it, so the two never disagree."""
    replacer = replacer_for([capture], [package])
    places = {place.description: place.pointer for place in rewrite_package(replacer, package)}
    return _live(capture, replacer.replaced, places)


def _live_in_entries(capture: Capture) -> list[Diagnostic]:
    """For a damaged file, of which only the whole entries can be read."""
    replacer = replacer_for([capture], [])
    redactor = Redactor(replacer)
    places = {f"entry {each.entry}": "" for each in capture.transactions if redactor.transaction(each) is not each}
    return _live(capture, replacer.replaced, places)


def _live(capture: Capture, count: int, places: dict[str, str]) -> list[Diagnostic]:
    message = f"{counted(count, 'live credential', 'live credentials')} in {listed(places)}"
    return [LIVE_CREDENTIAL.warning(message, str(capture.path), filter(None, places.values()))] if places else []


def _one_a_file(warnings: list[Diagnostic]) -> list[Diagnostic]:
    """A bundle is one file with several captures."""
    merged: dict[tuple[str, str], Diagnostic] = {}
    for warning in warnings:
        first = merged.setdefault((warning.file, warning.code), warning)
        if first is not warning:
            message = first.message if warning.message in first.message else f"{first.message}; {warning.message}"
            pointers = tuple(dict.fromkeys(first.pointers + warning.pointers))
            merged[warning.file, warning.code] = replace(first, message=message, pointers=pointers)
    return list(merged.values())
