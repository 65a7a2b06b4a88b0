"""Do the task in a browser when direct requests have failed and have changed nothing."""

import json
import math
import os
import re
from pathlib import Path
from urllib.parse import quote

from envbuild.capture.scenario.evidence import unsuccessful_step
from envbuild.capture.scenario.parse import parse_scenario
from envbuild.capture.scenario.placeholders import URL_PLACEHOLDER
from envbuild.capture.scenario.schema import Scenario
from envbuild.capture.scenario.urls import origin_of
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json, JsonObject
from envbuild.workflows.credentials import find_credential
from envbuild.workflows.files import ORIGIN, Tool
from envbuild.workflows.model import variable_name
from envbuild.workflows.outcome import Failure, Outcome, Write
from envbuild.workflows.request import render_path
from envbuild.workflows.template import UNSET, names_in, render, render_text

_ORIGIN = re.compile(r"https?://[^/\\?#]*")
# What a scenario can do without changing anything.
_LOOKING = ("goto_start", "wait_for", "wait_for_timeout")


class Fallback:
    """Reads and checks the scenario at once, so that a broken one shows before the day it is needed."""

    def __init__(self, tool: Tool, origin: str, arguments: JsonObject, timeout: float) -> None:
        self._timeout = timeout
        self._tool = tool
        self._origin = origin
        self._arguments = arguments
        self._path = tool.path.parent / (tool.workflow.fallback or "")
        self._document = _read(self._path)
        start = self._document.get("start_url")
        self._recorded = origin_of(str(start.get("url"))) if isinstance(start, dict) else None
        for name in names_in(self._document):
            if name != ORIGIN and name not in tool.workflow.parameters:
                raise EnvbuildError(f"{self._path} uses ${{{name}}}, which is not a parameter of {tool.path}")

    def rescue(self, outcome: Outcome) -> None:
        failure = outcome.failure
        assert failure is not None
        if outcome.writes:
            outcome.fallback = {"not_used": "a write has gone through, or may have"}
            return
        from envbuild.capture.scenario.run import run_scenario  # the browser driver is slow to import

        try:
            scenario = self._scenario()
            evidence = run_scenario(scenario, environ=self._environment(scenario))
        except EnvbuildError as error:
            outcome.fallback = {"not_used": "; ".join(filter(None, [error.message, error.help]))}
            return
        cause = {"step": failure.step, "expected": failure.expected, "got": failure.got}
        outcome.fallback = {"scenario": self._tool.workflow.fallback, "because": cause}
        steps = evidence["normalized_result"]["steps"]
        halted = unsuccessful_step(evidence)
        outcome.status = outcome.result = outcome.failure = None
        outcome.location = steps[-1]["after_url"]["url"]
        if any(step["action"] not in _LOOKING and step["status"] != "cancelled" for step in steps):
            outcome.writes.append(Write("fallback", "BROWSER", self._path.name, None, "unknown" if halted else "made"))
        if halted:
            advice = "look in the application before you run this again"
            outcome.failure = Failure(f"fallback/{halted['step_id']}", "the step to complete", halted["error"], advice)

    def _scenario(self) -> Scenario:
        try:
            document = self._fill(self._document, "")
        except RecursionError:
            raise EnvbuildError(f"{self._path} is nested too deeply") from None
        # A scenario's steps wait for ever unless they are told otherwise, and nobody is watching this one.
        for action in document["actions"] if isinstance(document.get("actions"), list) else []:
            if isinstance(action, dict) and action.get("action") != "wait_for_timeout":
                action.setdefault("timeout_ms", math.ceil(self._timeout * 1000))
        return parse_scenario(document, str(self._path))

    def _fill(self, node: Json, key: str) -> Json:
        """The scenario with each parameter spelled for its place, and aimed at the run's origin."""
        if key == "json":
            return {} if (body := render(node, self._value)) is UNSET else body
        if isinstance(node, dict):
            return {name: self._fill(member, name) for name, member in node.items()}
        if isinstance(node, list):
            return [self._fill(member, key) for member in node]
        if not isinstance(node, str):
            return node
        if key in ("url", "origin", "path"):
            return self._address(node.replace(f"${{{ORIGIN}}}", self._origin), whole=key != "path")
        return render_text(node, self._value, _css_escaped if key == "selector" else str)

    def _address(self, template: str, *, whole: bool) -> str:
        start = _ORIGIN.match(template)
        if whole and (start is None or origin_of(start[0]) not in (self._recorded, self._origin)):
            raise EnvbuildError(f"{self._path} opens an address outside the application's origin")
        path, mark, query = template[start.end() if start and whole else 0 :].partition("?")
        query = render_text(query, self._value, lambda text: quote(text, safe=""))
        return (self._origin if whole else "") + render_path(path, self._value) + mark + query

    def _value(self, name: str) -> Json:
        if name == ORIGIN:
            return self._origin
        if name not in self._tool.workflow.parameters:
            raise EnvbuildError(f"a parameter's default is {name}, which only the direct requests can read")
        default = self._tool.workflow.parameters[name].default
        value = self._arguments[name] if name in self._arguments else render(default, self._value)
        if URL_PLACEHOLDER.search(str(value)):
            raise EnvbuildError(f"the value of {name} would be read as one of the scenario's saved values")
        return value

    def _environment(self, scenario: Scenario) -> dict[str, str]:
        """A scenario reads secrets from variables; those of the workflow may also be in the keyring."""
        credentials = (self._tool.sign_in.credentials if self._tool.sign_in else {}) | self._tool.workflow.credentials
        variables = {secret.environment_variable for secret in scenario.secrets}
        needed = [named for named in credentials.items() if variable_name(*named) in variables]
        found = {variable_name(*named): find_credential(*named, self._origin) for named in needed}
        return {**os.environ, **{variable: value for variable, value in found.items() if value}}


def _read(path: Path) -> JsonObject:
    advice = "correct `fallback` in the workflow; `envbuild validate` checks a scenario"
    try:
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise EnvbuildError(f"cannot read the fallback {path}: {error.strerror}", advice) from None
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict):
        raise EnvbuildError(f"the fallback {str(path)!r} is not a JSON object", advice)
    return document


def _css_escaped(text: str) -> str:
    return re.sub(r"[^\w-]", lambda found: f"\\{ord(found[0]):x} ", text)
