"""Conditions that may split a field's examples, and how good a choice between rules is."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator

from envbuild.environments.topics import words
from envbuild.jsontypes import Json
from envbuild.learn.fitting.compose import compose
from envbuild.learn.fitting.table import Atom, Problem, Rows, makes_up
from envbuild.learn.naming import LIFECYCLE_WORDS, is_blank, is_word, related
from envbuild.rules.expressions import (
    NOT_KNOWN,
    THIS,
    Choice,
    Compare,
    Const,
    Expr,
    Not,
    Path,
    agreed,
    call,
    own,
)
from envbuild.rules.functions.generators import GENERATORS
from envbuild.rules.values import ABSENT, UNKNOWN, as_list, same

_MOST_WORDS = 6
Sides = tuple[Rows, Rows]


def lookup_table(problem: Problem, rows: Rows) -> Expr | None:
    """Each word that one field holds has its own rule for this one, as a role has its permissions."""
    for atom in problem.atoms:
        if atom.cost or atom.clock or (atom.identifying and not atom.sent) or "." in atom.name:
            continue
        column = problem.table.column(atom.expr)
        known = tuple(row for row in rows if column[row] is not UNKNOWN)
        if 2 * len(known) <= len(rows) or not all(
            column[row] and all(map(is_word, as_list(column[row]))) for row in known
        ):
            continue
        groups: dict[str, list[int]] = defaultdict(list)
        for row in known:
            groups[repr(column[row])].append(row)
        cases = len({(problem.table.rows[row].entity or row, repr(column[row])) for row in known})
        steady = all(len({repr(problem.targets[row]) for row in group}) == 1 for group in groups.values())
        repeated = (
            cases > 2 * len(groups)
            or (cases > len(groups) and related(atom.name, problem.name))
            or (len(groups) > 2 and _quotes(problem, groups, column))
        )
        if not (1 < len(groups) <= 12 and repeated and steady) or problem.trait.link:
            continue
        rule: Expr = NOT_KNOWN
        for group in reversed(groups.values()):
            meaning = compose(problem, tuple(group)) or Const(problem.targets[group[0]])
            rule = Choice(Compare("==", atom.expr, Const(column[group[0]])), meaning, rule)
        return rule
    return None


def _quotes(problem: Problem, groups: dict[str, list[int]], column: list[Json]) -> bool:
    """Whether each word stands in the value that goes with it."""
    return all(
        as_list(column[group[0]])[0].lower() in str(problem.targets[group[0]]).lower() for group in groups.values()
    )


def conditions_on(problem: Problem, rows: Rows) -> Iterator[tuple[Expr, Atom]]:
    for atom in problem.atoms:
        if atom.cost or (atom.clock and problem.mode == "read"):
            continue
        column = problem.table.column(atom.expr)
        values = [column[row] for row in rows if column[row] is not UNKNOWN]
        if atom.sent and ABSENT in values:
            yield call("has", atom.expr), atom
        elif any(map(is_blank, values)):
            yield atom.expr, atom
        texts = dict.fromkeys(value for value in values if type(value) is str and value)
        enumerated = not atom.identifying or (atom.sent and not LIFECYCLE_WORDS.isdisjoint(words(atom.name)))
        if enumerated and not atom.clock and len(texts) <= _MOST_WORDS and "." not in atom.name:
            yield from ((Compare("==", atom.expr, Const(text)), atom) for text in texts if is_word(text))
        if (
            problem.mode == "update"
            and isinstance(atom.expr, Path)
            and atom.expr.root == "this"
            and not atom.cost
            and not atom.clock
        ):
            yield Compare("!=", atom.expr, Path("old", atom.expr.parts)), atom
    if problem.mode == "update":
        yield Not(own(problem.name, "old")), Atom(own(problem.name, "old"), problem.name)


def close_off(problem: Problem, rule: Choice, others: Rows) -> Choice:
    """Where each word has its own constant, the last one seen is not the constant of every other word."""
    condition, particular = rule.condition, (rule.then, rule.otherwise)
    if not isinstance(condition, Compare) or condition.operator != "==" or any(each.paths() for each in particular):
        return rule
    column = problem.table.column(condition.left)
    if len({repr(column[row]) for row in others}) > 1 or any(
        (isinstance(each, Const) and (is_blank(each.value) or each.value is True)) or makes_up(each)
        for each in particular
    ):
        return rule
    last = Choice(Compare("==", condition.left, Const(column[others[0]])), rule.otherwise, NOT_KNOWN)
    return Choice(condition, rule.then, last)


def merit_of(problem: Problem, rule: Choice, atom: Atom, sides: Sides, tried: int) -> tuple[int, ...] | None:
    """How good a choice is; None if so few examples could well split that way by chance."""
    subject = next(iter(atom.expr.paths()), THIS)
    used = any(
        path.root == subject.root and path.parts[:1] == subject.parts[:1]
        for path in (*rule.then.paths(), *rule.otherwise.paths())
    )
    akin = used or related(atom.name, problem.name) or _says_the_word(rule.condition, problem.name)
    lifecycle = not LIFECYCLE_WORDS.isdisjoint(words(atom.name))
    about_the_call = atom.sent or any(path.root == "old" for path in rule.condition.paths())
    cases = [{problem.table.rows[row].entity if problem.mode == "read" else row for row in side} for side in sides]
    ways = math.comb(len(cases[0]) + len(cases[1]), len(cases[0]))
    support = problem.held_support(rule)
    if problem.mode == "read":
        # An entity that changed sides, and whose field changed with it, is no chance.
        credible = akin or bool(cases[0] & cases[1]) or ways >= 3 * tried
    else:
        plain = all(
            isinstance(branch, Const)
            or branch.calls(*GENERATORS)
            or branch == own(problem.name, "old")
            or len(side) > 1
            for branch, side in zip((rule.then, rule.otherwise), sides, strict=True)
        )
        credible = (
            akin or support > sum(map(len, sides)) + 2 or ways >= 3 * tried or lifecycle or (about_the_call and plain)
        )
    # One odd text, learned by heart under a condition, explains nothing.
    credible &= not any(
        len(side) < 2
        and isinstance(branch, Const)
        and type(branch.value) is str
        and bool(branch.value)
        and other.calls("slug", "text")
        for branch, other, side in zip((rule.then, rule.otherwise), (rule.otherwise, rule.then), cases, strict=True)
    )
    choices = sum(isinstance(node, Choice) for node in rule.walk())
    kept = sum(
        len(side)
        for branch, side in zip((rule.then, rule.otherwise), sides, strict=True)
        if branch == own(problem.name, "old")
    )
    held_first = support * (problem.mode != "update")
    return (-choices, sum(map(len, sides)), kept, akin, held_first, lifecycle, support) if credible else None


def _says_the_word(condition: Expr, name: str) -> bool:
    return (
        isinstance(condition, Compare)
        and isinstance(condition.right, Const)
        and related(str(condition.right.value), name)
    )


def with_presence(problem: Problem, condition: Expr, then: Expr, otherwise: Expr) -> tuple[Expr, Expr]:
    """A field that every entity on one side of the condition leaves blank is cleared there, not merely kept."""
    held, old = problem.held, own(problem.name, "old")
    branches = [then, otherwise]
    for at, side in enumerate((True, False)) if held else ():
        assert held
        column = held.table.column(condition)
        values = [
            value for row, value in held.targets.items() if column[row] is not UNKNOWN and bool(column[row]) is side
        ]
        if (
            branches[at] == old
            and len(values) > 2
            and is_blank(values[0])
            and all(same(value, values[0]) for value in values)
        ):
            branches[at] = Const(values[0])
    return branches[0], branches[1]


def merge_rivals(problem: Problem, rules: list[Expr]) -> Expr:
    """Rivals that agree on every held entity are one rule under several names."""
    if problem.mode == "read" or (problem.held and problem.held_support(rules[0]) > len(problem.targets) + 2):
        own_only = [rule for rule in rules if all(path.root == "this" for path in rule.paths())]
        return agreed(own_only[:2] or rules[:3]) if problem.mode != "read" else rules[0]
    return agreed(rules[:4])


def disorder(problem: Problem, sides: tuple[Rows, Rows]) -> float:
    """How mixed the sides are, judged by the look of their values."""
    old = problem.table.column(own(problem.name, "old")) if problem.mode == "update" else None

    def look(row: int) -> Json:
        value = problem.targets[row]
        if old is not None and same(old[row], value):
            return "kept"
        return (
            tuple(each for each in value if each in "/?#=")
            if type(value) is str and "/" in value
            else bool(value)
            if type(value) in (str, list, dict) and len(value) > 12
            else repr(value)
        )

    return sum(-count * math.log(count / len(side)) for side in sides for count in Counter(map(look, side)).values())
