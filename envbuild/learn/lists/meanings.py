"""What a parameter may do to the choice of rows. These propose; `filters` has them judged."""

import re
from collections.abc import Callable, Iterator

from envbuild.environments.engine.clauses import Test, clauses, comparison, has_operator
from envbuild.environments.engine.listing import items_of
from envbuild.environments.engine.queries import VALUE, sort_words, value_named
from envbuild.environments.model import Parameter
from envbuild.jsontypes import Json
from envbuild.learn.lists.fit import Fit
from envbuild.learn.lists.samples import Sample, Uses
from envbuild.learn.lists.subjects import is_a_stage
from envbuild.learn.priors import lists as priors
from envbuild.learn.priors.names import is_name_like, tail
from envbuild.learn.synthesis.task import Proposal
from envbuild.rules.expressions import Array, Compare, Expr, Logic, Path, call, own
from envbuild.rules.values import as_list, as_text

Meanings = Iterator[Proposal[Parameter]]
_BOUNDS = (">=", ">", "<=", "<")


def idle(name: str, uses: Uses) -> Proposal[Parameter]:
    """No effect. That is known only of the values that were sent, unless they are numbers that keep changing."""
    values = list({as_text(value): value for _, value in uses}.values())
    counter = len(values) > 2 and all(re.fullmatch(r"[\d.]+|[\da-f-]{16,}", as_text(each)) for each in values)
    free = counter and not name.startswith("path.") and sum(bool(each.rows) for each, _ in uses) > 2
    return Proposal(Parameter(role="ignored", only=None if free else values), priors.IDLE)


def queries(fit: Fit, uses: Uses) -> Meanings:
    """The values are written in a query language."""
    sent = " ".join(as_text(value) for _, value in uses).lower()
    for dialect in ({}, *(each for each in priors.DIALECTS if next(iter(each)) in sent)):
        if any(clauses(value, fit.type.fields, dialect) for _, value in uses):
            yield Proposal(Parameter(role="query", values=dict(dialect)), -2 + 2 * len(dialect))


def selectors(fit: Fit, name: str) -> Meanings:
    """The value names an entry of a map and what it holds, as `team=blue` does of labels."""
    for sign in ":=":
        form = rf"[\w./-]+{sign}[\w./ -]+"
        if not all(re.fullmatch(form, as_text(value)) for _, value in fit.uses[name]):
            continue
        for field in fit.type.fields:
            if any(type(one) is dict for one in fit.subjects.values(field)):
                rule = call("selects", own(field), VALUE, sign)
                yield Proposal(Parameter(role="filter", rule=rule, form=form), min(fit.subjects.naming(name, field), 2))


def field_tests(fit: Fit, name: str, budget: Callable[[], float]) -> Meanings:
    """The value is compared with one subject. The best named come first, until none can cost less than `budget`."""
    uses, subjects, said = fit.uses[name], fit.subjects, name.partition(".")[2]
    items, operators = [item for _, value in uses for item in as_list(value)], priors.operator_costs(said)
    sorting = all(value_named(word, fit.type.fields) for word, _ in sort_words(items))
    namings = {subject: subjects.naming(name, label) for subject, label in subjects.filterable.items()}
    for subject, label in subjects.filterable.items() if priors.hinted_operators(said) & {"<", ">"} else ():
        namings[subject] = min(namings[subject], priors.SHARED if subjects.is_time(label) else priors.SILENT)
    for subject in sorted(namings, key=namings.__getitem__) if {dict, list}.isdisjoint(map(type, items)) else ():
        # Any test explains a list that came back empty, so there only a name can speak for one.
        if namings[subject] > (budget() if any(each.rows or each.total for each, _ in uses) else priors.HELD):
            return
        label = subjects.filterable[subject]
        cost = namings[subject] + subjects.doubt(label) + priors.UNNAMED * sorting
        if isinstance(subject, Path) and any(map(has_operator, items)):
            yield Proposal(Parameter(role="query", rule=subject), cost - 1)
        for operator, rule, extra in _comparisons(fit, subject, label, uses):
            total = cost + max(operators[operator] + extra, 0)
            if total <= budget() and any(each.admits([(rule, value)]) for each, value in uses):
                form = _form(fit, label, items) if operator in ("=", "all") else None
                yield Proposal(Parameter(role="filter", rule=rule, form=form), total)


