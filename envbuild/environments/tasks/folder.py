"""The `tasks/` folder of an environment. A file is read whenever it is asked for, so an edit needs no restart."""

import unicodedata
from functools import lru_cache
from pathlib import Path

from envbuild.environments.model import Model
from envbuild.environments.storage.confinement import inside
from envbuild.environments.storage.overrides import read_correction
from envbuild.environments.tasks.reading import read_task
from envbuild.environments.tasks.task import Task
from envbuild.errors import EnvbuildError
from envbuild.wording import clipped, near_match

TASKS = "tasks"
_SUFFIXES = (".yaml", ".yml")
_TASKS_KEPT = 4096


def task_files(folder: Path | None) -> dict[str, Path]:
    """The task files of an environment's folder by the tasks' names, in order."""
    if folder is None or not inside(folder, TASKS).is_dir():
        return {}
    try:
        paths = sorted((folder / TASKS).iterdir())
    except OSError as error:
        raise EnvbuildError(f"cannot read {folder / TASKS}: {error.strerror}", "make it readable") from None
    found: dict[str, Path] = {}
    for path in paths:
        is_task = path.suffix.lower() in _SUFFIXES and not path.name.startswith(".")
        if is_task and (other := found.setdefault(unicodedata.normalize("NFC", path.stem), path)) is not path:
            raise EnvbuildError(f"{other} and {path.name} are tasks of the same name", "rename one")
    return {name: inside(folder, TASKS, path.name) for name, path in found.items()}


class TaskFolder:
    def __init__(self, folder: Path | None, model: Model) -> None:
        self._folder, self._model = folder, model
        self._files: dict[str, Path] = {}
        self._parsed = lru_cache(_TASKS_KEPT)(self._parse)

    def all(self) -> dict[str, Task]:
        self._files = task_files(self._folder)
        return {name: self.named(name) for name in self._files}

    def named(self, name: str) -> Task:
        """Only a listed file is opened, so a name cannot lead out of the folder."""
        name, files = unicodedata.normalize("NFC", name), self._files
        if name not in files or not files[name].exists():
            files = self._files = task_files(self._folder)
        if name not in files:
            advice = near_match(name, files) if files else f"write {TASKS}/NAME.yaml, or run `envbuild tasks`"
            raise EnvbuildError(f"{self._model.name} has no task `{clipped(name, 80)}`", advice)
        path = inside(files[name].parent.parent, TASKS, files[name].name)  # It may have changed since it was listed.
        return self._parsed(name, path, read_correction(path))

    def _parse(self, name: str, path: Path, text: str) -> Task:
        return read_task(name, text, str(path), self._model)
