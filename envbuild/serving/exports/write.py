"""Write an export, whole or not at all, and never over something that is not an earlier export."""

import json
import tempfile
from pathlib import Path

import yaml

from envbuild.atomic import write_atomically
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.storage.packing import PARTS, unpack
from envbuild.environments.storage.writer import _swap
from envbuild.errors import EnvbuildError


def export(environment: Environment, format_: str, output: Path) -> None:
    if environment.path:
        source, target = environment.path.resolve(), output.resolve()
        if source.is_relative_to(target) or any(target.is_relative_to(source / part) for part in PARTS):
            raise EnvbuildError(
                f"cannot write {output}: it would replace the environment's files", "give -o another path"
            )
    if format_ == "agentenv":
        _write_bundle(environment, output)
    else:
        write_atomically(output, document(environment, format_, as_yaml=output.suffix.lower() in (".yaml", ".yml")))


def document(environment: Environment, format_: str, *, as_yaml: bool = False) -> bytes:
    """An export that is one file. Each format's libraries load only when it is asked for."""
    if format_ == "graphml":
        from envbuild.serving.exports.graphml import graphml_document

        return graphml_document(environment)
    from envbuild.serving.exports.openapi import openapi_document

    text = json.dumps(openapi_document(environment), indent=2, ensure_ascii=False).encode(errors="replace") + b"\n"
    return yaml.safe_dump(json.loads(text), sort_keys=False, allow_unicode=True).encode() if as_yaml else text


def _write_bundle(environment: Environment, folder: Path) -> None:
    """Over an earlier export only `envs/NAME` is replaced, so that the tasks and checks written beside it stay."""
    from envbuild.serving.exports.agentenv import MARKER, bundle_files

    try:
        if folder.exists() and not (folder.is_dir() and ((folder / MARKER).is_file() or not any(folder.iterdir()))):
            raise EnvbuildError(f"{folder} exists and is not an earlier export", "give -o a new folder")
        files = bundle_files(environment)
        folder = folder.resolve()
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=f".{folder.name}.") as scratch:
            draft = Path(scratch, "new")
            unpack(files, draft)
            if not (folder / MARKER).exists():
                if folder.exists():
                    folder.rmdir()
                draft.rename(folder)
                return
            image = next((draft / "envs").iterdir())
            (folder / "envs").mkdir(exist_ok=True)
            _swap(image, folder / "envs" / image.name, Path(scratch, "old"))
    except OSError as error:
        raise EnvbuildError(f"cannot write {folder}: {error.strerror}", "give -o another folder") from None
