"""`seed`: write `seed.json`, the state that an environment starts with in place of the learned one."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from envbuild import decimals
from envbuild.atomic import write_atomically
from envbuild.collector import collector_paused
from envbuild.diagnostic import Diagnostic
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.engine.state import dump_state
from envbuild.environments.seeding.outgrown import outgrown_lists
from envbuild.environments.storage.files import SEED, load, read_json
from envbuild.environments.storage.writer import state_text
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json, JsonObject
from envbuild.wording import near_match

MOST_SEEDED = 1_000_000


@dataclass(frozen=True, slots=True)
class Seeded:
    """`made` counts the new entities by type, with the parents and side effects that came with them."""

    state: JsonObject
    made: dict[str, int]
    outgrown: list[str]  # the routes of lists that may now be withheld for their length


def seed_state(environment: Environment, counts: Mapping[str, int], seed: int = 0) -> Seeded:
    """The environment's starting state with `counts` more entities, for `Sandbox.load_state`. It writes nothing."""
    from envbuild.environments.seeding.seeder import Seeder  # Faker is slow to import, and `learn` seldom needs it.

    for name, count in counts.items():
        if name not in environment.model.types:
            raise EnvbuildError(f"{environment.name} has no type `{name}`", near_match(name, environment.model.types))
        if type(count) is not int or not 0 <= count <= MOST_SEEDED:
            raise EnvbuildError(f"cannot make {count!r} of {name}", f"give a whole number up to {MOST_SEEDED:,}")
    with collector_paused():
        seeder = Seeder(environment, seed)
        seeder.fill(counts)
        state = dump_state(environment.start, environment.model, seeder.layer)
    state, made = decimals.loads(decimals.dumps(state)), dict(sorted(seeder.made.items()))
    return Seeded(state, made, outgrown_lists(environment.model, state, made))


def seed(
    folder: str | Path,
    counts: Mapping[str, int],
    seed: int = 0,
    *,
    output: str | Path | None = None,
    force: bool = False,
) -> Seeded:
    """Add entities to the learned starting state, and write the result to the folder's `seed.json`, or to `output`.

    A file that holds anything but an untouched seed is replaced only with `force`. Raises `EnvbuildError`.
    """
    environment = load(folder, seeded=False)
    path = Path(output) if output else (environment.path or Path(folder)) / SEED
    _require_replaceable(path, force)
    seeded = seed_state(environment, counts, seed)
    recipe = {"counts": dict(sorted(counts.items())), "seed": seed, "digest": _digest(seeded.state)}
    write_atomically(path, state_text({"envbuild": seeded.state["envbuild"], "seeded": recipe} | seeded.state))
    return seeded


def clear_seed(folder: str | Path, *, force: bool = False) -> bool:
    """Return to the learned starting state. False if there was no seed."""
    path = (load(folder, seeded=False).path or Path(folder)) / SEED
    _require_replaceable(path, force)
    try:
        path.unlink()
    except FileNotFoundError:
        return False
    except OSError as error:
        raise EnvbuildError(f"cannot remove {path}: {error.strerror}", "remove it by hand") from None
    return True


def renew_seed(folder: Path) -> list[Diagnostic]:
    """After learning again: make an untouched seed anew from the new model, and say if another no longer loads."""
    path = folder / SEED
    if not path.exists():
        return []
    try:
        if recipe := _recipe(path):
            seed(folder, recipe["counts"], recipe["seed"])
            return []
        load(folder)
        cause = "it was edited, so it is kept as it is, without what was learned since"
    except EnvbuildError as error:
        cause = f"it was not made anew: {error.message}"
    return [Diagnostic("stale-seed", cause, str(path), (), "run `envbuild seed` again with --force, or --clear")]


def _require_replaceable(path: Path, force: bool) -> None:
    if path.exists() and not force and not _recipe(path):
        raise EnvbuildError(f"{path} was edited, or `envbuild seed` did not write it", "pass --force to give it up")


def _recipe(path: Path) -> JsonObject | None:
    """What made the file, unless it was edited since."""
    try:
        data = read_json(path)
    except EnvbuildError:
        return None
    match data:
        case {"seeded": {"counts": dict(), "seed": int(), "digest": digest}} if digest == _digest(data):
            recipe: JsonObject = data["seeded"]
            return recipe
    return None


def _digest(state: Json) -> str:
    parts = [state.get(name) for name in ("entities", "complete", "counters")]
    return hashlib.sha256(decimals.dumps(parts).encode()).hexdigest()[:16]
