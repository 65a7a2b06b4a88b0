"""A task as steps of tool calls, for trainers. Of the reward only the number is shown, and only at the end."""

from envbuild.environments.engine.sandbox import Environment
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import JsonObject
from envbuild.serving.mcp.calling import run_tool
from envbuild.serving.mcp.catalog import build_catalog, no_such_tool
from envbuild.serving.mcp.naming import free_name
from envbuild.serving.mcp.reports import as_plain

_FINISH = "End the episode, when the task is done or you can do no more of it."


class NoSuchToolError(EnvbuildError):
    pass


class Course:
    """The tools and tasks of an environment, as an agent may see them."""

    def __init__(self, environment: Environment) -> None:
        self.environment = environment
        self.tools = build_catalog(environment.model, environment.start)
        self.finish = free_name("finish", {*self.tools, *self.tools.aliases})
        self.listed = [(tool.name, tool.description, tool.input_schema) for tool in self.tools.values()]
        self.listed.append((self.finish, _FINISH, {"type": "object", "properties": {}}))
        self.tasks = [{"task": task.name, "instruction": task.instruction} for task in environment.tasks().values()]

    def task_at(self, number: int) -> str | None:
        if type(number) is not int:
            raise EnvbuildError("the seed is not a whole number", "give one, or the name of a task as `task`")
        return self.tasks[number % len(self.tasks)]["task"] if self.tasks else None


class Run:
    """One episode. Without a task it earns nothing."""

    def __init__(self, course: Course, task: str | None) -> None:
        self._course, self.done = course, False
        self._sandbox = course.environment.sandbox(task=None if task is None else str(task))
        started = self._sandbox.task
        self.task = started.name if started else None
        self.instruction = started.instruction if started else ""

    def step(self, name: str, arguments: JsonObject) -> tuple[JsonObject, float]:
        """The tool's report and the step's reward. An episode's rewards add up to its task's."""
        if self.done:
            raise EnvbuildError("the episode has ended", "reset to start another")
        if name == self._course.finish:
            self.done = True
            return {"finished": True}, self._reward()
        if (tool := self._course.tools.named(name)) is None:
            error = no_such_tool(name, [*self._course.tools, self._course.finish])
            raise NoSuchToolError(error.message, error.help)
        report, _ = run_tool(tool, arguments, self._sandbox)
        self.done = not tool.read_only and self._reward() == 1
        return as_plain(report), float(self.done)

    def _reward(self) -> float:
        return float(self._sandbox.reward()["reward"]) if self.task else 0.0
