"""Answer a sandbox's calls from the tape that it was started at, and move its state along.

Between two writes a tape's reads may come in any order, as a browser's do. Where the sandbox is on its tape is kept in
its layer's notes, so the player holds no state of any one sandbox.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import replace
from functools import lru_cache

from envbuild.environments.engine.access import presented
from envbuild.environments.engine.answering import Engine
from envbuild.environments.engine.calls import Call
from envbuild.environments.engine.http.retries import RETRY
from envbuild.environments.engine.http.variants import exact_fit
from envbuild.environments.engine.messages import Answer
from envbuild.environments.engine.recordings import (
    ANY_WRITE,
    PASSING,
    TOUCHED,
    UNEXPLAINED,
    WRITTEN_BY_TAPE,
    WRITTEN_HERE,
    Recording,
    touch,
)
from envbuild.environments.engine.replay.course import Course
from envbuild.environments.engine.replay.matching import Matcher
from envbuild.environments.engine.replay.tapes import TapedCall, Tapes
from envbuild.environments.engine.state import State
from envbuild.environments.engine.store import Layer
from envbuild.wire import Pairs

TAPE, _NEXT = "tape", "tape is at"  # the notes of the tape's name, and of the first moment that is still to come
_ANY_BODY = "tape takes any body"
_STARTS_KEPT = 16


class Player:
    def __init__(self, engine: Engine, start: State, tapes: Tapes) -> None:
        self._engine, self._tapes, self._calls = engine, tapes, tapes.calls
        self.course = Course(engine, start, tapes)
        self._before = lru_cache(_STARTS_KEPT)(self.course.before)
        self._matchers: dict[tuple[str, bool], Matcher] = {}
        self._writes: dict[str, list[int]] = defaultdict(list)  # by tape
        self._touching: dict[str, list[int]] = defaultdict(list)  # by topic
        for moment, call in enumerate(self._calls):
            self._writes[call.capture] += [moment] * call.writes
            for topic in call.answer.touches:
                self._touching[topic].append(moment)

    def start(self, file: str, any_body: bool) -> tuple[State, Layer]:
        """The state in which a capture began, and the notes that put a sandbox there. Raises `EnvbuildError`."""
        name = self._tapes.named(file).name
        marks, moment = Layer(), self._tapes.moments[name][0]
        marks.notes = {TAPE: name, _NEXT: moment, _ANY_BODY: any_body}
        return self._before(moment), marks

    def in_step(self, call: Call, headers: Pairs, layer: Layer, retry: bool) -> Answer | None:
        """The recorded answer, if the call is one that the capture could go on with. It is then played."""
        if layer.counter(TOUCHED + ANY_WRITE) == WRITTEN_HERE:
            return None
        upcoming: int = layer.note(_NEXT)
        repeated = self._repeated(call, layer)
        # A call with no write between it and here is always preferred, and a long tape repeats a call many times.
        writes = self._writes[layer.note(TAPE)]
        at = bisect_left(writes, upcoming)
        since, until = writes[at - 1] if at else 0, writes[at] if at < len(writes) else len(self._calls)
        near = [each[bisect_left(each, since) : bisect_right(each, until)] for each in repeated]
        found = self._best(_marked(*near), headers, layer, retry) or self._best(
            _marked(*repeated), headers, layer, retry
        )
        if not found:
            return None
        moment, passed = found
        self._play(moment, passed, upcoming, layer)
        made_up = self.course.made_up.get(moment)
        return replace(made_up) if made_up else self._calls[moment].answer.answer(call)

    def _best(
        self, moments: list[tuple[int, bool]], headers: Pairs, layer: Layer, retry: bool
    ) -> tuple[int, list[int]] | None:
        """The moment to play, and the writes that it passes."""
        upcoming: int = layer.note(_NEXT)
        ranked = []
        for moment, vague in moments:
            played, recorded = bool(layer.note(f"played {moment}")), self._calls[moment]
            liking = 0 if retry and recorded.writes else recorded.answer.suits((*headers, *RETRY) if retry else headers)
            if not liking or (played and _is_given_once(recorded)):
                continue
            passed = _between(self._writes[recorded.capture], upcoming, moment)
            if self._may_pass(moment, passed, upcoming) and not _is_spoiled(recorded.answer, layer):
                inexact = exact_fit(recorded.answer.asked) - liking
                unlike = bool(presented(recorded.headers, {})) != bool(presented(headers, {}))
                ranked.append(
                    ((bool(passed), unlike, inexact, played, vague, -moment if played else moment), moment, passed)
                )
        return min(ranked)[1:] if ranked else None

    def still_true(self, call: Call, headers: Pairs, layer: Layer) -> Answer | None:
        """The answer to this read from any part of the tape, if no write since or until then can have changed it."""
        upcoming: int = layer.note(_NEXT)
        moments = self._repeated(call, layer)[0]
        for moment in sorted(moments, key=lambda each: (each >= upcoming, abs(each - upcoming))):
            recorded = self._calls[moment]
            if _is_given_once(recorded) or not recorded.answer.suits(headers):
                continue
            between = (_between(self._touching.get(topic, []), upcoming, moment) for topic in recorded.answer.depends)
            if not any(between) and not _is_spoiled(recorded.answer, layer):
                return recorded.answer.answer(call)
        return None

    def _repeated(self, call: Call, layer: Layer) -> tuple[list[int], list[int]]:
        """The moments of the calls that this one repeats, and of those that need only have its address."""
        key = name, any_body = layer.note(TAPE), bool(layer.note(_ANY_BODY))
        if key not in self._matchers:
            own = ((moment, self._calls[moment]) for moment in self._tapes.moments.get(name, ()))
            # A write whose answer was not kept still moves the tape on. Such a read is left to the rules.
            served = {moment: each for moment, each in own if each.writes or each.is_kept}
            self._matchers[key] = Matcher(self._engine, served, any_body)
        return self._matchers[key].moments(call)

    def _may_pass(self, moment: int, passed: list[int], upcoming: int) -> bool:
        """A write may overtake, or fall behind, one that changed nothing known and is about something else."""
        if not passed and (moment >= upcoming or not self._calls[moment].writes):
            return True
        own = self._calls[moment]
        idle = (self._calls[each] for each in passed) if moment >= upcoming else [own]
        if not own.writes or any(each.facts or ANY_WRITE in each.answer.touches for each in idle):
            return False
        crossed = {topic for each in passed for topic in self._calls[each].answer.touches}
        return crossed.intersection(own.answer.touches) <= {UNEXPLAINED}

    def _play(self, moment: int, passed: list[int], upcoming: int, layer: Layer) -> None:
        if not layer.note(f"played {moment}"):
            layer.set_note(f"played {moment}", True)
        if moment >= upcoming:
            self.course.apply(layer, upcoming, moment + 1)
            layer.set_note(_NEXT, moment + 1)
            # What the tape goes on to show of a write that was not sent is not true here.
            touch(layer, [topic for each in passed for topic in self._calls[each].answer.touches])
        elif self._calls[moment].writes:
            touch(layer, self._calls[moment].answer.touches, WRITTEN_BY_TAPE)


def _marked(whole: list[int], by_address: list[int]) -> list[tuple[int, bool]]:
    """Each moment with whether only its address says that it is the call."""
    return list((dict.fromkeys(by_address, True) | dict.fromkeys(whole, False)).items())


def _is_given_once(call: TapedCall) -> bool:
    return call.writes or call.answer.status in PASSING


def _is_spoiled(recording: Recording, layer: Layer) -> bool:
    return any(layer.counter(TOUCHED + topic) == WRITTEN_HERE for topic in recording.depends)


def _between(moments: list[int], upcoming: int, moment: int) -> list[int]:
    """Those that lie between a call and the sandbox's place, whichever comes first."""
    if moment >= upcoming:
        return moments[bisect_left(moments, upcoming) : bisect_left(moments, moment)]
    return moments[bisect_right(moments, moment) : bisect_left(moments, upcoming)]
