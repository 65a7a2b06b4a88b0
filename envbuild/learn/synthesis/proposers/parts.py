"""A value that is the first or the last part of another, as a file's name is of its path."""

from envbuild.jsontypes import Json
from envbuild.learn.priors import values as bits
from envbuild.learn.synthesis import cost
from envbuild.learn.synthesis.proposers.protocol import Proposals, Search
from envbuild.learn.synthesis.task import Proposal
from envbuild.learn.synthesis.values import ValueTask
from envbuild.rules.expressions import Expr, call


def propose(task: ValueTask, search: Search) -> Proposals:
    for atom in task.nearby if type(task.targets[task.sample]) is str else ():
        if (atom.optional and not task.source) or atom.cost or atom.clock or not atom.identifying:
            continue
        column = task.table.column(atom.expr)
        for mark, last in dict.fromkeys(end for row in task.rows[:5] for end in ends(column[row], task.targets[row])):
            yield Proposal(end_of(atom.expr, mark, last), cost.source(task, atom) + bits.COMPOSED)


def end_of(text: Expr, mark: str, last: bool) -> Expr:
    parts = call("split", text, mark)
    return call("first", call("last", parts) if last else parts)


def ends(source: Json, target: Json) -> list[tuple[str, bool]]:
    """Each mark that sets the target off at an end of the source, and whether that end is the last."""
    if type(source) is not str or type(target) is not str or not 0 < len(target) < len(source):
        return []
    found = [(source[len(target)], False)] if source.startswith(target) else []
    found += [(source[-len(target) - 1], True)] if source.endswith(target) else []
    return [(mark, last) for mark, last in found if mark in "/@.:"]
