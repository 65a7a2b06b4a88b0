"""The paths that modules had in release 0.1. Each still imports, and gives the very module that has taken its place."""

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

# Former package, present package, and the modules that went from one to the other under their own names.
_GROUPS = [
    ("", "codecs.", "bodies compression multipart"),
    ("", "serving.", "toolbox"),
    ("environments.", "environments.engine.", "access calls changes effects faults inputs listing lists locating memo"),
    ("environments.", "environments.engine.", "messages ordering queries recordings replies request_log router"),
    ("environments.", "environments.engine.", "sandbox state store world"),
    ("environments.", "environments.model.", "soundness"),
    ("environments.", "environments.storage.", "files overrides packing writer"),
    ("environments.", "environments.verify.", "agreement counterparts divergence replay"),
    ("environments.", "serving.", "exports interface mcp"),
    ("capture.secrets.", "", "pointers"),
    ("capture.scenario.", "capture.secrets.", "spellings"),
    ("learn.", "", "graph"),
    ("review.", "environments.", "lookup openness survey"),
    ("review.suggest.", "explore.scripted.", "scenario steps"),
]
# A package takes its modules along.
_MOVED = {
    **{former + name: present + name for former, present, names in _GROUPS for name in names.split()},
    "environments.server": "serving.http",
    "environments.server.shortcut": "serving.http.connection",
    "serving.http.shortcut": "serving.http.connection",
    "cli.terminal": "wording",
    "review.suggest.addresses": "explore.scripted.keys",
    "review.suggest.experiments": "explore.scripted.lab",
    "review.suggest.guesses": "explore.trials.routes",
    "review.suggest.inputs": "explore.inventor",
    "review.suggest.lists": "explore.trials.lists",
}


def _present_name(name: str) -> str | None:
    path = name.removeprefix("envbuild.")
    if path in _MOVED:
        return f"envbuild.{_MOVED[path]}"
    package, _, module = path.rpartition(".")
    return f"envbuild.{_MOVED[package]}.{module}" if package in _MOVED else None


class FormerPaths:
    """A finder and loader for `sys.meta_path`. It imports nothing until a former path is asked for."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if not name.startswith("envbuild.") or not (present := _present_name(name)):
            return None
        from importlib.util import find_spec

        return find_spec(present) and ModuleSpec(name, self)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        # An import gives whatever stands under its name once the loader is done.
        sys.modules[module.__name__] = importlib.import_module(str(_present_name(module.__name__)))
