"""Start tasks and judge them. It holds nothing of any one sandbox."""

from dataclasses import replace
from functools import lru_cache

from envbuild import effort
from envbuild.environments.engine.front import Front
from envbuild.environments.engine.messages import Answer
from envbuild.environments.engine.state import State
from envbuild.environments.engine.store import Layer
from envbuild.environments.engine.world import WRITES_MADE
from envbuild.environments.model import WRITES
from envbuild.environments.tasks.goals import Goal, goals_of
from envbuild.environments.tasks.matching import Moment
from envbuild.environments.tasks.reward import reward_of
from envbuild.environments.tasks.side_effects import SideEffects
from envbuild.environments.tasks.task import Step, Task, mistake
from envbuild.jsontypes import JsonObject
from envbuild.wording import clipped, printable

TASK = "task"  # the note with the name of the task that a sandbox is on
_STARTS_KEPT = 1024


class Referee:
    def __init__(self, front: Front, start: State) -> None:
        self._front, self._start = front, start
        self.side_effects = SideEffects(front.engine.model)
        self._prepared = lru_cache(_STARTS_KEPT)(self._set_up)

    def start(self, task: Task) -> State:
        """The state after the task's setup. Raises `EnvbuildError` if the task cannot be played."""
        return self._prepared(task)[0]

    @effort.limited
    def _set_up(self, task: Task) -> tuple[State, list[Goal]]:
        layer = Layer(self._start.layer)
        for step in task.setup:
            self.make(step, "setup", self._start, layer)
        state = self.frozen(layer)
        return state, goals_of(task, self.moment(state), self._front.engine.model)

    def frozen(self, layer: Layer) -> State:
        """Make a layer over the environment's starting state a starting state of its own."""
        layer.counters = self._start.layer.counters | layer.counters  # A state is saved with its top layer's.
        layer.notes.clear()  # An agent's first page must not tell of the setup.
        return replace(self._start, layer=layer)

    def make(self, step: Step, part: str, state: State, layer: Layer) -> Answer:
        """Make a call that has to succeed, without credentials or guesses. Raises `EnvbuildError`."""
        writes, request = layer.counter(WRITES_MADE), step.request
        answer = self._front.answer(request, None, state, layer, False, False)
        call, operation = (
            f"the {part} call {request.method} {request.target}",
            self._front.operations.get(answer.operation),
        )
        if answer.source == "withheld":
            said = answer.json()
            raise mistake(step.place, f"{call} is withheld: {said['reason']}", f"change it, or {said['record']}")
        means_to_write = operation.kind in WRITES if operation else request.method != "GET"
        wrote_nothing = means_to_write and layer.counter(WRITES_MADE) == writes
        if answer.status >= 400 or (wrote_nothing and answer.source == "state" and operation and operation.effects):
            body = printable(clipped(answer.body.decode(errors="replace").strip(), 200))
            raise mistake(step.place, f"{call} is refused with {answer.status}: {body}", "change what it sends")
        if wrote_nothing and answer.source == "recording":
            advice = "change it, or record more calls of this route"
            raise mistake(step.place, f"{call} is answered by a recording, which changes no state", advice)
        return answer

    def moment(self, state: State, layer: Layer | None = None) -> Moment:
        """The state as it began, or with a layer of changes over it."""
        start = Moment(self._front.engine.schema, state, state.layer)
        return Moment(self._front.engine.schema, state, layer, start) if layer else start

    def goals(self, task: Task, state: State) -> list[Goal]:
        prepared, goals = self._prepared(task)
        return goals if state is prepared else goals_of(task, self.moment(state), self._front.engine.model)

    @effort.limited
    def reward(self, task: Task, state: State, layer: Layer) -> JsonObject:
        judged = reward_of(self.goals(task, state), self.side_effects, self.moment(state), self.moment(state, layer))
        return {"reward": judged["reward"], "task": task.name} | judged
