"""The kinds of call that explore would make, found by running its trials against an application that grants all."""

import copy
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from envbuild.capture.transaction import Transaction
from envbuild.environments.survey import Survey
from envbuild.explore.cleaning import clean_up
from envbuild.explore.filling import Call
from envbuild.explore.inventor import Inventor
from envbuild.explore.lab import Lab
from envbuild.explore.plan import Trial, plan
from envbuild.explore.repertoire import Example, Repertoire
from envbuild.explore.slots import NAMING
from envbuild.explore.subject import Subject
from envbuild.explore.things import Thing
from envbuild.explore.trials.held import read_held
from envbuild.jsontypes import JsonObject
from envbuild.review.gaps import find_gaps
from envbuild.wire import Body
from envbuild.wording import counted

_PLENTY = 10**9


@dataclass(frozen=True)
class CallKind:
    label: str
    writes: bool
    guessed: bool  # no capture shows it
    trials: list[str]


@dataclass(frozen=True)
class DryRun:
    calls: list[CallKind]
    left_alone: dict[str, str]  # each operation's label, with the reason

    def to_json(self) -> JsonObject:
        calls = [
            {"operation": each.label, "writes": each.writes, "guessed": each.guessed, "trials": each.trials}
            for each in self.calls
        ]
        alone = [{"operation": label, "reason": reason} for label, reason in self.left_alone.items()]
        return {"calls": calls, "left_alone": alone}

    def lines(self) -> list[str]:
        lines = []
        for verb, writes in (("read", False), ("write", True)):
            calls = [each for each in self.calls if each.writes == writes]
            lines.append(f"It would {verb} with {counted(len(calls), 'operation')}{':' if calls else '.'}")
            for each in calls:
                lines += [f"  {each.label}{'  [a guess]' * each.guessed}", f"      {'; '.join(each.trials)}"]
        if self.left_alone:
            lines.append(f"It would leave {counted(len(self.left_alone), 'operation')} alone:")
        return lines + [line for label, why in self.left_alone.items() for line in (f"  {label}", f"      {why}")]


def dry_run_of(captures: Sequence[Path], origin: str = "") -> DryRun:
    """As if every credential were given. `origin` chooses among several recorded applications."""
    subject = Subject(captures, origin)
    survey = Survey(subject.learn().environment)
    repertoire = Repertoire(survey.environment, subject.calls, lambda example: True)
    return dry_run(repertoire, plan(survey, repertoire, find_gaps(survey)))


def dry_run(repertoire: Repertoire, trials: Iterable[Trial]) -> DryRun:
    """Nothing is sent, and the repertoire stays as it is. Links that only a live answer shows cannot be listed."""
    own = copy.copy(repertoire)
    own.examples, own.left_alone = list(repertoire.examples), dict(repertoire.left_alone)
    lab = _Rehearsal(own)
    with lab.making_nothing():
        read_held(lab, _PLENTY)
    for trial in trials:
        lab.why = trial.kind
        trial.run(lab)
        clean_up(lab, shared=False)
    clean_up(lab, shared=True)
    for example in own.examples:
        lab.granting.note(example, "random sessions")
    used = sorted(lab.granting.used.items(), key=lambda each: each[0][0].split(" ")[1::-1])
    recorded = {each.label for each in repertoire.examples}
    calls = [CallKind(label, writes, label not in recorded, list(kinds)) for (label, writes), kinds in used]
    return DryRun(calls, dict(sorted(own.left_alone.items())))


class _Granting:
    origin, calls_left = "", _PLENTY

    def __init__(self) -> None:
        self.used: dict[tuple[str, bool], dict[str, None]] = defaultdict(dict)
        self.things: list[Thing] = []

    def note(self, example: Example, why: str) -> None:
        self.used[example.label, not example.reads][why] = None

    def wait_for_the_clock(self) -> None:
        pass

    def send(self, call: Call, why: str) -> Transaction:
        """Each guess is borne out, so that those which follow from it are listed too."""
        self.note(call.example, why)
        reply = call.example.operation.reply
        marks = [sorted(each.marks) for each in self.things[-1:]] if call.example.guessed else []
        return replace(
            call.draft.transaction(self.origin),
            status=reply.status if reply else 200,
            response_headers=(("allow", "PATCH, PUT, DELETE"),),
            response_body=Body("json", data=marks),
        )


class _Rehearsal(Lab):
    def __init__(self, repertoire: Repertoire) -> None:
        self.granting, self._numbers = _Granting(), count(1)
        super().__init__(repertoire, self.granting, Inventor(0))
        self.granting.things, self.why = self.own, "reading what is there"
        for name in repertoire.types:
            self.held[name].append(Thing(name, self._keys_for(name)))

    def keys_answered(self, call: Call, answer: Transaction) -> JsonObject:
        return self._keys_for(call.example.type)

    def remove(self, thing: Thing, example: Example | None = None, *, look: bool = True) -> bool:
        thing.gone = super().remove(thing, example, look=look) or bool(self.repertoire.removals(thing.type))
        return thing.gone

    def _keys_for(self, type_name: str) -> JsonObject:
        slots = (slot for each in self.repertoire.examples for slot in each.having(*NAMING))
        keys = self.model.types[type_name].keys if type_name in self.model.types else []
        return dict.fromkeys([*keys, *(each.field for each in slots if each.type == type_name)], next(self._numbers))
