import os
import runpy
from pathlib import Path

from envbuild.environments.storage.files import load
from envbuild.episodes import run_episodes
from examples.local_ray import local_cluster

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_episodes_on_a_local_cluster(folder, monkeypatch, capsys):
    """One test, because each process that ran a part of it would start a cluster."""

    def play(sandbox, number):
        if number == 5:
            os._exit(1)
        sandbox.call("POST", "/notes/1/share")
        return sandbox.call("POST", "/notes", json={"title": str(12 // number)}).json()["id"]

    monkeypatch.syspath_prepend(EXAMPLES)
    example = runpy.run_path(str(EXAMPLES / "ray_episodes.py"))
    with local_cluster(num_cpus=1, object_store_memory=80_000_000):
        episodes = run_episodes(load(folder), play, [0, 1, 2, 3, 5, 4, 6], batch_size=3, max_retries=0)
        example["train"](8)
    crashed, failed, played = episodes.pop(4), episodes.pop(0), episodes
    assert "ZeroDivisionError" in failed.error
    assert ("WorkerCrashedError" in crashed.error, crashed.reward) == (True, None)
    assert [each.result for each in played] == [3] * 5
    assert [each.changes["created"][0]["fields"]["title"] for each in played] == ["12", "6", "4", "3", "2"]
    assert played[0].withheld[0]["operation"] == "share_note"
    careful, careless = [line for line in capsys.readouterr().out.splitlines() if " episodes: " in line]
    assert careful == "6 of 8 episodes: earned 1.00"
    assert careless.startswith("2 of 8 episodes: earned 0.")
