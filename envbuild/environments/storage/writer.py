"""Write an environment's folder: whole or not at all, and the same bytes for the same environment."""

import json
import re
from pathlib import Path
from typing import Any

import yaml

from envbuild import decimals
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.engine.state import dump_state, name_entities
from envbuild.environments.model import FORMAT, Model
from envbuild.environments.storage.files import BODIES, FLOWS, MODEL, PAGES, RECORDINGS, STATE, learned_files
from envbuild.environments.storage.overrides import OVERRIDES, OVERRIDES_FOLDER
from envbuild.environments.storage.recordings import dump_recording
from envbuild.environments.storage.replacing import WORKSHOP
from envbuild.environments.storage.tapes import write_tapes
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json, JsonObject
from envbuild.safe_yaml import represent_decimal

_HEADING = "# Written by `envbuild learn`, which replaces it. Corrections go in overrides.yaml.\n"
_KEEP_LINE_ENDS = b"# These files are served byte for byte, so git must not change their line ends.\n* -text\n"
_LONGEST_FLOW_NODE = 110
_SURROGATE = re.compile("[\ud800-\udfff]")


class _Dumper(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):  # type: ignore[misc]
    def ignore_aliases(self, data: Json) -> bool:
        return True


def _short(data: Json) -> bool:
    members = data.values() if isinstance(data, dict) else data
    return not any(isinstance(each, dict) for each in members) and len(repr(data)) <= _LONGEST_FLOW_NODE


def _mapping(dumper: Any, data: JsonObject) -> Any:
    return dumper.represent_mapping("tag:yaml.org,2002:map", data.items(), flow_style=_short(data))


def _sequence(dumper: Any, data: list[Json]) -> Any:
    flat = not any(isinstance(each, dict | list) for each in data) and len(data) <= 12
    return dumper.represent_sequence("tag:yaml.org,2002:seq", data, flow_style=flat or _short(data))


def _text(dumper: Any, data: str) -> Any:
    style = '"' if "{" in data or not data.isprintable() else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", _SURROGATE.sub("\ufffd", data), style=style)


_Dumper.add_representer(dict, _mapping)
_Dumper.add_representer(list, _sequence)
_Dumper.add_representer(str, _text)
_Dumper.add_representer(decimals.LongDecimal, represent_decimal)


def model_text(model: Model) -> str:
    data = {"envbuild": model.envbuild, **model.model_dump(exclude_defaults=True, exclude={"templates"})}
    return _HEADING + str(yaml.dump(data, Dumper=_Dumper, allow_unicode=True, width=100_000, sort_keys=False))


def state_text(state: JsonObject) -> str:
    return _lines(state, 3) + "\n"


def require_replaceable(folder: Path) -> None:
    """Refuse a folder that envbuild did not write. One that holds only corrections is the user's start on one."""
    try:
        learned_files(folder).recover()
    except OSError as error:
        raise _cannot_write(folder, error) from None
    corrections = (OVERRIDES, OVERRIDES_FOLDER, "tasks", WORKSHOP)
    if not folder.exists() or (folder.is_dir() and all(each.name in corrections for each in folder.iterdir())):
        return
    model = folder / MODEL
    if not (model.is_file() and re.search(rb"(?m)^envbuild: \d+", model.read_bytes())):
        raise EnvbuildError(f"{folder} exists and envbuild did not write it", "choose another with -o or --name")


def save(environment: Environment, folder: Path, flows: Json) -> None:
    """Replace the folder's environment. Any other file in it, such as the corrections, is kept."""
    try:
        require_replaceable(folder)
        with learned_files(folder.resolve()).draft() as draft:
            _write_files(environment, draft, flows)
    except OSError as error:
        raise _cannot_write(folder, error) from None


def _cannot_write(folder: Path, error: OSError) -> EnvbuildError:
    advice = "choose another folder with -o"
    if isinstance(error, PermissionError) and error.filename and Path(error.filename).is_file():
        advice = f"close any program that has {error.filename} open, or {advice}"
    return EnvbuildError(f"cannot write {folder}: {error.strerror}", advice)


def _write_files(environment: Environment, folder: Path, flows: Json) -> None:
    recordings = [dump_recording(recording, folder) for recording in environment.recordings]
    start = environment.tapes().start or environment.start
    names = name_entities(start.layer, environment.model)
    write_tapes(environment.tapes(), folder, {each.body() for each in environment.recordings}, names)
    texts = {
        MODEL: model_text(environment.model),
        STATE: state_text(dump_state(start, environment.model)),
        RECORDINGS: _lines({"envbuild": FORMAT, "recordings": recordings}, 2),
        FLOWS: _lines({"envbuild": FORMAT, "flows": flows}, 3),
    }
    texts |= {f"{PAGES}/{name}.html": text for name, text in environment.model.templates.items()}
    for name, text in texts.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(text.rstrip("\n").encode(errors="backslashreplace") + b"\n")
    for name in (BODIES, PAGES):
        if (folder / name).exists():
            (folder / name / ".gitattributes").write_bytes(_KEEP_LINE_ENDS)


def _lines(data: Json, levels: int, indent: str = "") -> str:
    """JSON that is spread over lines to a depth, so that a diff shows one entity or recording on a line."""
    if not levels or not isinstance(data, dict | list) or not data:
        return decimals.dumps(data, ensure_ascii=False)
    inner = indent + " "
    if isinstance(data, list):
        return "[\n" + ",\n".join(inner + _lines(item, levels - 1, inner) for item in data) + f"\n{indent}]"
    members = (f"{inner}{json.dumps(key)}: {_lines(value, levels - 1, inner)}" for key, value in data.items())
    return "{\n" + ",\n".join(members) + f"\n{indent}}}"
