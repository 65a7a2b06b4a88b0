"""What goes with an environment to another machine: its tasks, and a copy of envbuild that answers as this one does."""

import re
from importlib.metadata import requires
from pathlib import Path
from string import Template

from anyascii import anyascii

from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.storage.overrides import read_correction
from envbuild.environments.storage.packing import pack
from envbuild.environments.tasks.folder import TASKS, task_files
from envbuild.errors import EnvbuildError
from envbuild.serving.mcp.catalog import Catalog, build_catalog

_PACKAGE = Path(__file__).parents[2]
_NOT_FOR_SERVING = ("faker", "keyring", "networkx", "pandas", "playwright")


def pack_with_tasks(environment: Environment) -> dict[str, bytes]:
    tasks = task_files(environment.path).values()
    return pack(environment) | {f"{TASKS}/{path.name}": read_correction(path).encode() for path in tasks}


def carried_files(environment: Environment, folder: str) -> dict[str, bytes]:
    """The environment and envbuild, by their paths under `folder`."""
    for name in environment.tasks():
        environment.sandbox(task=name)  # A mistake in a task is told now, not in the middle of training.
    files = {f"{folder}/environment/{path}": content for path, content in pack_with_tasks(environment).items()}
    for source in sorted(_PACKAGE.rglob("*")):
        if source.is_file() and "__pycache__" not in source.parts:
            files[f"{folder}/envbuild/{source.relative_to(_PACKAGE).as_posix()}"] = source.read_bytes()
    return files


def requirements(*left_out: str) -> list[str]:
    needed = (line for line in requires("envbuild") or () if "extra ==" not in line)
    return [line for line in needed if not line.lower().startswith((*_NOT_FOR_SERVING, *left_out))]


def exported_tools(environment: Environment) -> Catalog:
    if tools := build_catalog(environment.model):
        return tools
    advice = "record a list, a create and a read after it, and learn again"
    raise EnvbuildError(f"cannot export {environment.name}: it serves no operation, so it has no tool", advice)


def plain_name(environment: Environment) -> str:
    """Lower-case letters, digits and hyphens, so that it is safe in code, paths and settings."""
    return re.sub(r"[^a-z0-9]+", "-", anyascii(environment.name).lower())[:50].strip("-") or "environment"


def filled(template: str, **values: object) -> str:
    return Template((Path(__file__).parent / f"{template}.txt").read_text(encoding="utf-8")).substitute(values)
