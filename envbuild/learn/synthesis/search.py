"""The search: a sent value with its default, a plain rule, or a choice between rules."""

from collections import defaultdict
from dataclasses import replace

from envbuild.learn.priors.names import is_blank, is_name_like, is_word, related, stem, tail
from envbuild.learn.synthesis.choices import (
    Sides,
    close_off,
    conditions_on,
    disorder,
    lookup_table,
    merge_rivals,
    merit_of,
    with_presence,
)
from envbuild.learn.synthesis.compose import compose
from envbuild.learn.synthesis.copies import copies_of
from envbuild.learn.synthesis.plain import keeps, plain_rule
from envbuild.learn.synthesis.values import Atom, Rows, ValueTask
from envbuild.rules.expressions import (
    NOT_KNOWN,
    Call,
    Choice,
    Const,
    Expr,
    Logic,
    Path,
    any_of,
    call,
    own,
)
from envbuild.rules.values import ABSENT, UNKNOWN, Marker, same

_MOST_SPLITS = 20


def fit(task: ValueTask, rows: Rows | None = None, depth: int = 2) -> Expr | None:
    rows = task.rows if rows is None else rows
    if (rows, depth) not in task.solved:
        task.solved[rows, depth] = None
        rule = _by_input(task, rows, depth) or plain_rule(task, rows) if rows else None
        if rule is None and rows and depth:
            rule = lookup_table(task, rows) or _choice(task, rows, depth)
        task.solved[rows, depth] = rule
    return task.solved[rows, depth]


def names_the_field(task: ValueTask, atom: Atom) -> bool:
    name = task.field_.variant_of or task.name
    if not isinstance(atom.expr, Path) or atom.expr.root == "path":
        return False
    nested = "." in name and not atom.expr.name.endswith(name) and len(atom.expr.parts) > 1
    if task.field_.many and "0" in atom.expr.parts[-2:]:
        return False
    if task.field_.link and len(atom.expr.parts) > 1 and stem(atom.expr.parts[-2]) == stem(name):
        return True
    return (
        stem(atom.name) == stem(name)
        and not nested
        and (tail(atom.name) == tail(name) or bool(task.field_.link) or "new" in tail(atom.name))
    )


def _by_input(task: ValueTask, rows: Rows, depth: int) -> Expr | None:
    """What was sent, where it was sent; and for the other rows, whatever explains them."""
    if task.mode == "read":
        return None
    sent = [atom for atom in task.atoms if atom.sent and isinstance(atom.expr, Path) and atom.expr.root != "path"]
    for atom in sorted(sent, key=lambda each: not names_the_field(task, each)):
        column, named = task.table.column(atom.expr), names_the_field(task, atom)
        present = tuple(row for row in rows if not isinstance(column[row], Marker))
        filled = tuple(row for row in present if not is_blank(column[row]) and column[row] != "0")
        if not present or not (named or _may_flow(task, atom, filled, rows)):
            continue
        for taken, condition in ((present, call("has", atom.expr)), (filled, atom.expr)):
            rule = _from_input(task, taken, atom, named) if taken else None
            if rule is None:
                continue
            others = tuple(row for row in rows if row not in taken)
            rest = _unsent(task, atom, others, taken is filled, depth) if others else _by_default(task, atom, rule)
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


def _may_flow(task: ValueTask, atom: Atom, filled: Rows, rows: Rows) -> bool:
    """Whether an input of another name could be the source by more than chance."""
    column = task.table.column(atom.expr)
    theirs = (
        task.type
        and any(stem(atom.name) == stem(name) for name in task.type.fields)
        and not related(atom.name, task.name)
    )
    if (theirs and task.field_.link) or (task.mode != "update" and not any(task.targets[row] for row in filled)):
        return False
    telling = [
        row for row in filled if type(column[row]) is not bool and (task.field_.link or len(str(column[row])) > 1)
    ]
    if task.mode == "update":
        return (bool(filled) and not keeps(task, filled) and (bool(telling) or related(atom.name, task.name))) or (
            bool(telling) and not task.field_.link and _echoes(task, atom, telling)
        )
    # In a create, a rule on the entity's own fields can be checked against held entities, so it goes first.
    return (
        bool(telling)
        and (
            len(filled) < len(rows)
            or _echoes(task, atom, telling)
            or (related(atom.name, task.name) and tail(task.name) != "slug")
        )
    ) or (bool(filled) and related(atom.name, task.name) and len(filled) < len(rows))


def _echoes(task: ValueTask, atom: Atom, rows: list[int]) -> bool:
    column = task.table.column(atom.expr)
    taken = any(stem(atom.name) == stem(name) for name in task.type.fields) if task.type else False
    return not taken and all(same(column[row], task.targets[row]) for row in rows)


