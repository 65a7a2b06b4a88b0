"""Write an export, whole or not at all, and never over something that is not an earlier export."""

import json
from pathlib import Path

import yaml

from envbuild.atomic import write_atomically
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.storage.confinement import inside
from envbuild.environments.storage.files import MODEL
from envbuild.environments.storage.packing import PARTS, unpack
from envbuild.environments.storage.replacing import WORKSHOP, Replacement
from envbuild.environments.tasks.folder import TASKS
from envbuild.errors import EnvbuildError

FOLDER_FORMATS = ("agentenv", "openenv")


def export(environment: Environment, format_: str, output: Path) -> None:
    if environment.path:
        source, target = environment.path.resolve(), output.resolve()
        if source.is_relative_to(target) or any(target.is_relative_to(source / part) for part in (*PARTS, TASKS)):
            raise EnvbuildError(
                f"cannot write {output}: it would replace the environment's files", "give -o another path"
            )
    if format_ == "agentenv":
        from envbuild.serving.exports import agentenv, cargo

        _write_folder(
            agentenv.bundle_files(environment), output, agentenv.MARKER, f"envs/{cargo.plain_name(environment)}"
        )
    elif format_ == "openenv":
        from envbuild.serving.exports import openenv

        _write_folder(openenv.package_files(environment), output, openenv.MARKER, openenv.SERVER)
    else:
        write_atomically(output, document(environment, format_, as_yaml=output.suffix.lower() in (".yaml", ".yml")))


def document(environment: Environment, format_: str, *, as_yaml: bool = False) -> bytes:
    """An export that is one file. Each format's libraries load only when it is asked for."""
    if format_ == "graphml":
        from envbuild.serving.exports.graphml import graphml_document

        return graphml_document(environment)
    from envbuild.serving.exports.openapi import openapi_document

    try:
        text = json.dumps(openapi_document(environment), indent=2, ensure_ascii=False).encode(errors="replace") + b"\n"
    except RecursionError:
        cause = f"cannot export {environment.name}: its views show each other too many levels deep"
        raise EnvbuildError(cause, "shorten the chain in model.yaml") from None
    return yaml.safe_dump(json.loads(text), sort_keys=False, allow_unicode=True).encode() if as_yaml else text


def _write_folder(files: dict[str, bytes], folder: Path, marker: str, replaced: str) -> None:
    """Over an earlier export only the subfolder `replaced` is written, so that what people put beside it stays."""
    try:
        whole = Replacement(folder.resolve(), {name.partition("/")[0] for name in files}, marker)
        if not (folder / marker).is_file():
            whole.recover()
        if (folder / marker).is_file():
            with Replacement(inside(whole.folder, *replaced.split("/")), keystone=MODEL).draft() as draft:
                within = f"{replaced}/"
                unpack(
                    {name.removeprefix(within): each for name, each in files.items() if name.startswith(within)}, draft
                )
        elif folder.exists() and not (folder.is_dir() and all(each.name == WORKSHOP for each in folder.iterdir())):
            raise EnvbuildError(f"{folder} exists and is not an earlier export of this format", "give -o a new folder")
        else:
            with whole.draft() as draft:
                unpack(files, draft)
    except OSError as error:
        raise EnvbuildError(f"cannot write {folder}: {error.strerror}", "give -o another folder") from None
