"""Find what a list hides when nothing is asked."""

from envbuild.environments.engine.queries import VALUE
from envbuild.environments.model import Parameter
from envbuild.jsontypes import Json
from envbuild.learn.lists.samples import Sample
from envbuild.learn.lists.task import DEFAULT, SEARCH_WORDS, ListTask, agrees
from envbuild.learn.priors.names import LIFECYCLE_WORDS, is_blank, tail
from envbuild.names import words
from envbuild.rules.expressions import Expr, Not, call, own
from envbuild.rules.values import UNKNOWN


def learn_default(task: ListTask) -> None:
    plain = [
        each
        for each in task.samples
        if all(name in task.listing.parameters and task.listing.parameters[name].role != "query" for name in each.terms)
    ]
    fewest = min((task.open_terms(each) for each in task.samples), default=0)
    plain = plain or [
        each for each in task.samples if task.open_terms(each) == fewest and not _filters_by_name(task, each)
    ]
    hidden = [(each, ref) for each in plain if each.whole for ref in each.pool if ref not in each.shown]
    if not any(ref not in each.unsure for each, ref in hidden) and not any(
        each.total is not None and each.total < len(each.pool) - len(each.unsure) for each in plain
    ):
        return
    found = []
    through = {
        f"{link}.{name}": field_
        for link, target in task.type.links()
        if LIFECYCLE_WORDS & set(words(link))
        for name, field_ in target.fields.items()
        if LIFECYCLE_WORDS & set(words(name))
    }
    for name, field_ in (through | task.type.fields).items():
        rule, default = _hiding(name, plain)
        if rule is not None and not field_.variant_of:
            task.listing.parameters[DEFAULT] = Parameter(
                role="filter", rule=rule, default=default, evidence=[each.exchange.cite for each in plain][:2]
            )
            faults = sum(agrees(each, task.listing, task.type.fields) is False for each in plain)
            found.append(
                (
                    (-faults, bool(LIFECYCLE_WORDS & set(words(name))), not field_.computed, rule.calls("matches")),
                    task.listing.parameters.pop(DEFAULT),
                )
            )
    if (
        found
        and -max(merit for merit, _ in found)[0] <= len(plain) // 4
        and -max(merit for merit, _ in found)[0]
        < sum(agrees(each, task.listing, task.type.fields) is False for each in plain)
    ):
        task.listing.parameters[DEFAULT] = max(found, key=lambda each: each[0])[1]


def _filters_by_name(task: ListTask, sample: Sample) -> bool:
    return any(
        name not in task.listing.parameters
        and (task.names_a_field(name) or SEARCH_WORDS & set(words(name.partition(".")[2])))
        for name in sample.terms
    )


def _hiding(name: str, samples: list[Sample]) -> tuple[Expr | None, Json]:
    shown = {
        repr(value): value
        for each in samples
        for row in each.rows
        if (value := own(name).evaluate(each.scope.about(row))) is not UNKNOWN
    }
    values = list(shown.values())
    if (
        values
        and len(values) <= 3
        and all(
            type(value) is bool
            or (type(value) is str and value.replace("-", "_").isidentifier())
            or (type(value) is int and tail(name) in LIFECYCLE_WORDS)
            for value in values
        )
    ):
        return call("matches", own(name), VALUE), values[0] if len(values) == 1 else sorted(values, key=repr)
    if values and all(map(is_blank, values)):
        return Not(own(name)), True
    return None, None
