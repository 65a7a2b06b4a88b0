from envbuild.environments.storage.files import load
from envbuild.episodes import run_episodes
from examples.local_ray import local_cluster


def test_each_episode_on_a_local_cluster_has_its_own_sandbox(folder):
    def play(sandbox, number):
        sandbox.call("POST", "/notes/1/share")
        return sandbox.call("POST", "/notes", json={"title": str(12 // number)}).json()["id"]

    with local_cluster(num_cpus=1, object_store_memory=80_000_000):
        failed, *played = run_episodes(load(folder), play, range(5), batch_size=2)
    assert "ZeroDivisionError" in failed.error
    assert [each.result for each in played] == [3] * 4
    assert [each.changes["created"][0]["fields"]["title"] for each in played] == ["12", "6", "4", "3"]
    assert played[0].withheld[0]["operation"] == "share_note"
