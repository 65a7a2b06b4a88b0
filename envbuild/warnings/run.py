"""Lint files and folders: tell what each is, check it, and give each warning its line and column."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from envbuild.diagnostic import Diagnostic
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import JsonObject
from envbuild.warnings.codes import CODES, PERSONAL_DATA
from envbuild.warnings.fix import fix_file
from envbuild.warnings.positions import line_and_column, offsets
from envbuild.warnings.scenarios import is_scenario, scenario_warnings
from envbuild.warnings.settings import Selection

_MODEL_FILE = "model.yaml"
_LARGEST_SCENARIO = 16 << 20
_LARGEST_POSITIONED = 128 << 20
_NOT_OURS = ("node_modules", "__pycache__", "__MACOSX", "site-packages")
_SCENARIO_KEY = re.compile(r'"(?:start_url|step_id)"\s*:')
_READS = "lint reads scenarios, captures and environment folders"


@dataclass(slots=True)
class LintReport:
    warnings: list[Diagnostic] = field(default_factory=list)
    errors: list[EnvbuildError] = field(default_factory=list)  # one for each file that could not be checked
    checked: int = 0
    fixed: int = 0  # saves marked secret
    fixable: int = 0  # saves that `fix` would mark
    positions: dict[tuple[str, str], tuple[int, int]] = field(default_factory=dict)  # by file and pointer

    def to_json(self) -> JsonObject:
        errors = {"errors": [{"message": each.message, "help": each.help} for each in self.errors]}
        return {"warnings": [warning.to_json() for warning in self.warnings], **(errors if self.errors else {})}


def lint(
    paths: Iterable[str | Path],
    *,
    select: Sequence[str] = (),
    ignore: Sequence[str] = (),
    fix: bool = False,
    skip_unknown: bool = False,
) -> LintReport:
    """Check scenarios, captures and environments. Raises `EnvbuildError` for a bad code or bad settings.

    A file that is none of the three is an error if it was named, unless `skip_unknown`; in a folder it is passed over.
    """
    selection, report = Selection(select, ignore), LintReport()
    targets: dict[str, tuple[Path, bool]] = {}
    for path in map(Path, paths):
        for target in _targets(path, selection):
            targets.setdefault(os.path.realpath(target), (target, target == path and not skip_unknown))
    for target, was_named in targets.values():
        codes = selection.codes_for(target)
        try:
            _check(target, was_named, codes, fix, report)
        except EnvbuildError as error:
            report.errors.append(error)
        except OSError as error:
            report.errors.append(EnvbuildError(f"cannot read {target}: {error.strerror}", "check the path"))
    return report


def _targets(path: Path, selection: Selection) -> Iterator[Path]:
    if selection.excludes(path):
        return
    if not os.path.isdir(path):
        yield path.parent if _is_environment(path.parent) and os.path.isfile(path) else path
        return
    for parent, subfolders, names in os.walk(path):
        if _is_environment(Path(parent)):
            subfolders.clear()
            yield Path(parent)
            continue
        kept = [name for name in subfolders if not name.startswith(".") and name not in _NOT_OURS]
        subfolders[:] = sorted(name for name in kept if not selection.excludes(Path(parent, name)))
        files = (Path(parent, name) for name in sorted(names) if not name.startswith("."))
        yield from (file for file in files if os.path.isfile(file) and not selection.excludes(file))


def _is_environment(folder: Path) -> bool:
    return os.path.isfile(folder / _MODEL_FILE)


def _check(path: Path, was_named: bool, codes: frozenset[str], fix: bool, report: LintReport) -> None:
    if path.is_dir():
        from envbuild.warnings.environments import environment_warnings

        warnings, positions = environment_warnings(path)
        report.positions.update(positions)
        report.warnings += [_placed(warning, report) for warning in warnings if warning.code in codes]
    elif (scenario := _scenario(path)) is not None:
        warnings = [warning for warning in scenario_warnings(scenario, str(path)) if warning.code in codes]
        saves = [pointer for warning in warnings if CODES[warning.code].fixable for pointer in warning.pointers]
        if fix and saves:
            fix_file(path, saves)
            report.fixed += len(saves)
            _check(path, was_named, codes, False, report)
            return
        report.fixable += len(saves)
        _add(path, warnings, report)
    elif (recorded := _capture_warnings(path, was_named)) is not None:
        _add(path, [warning for warning in recorded if warning.code in codes], report)
    else:
        return
    report.checked += 1


def _scenario(path: Path) -> JsonObject | None:
    if path.stat().st_size > _LARGEST_SCENARIO or not path.is_file():
        return None
    content = path.read_bytes()
    text = content.decode(json.detect_encoding(content), "replace")
    if not text.lstrip().startswith("{") or '"actions"' not in text or '"normalized_result"' in text:
        return None
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        if not _SCENARIO_KEY.search(text):
            return None
        place = f" at line {error.lineno}, column {error.colno}" if isinstance(error, json.JSONDecodeError) else ""
        message = f"cannot read {path}: it is not valid JSON in UTF-8{place}"
        raise EnvbuildError(message, f"`envbuild validate {path}` says what to correct") from None
    return document if is_scenario(document) else None


def _capture_warnings(path: Path, was_named: bool) -> list[Diagnostic] | None:
    # Imported here because linting a scenario should not wait for the readers.
    from envbuild.capture.readers.detect import NotACaptureError
    from envbuild.warnings.captures import capture_file_warnings

    try:
        return capture_file_warnings(path)
    except NotACaptureError as error:
        if was_named or path.suffix.lower() == ".har":
            raise EnvbuildError(error.message, _READS) from None
        return None


def _add(path: Path, warnings: list[Diagnostic], report: LintReport) -> None:
    # The pointers of personal data lead into bodies, not into the file.
    wanted = [pointer for warning in warnings if warning.code != PERSONAL_DATA.name for pointer in warning.pointers]
    if wanted and path.stat().st_size <= _LARGEST_POSITIONED:
        content = path.read_bytes()
        text = content.decode(json.detect_encoding(content), "replace")
        try:
            found = offsets(text, wanted) if text.lstrip().startswith("{") else {}
        except (ValueError, RecursionError):
            found = {}
        report.positions.update({(str(path), key): line_and_column(text, offset) for key, offset in found.items()})
    report.warnings += [_placed(warning, report) for warning in warnings]


def _placed(warning: Diagnostic, report: LintReport) -> Diagnostic:
    known = [report.positions[key] for each in warning.pointers if (key := (warning.file, each)) in report.positions]
    line, column = min(known, default=(1, 1))
    return replace(warning, line=line, column=column)
