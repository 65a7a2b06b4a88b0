"""Whether a task can be played, and rewards its own solution."""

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


def doubts_about(environment: Environment, task: Task) -> list[str]:
    """The expectations that any of several entities would meet, which is seldom meant."""
    goals = environment.referee.goals(task, environment.referee.start(task))
    return [
        f"{goal.expected.place}: any of {counted(len(goal.candidates), 'entity', 'entities')} would do; give a key"
        for goal in goals
        if len(goal.candidates) > 1
    ]
