import shutil

import pytest

import envbuild
from tests.support.recorder import har_entries, write_har
from tests.support.tracker import BUILD, CHANGE, FAIL, LOOK, Tracker


@pytest.fixture(scope="session")
def learned_tracker(tmp_path_factory):
    home = tmp_path_factory.mktemp("tracker")
    entries, cut = har_entries(Tracker(), [*LOOK, *BUILD, *CHANGE, *FAIL]), len(LOOK) + len(BUILD)
    write_har(home / "captures/1.har", entries[:cut])
    write_har(home / "captures/2.har", entries[cut:])
    envbuild.learn(home / "captures", home, "tracker")
    return home


@pytest.fixture
def folder(learned_tracker, tmp_path):
    """A copy of the environment, with its captures beside it."""
    return shutil.copytree(learned_tracker, tmp_path / "home") / "tracker"
