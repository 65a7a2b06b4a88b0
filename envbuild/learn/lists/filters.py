"""Find what each remaining parameter of a list filters by."""

from envbuild.environments.engine.listing import passes
from envbuild.environments.engine.queries import VALUE, clauses, comparison
from envbuild.environments.model import Parameter
from envbuild.jsontypes import Json
from envbuild.learn.lists.hidden import learn_default
from envbuild.learn.lists.meanings import BOUNDS, by_words, candidate_tests, words_of
from envbuild.learn.lists.samples import Sample
from envbuild.learn.lists.task import DEFAULT, SEARCH_WORDS, ListTask, agrees
from envbuild.learn.lists.text_search import text_search
from envbuild.learn.priors.names import LIFECYCLE_WORDS, tail
from envbuild.names import words
from envbuild.rules.expressions import Expr, agreed, call
from envbuild.rules.values import as_text


def learn_filters(task: ListTask) -> list[str]:
    """Returns the parameters that every call sent with one value: their effect looks like the list's own."""
    for name, uses in task.sent.items():
        if 2 * sum(bool(clauses(value, task.type.fields)) for _, value in uses) >= len(uses):
            task.listing.parameters[name] = Parameter(role="query", evidence=_cites(uses))
    constant = [
        name
        for name, uses in task.sent.items()
        if len(uses) == len(task.samples)
        and len({repr(value) for _, value in uses}) == 1
        and name not in task.listing.parameters
        and not task.names_a_field(name)
    ]
    for name in constant:
        task.listing.parameters[name] = Parameter(role="ignored", only=[task.sent[name][0][1]])
    # What a list hides shows only beside its plain filters, so those are taken on trust until it is known.
    trusted = {
        name: rule for name in task.sent if name not in task.listing.parameters and (rule := _evident(task, name))
    }
    task.listing.parameters |= {name: Parameter(role="filter", rule=rule) for name, rule in trusted.items()}
    learn_default(task)
    task.listing.parameters = {name: each for name, each in task.listing.parameters.items() if name not in trusted}
    for _ in range(3):
        pending = [name for name in task.sent if name not in task.listing.parameters]
        for name in sorted(
            pending, key=lambda each: min(map(task.open_terms, (sample for sample, _ in task.sent[each])))
        ):
            _learn_parameter(task, name)
        if len(pending) == sum(name not in task.listing.parameters for name in task.sent):
            _learn_ranges(task)
            _ignore_the_idle(task)
    return constant


def _evident(task: ListTask, name: str) -> Expr | None:
    """The link that a parameter names, if every row that it ever gave has the value asked for."""
    uses = task.sent[name]
    for path in (each for each in task.subjects if each.name not in task.type.fields and task.is_named(name, each)):
        rule = call("matches", path, VALUE)
        verdicts = [passes(sample.scope, row, [(rule, value)]) for sample, value in uses for row in sample.rows]
        if verdicts and all(each is True for each in verdicts):
            return rule
    return None


def _learn_parameter(task: ListTask, name: str) -> None:
    uses = [(sample, value) for sample, value in task.sent[name] if task.open_terms(sample) == 1]
    if not uses:
        return
    parameters, default = task.listing.parameters, task.listing.parameters.get(DEFAULT)
    survivors = []
    for rule, merit in candidate_tests(task, name, uses):
        replaces = default is not None and default.rule is not None and default.rule == rule
        parameter = Parameter(role="filter", rule=rule, default=default.default if replaces and default else None)
        if task.holds(name, parameter, uses, replaces):
            survivors.append((merit, parameter))
    idle = task.holds(name, Parameter(role="ignored"), uses, False) and not _lacks_what_others_show(task, uses)
    best = max((merit for merit, _ in survivors), default=(0, 0))
    telling = any(sample.rows for sample, _ in uses) and not idle
    if best[0] or (survivors and telling):
        rivals = [each for merit, each in survivors if merit == best]
        chosen = next((each for each in rivals if each.default is not None), None) or rivals[0].model_copy(
            update={"rule": agreed([each.rule for each in rivals[:3] if each.rule])}
        )
    elif not (chosen := text_search(task, name, uses, idle) or by_words(task, name, uses, idle)):  # type: ignore[assignment]
        if idle and not (SEARCH_WORDS & set(words(name.partition(".")[2])) and tail(name) != "operator"):
            values = list({as_text(value): value for _, value in task.sent[name]}.values())
            parameters[name] = Parameter(
                role="ignored",
                only=values
                if len(values) < 2
                or any(as_text(each) in ("true", "false") for each in values)
                or (len(values) < 4 and _is_a_mode(task, name))
                else None,
                evidence=_cites(uses),
            )
        return
    if chosen.default is not None:
        del parameters[DEFAULT]
        chosen.only = [*words_of(task, chosen.rule), *chosen.values] or None
    chosen.evidence = _cites(uses)
    parameters[name] = chosen


