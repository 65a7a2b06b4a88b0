"""Read capture files and folders. What comes back still holds its secrets."""

import importlib
import os
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path, PurePosixPath

from envbuild.capture.readers import wiremock, wiremock_sets
from envbuild.capture.readers.assets import AssetStore
from envbuild.capture.readers.builder import CaptureBuilder
from envbuild.capture.readers.collection import arrange, set_aside
from envbuild.capture.readers.containers import Source, open_sources
from envbuild.capture.readers.detect import ACCEPTED, WIREMOCK_BODIES, Format, NotACaptureError, detect_format
from envbuild.capture.readers.exchange import as_text
from envbuild.capture.readers.notices import MALFORMED_ENTRY
from envbuild.capture.readers.origins import name_origins
from envbuild.capture.readers.payloads import CUT_SHORT, DAMAGED
from envbuild.capture.readers.timeline import in_start_order
from envbuild.capture.transaction import Capture
from envbuild.collector import collector_paused
from envbuild.diagnostic import Diagnostic
from envbuild.errors import EnvbuildError

# The module and function for each format. A module is imported when its format is met.
_READERS: dict[Format, tuple[str, str]] = {
    "har": ("har", "read"),
    "playwright-trace": ("har", "read_trace"),
    "evidence": ("evidence", "read"),
    "imprint": ("imprint", "read"),
    "imprint-stream": ("imprint", "read_stream"),
    "mitmproxy": ("mitmproxy", "read"),
    "cassette": ("cassettes", "read"),
    "nock": ("nock", "read"),
}
_CAPTURE_SUFFIXES = {".har", ".flow", ".flows", ".mitm", ".evidence"}
_NOT_CAPTURE_FOLDERS = ("__MACOSX", "__pycache__", "node_modules", WIREMOCK_BODIES)


def read_capture(path: Path) -> Capture:
    """Read one file, even one with nothing to learn from. The captures of a bundle or archive are joined."""
    with collector_paused():
        whole, *others = _finish(_read_file(path, AssetStore()))
    for part in others:
        whole.transactions += [replace(each, entry=each.entry + whole.entries) for each in part.transactions]
        whole.entries += part.entries
        whole.skipped += part.skipped
        whole.warnings += part.warnings
    if others:
        whole.transactions = in_start_order(whole.transactions)
    return whole


def read_captures(
    paths: Iterable[Path], progress: Callable[[str], None] | None = None
) -> tuple[list[Capture], list[Diagnostic]]:
    """Read files and folders into captures, earliest first, with a warning for each file that is of no use.

    The result depends neither on the order of `paths` nor on where the files lie. Each capture's own warnings are
    in `Capture.warnings`. Raises `EnvbuildError` if nothing is usable.
    """
    paths = list(paths)
    assets = AssetStore()
    builders: list[CaptureBuilder] = []
    failures: list[tuple[Path, EnvbuildError]] = []
    mapping_files: list[Source] = []
    with collector_paused():
        for file, named in _files(paths, failures):
            try:
                builders += _read_file(file, assets, progress, mapping_files)
            except EnvbuildError as error:
                if named or not isinstance(error, NotACaptureError) or _is_named_like_a_capture(file.name):
                    failures.append((file, error))
        for recording in wiremock_sets.recordings(mapping_files):
            path = Path(recording.place if recording.source.path.is_absolute() else os.path.relpath(recording.place))
            builders.append(_read_wiremock(recording, replace(recording.source, path=path), assets, progress))
        captures = _finish(builders)
    for builder, capture in zip(builders, captures, strict=True):
        if problem := _why_unusable(builder, capture):
            failures.append((capture.path, problem))
            set_aside(capture, "no bodies in the capture")
    if not any(capture.transactions for capture in captures):
        raise _nothing_usable(paths, [error for _, error in failures])
    warnings = [Diagnostic("unusable-capture", error.message, str(file), help=error.help) for file, error in failures]
    captures, repeats = arrange(captures)
    return captures, sorted(warnings + repeats, key=lambda warning: (warning.file, warning.message))


def _finish(builders: list[CaptureBuilder]) -> list[Capture]:
    captures = [builder.finish() for builder in builders]
    name_origins([capture for capture in captures if capture.format == "wiremock"])
    return captures


def _read_file(
    path: Path, assets: AssetStore, progress: Callable[[str], None] | None = None, put_off: list[Source] | None = None
) -> list[CaptureBuilder]:
    """A WireMock file goes into `put_off`, if that is given, to be read with the others of its folder."""
    builders: list[CaptureBuilder] = []
    mapping_files: list[Source] = []
    failures: list[EnvbuildError] = []
    with open_sources(path) as sources:
        for source in sources:
            if any(_is_clutter(part) for part in PurePosixPath(source.member).parts):
                continue
            try:
                if (format := detect_format(source)) != "wiremock":
                    builders += _read_source(source, format, assets, progress)
                elif put_off is None or source.member:
                    mapping_files.append(source)
                else:
                    put_off.append(source)
                    return []
            except EnvbuildError as error:
                other_member = source.member and not _is_named_like_a_capture(source.member)
                if not (other_member and isinstance(error, NotACaptureError)):
                    failures.append(error)
        builders += [
            _read_wiremock(each, each.source, assets, progress) for each in wiremock_sets.recordings(mapping_files)
        ]
    if not builders:
        raise failures[0] if failures else NotACaptureError(str(path), "the zip archive holds no capture")
    for failure in failures:
        builders[0].broke(f"has a member that is left out ({failure.message})")
    return builders