def _form(fit: Fit, label: str, items: list[Json]) -> str:
    """The values that a test of equality answers. A stage of life that no entity was in may well be refused."""
    sent = {as_text(part) for item in items for part in items_of(item)}
    if is_a_stage(label):
        held = fit.subjects.texts(label)
        if sent <= held and len(held) <= priors.MOST_STATES:
            return "({0})(,({0}))*".format("|".join(map(re.escape, sorted(held))))
    return r"\d+(,\d+)*" if "." in label and all(map(str.isdecimal, sent)) else priors.PLAIN_VALUE


def _comparisons(fit: Fit, subject: Expr, label: str, uses: Uses) -> Iterator[tuple[str, Expr, float]]:
    """The tests that suit the subject's values and the sent ones: the operator, the rule, and what more it costs."""
    sample, sent = next((each for each in uses if each[0].rows), uses[0])
    held = sample.values(subject, (sample.rows + sample.left_out)[:6])
    text = " ".join(as_text(each) for _, each in uses)
    kinds = {type(item) for each in held for item in as_list(each)}
    extras: dict[str, float] = {"=": 0, "!=": 0} | ({"all": 0} if any(type(each) is list for each in held) else {})
    yield from [("=", call("matches", subject, call("split", VALUE, "|")), 0)] * ("|" in text)
    link = fit.type.fields.get(head := label.partition(".")[0])
    if link and link.link and link.link.ids and len({as_text(each).isdecimal() for _, each in uses}) > 1:
        by_id = comparison(own(f"{head}.{link.link.ids[0]}"), "=")  # A number is an id, and a word is a name.
        yield "=", Logic("or", (by_id, comparison(subject, "="))), 2
    if kinds <= {str} and type(sent) is str and not fit.subjects.is_time(label):
        prose, pattern = fit.subjects.is_prose(label), -6 * bool(re.search(r"\^|\$|\.\*|\\", text))
        extras |= {"~": 3 * (not prose), "starts": 0, "ends": 0, "regex": pattern}
        extras |= {"like": -3 * ("%" in text)} if sent not in held else {}
        yield "regex", call("finds", subject, VALUE, "any"), pattern
        yield "~", call("contains", subject, VALUE, "same"), 4
        yield from [("like", call("like", subject, VALUE, "*"), -3)] * ("*" in text)
        yield from ((sign, Compare(sign, subject, VALUE), 2) for sign in _BOUNDS if prose)
    if label in fit.subjects.held and call("measure", sent).evaluate(sample.scope) is not None:
        extras |= dict.fromkeys(_BOUNDS, 0)
    if as_text(sent).lower() in ("true", "false", "0", "1") and bool not in kinds:
        extras |= {"null": 0, "exists": 0}
    yield from ((operator, comparison(subject, operator), extra) for operator, extra in extras.items())


def searches(fit: Fit, name: str, others: dict[Sample, list[Test]]) -> Meanings:
    """The text is looked for in several fields. `others` are the remaining filters of each call that sends it."""
    labels, hinted = fit.subjects.searchable, "~" in priors.hinted_operators(name.partition(".")[2])
    if not all(type(each.terms[name]) is str for each in others) or not (hinted or any(each.rows for each in others)):
        return
    named = [each for each, label in labels.items() if label and fit.subjects.naming(name, label) <= priors.HELD]
    cost = 0.5 if len(named) > 1 else 2 if hinted and not named else priors.SILENT
    for by in ("phrase", "terms", "words"):
        finds: dict[Expr, set[object]] = {}  # the shown rows that each text accounts for, if it lets no other through
        for subject in labels:
            tests = {each: (_search([subject], by), each.terms[name]) for each in others}
            if not any(each.strays([*others[each], test]) for each, test in tests.items()):
                shown = ((each, row) for each in others for row in each.rows)
                finds[subject] = {(each, row) for each, row in shown if True in each.verdicts(tests[each], [row])}
        # A search nearly always covers the names. Other texts that no call needs or rules out make a rival.
        known = [each for each in finds if labels[each] and fit.subjects.doubt(labels[each]) < 1]
        known = [each for each in known if tail(labels[each]) != "slug" and len(named) < 2]
        core = [each for each in known if any(map(is_name_like, labels[each].split(".")))]
        core = core if len(named) < 2 else [each for each in finds if each in named]
        for subject in sorted(finds, key=lambda each: (each not in known, -len(finds[each]))):
            core += [subject] if finds[subject].difference(*(finds[each] for each in core)) else []
        for subjects in dict.fromkeys([tuple(core), tuple(dict.fromkeys(core + known))]) if core else ():
            yield Proposal(Parameter(role="filter", rule=_search([*subjects], by)), cost + 2 * (by != "phrase"))


def _search(subjects: list[Expr], by: str) -> Expr:
    return call("mentions", Array(tuple(subjects)), VALUE, *([by] if by != "phrase" else []))
