"""Join steps into tasks along the recorded flows, and keep those that prove sound."""

import hashlib
import random
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.engine.state import State
from envbuild.environments.tasks.checking import flaw_of
from envbuild.environments.tasks.reading import read_task
from envbuild.environments.tasks.task import CHANGES
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import JsonObject
from envbuild.rules.values import Ref
from envbuild.workflows.drafting.moves import Move, recorded_moves
from envbuild.workflows.drafting.naming import spoken
from envbuild.workflows.drafting.steps import Stage, Unfit, link_input
from envbuild.workflows.drafting.values import Values
from envbuild.workflows.yamlfile import dump_yaml

_TRIES_FOR_A_STEP = 12
_MOST_FAILURES_IN_A_ROW = 60
_AS_RECORDED = 4  # how much likelier a step is if it was recorded soon after the one before
_WEIGHTS = {"create": 3, "update": 3, "delete": 1}
_HEADING = "# Drafted by `envbuild tasks`, which never replaces a file. Edit it as you like.\n"


@dataclass(frozen=True, slots=True)
class Draft:
    name: str
    text: str
    instruction: str
    shape: tuple[str, ...]  # the operations of its solution


class Drafter:
    def __init__(self, environment: Environment, seed: int, most_steps: int) -> None:
        self._environment, self._most_steps = environment, most_steps
        self._chance = random.Random(seed)
        self._values, self._moves = Values(self._chance), recorded_moves(environment)
        self.dropped = 0  # drafts that did not prove sound
        if not self._moves:
            cause = "its captures hold no write of JSON or a form that the stand-in makes itself"
            advice = "record some creates and updates and learn again, or write tasks/NAME.yaml by hand"
            raise EnvbuildError(f"cannot draft tasks for {environment.name}: {cause}", advice)

    def drafts(self) -> Iterator[Draft]:
        """Distinct tasks, until no new one turns up."""
        seen: set[str] = set()
        failures = 0
        while failures < _MOST_FAILURES_IN_A_ROW:
            failures += 1
            if (draft := self._draft()) is None or draft.instruction in seen:
                continue
            seen.add(draft.instruction)
            if self._is_sound(draft):
                failures = 0
                yield draft
            else:
                self.dropped += 1

    def _is_sound(self, draft: Draft) -> bool:
        try:
            task = read_task(draft.name, draft.text, draft.name, self._environment.model)
        except EnvbuildError:
            return False
        return flaw_of(self._environment, task) is None

    def _stage(self, state: State) -> Stage:
        return Stage(self._environment, state, self._chance, self._values)

    def _draft(self) -> Draft | None:
        chance, setup = self._chance, self._stage(self._environment.start)
        creates = [move for move in self._moves if move.effect.do == "create"]
        for _ in range(chance.randint(0, 2) if creates else 0):
            self._extend(setup, creates, [])
        stage = self._stage(self._environment.referee.frozen(setup.layer))
        length = chance.randint(min(2, self._most_steps), self._most_steps)
        while len(stage.steps) < length and self._extend(stage, self._moves, [each.subject for each in setup.steps]):
            pass
        if len(steps := stage.steps) < min(2, self._most_steps):
            return None
        expect: JsonObject = {kind: [each.expected for each in steps if each.change == kind] for kind in CHANGES}
        instruction = "\n".join([*(each.sentence for each in steps), "Change nothing else."])
        document: JsonObject = {"instruction": instruction, "setup": [each.call for each in setup.steps]}
        document["expect"] = {kind: listed for kind, listed in expect.items() if listed}
        text = _HEADING + dump_yaml(document | {"solution": [each.call for each in steps]})
        begins = "-".join(f"{each.move.effect.do} {spoken(each.subject.type)}"[:30] for each in steps[:2])
        name = "-".join(re.findall(r"[a-z0-9]+", f"{begins} {hashlib.sha256(text.encode()).hexdigest()[:8]}"))
        return Draft(name, text, instruction, tuple(each.move.operation.name for each in steps))

    def _extend(self, stage: Stage, moves: list[Move], prepared: list[Ref]) -> bool:
        """Add a step that involves an entity of an earlier one, or failing that any step."""
        chance, last = self._chance, stage.steps[-1] if stage.steps else None
        earlier = [ref for step in stage.steps for ref in (step.subject, step.subject, *step.involved)] or prepared
        earlier = [ref for ref in earlier if stage.now.exists(ref)]
        for attempt in range(_TRIES_FOR_A_STEP):
            about = chance.choice(earlier) if earlier and attempt < _TRIES_FOR_A_STEP - 2 else None
            if options := [move for move in moves if about is None or about.type in self._types_in(move)]:
                follows = (_AS_RECORDED if last and last.move.operation.name in move.after else 1 for move in options)
                weights = [_WEIGHTS[move.effect.do] * each for move, each in zip(options, follows, strict=True)]
                with suppress(Unfit):
                    stage.take(chance.choices(options, weights)[0], about)
                    return True
        return False

    def _types_in(self, move: Move) -> set[str]:
        fields = self._environment.model.types[move.effect.type].fields.values()
        links = filter(None, (link_input(each.rule) for each in move.effect.set.values()))
        owning = (each.link for each in fields if each.link and each.on_delete == "cascade")
        return {*(each.type for each in move.operation.find), *(type_name for type_name, _ in links), *owning}