def _from_input(task: ValueTask, rows: Rows, atom: Atom, named: bool) -> Expr | None:
    # Another operation may have shown how the field treats what it is sent, under this name or another.
    branches = (branch for hint in task.hints for branch in (hint, *hint.children()) if isinstance(branch, Call))
    sources = ((branch, {path for path in branch.paths() if path.root in ("body", "query")}) for branch in branches)
    hinted = (
        branch.replaced(sent.pop(), atom.expr) for branch, sent in sources if len(sent) == 1 and branch.name != "has"
    )
    rule = next((hint for hint in hinted if task.fits(hint, rows)), None) or copies_of(task, rows, atom)
    return rule or (compose(replace(task, atoms=[atom]), rows) if named else None)


def _unsent(task: ValueTask, atom: Atom, rows: Rows, some_blank: bool, depth: int) -> Expr | None:
    column = task.table.column(atom.expr)
    blank = tuple(row for row in rows if column[row] is not ABSENT)
    rest = fit(task, rows, depth) or _default_word(task, atom, rows)
    if some_blank and task.mode == "update" and blank and (rest is None or len(blank) == len(rows)):
        # A blank that was sent is not the same as nothing sent.
        cleared, absent = plain_rule(task, blank), tuple(row for row in rows if row not in blank)
        unsent = fit(task, absent, depth) if absent else own(task.name, "old")
        return Choice(call("has", atom.expr), cleared or NOT_KNOWN, unsent or NOT_KNOWN)
    return rest


def _default_word(task: ValueTask, atom: Atom, rows: Rows) -> Expr | None:
    """The one word that a field of few words got when a create did not send it."""
    values = task.values(rows)
    held = [each for each in task.held.targets.values() if each] if task.held else []
    enumerated = all(map(is_word, [*values, *held])) and not (is_name_like(task.name) or tail(task.name) == "slug")
    if task.mode != "create" or not names_the_field(task, atom) or not enumerated:
        return None
    return Const(values[0]) if len(set(values)) == 1 and len(set(held)) < len(held) else None


def _by_default(task: ValueTask, atom: Atom, rule: Expr) -> Expr | None:
    """Every example sent the input. An update keeps what it is not sent; a create leaves the blank that others hold."""
    if task.mode == "update":
        return own(task.name, "old")
    if task.mode == "reply":
        return None if rule == atom.expr else Const(ABSENT)
    for hint in task.hints:  # what another create of the type does without the input
        while isinstance(hint, Choice) and hint.condition.calls("has"):
            hint = hint.otherwise
        if hint != NOT_KNOWN and not any(path.root in ("body", "query", "path", "found") for path in hint.paths()):
            return hint
    held = list(task.held.targets.values()) if task.held else []
    blanks = {repr(value): value for value in held if is_blank(value)}
    alike = len({type(value) for value in held if value is not None and value is not ABSENT}) < 2
    return Const(next(iter(blanks.values()))) if len(blanks) == 1 and alike else None


def _choice(task: ValueTask, rows: Rows, depth: int) -> Expr | None:
    splits: dict[Sides, list[tuple[Expr, Atom]]] = defaultdict(list)
    for condition, atom in conditions_on(task, rows):
        column = task.table.column(condition)
        yes, no = (
            tuple(row for row in rows if column[row] is not UNKNOWN and bool(column[row]) is side)
            for side in (True, False)
        )
        if yes and no and task.is_decisive((*yes, *no), rows):
            splits[yes, no].append((condition, atom))
    ranked = sorted(splits, key=lambda sides: disorder(task, sides))[:_MOST_SPLITS]
    for deeper in range(depth):
        found: list[tuple[tuple[int, ...], Expr]] = []
        for sides in ranked[: 3 if deeper else None]:
            then = fit(task, sides[0], deeper)
            otherwise = fit(task, sides[1], deeper) if then else None
            if then is None or otherwise is None or then == otherwise:
                continue
            for condition, atom in splits[sides]:
                rule = Choice(condition, *with_presence(task, condition, then, otherwise))
                if merit := merit_of(task, rule, atom, sides, len(splits)):
                    found.append((merit, close_off(task, rule, sides[1])))
        if found:
            best = max(merit for merit, _ in found)
            task.rivals += [rule for merit, rule in found if merit != best][:4]
            return merge_rivals(task, [rule for merit, rule in found if merit == best])
    return None


def partial_rule(task: ValueTask) -> Expr | None:
    """A field that is explained except where certain inputs were sent is withheld only there."""
    rows = task.rows
    if task.mode == "update":
        base: Expr = own(task.name, "old")
    else:
        blanks = [value for value in task.values(rows) if is_blank(value)]
        if not blanks:
            return None
        base = Const(blanks[0])
    plain = [row for row in rows if task.verdict(base, row)]
    odd = [row for row in rows if task.verdict(base, row) is False]
    inputs = [
        atom.expr
        for atom in task.atoms
        if atom.sent and getattr(atom.expr, "root", "") == "body" and atom.name != "body"
    ]
    suspects = [each for each in inputs if all(task.table.column(each)[row] is ABSENT for row in plain)]
    if not plain or not all(any(task.table.column(each)[row] is not ABSENT for each in suspects) for row in odd):
        return None
    return Choice(any_of([call("has", each) for each in suspects]), NOT_KNOWN, base) if suspects else None
