"""Scrub files and folders: read them all, settle the stand-ins, then write."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from envbuild.atomic import write_atomically
from envbuild.capture.read import read_capture
from envbuild.capture.readers.detect import ACCEPTED, NotACaptureError
from envbuild.capture.scrub.documents import Package, load_package
from envbuild.capture.scrub.rewrite import Place, rewrite_package, show_package
from envbuild.capture.secrets.detector import Detector
from envbuild.capture.secrets.kept import Kept, kept_places
from envbuild.capture.secrets.masks import Masks
from envbuild.capture.secrets.redact import Redactor, show_captures
from envbuild.capture.secrets.replacer import Replacer
from envbuild.capture.transaction import Capture
from envbuild.errors import EnvbuildError


@dataclass(frozen=True, slots=True)
class Scrubbed:
    files: list[tuple[Path, Path, list[Place]]]  # each input, its output, and where something was replaced
    credentials: int
    left_out: list[Path]  # files of a folder that are no captures
    unmatched_masks: list[str]
    kept: list[Kept] = field(default_factory=list)


def scrub(paths: Iterable[Path], output: Path, mask: Sequence[str] = ()) -> Scrubbed:
    """Write the captures to `output`: a file for one file, else a folder. A secret has one stand-in in them all."""
    captures, targets, left_out = _read(list(paths), output)
    packages = [load_package(capture.path) for capture in captures]
    masks = Masks(captures, mask)
    replacer = replacer_for(captures, packages, masks)
    places = [rewrite_package(replacer, package) for package in packages]
    for package, target in zip(packages, targets, strict=True):
        write_atomically(target, package.packed())
    files = list(zip((capture.path for capture in captures), targets, places, strict=True))
    inlined = {file for package in packages for file in package.inlined}
    left_out = [file for file in left_out if Path(os.path.abspath(file)) not in inlined]
    replaced, redactor = replacer.replaced, Redactor(replacer)
    kept = kept_places(redactor.transaction(each) for capture in captures for each in capture.transactions)
    return Scrubbed(files, replaced, left_out, list(masks.unmatched), kept)


def replacer_for(captures: list[Capture], packages: list[Package], masks: Masks | None = None) -> Replacer:
    """It knows all that `learn` would find in the transactions, and what lies in the rest of the files."""
    detector = Detector()
    show_captures(detector, captures)
    for package in packages:
        show_package(detector, package)
    return Replacer(detector.findings(), masks.needles() if masks else ())


def files_under(folder: Path) -> list[Path]:
    found = []
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        found += [Path(parent, name) for name in sorted(names) if not name.startswith(".")]
    return found


def _read(paths: list[Path], output: Path) -> tuple[list[Capture], list[Path], list[Path]]:
    into_folder = len(paths) > 1 or any(map(os.path.isdir, [*paths, output]))
    captures, targets, left_out = [], [], []
    for path in paths:
        is_folder = os.path.isdir(path)
        if is_folder and Path(os.path.realpath(output)).is_relative_to(os.path.realpath(path)):
            raise EnvbuildError(f"cannot write to {output}: it is inside {path}", "give -o a folder outside the input")
        for file in files_under(path) if is_folder else [path]:
            try:
                captures.append(read_capture(file))
            except NotACaptureError:
                if not is_folder:
                    raise
                left_out.append(file)
            else:
                targets.append(output / file.relative_to(path if is_folder else path.parent) if into_folder else output)
    if not captures:
        raise EnvbuildError(f"found no capture in {', '.join(map(str, paths))}", ACCEPTED)
    _check_targets(targets, [*(capture.path for capture in captures), *left_out])
    return captures, targets, left_out


def _check_targets(targets: list[Path], inputs: list[Path]) -> None:
    identities = {(status.st_dev, status.st_ino) for path in inputs if os.path.exists(path) and (status := path.stat())}
    seen = set()
    for target in targets:
        if os.path.exists(target) and (target.stat().st_dev, target.stat().st_ino) in identities:
            raise EnvbuildError(f"cannot write {target}: it is an input, and is never changed", "give -o another path")
        if os.path.exists(target) and not target.is_file():
            raise EnvbuildError(f"cannot write {target}: it is not a regular file", "give -o another path")
        if target in seen:
            raise EnvbuildError(f"cannot write {target}: two inputs have that name", "name the folder that holds both")
        seen.add(target)
