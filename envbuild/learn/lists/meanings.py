"""What a parameter may mean: a test of one field, or words that stand for its values."""

import re
from collections.abc import Iterator

from envbuild.environments.engine.queries import VALUE, comparison
from envbuild.environments.model import Parameter
from envbuild.jsontypes import Json
from envbuild.learn.exchanges import spread
from envbuild.learn.lists.samples import Sample
from envbuild.learn.lists.task import DEFAULT, SEARCH_WORDS, ListTask
from envbuild.learn.priors.names import LIFECYCLE_WORDS, is_name_like
from envbuild.names import words
from envbuild.rules.expressions import Compare, Expr, Not, any_of, call
from envbuild.rules.values import UNKNOWN, Ref, as_text

_EXACT = frozenset(["eq", "any", "in", "exact", "equal", "is"])
_OPERATOR = re.compile(r"[~<>=!]{1,2}(?=\w)|(?:eq|like|ilike|gte?|lte?|contains)[.:]")
BOUNDS = {
    ">": ("gt", "after", "since", "min", "from", "gte", "ge"),
    "<": ("lt", "before", "until", "max", "to", "lte", "le"),
}


def candidate_tests(
    task: ListTask, name: str, uses: list[tuple[Sample, Json]]
) -> Iterator[tuple[Expr, tuple[int, int]]]:
    said, value = set(words(name.partition(".")[2])), uses[0][1]
    several = [
        path for path in task.subjects if len(path.parts) == 1 and task.is_named(name, path) and is_name_like(path.name)
    ]
    if "or" in said and len(several) > 1:
        yield any_of([call("contains", path, VALUE) for path in several]), (1, 6)
    for path in task.subjects:
        named = int(task.is_named(name, path))
        held = [
            each
            for sample, _ in uses
            for row in (sample.rows or sample.pool)[:5]
            if (each := path.evaluate(sample.scope.about(row))) is not UNKNOWN
        ]
        if not held or any(isinstance(each, dict | Ref) for each in held):
            continue
        searching = bool(said & SEARCH_WORDS)
        yield call("matches", path, VALUE), (named, 2 - 2 * searching - ("all" in said))
        if any(type(each) is list for each in held) and (type(value) is list or named):
            yield call("matches_all", path, VALUE), (named, 3 if "all" in said else 1 + (type(value) is not list))
        if not named:
            continue
        if type(value) is str and (operator := _OPERATOR.match(value)):
            rest = call("after", VALUE, operator[0])
            tests = (
                call("matches", path, VALUE),
                call("contains", path, VALUE),
                *(comparison(path, sign) for sign in (">=", "<=", ">", "<")),
            )
            yield from (
                (test.replaced(VALUE, rest), (1, 2 + (test is tests["~" in operator[0] or "like" in operator[0]])))
                for test in tests
            )
        if type(value) is str and all(type(each) is not bool for each in held):
            yield (
                call("like" if "%" in value else "contains", path, VALUE),
                (1, 1 + 2 * searching - bool(said & _EXACT)),
            )
            yield call("contains", path, VALUE, "same"), (1, 0)
            yield call("starts", path, VALUE), (1, 4 if said & {"start", "sw", "prefix", "startswith"} else -1)
        yield Not(call("matches", path, VALUE)), (1, 4 if said & {"not", "ne", "neq", "exclude", "nin"} else -1)
        for sign, hints in BOUNDS.items() if path.name in task.type.fields else ():
            for bound in (sign, sign + "="):
                stated = said & {"gte", "ge", "lte", "le"} if "=" in bound else said & {"gt", "lt"}
                yield (
                    comparison(path, bound),
                    (1, 5 if stated and said & set(hints) else 4 if said & set(hints) else -2),
                )
        if as_text(value).lower() in ("true", "false", "0", "1") and not any(type(each) is bool for each in held):
            for sign in ("==", "!="):
                yield Compare(sign, Not(path), call("flag", VALUE)), (1, -1)


def by_words(task: ListTask, name: str, uses: list[tuple[Sample, Json]], idle: bool) -> Parameter | None:
    """Words such as `all` or `DELETED_ONLY` that stand for values of a field, or lift the list's own filter."""
    default = task.listing.parameters.get(DEFAULT)
    lifecycle = [
        call("matches", path, VALUE)
        for path in task.subjects
        if path.name in task.type.fields
        and (task.is_named(name, path) or (LIFECYCLE_WORDS & set(words(path.name)) and not idle))
    ]
    for rule in dict.fromkeys([*([default.rule] if default and default.rule and not idle else []), *lifecycle]):
        replaces = default is not None and default.rule == rule
        parameter = Parameter(role="filter", rule=rule, default=default.default if default and replaces else None)
        for word in dict.fromkeys(as_text(value) for _, value in uses):
            asking = [(sample, value) for sample, value in uses if as_text(value) == word]
            held = {
                repr(value): value
                for sample, _ in asking
                for row in sample.rows
                if (value := rule.paths()[0].evaluate(sample.scope.about(row))) is not UNKNOWN
            }
            values = list(held.values())
            lifts = word.lower() in ("all", "any", "*", "true", "1") or len(values) > 1
            meanings = (
                [word]
                if word in words_of(task, rule)
                else [
                    *([None] if lifts else []),
                    *(
                        [values[0] if len(values) == 1 else values]
                        if 0 < len(values) < 4 and all(type(each) in (str, bool, int) for each in values)
                        else []
                    ),
                    None,
                ]
            )
            for meaning in meanings:
                parameter.values[word] = meaning
                if task.holds(name, parameter, asking, replaces):
                    break
            else:
                break
        else:
            parameter.values = {word: meaning for word, meaning in parameter.values.items() if word != meaning}
            parameter.only = [*words_of(task, rule), *parameter.values]
            return parameter
    return None


def words_of(task: ListTask, rule: Expr | None) -> list[str]:
    name = rule.paths()[0].name if rule else ""
    if name not in task.type.fields:
        return []
    values = {
        as_text(value)
        for each in spread(task.type.entities, 300)
        for value in each.values(name)
        if type(value) in (str, bool, int)
    }
    return sorted(values | ({"true", "false"} if values & {"true", "false"} else set())) if len(values) <= 12 else []