def _is_a_mode(task: ListTask, name: str) -> bool:
    """Whether other values of a parameter are likely to do what the recorded ones did not."""
    said = set(words(name.partition(".")[2]))
    return task.names_a_field(name) or bool(
        said
        & {
            *LIFECYCLE_WORDS,
            "context",
            "view",
            "include",
            "expand",
            "operator",
            "mode",
            "filter",
            "format",
            "scope",
        }
    )


def _learn_ranges(task: ListTask) -> None:
    """`from` and `to` name no field, and often come together."""
    for sample in task.samples:
        pending = [name for name in sample.terms if name not in task.listing.parameters]
        signs = {
            name: sign
            for name in pending
            for sign, hints in BOUNDS.items()
            if set(words(name.partition(".")[2])) & set(hints)
        }
        fitting = []
        for path in (
            each
            for each in task.subjects
            if len(signs) == len(pending) > 0 and each.name in task.type.fields and task.type.fields[each.name].clock
        ):
            trial = {name: Parameter(role="filter", rule=comparison(path, sign + "=")) for name, sign in signs.items()}
            listing = task.listing.model_copy(update={"parameters": task.listing.parameters | trial})
            if sample.rows and all(
                agrees(each, listing, task.type.fields) is not False for name in signs for each, _ in task.sent[name]
            ):
                fitting.append(path)
        for name, sign in signs.items() if fitting else ():
            rule = agreed(
                [
                    comparison(path, sign + strictness)
                    for path in fitting[:2]
                    for strictness in ("=", "")[: 2 - (tail(name) in ("from", "to"))]
                ]
            )
            task.listing.parameters[name] = Parameter(role="filter", rule=rule, evidence=[sample.exchange.cite])


def _lacks_what_others_show(task: ListTask, uses: list[tuple[Sample, Json]]) -> bool:
    """Whether the entities that may or may not have existed yet are missing only where this was asked."""
    asking = {sample for sample, _ in uses}
    lacking = {
        ref for sample in asking if sample.whole for ref in sample.unsure if task.history.entity(ref).born is None
    }
    return any(lacking.intersection(each.rows) for each in task.samples if each not in asking) and not any(
        each.whole and lacking & each.unsure for each in task.samples if each not in asking
    )


def _ignore_the_idle(task: ListTask) -> None:
    """Parameters that only ever came together, and together changed nothing."""
    for sample in task.samples:
        names = [
            name
            for name in sample.terms
            if name not in task.listing.parameters
            and not task.names_a_field(name)
            and not SEARCH_WORDS & set(words(name.rpartition(".")[2]))
        ]
        for name in names if task.open_terms(sample) > 1 else ():
            task.listing.parameters[name] = Parameter(
                role="ignored",
                only=list({as_text(value): value for _, value in task.sent[name]}.values()),
                evidence=_cites(task.sent[name]),
            )
        refuted = any(
            agrees(each, task.listing, task.type.fields) is False for name in names for each, _ in task.sent[name]
        )
        if refuted or any(_lacks_what_others_show(task, task.sent[name]) for name in names):
            for name in names:
                task.listing.parameters.pop(name, None)


def _cites(uses: list[tuple[Sample, Json]]) -> list[str]:
    return [sample.exchange.cite for sample, _ in uses][:2]
