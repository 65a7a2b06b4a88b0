"""Whether a task can be played, and rewards its own solution."""

from collections.abc import Iterator

from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.engine.store import Layer
from envbuild.environments.tasks.task import Task, mistake
from envbuild.errors import EnvbuildError
from envbuild.wording import counted, some


def flaw_of(environment: Environment, task: Task) -> EnvbuildError | None:
    """None if doing nothing earns 0, and the solution, if there is one, earns 1 without a withheld call."""
    referee = environment.referee
    try:
        state = referee.start(task)
        layer, place = Layer(state.layer), task.expect[0].place
        if referee.reward(task, state, layer)["reward"]:
            return mistake(place, "doing nothing earns a reward", "expect only what the setup does not do")
        for step in task.solution:
            referee.make(step, "solution", state, layer)
    except EnvbuildError as error:
        return error
    if not task.solution or (judged := referee.reward(task, state, layer))["success"]:
        return None
    faults = [f"{part}: {each['change']} {each['type']}" for part in ("missing", "unasked") for each in judged[part]]
    cause = f"the solution earns {judged['reward']:.2f} ({some(faults)})"
    return mistake(task.solution[0].place, cause, "make `expect` and `solution` agree")


def doubts_about(environment: Environment, task: Task) -> Iterator[str]:
    """What can be played, but is seldom meant: an entry that fits several entities, or that no call can meet."""
    referee = environment.referee
    start, effects = referee.start(task), [effect for each in environment.model.operations for effect in each.effects]
    for goal in referee.goals(task, start):
        expected = goal.expected
        if len(goal.candidates) > 1:
            yield f"{expected.place}: any of {counted(len(goal.candidates), 'entity', 'entities')} would do; give a key"
        if expected.change == "changed" and not task.solution:
            updated = {
                name for each in effects if (each.do, each.type) == ("update", expected.type) for name in each.set
            }
            fields, held = environment.model.types[expected.type].fields, referee.moment(start)
            for name, value in goal.values.items():
                if not (name in updated or fields[name].computed or held.has(goal.candidates[0], name, value)):
                    yield f"{expected.place}: no call changes {expected.type}.{name}; see which field the call sets"
