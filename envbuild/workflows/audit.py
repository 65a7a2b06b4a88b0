"""Check on a stand-in that each of a workflow's parameters does something."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice, product
from typing import Literal

from envbuild.environments.engine.sandbox import Environment
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json, JsonObject
from envbuild.workflows.files import Tool
from envbuild.workflows.parameters import check_arguments
from envbuild.workflows.template import names_in
from envbuild.workflows.trial import Bench, Trial
from envbuild.workflows.variations import example_of, held_keys, variations

MOST_STARTS = 200
_PLACES_SHOWN = 4
_REFERS = re.compile(r"(^|[_-])(?i:ids?|uuid|uid)$|[a-z](Ids?|IDs?)$")


@dataclass(frozen=True, slots=True)
class Finding:
    name: str
    verdict: Literal["effect", "no-effect", "unchecked"]
    detail: str


@dataclass(frozen=True, slots=True)
class Audit:
    problem: str  # why the workflow does not run on the stand-in at all
    findings: list[Finding]


def audit(tool: Tool, environment: Environment, given: JsonObject | None = None) -> Audit:
    """Run the workflow once to compare with, then again for each parameter with only that one changed.

    `given` replaces examples in the first run.
    """
    if tool.workflow.kind != "tool":
        raise EnvbuildError(f"{tool.path} is a sign-in, which has no parameters", "audit a workflow that uses it")
    return _Auditor(tool, environment, given or {}).audit()


class _Auditor:
    def __init__(self, tool: Tool, environment: Environment, given: JsonObject) -> None:
        self._workflow = workflow = tool.workflow
        self._bench = Bench(tool, environment)
        self._given = given
        self._examples = {name: example_of(parameter) for name, parameter in workflow.parameters.items()} | given
        required = [name for name, parameter in workflow.parameters.items() if parameter.required]
        self._needed = {name: self._examples[name] for name in [*required, *given]}
        check_arguments(workflow, self._needed)
        self._in_paths = set(names_in([step.path for step in workflow.steps]))
        self._keys = {name: held_keys(environment, name, example) for name, example in self._examples.items()}

    def audit(self) -> Audit:
        problems: Counter[str] = Counter()
        for arguments in islice(self._starts(), MOST_STARTS):
            baseline = self._bench.run(arguments)
            if not baseline.problem:
                return Audit("", [self._check(name, arguments, baseline) for name in self._examples])
            problems[baseline.problem] += 1
        # The first start may fail only for want of its example; what stops most of them is the real obstacle.
        problem = problems.most_common(1)[0][0]
        return Audit(problem, [Finding(name, "unchecked", "the workflow did not run") for name in self._examples])

    def _refers(self, name: str) -> bool:
        return name in self._in_paths or _REFERS.search(name) is not None

    def _starts(self) -> Iterator[JsonObject]:
        """The examples may name something made later in the recording, or take a name that the state already has."""
        needed = self._needed
        yield from (self._examples, needed)
        free = [name for name in needed if name not in self._given]
        references = [name for name in free if self._refers(name)]
        for choice in islice(product(*([needed[name], *self._keys[name]] for name in references)), 1, MOST_STARTS // 3):
            chosen = dict(zip(references, choice, strict=True))
            yield from (self._examples | chosen, needed | chosen)
        held = {name: keys[0] for name in references if (keys := self._keys[name]) and needed[name] not in keys}
        for name in (name for name in free if name not in references):
            for other in chain(islice(variations(needed[name]), 1), self._keys[name][:3]):
                yield needed | held | {name: other}

    def _others(self, name: str, arguments: JsonObject) -> list[Json]:
        example = self._examples[name]
        ways = [self._keys[name], list(variations(example))]
        others = [example, *chain(*(ways if self._refers(name) else ways[::-1]))]
        default = self._workflow.parameters[name].default
        return [other for other in others if other != arguments.get(name, default)]

    def _check(self, name: str, arguments: JsonObject, baseline: Trial) -> Finding:
        if name not in names_in([step.model_dump() for step in self._workflow.steps]):
            return Finding(name, "no-effect", "no step sends it")
        problem, doubt, alike = "", "", 0
        for other in self._others(name, arguments):
            trial = self._bench.run(arguments | {name: other})
            if trial.problem:
                problem = problem or trial.problem
                continue
            unknown = baseline.unknown | trial.unknown
            shown = _differences(baseline.answer, trial.answer, unknown)
            if places := _differences(baseline.state, trial.state, unknown) or ([] if baseline.state else shown):
                return Finding(name, "effect", _listed(places))
            alike += 1
            if shown:
                doubt = doubt or "only the write's own answer shows it"
            elif unknown:
                doubt = doubt or f"it may go to what the stand-in does not know: {_listed(sorted(unknown))}"
            elif not baseline.state and any(step.is_write for step in self._workflow.steps):
                doubt = doubt or "the stand-in does not know what this write changes"
        if not alike or doubt:
            return Finding(name, "unchecked", doubt or f"no other value got through; {problem}")
        return Finding(name, "no-effect", "other values changed nothing that the stand-in keeps or answers")


def _differences(one: JsonObject, other: JsonObject, unknown: frozenset[str]) -> list[str]:
    return [place for place in one | other if place not in unknown and one.get(place) != other.get(place)]


def _listed(places: list[str]) -> str:
    more = len(places) - _PLACES_SHOWN
    return ", ".join(places[:_PLACES_SHOWN]) + (f" and {more} more" if more > 0 else "")
