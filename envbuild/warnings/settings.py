"""Which codes are on for a file: `[tool.envbuild.lint]` of the nearest `pyproject.toml`, then the command line."""

import os
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from envbuild import pointers
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json
from envbuild.warnings.codes import CODES
from envbuild.wording import closest

_KEYS = ("select", "ignore", "exclude", "per-file-ignores")


@dataclass(frozen=True, slots=True)
class Settings:
    folder: Path = Path()
    enabled: frozenset[str] = frozenset(CODES)
    exclude: tuple[str, ...] = ()
    per_file_ignores: dict[str, frozenset[str]] = field(default_factory=dict)

    def matches(self, path: Path, pattern: str) -> bool:
        """A pattern matches a file or a folder above it, by its path from the settings or by its name alone."""
        relative = Path(os.path.relpath(path, self.folder))
        pattern = pattern.removeprefix("./").rstrip("/")
        places = [relative, *relative.parents[:-1]]
        return any(fnmatchcase(each.as_posix(), pattern) or fnmatchcase(each.name, pattern) for each in places)


class Selection:
    """`select` replaces what the settings select and ignore; `ignore` adds to it."""

    def __init__(self, select: Sequence[str] = (), ignore: Sequence[str] = ()) -> None:
        self._select = _codes(select, "--select") if select else None
        self._ignore = _codes(ignore, "--ignore")
        self._by_folder: dict[Path, Settings | None] = {}

    def codes_for(self, path: Path) -> frozenset[str]:
        settings = self._settings_for(path)
        ignored = (codes for pattern, codes in settings.per_file_ignores.items() if settings.matches(path, pattern))
        return (settings.enabled if self._select is None else self._select).difference(self._ignore, *ignored)

    def excludes(self, path: Path) -> bool:
        settings = self._settings_for(path)
        return any(settings.matches(path, pattern) for pattern in settings.exclude)

    def _settings_for(self, path: Path) -> Settings:
        absolute = Path(os.path.abspath(path))
        return (
            self._nearest(absolute if os.path.isdir(path) else absolute.parent)
            or self._nearest(Path.cwd())
            or Settings()
        )

    def _nearest(self, folder: Path) -> Settings | None:
        if folder not in self._by_folder:
            own = _read(folder / "pyproject.toml")
            self._by_folder[folder] = own or (None if folder == folder.parent else self._nearest(folder.parent))
        return self._by_folder[folder]


def _read(file: Path) -> Settings | None:
    if not os.path.isfile(file):
        return None
    try:
        table = pointers.resolve(tomllib.loads(file.read_text("utf-8-sig")), "/tool/envbuild/lint")
    except (OSError, ValueError) as error:
        raise EnvbuildError(f"cannot read the settings in {file}: {error}", "correct that file") from None
    if table is None:
        return None
    place = f"[tool.envbuild.lint] of {file}"
    if not isinstance(table, dict) or not isinstance(per_file := table.get("per-file-ignores", {}), dict):
        raise EnvbuildError(f"{place} and its `per-file-ignores` must be tables", f"its keys are {', '.join(_KEYS)}")
    for key in table.keys() - _KEYS:
        raise EnvbuildError(f"unknown key {key!r} in {place}", _choices(key, _KEYS))

    def codes(value: Json, key: str) -> frozenset[str]:
        return _codes(_strings(value, key, place), f"`{key}` in {place}")

    enabled = codes(table.get("select", ["ALL"]), "select") - codes(table.get("ignore", []), "ignore")
    ignores = {pattern: codes(value, "per-file-ignores") for pattern, value in per_file.items()}
    return Settings(file.parent, enabled, tuple(_strings(table.get("exclude", []), "exclude", place)), ignores)


def _strings(value: Json, key: str, place: str) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(each, str) for each in value):
        raise EnvbuildError(f"`{key}` in {place} must hold a list of strings", 'write it as ["..."]')
    return value


def _codes(selectors: Iterable[str], place: str) -> frozenset[str]:
    """A selector is a code, the first words of some codes, or `ALL`; several may be joined by commas."""
    chosen: set[str] = set()
    for selector in filter(None, (part.strip() for each in selectors for part in each.split(","))):
        matching = [code for code in CODES if selector == "ALL" or f"{code}-".startswith(f"{selector.rstrip('-')}-")]
        if not matching:
            raise EnvbuildError(f"unknown code {selector!r} in {place}", _choices(selector, CODES))
        chosen.update(matching)
    return frozenset(chosen)


def _choices(given: str, choices: Iterable[str]) -> str:
    near = closest(given, choices)
    return (f"did you mean {near}? " if near else "") + f"choose from {', '.join(choices)}"
