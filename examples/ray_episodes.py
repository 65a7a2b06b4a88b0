"""Play an environment's tasks on Ray, each in its own sandbox, and report the rewards.

usage: python examples/ray_episodes.py [EPISODES]

It starts a local cluster, or joins the one that RAY_ADDRESS names.
"""

import json
import os
import sys
import tempfile
from collections import Counter
from contextlib import nullcontext
from pathlib import Path

from local_ray import local_cluster
from todo.recording import learn_todos

import envbuild
from envbuild.episodes import run_episodes

TASKS = 20


def write_tasks(environment: Path) -> None:
    """`envbuild tasks` drafts tasks too, but this example's agent understands only one kind."""
    (environment / "tasks").mkdir()
    for number in range(TASKS):
        title = f"Errand {number}"
        expect = {"created": [{"type": "todo", "fields": {"title": title}}]}
        task = {"instruction": f'Add the to-do "{title}".', "expect": expect}
        (environment / "tasks" / f"errand-{number:02}.yaml").write_text(json.dumps(task))


def play(sandbox: envbuild.Sandbox, task) -> None:
    """A careless agent: it adds the to-do, but now and then deletes another."""
    title = task.instruction.split('"')[1]
    sandbox.call("POST", "/api/todos", json={"title": title})
    if int(title.split()[1]) % 4 == 3:
        sandbox.call("DELETE", "/api/todos/1")


def train(count: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        write_tasks(folder := learn_todos(Path(scratch)))
        environment = envbuild.load(folder)
        tasks = list(environment.tasks().values())
        chosen = [tasks[number % TASKS] for number in range(count)]
        episodes = run_episodes(environment, play, chosen, batch_size=100)
    outcomes = Counter(f"earned {each.reward['reward']:.2f}" if each.reward else "lost" for each in episodes)
    for outcome, times in outcomes.most_common():
        print(f"{times} of {len(episodes)} episodes: {outcome}")


if __name__ == "__main__":
    with nullcontext() if "RAY_ADDRESS" in os.environ else local_cluster():
        train(int(sys.argv[1]) if sys.argv[1:] else 5000)
