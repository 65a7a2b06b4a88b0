"""A scenario that records what the suggestions ask for. It is only written: nothing is sent."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from envbuild.capture.scenario.parse import parse_scenario
from envbuild.environments.model import Model
from envbuild.environments.shown import is_for_pages
from envbuild.environments.survey import Survey
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import JsonObject
from envbuild.review.gaps import Gap
from envbuild.review.suggest.experiments import Experiment, Script
from envbuild.review.suggest.inputs import Inventor
from envbuild.review.suggest.ranking import Suggestion
from envbuild.review.suggest.steps import recorded_request, request_step, scriptable

MOST_STEPS = 500  # no further type is begun after this many
_MIB = 1024 * 1024
_CAPTURE = {
    "network": {"request_body": True, "response_body": True, "header_values": True},
    "limits": {
        "max_network_body_bytes": _MIB,
        "max_network_body_allocation_bytes": 64 * _MIB,
        "max_network_header_allocation_bytes": 16 * _MIB,
        "max_network_metadata_allocation_bytes": 16 * _MIB,
        "max_event_allocation_bytes": 128 * _MIB,
        "max_total_event_allocation_bytes": 256 * _MIB,
        "max_network_transactions": 4096,
        "max_events": 40_000,
    },
}


@dataclass(frozen=True)
class Plan:
    scenario: JsonObject
    requests: int
    scripted: list[Suggestion]


def plan_scenario(
    survey: Survey,
    suggestions: list[Suggestion],
    *,
    origin: str | None = None,
    headers: Mapping[str, str] | None = None,
    after: JsonObject | None = None,
) -> Plan:
    """`headers` maps a header to the environment variable that holds it. `after` is a scenario that signs in."""
    script = Script(Inventor(survey))
    by_type: dict[str, list[Gap]] = defaultdict(list)
    for suggestion in suggestions:
        if suggestion.type:
            by_type[suggestion.type] += suggestion.gaps
    for type_name, gaps in by_type.items():
        if len(script.steps) < MOST_STEPS:
            Experiment(survey, script, type_name, gaps).run()
    steps = script.steps or _recorded_reads(survey.model)
    if not steps:
        raise EnvbuildError(
            "no suggestion can be written as request steps, which send only JSON",
            "record them by hand with `envbuild record`",
        )
    scenario = _opening(survey.model, origin, after)
    sent = _headers(scenario, headers or {})
    taken = {each["step_id"] for each in scenario["actions"]}
    for step in steps:
        while step["step_id"] in taken:
            step["step_id"] = f"x{step['step_id']}"
    scenario["actions"] = [*scenario["actions"], *(step | {"headers": sent} if sent else step for step in steps)]
    parse_scenario(scenario, "the suggested scenario")
    closed = set(map(id, script.addressed))
    return Plan(scenario, len(steps), [each for each in suggestions if not closed.isdisjoint(map(id, each.gaps))])


def _recorded_reads(model: Model) -> list[JsonObject]:
    """With nothing to try, a second look at what was read still shows which parts of an answer vary."""
    reads = [each for each in scriptable(model) if each.method == "GET" and each.kind in ("read", "list")]
    requests = [(each, request) for each in reads if (request := recorded_request(each))][:MOST_STEPS]
    return [request_step(f"s{number}-again", *each, {}) for number, each in enumerate(requests, 1)]


def _opening(model: Model, origin: str | None, after: JsonObject | None) -> JsonObject:
    if after:
        return after | {"capture": _CAPTURE}
    if not (origin or model.origins):
        raise EnvbuildError(f"{model.name} names no origin", "give the application's with --origin")
    # Request steps need a page on the origin, and a bare API may have nothing at its root.
    reads = [each for each in model.operations if each.method == "GET" and "{" not in each.path and not each.variant]
    pages = [each for each in reads if each.path == "/" or (each.kind in ("list", "read") and not is_for_pages(each))]
    page = min(pages, key=lambda each: (each.path != "/", not each.open, -each.calls), default=None)
    url = (origin or model.origins[0]).rstrip("/") + (page.path if page else "/")
    return {"start_url": {"url": url}, "capture": _CAPTURE, "actions": []}


def _headers(scenario: JsonObject, variables: Mapping[str, str]) -> list[JsonObject]:
    """The headers of the opening's last request, and a declared secret for each that the user names."""
    requests = [step for step in scenario["actions"] if step["action"] == "request"]
    replaced = {name.lower() for name in variables}
    sent = [each for step in requests[-1:] for each in step.get("headers", []) if each["name"].lower() not in replaced]
    for name, variable in variables.items():
        secret_id = "header_" + re.sub(r"\W", "_", name.lower())
        scenario["secrets"] = [*scenario.get("secrets", []), {"secret_id": secret_id, "environment_variable": variable}]
        sent.append({"name": name, "value": {"source": "secret", "secret_id": secret_id}})
    return sent
