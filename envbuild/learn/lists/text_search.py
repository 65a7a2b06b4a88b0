"""Find the fields that a search parameter looks in."""

from collections import Counter

from envbuild.environments.engine.listing import make_plan, passes
from envbuild.environments.engine.messages import Refusal
from envbuild.environments.engine.queries import VALUE
from envbuild.environments.model import Parameter
from envbuild.jsontypes import Json
from envbuild.learn.exchanges import spread
from envbuild.learn.fields.relations import referrers
from envbuild.learn.lists.samples import Sample
from envbuild.learn.lists.task import ListTask
from envbuild.learn.priors.names import is_name_like, tail
from envbuild.learn.structure.history import LearnedType
from envbuild.rules.expressions import Expr, Path, agreed, any_of, call
from envbuild.rules.tokens import looks_random


def text_search(task: ListTask, name: str, uses: list[tuple[Sample, Json]], idle: bool) -> Parameter | None:
    """Text found in any of several fields. Fields that the examples neither need nor rule out make a rival."""
    if idle or not all(type(value) is str for _, value in uses):
        return None
    fields = [path for path in task.subjects if path.name in task.type.fields and _is_prose(task.type, path.name)]
    subjects: list[Expr] = [
        *fields,
        *(
            call("get", call("related", other.name, link), field)
            for other, link in referrers(task.history, task.type)
            if other.fields[link].scoping
            for field in other.fields
            if _is_prose(other, field)
        ),
    ]
    tests = [test for each in subjects if _adds_nothing(task, name, test := call("contains", each, VALUE), uses)]
    wanted = {(at, row) for at, (sample, _) in enumerate(uses) for row in sample.rows}
    finds = {
        test: {(at, row) for at, row in wanted if passes(uses[at][0].scope, row, [(test, uses[at][1])]) is True}
        for test in tests
    }
    needed: list[Expr] = []
    while (
        wanted
        and tests
        and finds[
            best := max(
                tests,
                key=lambda test: (
                    len(finds[test] & wanted),
                    is_name_like(getattr(test.children()[0], "name", "")),
                    -_unknown_share(task, test),
                ),
            )
        ]
        & wanted
    ):
        needed.append(best)
        wanted -= finds[best]
    if wanted or not needed:
        return None
    possible = [
        test
        for test in tests
        if test not in needed
        and isinstance(test.children()[0], Path)
        and not _unknown_share(task, test)
        and tail(test.paths()[0].name) != "slug"
    ]
    rivals = [any_of(needed), any_of([*needed, *possible])]
    return Parameter(role="filter", rule=agreed(rivals))


def _unknown_share(task: ListTask, test: Expr) -> float:
    name = getattr(test.children()[0], "name", "")
    entities = [each for each in spread(task.type.entities, 50) if each.last_seen >= 0]
    return sum(name not in each.lines for each in entities) / max(len(entities), 1) if name in task.type.fields else 0


def _is_prose(type_: LearnedType, name: str) -> bool:
    texts = [value for each in spread(type_.entities, 50) for value in each.values(name)[:1] if value]
    wordy = [
        each for each in texts if type(each) is str and not each.startswith(("http", "/")) and not looks_random(each)
    ]
    varied = len(Counter(wordy)) > len(wordy) / 2 or is_name_like(name)
    return (
        bool(texts)
        and len(wordy) == len(texts)
        and varied
        and not (type_.fields[name].clock or type_.fields[name].volatile or type_.fields[name].variant_of)
    )


def _adds_nothing(task: ListTask, name: str, test: Expr, uses: list[tuple[Sample, Json]]) -> bool:
    """Whether the test lets through no entity that the samples leave out."""
    for sample, value in uses:
        rest = {
            key: each
            for key, each in sample.terms.items()
            if key != name and task.listing.parameters[key].role in ("filter", "query")
        }
        try:
            filters = make_plan(task.listing, rest, task.type.fields).filters
        except Refusal:  # A call that the rules so far do not cover says nothing about this test.
            continue
        others = (ref for ref in sample.pool if ref not in sample.shown and ref not in sample.unsure)
        if sample.whole and any(passes(sample.scope, ref, [*filters, (test, value)]) is True for ref in others):
            return False
    return True
