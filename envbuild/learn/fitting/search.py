"""The search: a sent value with its default, a plain rule, or a choice between rules."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from envbuild.environments.topics import words
from envbuild.jsontypes import Json
from envbuild.learn.fitting.compose import compose
from envbuild.learn.fitting.copies import copies_of
from envbuild.learn.fitting.plain import keeps, plain_rule
from envbuild.learn.fitting.table import Atom, Problem, Rows, makes_up
from envbuild.learn.naming import LIFECYCLE_WORDS, is_blank, is_name_like, is_word, related, stem, tail
from envbuild.rules.expressions import (
    NOT_KNOWN,
    THIS,
    Call,
    Choice,
    Compare,
    Const,
    Expr,
    Logic,
    Not,
    Path,
    agreed,
    any_of,
    call,
    own,
)
from envbuild.rules.functions.generators import GENERATORS
from envbuild.rules.values import ABSENT, UNKNOWN, Marker, as_list, same

_MOST_SPLITS = 20
_MOST_WORDS = 6
Sides = tuple[Rows, Rows]


def fit(problem: Problem, rows: Rows | None = None, depth: int = 2) -> Expr | None:
    rows = problem.rows if rows is None else rows
    if (rows, depth) not in problem.solved:
        problem.solved[rows, depth] = None
        rule = _by_input(problem, rows, depth) or plain_rule(problem, rows) if rows else None
        if rule is None and rows and depth:
            rule = _lookup_table(problem, rows) or _choice(problem, rows, depth)
        problem.solved[rows, depth] = rule
    return problem.solved[rows, depth]


def names_the_field(problem: Problem, atom: Atom) -> bool:
    name = problem.trait.variant_of or problem.name
    if not isinstance(atom.expr, Path) or atom.expr.root == "path":
        return False
    nested = "." in name and not atom.expr.name.endswith(name) and len(atom.expr.parts) > 1
    if problem.trait.many and "0" in atom.expr.parts[-2:]:
        return False
    if problem.trait.link and len(atom.expr.parts) > 1 and stem(atom.expr.parts[-2]) == stem(name):
        return True
    return (
        stem(atom.name) == stem(name)
        and not nested
        and (tail(atom.name) == tail(name) or bool(problem.trait.link) or "new" in tail(atom.name))
    )


def _by_input(problem: Problem, rows: Rows, depth: int) -> Expr | None:
    """What was sent, where it was sent; and for the other rows, whatever explains them."""
    if problem.mode == "read":
        return None
    sent = [atom for atom in problem.atoms if atom.sent and isinstance(atom.expr, Path) and atom.expr.root != "path"]
    for atom in sorted(sent, key=lambda each: not names_the_field(problem, each)):
        column, named = problem.table.column(atom.expr), names_the_field(problem, atom)
        present = tuple(row for row in rows if not isinstance(column[row], Marker))
        filled = tuple(row for row in present if not is_blank(column[row]) and column[row] != "0")
        if not present or not (named or _may_flow(problem, atom, filled, rows)):
            continue
        for taken, condition in ((present, call("has", atom.expr)), (filled, atom.expr)):
            rule = _from_input(problem, taken, atom, named, depth) if taken else None
            if rule is None:
                continue
            others = tuple(row for row in rows if row not in taken)
            rest = (
                _unsent(problem, atom, others, taken is filled, depth) if others else _by_default(problem, atom, rule)
            )
            if rest is None and others and not named:
                break
            if isinstance(rest, Choice) and rest.condition == condition:
                rest = rest.otherwise
            if rule == rest or (rest is None and not others):
                return rule
            return (
                Logic("or", (rule, rest or NOT_KNOWN))
                if condition == rule
                else Choice(condition, rule, rest or NOT_KNOWN)
            )
    return None


def _may_flow(problem: Problem, atom: Atom, filled: Rows, rows: Rows) -> bool:
    """Whether an input of another name could be the source by more than chance."""
    column = problem.table.column(atom.expr)
    theirs = (
        problem.kind
        and any(stem(atom.name) == stem(name) for name in problem.kind.traits)
        and not related(atom.name, problem.name)
    )
    if (theirs and problem.trait.link) or (
        problem.mode != "update" and not any(problem.targets[row] for row in filled)
    ):
        return False
    telling = [
        row for row in filled if type(column[row]) is not bool and (problem.trait.link or len(str(column[row])) > 1)
    ]
    if problem.mode == "update":
        return (
            bool(filled) and not keeps(problem, filled) and (bool(telling) or related(atom.name, problem.name))
        ) or (bool(telling) and not problem.trait.link and _echoes(problem, atom, telling))
    # In a create, a rule on the entity's own fields can be checked against held entities, so it goes first.
    return (
        bool(telling)
        and (
            len(filled) < len(rows)
            or _echoes(problem, atom, telling)
            or (related(atom.name, problem.name) and tail(problem.name) != "slug")
        )
    ) or (bool(filled) and related(atom.name, problem.name) and len(filled) < len(rows))


def _echoes(problem: Problem, atom: Atom, rows: list[int]) -> bool:
    column = problem.table.column(atom.expr)
    taken = any(stem(atom.name) == stem(name) for name in problem.kind.traits) if problem.kind else False
    return not taken and all(same(column[row], problem.targets[row]) for row in rows)


def _from_input(problem: Problem, rows: Rows, atom: Atom, named: bool, depth: int) -> Expr | None:
    # Another operation may have shown how the field treats what it is sent, under this name or another.
    branches = (branch for hint in problem.hints for branch in (hint, *hint.children()) if isinstance(branch, Call))
    sources = ((branch, {path for path in branch.paths() if path.root in ("body", "query")}) for branch in branches)
    hinted = (
        branch.replaced(sent.pop(), atom.expr) for branch, sent in sources if len(sent) == 1 and branch.name != "has"
    )
    rule = next((hint for hint in hinted if problem.fits(hint, rows)), None) or copies_of(problem, rows, atom)
    return rule or (compose(replace(problem, atoms=[atom]), rows) if named else None)


def _unsent(problem: Problem, atom: Atom, rows: Rows, some_blank: bool, depth: int) -> Expr | None:
    column = problem.table.column(atom.expr)
    blank = tuple(row for row in rows if column[row] is not ABSENT)
    rest = fit(problem, rows, depth) or _default_word(problem, atom, rows)
    if some_blank and problem.mode == "update" and blank and (rest is None or len(blank) == len(rows)):
        # A blank that was sent is not the same as nothing sent.
        cleared, absent = plain_rule(problem, blank), tuple(row for row in rows if row not in blank)
        unsent = fit(problem, absent, depth) if absent else own(problem.name, "old")
        return Choice(call("has", atom.expr), cleared or NOT_KNOWN, unsent or NOT_KNOWN)
    return rest


def _default_word(problem: Problem, atom: Atom, rows: Rows) -> Expr | None:
    """The one word that a field of few words got when a create did not send it."""
    values = problem.values(rows)
    held = [each for each in problem.held.targets.values() if each] if problem.held else []
    enumerated = all(map(is_word, [*values, *held])) and not (
        is_name_like(problem.name) or tail(problem.name) == "slug"
    )
    if problem.mode != "create" or not names_the_field(problem, atom) or not enumerated:
        return None
    return Const(values[0]) if len(set(values)) == 1 and len(set(held)) < len(held) else None


def _by_default(problem: Problem, atom: Atom, rule: Expr) -> Expr | None:
    """Every example sent the input. An update keeps what it is not sent; a create leaves the blank that others hold."""
    if problem.mode == "update":
        return own(problem.name, "old")
    if problem.mode == "reply":
        return None if rule == atom.expr else Const(ABSENT)
    for hint in problem.hints:  # what another create of the type does without the input
        while isinstance(hint, Choice) and hint.condition.calls("has"):
            hint = hint.otherwise
        if hint != NOT_KNOWN and not any(path.root in ("body", "query", "path", "found") for path in hint.paths()):
            return hint
    held = list(problem.held.targets.values()) if problem.held else []
    blanks = {repr(value): value for value in held if is_blank(value)}
    alike = len({type(value) for value in held if value is not None and value is not ABSENT}) < 2
    return Const(next(iter(blanks.values()))) if len(blanks) == 1 and alike else None


def _lookup_table(problem: Problem, rows: Rows) -> Expr | None:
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


def _conditions(problem: Problem, rows: Rows) -> Iterator[tuple[Expr, Atom]]:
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


def _choice(problem: Problem, rows: Rows, depth: int) -> Expr | None:
    splits: dict[Sides, list[tuple[Expr, Atom]]] = defaultdict(list)
    for condition, atom in _conditions(problem, rows):
        column = problem.table.column(condition)
        yes, no = (
            tuple(row for row in rows if column[row] is not UNKNOWN and bool(column[row]) is side)
            for side in (True, False)
        )
        if yes and no and problem.is_decisive((*yes, *no), rows):
            splits[yes, no].append((condition, atom))
    ranked = sorted(splits, key=lambda sides: _disorder(problem, sides))[:_MOST_SPLITS]
    for deeper in range(depth):
        found: list[tuple[tuple[int, ...], Expr]] = []
        for sides in ranked[: 3 if deeper else None]:
            then = fit(problem, sides[0], deeper)
            otherwise = fit(problem, sides[1], deeper) if then else None
            if then is None or otherwise is None or then == otherwise:
                continue
            for condition, atom in splits[sides]:
                rule = Choice(condition, *_with_presence(problem, condition, then, otherwise))
                if merit := _merit(problem, rule, atom, sides, len(splits)):
                    found.append((merit, _closed(problem, rule, sides[1])))
        if found:
            best = max(merit for merit, _ in found)
            problem.rivals += [rule for merit, rule in found if merit != best][:4]
            return _merged(problem, [rule for merit, rule in found if merit == best])
    return None


def _closed(problem: Problem, rule: Choice, others: Rows) -> Choice:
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


def _merit(problem: Problem, rule: Choice, atom: Atom, sides: Sides, tried: int) -> tuple[int, ...] | None:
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


def _with_presence(problem: Problem, condition: Expr, then: Expr, otherwise: Expr) -> tuple[Expr, Expr]:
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


def _merged(problem: Problem, rules: list[Expr]) -> Expr:
    """Rivals that agree on every held entity are one rule under several names."""
    if problem.mode == "read" or (problem.held and problem.held_support(rules[0]) > len(problem.targets) + 2):
        own_only = [rule for rule in rules if all(path.root == "this" for path in rule.paths())]
        return agreed(own_only[:2] or rules[:3]) if problem.mode != "read" else rules[0]
    return agreed(rules[:4])


def _disorder(problem: Problem, sides: tuple[Rows, Rows]) -> float:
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


def partial_rule(problem: Problem) -> Expr | None:
    """A field that is explained except where certain inputs were sent is withheld only there."""
    rows = problem.rows
    if problem.mode == "update":
        base: Expr = own(problem.name, "old")
    else:
        blanks = [value for value in problem.values(rows) if is_blank(value)]
        if not blanks:
            return None
        base = Const(blanks[0])
    plain = [row for row in rows if problem.verdict(base, row)]
    odd = [row for row in rows if problem.verdict(base, row) is False]
    inputs = [
        atom.expr
        for atom in problem.atoms
        if atom.sent and getattr(atom.expr, "root", "") == "body" and atom.name != "body"
    ]
    suspects = [each for each in inputs if all(problem.table.column(each)[row] is ABSENT for row in plain)]
    if not plain or not all(any(problem.table.column(each)[row] is not ABSENT for each in suspects) for row in odd):
        return None
    return Choice(any_of([call("has", each) for each in suspects]), NOT_KNOWN, base) if suspects else None
