"""Spread episodes over a Ray cluster, each in a sandbox of its own. Ray does the scheduling."""

import hashlib
import pickle
import tempfile
import traceback
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Generic, TypeVar

from envbuild.environments.engine.sandbox import Environment, Sandbox
from envbuild.environments.storage.files import load
from envbuild.environments.storage.packing import unpack
from envbuild.environments.tasks.task import Task as EnvironmentTask
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import JsonObject
from envbuild.serving.exports.cargo import pack_with_tasks

__all__ = ["Episode", "run_episodes"]

Task = TypeVar("Task")
Result = TypeVar("Result")

# A worker process loads each environment once. Its folder is removed when the process ends.
_loaded: dict[str, tuple[Environment, tempfile.TemporaryDirectory[str]]] = {}


@dataclass(frozen=True, slots=True)
class Episode(Generic[Result]):
    result: Result | None  # what the function returned
    error: str | None  # its traceback, if it raised, or why its worker was lost
    changes: dict[str, list[JsonObject]]  # `Sandbox.changes()` at its end
    withheld: list[JsonObject]  # the calls in `Sandbox.requests()` that were withheld
    reward: JsonObject | None = None  # `Sandbox.reward()` at its end, if it was on a task


def run_episodes(
    environment: Environment,
    play: Callable[[Sandbox, Task], Result],
    tasks: Iterable[Task],
    *,
    strict: bool = False,
    auth: bool = False,
    guess: bool = False,
    batch_size: int = 1,
    **ray_options: Any,
) -> list[Episode[Result]]:
    """Call `play(sandbox, task)` for each task, and give the episodes in the order of the tasks.

    For one of `environment.tasks()`, the sandbox starts on that task, and the episode has its reward. If a worker
    dies, the episodes of its batch are played again one by one, so that only the one at fault is lost.

    The environment travels through Ray's object store, so workers need envbuild but no shared disk. One Ray task
    plays `batch_size` episodes. `ray_options`, such as `num_cpus` or `max_retries`, go to Ray as they are.
    """
    try:
        import ray
    except ImportError:
        raise EnvbuildError("Ray is not installed", "install envbuild with its `ray` extra") from None
    if batch_size < 1:
        raise EnvbuildError("batch_size must be 1 or more")
    files = pack_with_tasks(environment)
    digest = hashlib.sha256(pickle.dumps(files)).hexdigest()
    # Inside a list a reference is not resolved, so only a worker that lacks the environment fetches it.
    shared, player = [ray.put(files)], ray.put(play)
    remote: Any = ray.remote(_play_batch)
    options, remaining = {"strict": strict, "auth": auth, "guess": guess}, iter(tasks)
    crashes = (ray.exceptions.WorkerCrashedError, ray.exceptions.OutOfMemoryError, ray.exceptions.NodeDiedError)
    # Repeating a whole batch would only meet the same crash again.
    alone, together = remote.options(**ray_options), remote.options(**ray_options | {"max_retries": 0})

    def start(batch: list[Task]) -> Any:
        return (alone if len(batch) == 1 else together).remote(digest, shared, player, batch, options)

    def collect(batches: list[list[Task]]) -> Iterator[Episode[Result]]:
        for batch, running in [(batch, start(batch)) for batch in batches]:
            try:
                yield from ray.get(running)
            except crashes as crash:
                if len(batch) > 1:
                    yield from collect([[task] for task in batch])
                else:
                    yield _unplayed(f"{type(crash).__name__}: {crash}")

    return list(collect(list(iter(lambda: list(islice(remaining, batch_size)), []))))


def _unplayed(error: str) -> Episode[Any]:
    return Episode(None, error, {"created": [], "changed": [], "deleted": []}, [])


def _play_batch(
    digest: str, shared: list[Any], play: Callable[[Sandbox, Task], Result], tasks: list[Task], options: dict[str, Any]
) -> list[Episode[Result]]:
    import ray

    if digest not in _loaded:
        folder = tempfile.TemporaryDirectory(prefix="envbuild-")
        unpack(ray.get(shared)[0], Path(folder.name))
        _loaded[digest] = load(folder.name), folder
    return [_play(_loaded[digest][0].sandbox(**options), play, task) for task in tasks]


def _play(sandbox: Sandbox, play: Callable[[Sandbox, Task], Result], task: Task) -> Episode[Result]:
    try:
        if isinstance(task, EnvironmentTask):
            sandbox.reset(task=task.name)
        result, error = play(sandbox, task), None
    except Exception:  # One episode's failure must not cost the others.
        result, error = None, traceback.format_exc()
    withheld = [each for each in sandbox.requests() if each["source"] == "withheld"]
    return Episode(result, error, sandbox.changes(), withheld, sandbox.reward() if sandbox.task else None)
