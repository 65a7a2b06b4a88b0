"""`learn`: read captures, redact them, learn each application and write its environment."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from envbuild.capture.applications import Application, group_applications, is_asset
from envbuild.capture.read import read_captures
from envbuild.capture.secrets import redact_captures
from envbuild.capture.secrets.kept import kept_places
from envbuild.capture.secrets.masks import Masks
from envbuild.capture.transaction import Capture
from envbuild.collector import collector_paused
from envbuild.diagnostic import Diagnostic
from envbuild.environments.corrections.loading import with_overrides
from envbuild.environments.corrections.reading import Corrections, read_corrections
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.model import Source
from envbuild.environments.seeding.run import renew_seed
from envbuild.environments.storage.overrides import mark_applied
from envbuild.environments.storage.writer import require_replaceable, save
from envbuild.errors import EnvbuildError
from envbuild.graph import key_flows
from envbuild.learn.corrected import learn_corrected, with_templates
from envbuild.learn.exchanges import spread
from envbuild.learn.pipeline import Start
from envbuild.learn.replay.files import name_files
from envbuild.learn.replay.reproduction import reproduction_of
from envbuild.learn.report import CaptureReport, Report
from envbuild.progress import Progress
from envbuild.warnings import capture_warnings

_GRAPHED_CALLS = 2000


def learn(
    captures: str | Path | Iterable[str | Path],
    output: str | Path = "environments",
    name: str | None = None,
    *,
    start: Start = "first",
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    origins: Sequence[str] = (),
    mask: Sequence[str] = (),
    progress: Callable[[str], None] | None = None,
) -> Report:
    """Learn the applications in capture files or folders, and write each to `output/NAME`.

    The options are those of `envbuild learn`. Raises `EnvbuildError` if nothing can be learned or written.
    """
    if name is not None and (not re.fullmatch(r"\w[\w .@+-]{0,99}", name) or name.endswith((" ", "."))):
        raise EnvbuildError(f"{name!r} cannot name a folder", "use letters, digits, `-`, `_` and `.`, and no `/`")
    if start not in ("first", "last"):
        raise EnvbuildError(f"{start!r} is not a starting state", "use `first` or `last`")
    paths = [Path(captures)] if isinstance(captures, str | Path) else list(map(Path, captures))
    tell = progress or (lambda message: None)
    with collector_paused():
        read, warnings = read_captures(paths, progress)
        warnings += [*(warning for capture in read for warning in capture.warnings), *capture_warnings(read, mask=mask)]
        warnings += _unmatched(read, mask)
        tell(Progress("removing credentials", 0.3))
        redacted = redact_captures(read, mask, apart=True).captures
        applications = group_applications(redacted, include, exclude, origins)
        folders = [Path(output, each) for each in _names(applications, name)]
        for folder in folders:
            require_replaceable(folder)
        corrections = list(map(read_corrections, folders))
        environments = [
            _learn_one(each, folder, corrected, redacted, warnings, start, tell)
            for each, folder, corrected in zip(applications, folders, corrections, strict=True)
        ]
        tell(Progress("replaying the captures", 0.95))
        reproduced = {
            environment.name: reproduction_of(environment, application)
            for environment, application in zip(environments, applications, strict=True)
        }
        kept = kept_places(each for application in applications for each in application.transactions)
    environments = list(map(with_overrides, environments))
    captures_read = [CaptureReport(each.path, each.entries, dict(each.skipped)) for each in redacted]
    return Report(environments, captures_read, warnings + _twins(applications, folders, redacted), reproduced, kept)


def _twins(applications: list[Application], folders: list[Path], captures: list[Capture]) -> list[Diagnostic]:
    firsts = [each for at, each in enumerate(applications) if each.elsewhere and not _follows(each, applications[:at])]
    homes = {origin: str(folder) for each, folder in zip(applications, folders, strict=True) for origin in each.origins}
    return [
        Diagnostic(
            "twin-hosts",
            f"{origin} has the paths of another host of {each.name}, but other answers, so it is in {homes[origin]}",
            str(captures[0].path),
            (),
            "serve each environment by itself; if the hosts are one application after all, name them with --origin",
        )
        for each in firsts
        for origin in each.elsewhere
    ]


def _follows(application: Application, earlier: list[Application]) -> bool:
    return any(application.origins[0] in each.elsewhere for each in earlier)


def _unmatched(captures: list[Capture], mask: Sequence[str]) -> list[Diagnostic]:
    """A mistyped mask would otherwise leave personal data in without a word."""
    advice = "check its spelling; `envbuild inspect` shows a capture's fields"
    return [
        Diagnostic(
            "unmatched-mask", f"--mask {field} names no field of these captures", str(captures[0].path), (), advice
        )
        for field in Masks(captures, mask).unmatched
    ]


def _names(applications: list[Application], main: str | None) -> list[str]:
    others = [f"{each.name}-other" if each.name == main else each.name for each in applications[1:]]
    return [main or applications[0].name, *others]


def _learn_one(
    application: Application,
    folder: Path,
    corrections: Corrections,
    captures: list[Capture],
    warnings: list[Diagnostic],
    start: Start,
    tell: Callable[[str], None],
) -> Environment:
    """Learn and write one environment. The warnings about its corrections are added to `warnings`."""
    environment, of_corrections = learn_corrected(application, folder.name, start, corrections, tell)
    used = Counter(each.capture for each in application.transactions)
    sources = {
        each.transactions[0].capture: each
        for each in captures
        if each.transactions and each.transactions[0].capture in used
    }
    environment.model.captures = [
        Source(name=name, entries=each.entries, used=used[name]) for name, each in sorted(sources.items())
    ]
    name_files(environment.tapes(), sources)
    failed = environment.model.warnings
    warnings += [
        Diagnostic(each["code"], each["message"], str(sources[each["file"]].path), (), each["help"]) for each in failed
    ]
    warnings += of_corrections
    # A model must not depend on where it was learned, so its warnings name captures without their folders.
    names = {str(each.path): name for name, each in sources.items()}
    names |= {each.file: Path(each.file).relative_to(folder).as_posix() for each in of_corrections}
    environment.model.warnings = [
        replace(
            each,
            file=names[each.file],
            message=each.message.replace(each.file, names[each.file]),
            help=each.help.replace(each.file, names[each.file]),
        ).to_json()
        for each in warnings
        if each.file in names
    ]
    tell(Progress(f"{folder.name}: writing {folder}", 0.9))
    calls = spread([each for each in application.transactions if not is_asset(each)], _GRAPHED_CALLS)
    save(environment, folder, key_flows(calls))
    mark_applied(folder, corrections.text)
    warnings += renew_seed(folder)
    environment.path = folder
    return with_templates(environment, corrections.templates)
