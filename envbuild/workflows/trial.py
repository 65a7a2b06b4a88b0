"""One run of a workflow on a fresh sandbox, reduced to what it visibly did."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field

import httpx

from envbuild.environments.engine.messages import Answer, Request
from envbuild.environments.engine.sandbox import Environment, Sandbox
from envbuild.jsontypes import Json, JsonObject
from envbuild.workflows.connection import Connection
from envbuild.workflows.files import Tool
from envbuild.workflows.model import Step, Workflow
from envbuild.workflows.outcome import Outcome
from envbuild.workflows.scope import Scope, generate
from envbuild.workflows.steps import INTERRUPTED, Player, StepFailed
from envbuild.workflows.template import UNSET, names_in

_ORIGIN = "http://localhost"  # never connected to: the transport hands each request to the sandbox
_ANY_TOKEN = "audit"


@dataclass(frozen=True, slots=True)
class Trial:
    problem: str = ""  # why it did not get to the end
    state: JsonObject = field(default_factory=dict)  # each place that the run changed, with its value
    answer: JsonObject = field(default_factory=dict)  # each place in the last answer
    unknown: frozenset[str] = frozenset()  # places of either whose value the stand-in does not know


class _SandboxTransport(httpx.BaseTransport):
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self.last: Answer | None = None

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        headers = tuple(request.headers.multi_items())
        target = request.url.raw_path.decode()
        self.last = self._sandbox.handle(Request(request.method, target, headers, request.read(), _ORIGIN))
        encoded = [(name.encode(), value.encode()) for name, value in self.last.headers]
        return httpx.Response(self.last.status, headers=encoded, content=self.last.body)


class Bench:
    """A stand-in accepts any credentials, so nobody signs in, no credential is read and no token is fetched."""

    def __init__(self, tool: Tool, environment: Environment) -> None:
        self._workflow = workflow = tool.workflow
        self._environment = environment
        tokens = [name for step in workflow.steps for name, way in step.extract.items() if way.secret]
        given = [*tokens, *workflow.credentials, *workflow.values, *(tool.sign_in.provides if tool.sign_in else ())]
        # Made up once, so that two trials differ in nothing but a parameter.
        generated = {name: generate(value.generate) for name, value in workflow.values.items() if value.generate}
        self._fixed: JsonObject = dict.fromkeys(given, _ANY_TOKEN) | generated

    def run(self, arguments: JsonObject) -> Trial:
        workflow, sandbox = self._workflow, self._environment.sandbox()
        transport, outcome = _SandboxTransport(sandbox), Outcome(workflow.name)
        unset = {name: UNSET for name, parameter in workflow.parameters.items() if not parameter.has_default}
        with closing(Connection(_ORIGIN, transport=transport)) as connection:
            scope = Scope(workflow, _ORIGIN, connection.jar, self._fixed | unset | arguments)
            player = Player(connection, outcome, None)
            try:
                for step in _steps_needed(workflow, set(scope.known)):
                    transport.last = None
                    player.play(step, scope)
            except StepFailed as failed:
                failure, last = failed.failure, transport.last
                if failure.got == INTERRUPTED:
                    raise KeyboardInterrupt from None
                if last is not None and last.source == "withheld":
                    return Trial(f"the stand-in withheld step {failure.step}: {last.json()['reason']}")
                return Trial(f"step {failure.step} expected {failure.expected}, got {failure.got}")
        assert transport.last is not None
        state, unknown = _changes(sandbox)
        answer = dict(_places("answer", outcome.result)) | {"Location": outcome.location}
        unknown |= {
            place
            for place, value in answer.items()
            if value is None and place != "Location" and transport.last.withheld
        }
        if transport.last.source == "recording":
            unknown.add("the answer, which is a recording")
        return Trial("", state, answer, frozenset(unknown))


def _steps_needed(workflow: Workflow, known: set[str]) -> list[Step]:
    """The writes, the last step, and the reads that give them something other than a token."""
    steps: list[Step] = []
    wanted: set[str] = set()
    for step in reversed(workflow.steps):
        extract = {name: way for name, way in step.extract.items() if name in wanted}
        if extract or step.is_write or not steps:
            steps.append(step.model_copy(update={"extract": extract}))
            used = set(names_in(steps[-1].model_dump())) - known
            defaults = [workflow.parameters[name].default for name in used & workflow.parameters.keys()]
            wanted |= (used | set(names_in(defaults))) - known
    return steps[::-1]


def _changes(sandbox: Sandbox) -> tuple[JsonObject, set[str]]:
    state: JsonObject = {}
    unknown: set[str] = set()
    for verb, entities in sandbox.changes().items():
        for entity in entities:
            place = f"{verb} {entity['type']}"
            while place in state:
                place += "'"
            state[place] = entity["key"] if verb != "created" else True
            changed: JsonObject = entity["fields"] if verb == "created" else entity.get("after", {})
            state |= {f"{place}.{name}": value for name, value in changed.items()}
            unknown |= {f"{place}.{name}" for name in entity["unknown"] if verb == "created" or name in changed}
    return state, unknown


def _places(place: str, value: Json) -> Iterator[tuple[str, Json]]:
    if isinstance(value, dict | list) and value:
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _places(f"{place}/{key}", member)
    else:
        yield place, value
