"""What was sent, where it was sent; and for the other calls, a default."""

from functools import partial

from envbuild.jsontypes import Json
from envbuild.learn.priors import values as bits
from envbuild.learn.priors.names import is_blank, is_id_like
from envbuild.learn.synthesis import cost
from envbuild.learn.synthesis.inputs import unsent
from envbuild.learn.synthesis.proposers.protocol import Proposals, Search
from envbuild.learn.synthesis.proposers.spelling import resembles
from envbuild.learn.synthesis.task import Proposal
from envbuild.learn.synthesis.values import Atom, ValueTask
from envbuild.rules.expressions import NOT_KNOWN, Choice, Const, Expr, call
from envbuild.rules.values import ABSENT, Marker

_MOST_INPUTS = 4
_UNKNOWN: Proposal[Expr] = Proposal(NOT_KNOWN, bits.WITHHOLDING)


def propose_named(task: ValueTask, search: Search) -> Proposals:
    """Of several that fit, such as an object and its members, the outermost."""
    named = cost.inputs_for(task) if task.mode != "read" and not task.source else []
    for at, each in enumerate(each for atom in named for each in _with_default(task, atom, search)):
        yield Proposal(each.rule, each.cost + at * bits.STEP)


def propose_others(task: ValueTask, search: Search) -> Proposals:
    """An input of another name costs a level of depth, as a choice does."""
    others = (atom for atom in task.nearby if atom.optional and atom not in cost.inputs_for(task))
    likely = [atom for atom in others if _may_give(task, atom)] if not task.source and task.depth >= 0 else []
    for atom in sorted(likely, key=partial(cost.source, task))[:_MOST_INPUTS]:
        yield from _with_default(task.part(task.rows, 1), atom, search)


def _may_give(task: ValueTask, atom: Atom) -> bool:
    column = task.table.column(atom.expr)
    given = [row for row in task.targets if column[row]]
    row = next((row for row in given if task.targets[row]), given[0] if given else None)
    if row is None or task.field_.link:
        return row is not None and (is_id_like(atom.name) or not cost.is_claimed(task, atom))
    value: Json = task.targets[row]
    before: Json = task.table.column(task.old)[row] if task.mode == "update" else None
    added = (
        type(value) in (int, float)
        and type(before) is type(value) is type(column[row])
        and abs(value - before) == abs(column[row])
    )
    added |= (
        type(value) is int
        and type(column[row]) is list
        and len(column[row]) in (value, value - before if type(before) is int else value)
    )
    return atom in task.alike or added or list in (type(value), type(before)) or resembles(column[row], value)


def _with_default(task: ValueTask, atom: Atom, search: Search) -> Proposals:
    column, asked = task.table.column(atom.expr), call("has", atom.expr)
    present = [row for row in task.targets if not isinstance(column[row], Marker)]
    filled = [row for row in present if column[row]]
    absent = [row for row in task.targets if column[row] is ABSENT]
    # A blank may be stored as it is, or stand for something else.
    taken = present if search(task.part(present, task.depth, atom)) else filled
    if (then := search(task.part(taken, task.depth, atom))) is None:
        return
    blank = [row for row in present if row not in taken]
    apart = task.mode == "update"  # there, a blank that was sent is not the same as nothing sent
    others = absent if apart else sorted([*absent, *blank])
    rest = search(task.part(others)) or _UNKNOWN if others else _default(task, atom, then.rule)
    if rest is None:
        yield then
        return
    rule, size = _given(rest.rule, asked), then.cost + rest.cost + bits.STEP * bool(blank)
    if blank and apart and (cleared := search(task.part(blank, task.depth)) or _UNKNOWN).rule != rule:
        yield Proposal(Choice(asked, Choice(atom.expr, then.rule, cleared.rule), rule), size + cleared.cost)
    else:
        # Where the default is made of other fields, an empty value asks for it too.
        derived = task.mode == "create" and rule.paths() and filled == present and type(column[taken[0]]) is str
        yield Proposal(Choice(atom.expr if blank or derived else asked, then.rule, rule), size)


def _given(rule: Expr, asked: Expr) -> Expr:
    """The rule where the question has already been answered with no."""
    return rule.map(lambda node: node.otherwise if isinstance(node, Choice) and node.condition == asked else node)


def _default(task: ValueTask, atom: Atom, rule: Expr) -> Proposal[Expr] | None:
    """Every example sent the input. An update keeps what it is not sent; a create leaves the blank that others hold."""
    if task.mode != "create":
        return Proposal(task.old) if task.mode == "update" else None if rule == atom.expr else Proposal(Const(ABSENT))
    for hint in filter(None, map(unsent, task.hints)):
        if hint != NOT_KNOWN and not any(path.root in ("body", "query", "path", "found") for path in hint.paths()):
            return Proposal(hint)
    held = task.held.values() if task.held else []
    blanks = {repr(value): value for value in held if is_blank(value)}
    alike = len({type(value) for value in held if value is not None and value is not ABSENT}) < 2
    mostly_on = 2 * sum(value is True for value in task.others().values()) > len(task.others())
    return Proposal(Const(*blanks.values())) if len(blanks) == 1 and alike and not mostly_on else None
