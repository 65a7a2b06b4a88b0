"""Read an environment's folder. It is data: nothing in it is run."""

import json
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from envbuild import decimals
from envbuild.environments.corrections.loading import with_overrides
from envbuild.environments.engine.recordings import Recording
from envbuild.environments.engine.replay.tapes import Tapes
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.engine.state import State, load_state
from envbuild.environments.model import FORMAT, Model
from envbuild.environments.model.soundness import first_flaw, pages_of
from envbuild.environments.storage.confinement import inside
from envbuild.environments.storage.overrides import LOCK, OVERRIDES
from envbuild.environments.storage.recordings import BODIES as BODIES
from envbuild.environments.storage.recordings import RELEARN, Bodies, load_recording, read_bodies
from envbuild.environments.storage.replacing import Replacement
from envbuild.environments.storage.tapes import REPLAY, load_tapes
from envbuild.environments.storage.templates import PAGES as PAGES
from envbuild.environments.storage.templates import checked, corrected_templates
from envbuild.environments.tasks.folder import TASKS
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json
from envbuild.safe_yaml import FEW_ALIASES, load_yaml
from envbuild.wording import closest

MODEL, STATE, RECORDINGS, FLOWS = "model.yaml", "state.json", "recordings.json", "flows.json"
SEED = "seed.json"


def learned_files(folder: Path) -> Replacement:
    """Those that `learn` replaces."""
    return Replacement(folder, (MODEL, STATE, RECORDINGS, REPLAY, FLOWS, BODIES, PAGES), MODEL)


def load(folder: str | Path, *, seeded: bool = True) -> Environment:
    """Load the environment that `learn` wrote to `folder`. It starts with its seed, if it has one and is `seeded`."""
    path = Path(folder)
    path = path.parent if path.name == MODEL and path.is_file() else path
    return learned_files(path).read_whole(partial(_load, path, seeded))


def _load(path: Path, seeded: bool) -> Environment:
    model = load_model(path)
    for name in (STATE, SEED, RECORDINGS, REPLAY, FLOWS, BODIES, OVERRIDES, LOCK, TASKS):
        inside(path, name)
    learned = load_state(read_json(path / STATE), model, str(path / STATE), trusted=True)
    bodies = read_bodies(path)
    tapes = _tapes(path / REPLAY, model, learned, bodies)
    environment = with_overrides(Environment(model, learned, _load_recordings(path, bodies), path, tapes))
    if seeded and (path / SEED).exists():  # It may hold the types and fields of the overrides.
        environment.start = _load_seed(path / SEED, environment.model)
    return environment


def _load_seed(path: Path, model: Model) -> State:
    try:
        return load_state(read_json(path), model, str(path))
    except EnvbuildError as error:
        advice = "" if error.help == RELEARN else f"{error.help}; or "
        raise EnvbuildError(error.message, f"{advice}run `envbuild seed` again with --force, or --clear") from None


def _tapes(path: Path, model: Model, learned: State, bodies: Bodies) -> Callable[[], Tapes]:
    """The file is read now, while it belongs to this model, and parsed when it is needed. It may have been removed."""
    try:
        return partial(load_tapes, path.read_bytes(), path, model, learned, bodies) if path.exists() else Tapes
    except OSError as error:
        raise EnvbuildError(f"cannot read {path}: {error.strerror}", RELEARN) from None


def load_model(folder: Path) -> Model:
    path = inside(folder, MODEL)
    if not path.is_file():
        raise _not_an_environment(folder)
    data = load_yaml(_read(path), str(path), aliases=FEW_ALIASES)
    version = data.get("envbuild") if isinstance(data, dict) else None
    if type(version) is not int:
        raise EnvbuildError(f"cannot read {path}: it has no `envbuild` format version", RELEARN)
    if version != FORMAT:
        raise EnvbuildError(f"cannot read {path}: it has format {version}, not {FORMAT}", "upgrade envbuild")
    try:
        model = Model.model_validate(data)
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        flaw: str | None = f"/{'/'.join(map(str, problem['loc']))}: {problem['msg'].removeprefix('Value error, ')}"
    else:
        flaw = first_flaw(model)
    if flaw:
        raise EnvbuildError(f"cannot read {path}: {flaw}", "correct it there, or run `envbuild learn` again")
    corrected, names = corrected_templates(folder), sorted({each.template for each in pages_of(model)})
    model.templates = {name: corrected[name] if name in corrected else _template(folder, name) for name in names}
    return model


def _template(folder: Path, name: str) -> str:
    if not re.fullmatch(r"\w+", name):
        raise EnvbuildError(f"cannot read {folder / MODEL}: a template is not a plain file in {PAGES}/", RELEARN)
    path = inside(folder, PAGES, f"{name}.html")
    return checked(_read(path), path, "correct it there, or run `envbuild learn` again")


def _not_an_environment(folder: Path) -> EnvbuildError:
    parent = folder if folder.is_dir() else folder.parent
    nearby = sorted(str(each.parent) for each in parent.glob(f"*/{MODEL}"))
    near = closest(str(folder), nearby, least=0)
    cause = (
        f"it has no {MODEL}" if folder.is_dir() else "it is not a folder" if folder.exists() else "it does not exist"
    )
    advice = f"did you mean {near}?" if near else "give the folder that `envbuild learn` wrote"
    return EnvbuildError(f"{folder} is not an environment: {cause}", advice)


def _read(path: Path) -> str:
    try:
        raw = path.read_bytes()
        return raw.decode("utf-16" if raw.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig")
    except OSError as error:
        raise EnvbuildError(f"cannot read {path}: {error.strerror}", RELEARN) from None
    except UnicodeError:
        raise EnvbuildError(f"cannot read {path}: it is not UTF-8 text", RELEARN) from None


def read_json(path: Path) -> Json:
    try:
        return decimals.loads(_read(path))
    except (ValueError, RecursionError) as error:
        place = f"line {error.lineno}" if isinstance(error, json.JSONDecodeError) else "it"
        raise EnvbuildError(f"cannot read {path}: {place} is not valid JSON", RELEARN) from None


def _load_recordings(folder: Path, bodies: Bodies) -> list[Recording]:
    data = read_json(folder / RECORDINGS)
    try:
        return [load_recording(each, folder / RECORDINGS, bodies) for each in data["recordings"]]
    except (LookupError, TypeError, ValueError, AttributeError):
        raise EnvbuildError(f"cannot read {folder / RECORDINGS}: a recording is incomplete", RELEARN) from None
