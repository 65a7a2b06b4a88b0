"""What a parameter may do to the choice of rows. These propose; `filters` has them judged."""

import re
from collections.abc import Callable, Iterator

from envbuild.environments.engine.clauses import Test, clauses, comparison, has_operator, operator_named
from envbuild.environments.engine.queries import VALUE, sort_words, value_named
from envbuild.environments.model import Parameter
from envbuild.learn.lists.fit import Fit
from envbuild.learn.lists.samples import Sample, Uses
from envbuild.learn.priors import lists as priors
from envbuild.learn.priors.names import is_name_like, tail
from envbuild.learn.synthesis.task import Proposal
from envbuild.names import words, words_as_written
from envbuild.rules.expressions import Array, Compare, Expr, Path, call
from envbuild.rules.values import as_list, as_text

Meanings = Iterator[Proposal[Parameter]]
_DIALECTS = ({",": "or"}, {",": "and"}, {":": "~"}, {"=": "~"}, {"~": "regex"}, {"like": "glob"})


def idle(name: str, uses: Uses) -> Proposal[Parameter]:
    """No effect. That is known only of the values that were sent, unless they are numbers that keep changing."""
    values = list({as_text(value): value for _, value in uses}.values())
    counter = len(values) > 2 and all(re.fullmatch(r"[\d.]+|[\da-f-]{16,}", as_text(each)) for each in values)
    echoed = name == "body.id" and all(each.envelope.get("/id") == value for each, value in uses)  # as in JSON-RPC
    free = echoed or (counter and not name.startswith("path.") and sum(bool(each.rows) for each, _ in uses) > 2)
    return Proposal(Parameter(role="ignored", only=None if free else values), priors.IDLE)


def queries(fit: Fit, uses: Uses) -> Meanings:
    """The values are written in a query language."""
    sent = " ".join(as_text(value) for _, value in uses).lower()
    for dialect in ({}, *(each for each in _DIALECTS if next(iter(each)) in sent)):
        if any(clauses(value, fit.type.fields, dialect) for _, value in uses):
            yield Proposal(Parameter(role="query", values=dict(dialect)), -2 + 2 * len(dialect))


def field_tests(fit: Fit, name: str, budget: Callable[[], float]) -> Meanings:
    """The value is compared with one subject. The best named come first, until none can cost less than `budget`."""
    uses = fit.uses[name]
    said, values = name.partition(".")[2], [value for _, value in uses]
    stated = {operator_named(word) for word in [*words_as_written(said), *re.findall(r"\w+", said)]}
    hinted = {operator for operator, hints in priors.OPERATOR_HINTS.items() if hints.intersection(words(said))}
    spoken = stated - {None} or any(hints.intersection(words(tail(said))) for hints in priors.OPERATOR_HINTS.values())
    # Any test explains a list that came back empty, so there only a name can speak for one.
    shows = any(each.rows or each.total for each, _ in uses)
    sorting = all(value_named(word, fit.type.fields) for value in values for word, _ in sort_words(value))
    if any(isinstance(item, dict | list) for value in values for item in as_list(value)):
        return
    numerals = all(re.fullmatch(r"\d+(,\d+)*", as_text(item)) for value in values for item in as_list(value))
    namings = {subject: fit.subjects.naming(said, label) for subject, label in fit.subjects.filterable.items()}
    if hinted & {"<", ">"}:
        times = (each for each, label in fit.subjects.filterable.items() if fit.subjects.is_time(label))
        namings |= {each: min(namings[each], priors.NAMING[2]) for each in times}
    for subject, naming in sorted(namings.items(), key=lambda each: each[1]):
        if naming > budget() or (naming > priors.NAMING[1] and not shows):
            return
        label = fit.subjects.filterable[subject]
        cost = naming + fit.subjects.doubt(label) + priors.UNNAMED * sorting
        if isinstance(subject, Path) and any(map(has_operator, values)):
            yield Proposal(Parameter(role="query", rule=subject), cost - 1)
        for operator, rule, usual in _comparisons(fit, subject, label, uses):
            meant = operator in stated or (operator == "~" and "like" in stated)
            surprise = 0 if meant else 1 if operator.rstrip("=") in hinted else usual + 3 * bool(spoken)
            form = r"\d+(,\d+)*" if numerals and operator == "=" and "." in label else priors.PLAIN_VALUE
            if cost + surprise > budget() or not any(each.admits([(rule, value)]) for each, value in uses):
                continue
            parameter = Parameter(
                role="filter", rule=rule, form=form if operator in ("=", "all", "~") and not meant else None
            )
            yield Proposal(parameter, cost + surprise + usual / 100)


