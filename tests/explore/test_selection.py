"""Explored calls that make the model worse are set aside."""

import json
from dataclasses import replace

import pytest

import envbuild
from envbuild.capture.read import read_capture
from envbuild.explore.selection import Episode, Selection
from envbuild.explore.subject import Learned, Subject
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
    selection.weigh(episodes, is_the_end=True)
    return selection


def test_all_is_kept_where_nothing_does_harm(environment):
    selection = weighed(environment, set())

    assert (selection.kept, selection.keeps_all) == ({0, 1, 2, 3, 4}, True)


def test_only_the_episode_that_does_harm_is_left_out(environment):
    selection = weighed(environment, {2})

    assert (selection.kept, selection.keeps_all) == ({0, 1, 3, 4}, False)
    assert selection.model.losses == {"bed": 0}


def test_a_type_is_not_blamed_for_the_harm_that_another_does_to_it(environment):
    episodes = [Episode("bed", range(1), [], 1), Episode("plant", range(1, 2), [], 1, frozenset({"plant", "bed"}))]
    selection = Selection(lambda entries: Learned(environment, {"bed": int(1 in entries)}), Learned(environment, {}))
    selection.weigh(episodes)

    assert selection.kept == {0}


@pytest.mark.parametrize(("gain", "written", "kept"), [(10, [], set()), (20, [], {0}), (20, ["bed"], set())])
def test_only_reads_that_gain_far_more_make_up_for_a_recorded_call(environment, monkeypatch, gain, written, kept):
    monkeypatch.setattr(Selection, "_scores", lambda self, model: {"bed": gain * bool(model.losses)})
    selection = Selection(lambda entries: Learned(environment, {"bed": 3}), Learned(environment, {}))
    selection.weigh([Episode("bed", range(1), [], 1, frozenset(written))])

    assert (selection.kept, selection.does_harm) == (kept, False)


def test_odd_calls_are_parted_from_the_others_first(environment):
    episodes = [Episode("bed", range(at, at + 1), [], 0.3 if at % 2 else 1) for at in range(16)]
    selection = Selection(
        lambda entries: Learned(environment, {"bed": sum(at % 2 for at in entries)}), Learned(environment, {})
    )
    selection.weigh(episodes)

    assert selection.kept == set(range(0, 16, 2))


def test_what_a_round_left_undecided_is_weighed_at_the_end(environment):
    selection = Selection(
        lambda entries: Learned(environment, {"bed": len(entries & {2, 9})}), Learned(environment, {})
    )
    selection.weigh([Episode("bed", range(at, at + 1), [], 1) for at in range(16)])
    assert selection.is_undecided

    selection.weigh([], is_the_end=True)
    assert (selection.kept, selection.is_undecided) == (set(range(16)) - {2, 9}, False)


def test_a_call_that_was_set_aside_is_skipped_and_counted(tmp_path):
    entries = json.loads(json.dumps(har_entries(Nursery(), signed_in("key", THIN))))
    entries[1]["_setAside"] = True

    capture = read_capture(write_har(tmp_path / "explored.har", entries))

    assert [each.entry for each in capture.transactions] == [at for at in range(len(entries)) if at != 1]
    assert capture.skipped == {"set aside by explore": 1}


@pytest.mark.parametrize(
    ("first_lists", "with_the_rest", "does_harm"),
    [
        pytest.param(7, 7, True, id="lost-for-good"),
        pytest.param(7, 4, False, id="won-back"),
        pytest.param(5, 5, False, id="too-little-to-count"),
    ],
)
def test_what_the_first_lists_cost_must_be_won_back(environment, first_lists, with_the_rest, does_harm):
    def learn(entries):
        return Learned(environment, {"bed": [4, first_lists, with_the_rest][len(entries)]})

    selection = Selection(learn, learn(set()))
    selection.begin(Episode("", range(1), [], 1), [Episode("bed", range(1, 2), [], 1)])

    assert selection.does_harm is does_harm


def test_a_run_that_does_harm_is_set_aside_whole_and_leaves_the_model_of_the_captures(scene, monkeypatch):
    def worse_for_any_call(self, entries=()):
        first.append(first[0] if first else learn(self))
        return replace(first[0], losses={"bed": 9 * bool(entries)})

    def files(name, *captures):
        envbuild.learn(captures, scene.folder / name, "it")
        return [(scene.folder / name / "it" / each).read_text() for each in ("model.yaml", "state.json")]

    first, learn = [], Subject.learn
    monkeypatch.setattr(Subject, "learn", worse_for_any_call)
    report = scene.report(calls=40)

    assert report["set_aside"] == len(scene.server.log) > 20
    assert files("both", scene.capture, scene.output) == files("alone", scene.capture)
