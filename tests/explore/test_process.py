"""Signals and hash seeds, which need a process of its own."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest

from envbuild.capture.read import read_capture
from envbuild.explore.interruption import Interruption
from envbuild.explore.run import explore
from tests.support.application import Reply
from tests.support.nursery import API_KEY
from tests.support.served import HANG_UP

PROGRAM = """
import os, signal, time
from envbuild.cli import main
from envbuild.explore.live import Live
from envbuild.explore.subject import Subject

Live.wait_for_the_clock = lambda self: None
learn, count = Subject.learn, 0

def learn_or_hang(self):
    global count
    if (count := count + 1) == int(os.environ.get("HANGS_AT", 0)):
        os.kill(os.getpid(), signal.SIGINT)
        time.sleep(600)
    return learn(self)

Subject.learn = learn_or_hang
main()
"""
on_posix = pytest.mark.skipif(os.name != "posix", reason="it sends SIGINT")


def start(scene, calls=200, **variables):
    arguments = scene.arguments("--header", "Authorization=NURSERY_KEY", "--json", calls=calls)
    command = [sys.executable, "-c", PROGRAM, *arguments]
    return subprocess.Popen(
        command, env=os.environ | variables, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


def finish(process):
    try:
        out, err = process.communicate(timeout=120)
    finally:
        process.kill()
    assert "Traceback" not in err
    return json.loads(out) if out else err


def assert_saved(scene, report):
    assert report["stopped"] == "it was interrupted"
    assert len(read_capture(scene.output).transactions) >= len(scene.server.log) - 1 > 10
    assert API_KEY not in scene.output.read_text()


def is_second_plant(scene, received):
    return received.method == "POST" and len(scene.server.lines("^POST.*plants$")) == 2


@on_posix
def test_ctrl_c_in_the_middle_of_a_create_cleans_up_and_saves(scene):
    def press(received):
        if is_second_plant(scene, received) and not pressed:
            pressed.append(len(scene.server.log))
            process.send_signal(signal.SIGINT)

    pressed, scene.server.interfere = [], press
    process = start(scene)
    assert_saved(scene, finish(process))

    assert process.returncode == 1
    assert {each.method for each in scene.server.log[pressed[0] :]} == {"GET", "DELETE"}
    scene.assert_as_it_was()


@on_posix
def test_a_second_ctrl_c_only_saves_and_lists_what_is_left(scene):
    def press(received):
        if is_second_plant(scene, received) and not pressed:
            pressed.append(process.send_signal(signal.SIGINT))
        elif pressed and received.method == "DELETE":
            time.sleep(0.3)
            process.send_signal(signal.SIGINT)
            process.wait(120)  # The application hangs.
            return HANG_UP
        return None

    pressed, scene.server.interfere = [], press
    process = start(scene)
    report = finish(process)

    assert_saved(scene, report)
    assert len(report["left_behind"]) == len(scene.made()) > 0


@on_posix
def test_ctrl_c_does_not_wait_for_the_learner(scene):
    assert_saved(scene, finish(start(scene, HANGS_AT="3")))
    scene.assert_as_it_was()


@on_posix
def test_ctrl_c_before_the_first_call(scene):
    process = start(scene, HANGS_AT="1")

    assert "nothing was sent" in finish(process)
    assert (process.returncode, scene.server.log, scene.output.exists()) == (2, [], False)


def test_a_first_ctrl_c_during_the_clean_up_lets_it_finish(scene):
    stop = Interruption()

    def press(message):
        if "cleaning up" in message:
            stop.request()

    # An outage in the middle of a trial leaves rows for the last clean-up.
    log = scene.server.log
    scene.server.interfere = lambda received: Reply(401, {}) if len(log) > 30 and not stop.count else None
    headers = {"authorization": f"Bearer {API_KEY}"}
    report = explore(
        [scene.capture], scene.server.url, scene.output, headers=headers, calls=80, rate=5000, stop=stop, progress=press
    )

    assert "the sign-in was lost" in report.stopped
    assert scene.server.lines("^DELETE")
    scene.assert_as_it_was()


def test_one_seed_and_one_state_send_the_same_calls(stage):
    scenes = [stage(), stage(), stage()]
    processes = [start(scene, PYTHONHASHSEED=str(at + 1)) for at, scene in enumerate(scenes[:2])]
    scenes[2].report("--seed", 1, calls=30)
    assert finish(processes[0])["calls"] == finish(processes[1])["calls"] > 150
    first, second, other = ([(each.line, each.body) for each in scene.server.log] for scene in scenes)

    assert first == second
    assert not {repr(body) for _, body in first if body} & {repr(body) for _, body in other if body}
