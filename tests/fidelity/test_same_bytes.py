"""The same captures give the same files, wherever and however Python runs."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import envbuild

ROOT = Path(__file__).parents[2]
REFRESH = ".venv/bin/envbuild learn datasets/gitea/captures --name gitea"


def differing_files(one, other):
    first, second = (
        {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
        for folder in (one, other)
    )
    assert "model.yaml" in first
    return sorted(name for name in first.keys() | second.keys() if first.get(name) != second.get(name))


@pytest.mark.parametrize("captures", ["gitea/captures", "prefect/captures", "wordpress-scenario/tags.evidence.json"])
def test_neither_hash_seed_nor_time_zone_changes_what_is_learned(captures, tmp_path):
    for seed, zone in [("1", "UTC0"), ("2", "NZST-12")]:
        subprocess.run(
            [sys.executable, "-m", "envbuild", "learn", ROOT / "datasets" / captures, "-o", seed, "--name", "app"],
            cwd=tmp_path,
            env={**os.environ, "PYTHONHASHSEED": seed, "TZ": zone},
            check=True,
        )

    assert differing_files(tmp_path / "1/app", tmp_path / "2/app") == []


def test_the_committed_environment_is_current(tmp_path):
    envbuild.learn(ROOT / "datasets/gitea/captures", tmp_path, "gitea")

    stale = differing_files(tmp_path / "gitea", ROOT / "environments/gitea")

    assert not stale, f"environments/gitea is out of date. Refresh it, and review the diff:\n  {REFRESH}"
