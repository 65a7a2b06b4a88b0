"""A scenario that records what the suggestions ask for. It is only written: nothing is sent."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from envbuild.capture.scenario.parse import parse_scenario
from envbuild.capture.scenario.references import walk
from envbuild.environments.model import Model
from envbuild.environments.shown import is_for_pages
from envbuild.environments.survey import Survey
from envbuild.errors import EnvbuildError
from envbuild.explore.cleaning import clean_up
from envbuild.explore.lab import Spent
from envbuild.explore.plan import plan
from envbuild.explore.scripted.lab import ScriptLab
from envbuild.explore.trials.held import read_held
from envbuild.jsontypes import JsonObject
from envbuild.review.gaps import Gap
from envbuild.review.suggest.ranking import Suggestion

MOST_STEPS = 600  # requests; those that clean up are written even beyond it
_READING = 0.15  # of them, for what was there before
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
    mark: str = ""  # is in every text that the steps make up
    lasting: list[str] = field(default_factory=list)  # the types that they make, and may not be able to delete
    hosts: list[str] = field(default_factory=list)  # the types of the existing entities under which they make them


def plan_scenario(
    survey: Survey,
    suggestions: list[Suggestion],
    *,
    origin: str | None = None,
    headers: Mapping[str, str] | None = None,
    after: JsonObject | None = None,
) -> Plan:
    """`headers` maps a header to the environment variable that holds it. `after` is a scenario that signs in."""
    scenario = _opening(survey.model, origin, after)
    taken = {value for place, value in walk(scenario) if place[-1:] in (("step_id",), ("name",)) and type(value) is str}
    lab = ScriptLab(survey, MOST_STEPS, taken)
    closed = set(map(id, _write_trials(survey, lab, [gap for each in suggestions for gap in each.gaps])))
    if not lab.script.examples:
        raise EnvbuildError(
            "no suggestion can be written as request steps, which send only JSON",
            "record them by hand with `envbuild record`",
        )
    sent = _headers(scenario, headers or {})
    scenario["actions"] = [*scenario["actions"], *(_with_headers(each, sent) for each in lab.script.steps)]
    parse_scenario(scenario, "the suggested scenario")
    scripted = [each for each in suggestions if not closed.isdisjoint(map(id, each.gaps))]
    return Plan(scenario, len(lab.script.examples), scripted, lab.inventor.mark, lab.lasting(), lab.hosts())


def _write_trials(survey: Survey, lab: ScriptLab, gaps: list[Gap]) -> list[Gap]:
    """Those of the types that have gaps, in explore's order. Returns the gaps that they bear on."""
    repertoire, script, types = lab.repertoire, lab.script, {each.type for each in gaps if each.type}
    examples = repertoire.examples
    # With nothing to try, a second look at what was read still shows which parts of an answer vary.
    repertoire.examples = [each for each in examples if each.type in types] or examples
    with lab.making_nothing():
        read_held(lab, int(MOST_STEPS * _READING))
    repertoire.examples, read = examples, {each.type for each in script.examples}
    closed = [each for each in gaps if each.remedy in ("held", "whole") and each.type in read]
    with suppress(Spent):
        for trial in (each for each in plan(survey, repertoire, gaps) if each.type in types):
            lab.why, before = trial.kind, len(script.examples)
            trial.run(lab)
            sent = {each.label for each in script.examples[before:]}
            near = (each for each in gaps if (each.operation.label in sent if each.operation else sent))
            closed += [each for each in near if trial.closes(each, repertoire)]
            clean_up(lab, shared=False)
    script.limit += MOST_STEPS
    clean_up(lab, shared=True)
    return closed


def _with_headers(step: JsonObject, sent: list[JsonObject]) -> JsonObject:
    given = {each["name"].lower() for each in sent}
    own = [each for each in step.get("headers", []) if each["name"] not in given]
    return step | {"headers": [*sent, *own]} if sent and step["action"] == "request" else step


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