def _comparisons(fit: Fit, subject: Expr, label: str, uses: Uses) -> Iterator[tuple[str, Expr, float]]:
    """The tests that suit the subject's values and the sent ones: operator, rule, and cost where no name speaks."""
    sample, sent = next((each for each in uses if each[0].rows), uses[0])
    held, text = sample.values(subject, (sample.rows + sample.left_out)[:6]), as_text(sent)
    kinds = {type(item) for each in held for item in as_list(each)}
    costs: dict[str, float] = {"=": 0, "!=": 5}
    if any(type(each) is list for each in held):
        costs["all"] = 1
    if "|" in text:
        yield "=", call("matches", subject, call("split", VALUE, "|")), 0
    if kinds <= {str} and type(sent) is str and not fit.subjects.is_time(label):
        prose = fit.subjects.is_prose(label)
        costs |= {"~": 1 if prose else 4, "starts": 4, "ends": 6, "regex": 6}
        costs |= {"like": 0 if "%" in text else 3} if "%" in text or text not in held else {}
        costs |= {"regex": 0} if re.search(r"^\^|\$$|\.\*|\\", text) else {}
        yield "regex", call("finds", subject, VALUE, "any"), costs["regex"]
        yield "same case", call("contains", subject, VALUE, "same"), 5
        yield from (("like", call("like", subject, VALUE, "*"), 0),) if "*" in text else ()
        for sign in (">=", ">", "<=", "<") if prose else ():
            yield f"{sign} as text", Compare(sign, subject, VALUE), 5
    if label in fit.subjects.held and call("measure", sent).evaluate(sample.scope) is not None:
        costs |= dict.fromkeys((">=", ">", "<=", "<"), 3)
    if text.lower() in ("true", "false", "0", "1") and bool not in kinds:
        costs |= {"null": 6, "exists": 6}
    yield from ((operator, comparison(subject, operator), cost) for operator, cost in costs.items())


def searches(fit: Fit, name: str, others: dict[Sample, list[Test]]) -> Meanings:
    """The text is looked for in several fields. `others` are the remaining filters of each call that sends it."""
    said = name.partition(".")[2]
    if not all(type(sample.terms[name]) is str for sample in others):
        return
    labels = fit.subjects.searchable
    named = [each for each, label in labels.items() if label and fit.subjects.naming(said, label) <= priors.NAMING[1]]
    hinted = priors.OPERATOR_HINTS["~"].intersection(words(said))
    for by, cost in (("phrase", 0.0), ("terms", 2), ("words", 2)):
        finds: dict[Expr, set[object]] = {}
        for subject in labels:
            tests = {each: (_search([subject], by), each.terms[name]) for each in others}
            if not any(each.strays([*others[each], test]) for each, test in tests.items()):
                finds[subject] = {
                    (each, row)
                    for each, test in tests.items()
                    for row, verdict in zip(each.rows, each.verdicts(test, each.rows), strict=True)
                    if verdict
                }
        # A search nearly always covers the names. Other texts that no call needs or rules out make a rival.
        known = [each for each in finds if labels[each] and fit.subjects.doubt(labels[each]) < 1]
        known = [each for each in known if tail(labels[each]) != "slug"]
        core = [each for each in finds if each in named] if len(named) > 1 else []
        core = core or [each for each in known if any(map(is_name_like, labels[each].split(".")))]
        wanted = {(each, row) for each in others for row in each.rows}.difference(*(finds[each] for each in core))
        while needed := max(
            (each for each in finds if finds[each] & wanted),
            key=lambda each: (each in known, len(finds[each] & wanted)),
            default=None,
        ):
            core.append(needed)
            wanted -= finds[needed]
        if core and (hinted or any(each.rows for each in others)):
            cost += 0.5 if len(named) > 1 else 2 if hinted and not named else 5
            yield Proposal(Parameter(role="filter", rule=_search(core, by)), cost)
            if len(named) < 2 and (more := [each for each in known if each not in core]):
                yield Proposal(Parameter(role="filter", rule=_search([*core, *more], by)), cost + 0.1)


def _search(subjects: list[Expr], by: str) -> Expr:
    return call("mentions", Array(tuple(subjects)), VALUE, *([by] if by != "phrase" else []))
