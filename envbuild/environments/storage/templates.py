"""Templates on disk. `learn` replaces those in `pages/`; a reviewer's copy in `overrides/pages/` stays, and wins."""

import re
from collections.abc import Iterator
from pathlib import Path

from envbuild.codecs.pages.template import Template
from envbuild.environments.storage.confinement import inside
from envbuild.environments.storage.overrides import OVERRIDES_FOLDER, read_correction
from envbuild.errors import EnvbuildError

PAGES = "pages"
CORRECTED_PAGES = f"{OVERRIDES_FOLDER}/{PAGES}"
_TAG = re.compile(r"\{\{([#^/]?)(?!lbrace\})(\w+)(?:=(\w+))?[^{}]*\}\}")


def tags_of(text: str) -> Iterator[tuple[int, tuple[str, ...], str]]:
    """Each use of a name: its line, the sections around it, and the name."""
    opened: list[str] = []
    line, at = 1, 0
    for found in _TAG.finditer(text):
        sign, name, other = found.groups()
        line, at = line + text.count("\n", at, found.start()), found.start()
        if sign == "/":
            del opened[-1:]
            continue
        yield from ((line, tuple(opened), each) for each in (name, other) if each)
        opened += [name] * (sign in ("#", "^"))


def checked(text: str, path: Path, advice: str) -> str:
    try:
        return Template(text.removesuffix("\n")).text
    except ValueError as error:
        raise EnvbuildError(f"cannot read {path}: {_placed(str(error), text)}", advice) from None


def _placed(cause: str, text: str) -> str:
    """A section that is never closed is noticed only at the end, but is to be mended where it opens."""
    if cause.startswith("line "):
        return cause
    *_, (_, around, _) = uses = list(tags_of(text + "{{end}}"))
    line = max((line for line, outer, name in uses if (*outer, name) == around), default=1)
    return f"line {line}: {cause}"


def corrected_files(folder: Path) -> dict[str, Path]:
    """By the template's name. Hidden files are an editor's."""
    home = (OVERRIDES_FOLDER, PAGES)
    names = sorted(path.name for path in inside(folder, *home).glob("*.html") if not path.name.startswith("."))
    paths = [inside(folder, *home, name) for name in names]
    return {path.stem: path for path in paths if path.is_file()}


def corrected_templates(folder: Path) -> dict[str, str]:
    return {
        name: checked(read_correction(path), path, "correct it there, or remove the file")
        for name, path in corrected_files(folder).items()
    }
