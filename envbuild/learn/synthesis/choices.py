"""Conditions that may split a field's examples, and how good a choice between rules is."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator

from envbuild.jsontypes import Json
from envbuild.learn.priors.names import LIFECYCLE_WORDS, is_blank, is_word, related
from envbuild.learn.synthesis.compose import compose
from envbuild.learn.synthesis.values import Atom, Rows, ValueTask, makes_up
from envbuild.names import words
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


def lookup_table(task: ValueTask, rows: Rows) -> Expr | None:
    """Each word that one field holds has its own rule for this one, as a role has its permissions."""
    for atom in task.atoms:
        if atom.cost or atom.clock or (atom.identifying and not atom.sent) or "." in atom.name:
            continue
        column = task.table.column(atom.expr)
        known = tuple(row for row in rows if column[row] is not UNKNOWN)
        if 2 * len(known) <= len(rows) or not all(
            column[row] and all(map(is_word, as_list(column[row]))) for row in known
        ):
            continue
        groups: dict[str, list[int]] = defaultdict(list)
        for row in known:
            groups[repr(column[row])].append(row)
        cases = len({(task.table.rows[row].entity or row, repr(column[row])) for row in known})
        steady = all(len({repr(task.targets[row]) for row in group}) == 1 for group in groups.values())
        repeated = (
            cases > 2 * len(groups)
            or (cases > len(groups) and related(atom.name, task.name))
            or (len(groups) > 2 and _quotes(task, groups, column))
        )
        if not (1 < len(groups) <= 12 and repeated and steady) or task.field_.link:
            continue
        rule: Expr = NOT_KNOWN
        for group in reversed(groups.values()):
            meaning = compose(task, tuple(group)) or Const(task.targets[group[0]])
            rule = Choice(Compare("==", atom.expr, Const(column[group[0]])), meaning, rule)
        return rule
    return None


def _quotes(task: ValueTask, groups: dict[str, list[int]], column: list[Json]) -> bool:
    """Whether each word stands in the value that goes with it."""
    return all(as_list(column[group[0]])[0].lower() in str(task.targets[group[0]]).lower() for group in groups.values())


def conditions_on(task: ValueTask, rows: Rows) -> Iterator[tuple[Expr, Atom]]:
    for atom in task.atoms:
        if atom.cost or (atom.clock and task.mode == "read"):
            continue
        column = task.table.column(atom.expr)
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
            task.mode == "update"
            and isinstance(atom.expr, Path)
            and atom.expr.root == "this"
            and not atom.cost
            and not atom.clock
        ):
            yield Compare("!=", atom.expr, Path("old", atom.expr.parts)), atom
    if task.mode == "update":
        yield Not(own(task.name, "old")), Atom(own(task.name, "old"), task.name)


def close_off(task: ValueTask, rule: Choice, others: Rows) -> Choice:
    """Where each word has its own constant, the last one seen is not the constant of every other word."""
    condition, particular = rule.condition, (rule.then, rule.otherwise)
    if not isinstance(condition, Compare) or condition.operator != "==" or any(each.paths() for each in particular):
        return rule
    column = task.table.column(condition.left)
    if len({repr(column[row]) for row in others}) > 1 or any(
        (isinstance(each, Const) and (is_blank(each.value) or each.value is True)) or makes_up(each)
        for each in particular
    ):
        return rule
    last = Choice(Compare("==", condition.left, Const(column[others[0]])), rule.otherwise, NOT_KNOWN)
    return Choice(condition, rule.then, last)


def merit_of(task: ValueTask, rule: Choice, atom: Atom, sides: Sides, tried: int) -> tuple[int, ...] | None:
    """How good a choice is; None if so few examples could well split that way by chance."""
    subject = next(iter(atom.expr.paths()), THIS)
    used = any(
        path.root == subject.root and path.parts[:1] == subject.parts[:1]
        for path in (*rule.then.paths(), *rule.otherwise.paths())
    )
    akin = used or related(atom.name, task.name) or _says_the_word(rule.condition, task.name)
    lifecycle = not LIFECYCLE_WORDS.isdisjoint(words(atom.name))
    about_the_call = atom.sent or any(path.root == "old" for path in rule.condition.paths())
    cases = [{task.table.rows[row].entity if task.mode == "read" else row for row in side} for side in sides]
    ways = math.comb(len(cases[0]) + len(cases[1]), len(cases[0]))
    support = task.held_support(rule)
    if task.mode == "read":
        # An entity that changed sides, and whose field changed with it, is no chance.
        credible = akin or bool(cases[0] & cases[1]) or ways >= 3 * tried
    else:
        plain = all(
            isinstance(branch, Const) or branch.calls(*GENERATORS) or branch == own(task.name, "old") or len(side) > 1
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
        if branch == own(task.name, "old")
    )
    held_first = support * (task.mode != "update")
    return (-choices, sum(map(len, sides)), kept, akin, held_first, lifecycle, support) if credible else None


def _says_the_word(condition: Expr, name: str) -> bool:
    return (
        isinstance(condition, Compare)
        and isinstance(condition.right, Const)
        and related(str(condition.right.value), name)
    )


def with_presence(task: ValueTask, condition: Expr, then: Expr, otherwise: Expr) -> tuple[Expr, Expr]:
    """A field that every entity on one side of the condition leaves blank is cleared there, not merely kept."""
    held, old = task.held, own(task.name, "old")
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


def merge_rivals(task: ValueTask, rules: list[Expr]) -> Expr:
    """Rivals that agree on every held entity are one rule under several names."""
    if task.mode == "read" or (task.held and task.held_support(rules[0]) > len(task.targets) + 2):
        own_only = [rule for rule in rules if all(path.root == "this" for path in rule.paths())]
        return agreed(own_only[:2] or rules[:3]) if task.mode != "read" else rules[0]
    return agreed(rules[:4])


def disorder(task: ValueTask, sides: tuple[Rows, Rows]) -> float:
    """How mixed the sides are, judged by the look of their values."""
    old = task.table.column(own(task.name, "old")) if task.mode == "update" else None

    def look(row: int) -> Json:
        value = task.targets[row]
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
