"""Explored calls that make the model worse are set aside."""

import json

import pytest

from envbuild.capture.read import read_capture
from envbuild.explore.selection import Episode, Selection
from envbuild.explore.subject import Learned
from tests.support.nursery import THIN, Nursery, signed_in
from tests.support.recorder import har_entries, write_har
from tests.support.twins import learned


@pytest.fixture(scope="module")
def environment():
    return learned(Nursery(), signed_in("key", THIN)).environment


def weighed(environment, harmful):
    """Four episodes of one type, and one of another. An entry in `harmful` costs the first type a recorded call."""
    episodes = [Episode("bed" if at < 4 else "plant", range(at, at + 1), [], 1) for at in range(5)]

    def learn(entries):
        return Learned(environment, {"bed": len(entries & harmful)})

    selection = Selection(learn, learn(set()))
    selection.weigh(episodes)
    return selection


def test_all_is_kept_where_nothing_does_harm(environment):
    selection = weighed(environment, set())

    assert (selection.kept, selection.keeps_all) == ({0, 1, 2, 3, 4}, True)


def test_only_the_episode_that_does_harm_is_left_out(environment):
    selection = weighed(environment, {2})

    assert (selection.kept, selection.keeps_all) == ({0, 1, 3, 4}, False)
    assert selection.model.losses == {"bed": 0}


def test_a_call_that_was_set_aside_is_skipped_and_counted(tmp_path):
    entries = json.loads(json.dumps(har_entries(Nursery(), signed_in("key", THIN))))
    entries[1]["_setAside"] = True

    capture = read_capture(write_har(tmp_path / "explored.har", entries))

    assert [each.entry for each in capture.transactions] == [at for at in range(len(entries)) if at != 1]
    assert capture.skipped == {"set aside by explore": 1}
