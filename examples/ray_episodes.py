"""Play many episodes on Ray, each in its own sandbox, and reward those that did their task and nothing else.

usage: python examples/ray_episodes.py [EPISODES]

It starts a local cluster, or joins the one that RAY_ADDRESS names.
"""

import os
import random
import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path

from local_ray import local_cluster
from todo.recording import learn_todos

import envbuild
from envbuild.episodes import Episode, run_episodes


def play(sandbox: envbuild.Sandbox, title: str) -> None:
    """A careless agent: it adds the to-do, and now and then deletes another."""
    sandbox.call("POST", "/api/todos", json={"title": title})
    if random.Random(title).random() < 0.25:
        sandbox.call("DELETE", "/api/todos/1")


def reward(episode: Episode, title: str) -> bool:
    made = [entity["fields"]["title"] for entity in episode.changes["created"]]
    return made == [title] and not episode.changes["changed"] and not episode.changes["deleted"]


if __name__ == "__main__":
    titles = [f"Errand {number}" for number in range(int(sys.argv[1]) if sys.argv[1:] else 5000)]
    with tempfile.TemporaryDirectory() as folder, nullcontext() if "RAY_ADDRESS" in os.environ else local_cluster():
        episodes = run_episodes(envbuild.load(learn_todos(Path(folder))), play, titles, batch_size=100)
    print(f"{sum(map(reward, episodes, titles))} of {len(episodes)} episodes earned the reward")