def _announce(source: Source, progress: Callable[[str], None] | None) -> str:
    """Say that `source` is being read, and return its name."""
    name = unicodedata.normalize("NFC", as_text(os.path.basename(os.path.abspath(source.path))))
    if progress:
        progress(f"reading {name}")
    return name


def _read_wiremock(
    recording: wiremock_sets.Recording, source: Source, assets: AssetStore, progress: Callable[[str], None] | None
) -> CaptureBuilder:
    builder = CaptureBuilder(source, "wiremock", _announce(source, progress), assets, progress)
    wiremock.read(recording, builder)
    return builder


def _read_source(
    source: Source, format: Format, assets: AssetStore, progress: Callable[[str], None] | None
) -> list[CaptureBuilder]:
    name = _announce(source, progress)
    builders: list[CaptureBuilder] = []

    def start() -> CaptureBuilder:
        builders.append(CaptureBuilder(source, format, name, assets, progress))
        return builders[-1]

    module, function = _READERS[format]
    getattr(importlib.import_module(f"envbuild.capture.readers.{module}"), function)(source, start)
    if len(builders) == 1 and builders[0].damage and not builders[0].entries:
        message = f"cannot read {source.label}: it {builders[0].damage}, before any complete entry"
        raise EnvbuildError(message, "export the capture again")
    return builders


def _files(paths: list[Path], failures: list[tuple[Path, EnvbuildError]]) -> list[tuple[Path, bool]]:
    """Each file once, and whether it was named itself or only found in a folder."""

    def unreadable(error: OSError) -> None:
        failure = EnvbuildError(f"cannot read {error.filename}: {error.strerror}", "check its permissions")
        failures.append((Path(error.filename), failure))

    files: dict[str, tuple[Path, bool]] = {}
    for path in sorted(paths):
        if not os.path.isdir(path):
            files[os.path.realpath(path)] = (path, True)
            continue
        for folder, subfolders, names in os.walk(path, onerror=unreadable):
            subfolders[:] = sorted(name for name in subfolders if not _is_clutter(name))
            for file in (Path(folder, name) for name in sorted(names) if not _is_clutter(name)):
                if os.path.isfile(file) or _is_named_like_a_capture(file.name):
                    files.setdefault(os.path.realpath(file), (file, False))
    return sorted(files.values())


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name in _NOT_CAPTURE_FOLDERS


def _is_named_like_a_capture(name: str) -> bool:
    return any(suffix in _CAPTURE_SUFFIXES for suffix in PurePosixPath(name.lower()).suffixes[-2:])


def _why_unusable(builder: CaptureBuilder, capture: Capture) -> EnvbuildError | None:
    place = f"cannot learn from {builder.source.label}"
    is_evidence = capture.format == "evidence"
    keep_bodies = "set capture.network.request_body and response_body to true in the scenario, and run it again"
    if not capture.entries:
        next_step = keep_bodies if is_evidence else "start recording before you use the application, and export again"
        return EnvbuildError(f"{place}: it has no entries", next_step)
    if not capture.transactions:
        reasons = ", ".join(f"{reason}: {count}" for reason, count in sorted(capture.skipped.items()))
        cause = f"none of its {capture.entries} entries is a usable HTTP exchange ({reasons})"
        damage = f", and it {builder.damage}" if builder.damage else ""
        if faulty := [warning for warning in capture.warnings if warning.code == MALFORMED_ENTRY]:
            return EnvbuildError(f"{place}: {cause}{damage}; {faulty[0].message}", faulty[0].help)
        return EnvbuildError(f"{place}: {cause}{damage}", "record the application while it answers, and export again")
    held_some = any(warning.code in (CUT_SHORT, DAMAGED) for warning in capture.warnings)
    if builder.lacks_bodies and not held_some and not any(each.response_body.raw for each in capture.transactions):
        cause = f"none of its {len(capture.transactions)} responses has a body"
        if flawed := [warning for warning in capture.warnings if warning.code.startswith("body-")]:
            return EnvbuildError(f"{place}: {cause} that can be used ({flawed[0].message})", flawed[0].help)
        next_step = keep_bodies if is_evidence else "export the recording again with response content included"
        return EnvbuildError(f"{place}: {cause}", next_step)
    return None


def _nothing_usable(paths: list[Path], errors: list[EnvbuildError]) -> EnvbuildError:
    if not errors:
        return EnvbuildError(f"found no capture in {', '.join(map(str, paths)) or 'the arguments'}", ACCEPTED)
    if len(errors) == 1:
        return errors[0]
    causes = "".join(f"\n  {error.message}" for error in errors)
    return EnvbuildError(f"none of the {len(errors)} captures is usable:{causes}", errors[0].help)
