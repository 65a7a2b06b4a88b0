"""What is already there: the value as it was, stepped or toggled, and the rules of the type's other writes."""

from envbuild.learn.priors import values as bits
from envbuild.learn.synthesis.inputs import input_branches, unsent
from envbuild.learn.synthesis.proposers.protocol import Proposals, Search
from envbuild.learn.synthesis.task import Proposal
from envbuild.learn.synthesis.values import Atom, ValueTask
from envbuild.names import words
from envbuild.rules.expressions import Call, Expr, Not, call


def propose(task: ValueTask, search: Search) -> Proposals:
    for hint in task.hints if task.source else task.hints[:1]:
        yield from _pooled(hint, task.source)
    if task.mode != "update":
        return
    yield Proposal(task.old)
    before, value = task.table.column(task.old)[task.sample], task.targets[task.sample]
    if type(before) is type(value) is int and abs(value - before) == 1:
        counts = not bits.COUNTS_CHANGES.isdisjoint(words(task.name))
        yield Proposal(call("plus", task.old, value - before), bits.NAMED if counts else bits.AMENDED)
    if type(value) is bool:
        # One call of a toggle looks like setting a flag, so there the route's name decides.
        toggles = "toggle" in words(task.table.rows[task.sample].exchange.route.template)
        yield Proposal(Not(task.old), bits.NAMED if toggles else bits.AMENDED)


def _pooled(hint: Expr, source: Atom | None) -> Proposals:
    """How another write treats what it is sent for the field, under whatever name, or what it does without."""
    for sent, _, value in input_branches(hint) if source else ():
        if source and isinstance(value, Call):
            yield Proposal(value.replaced(sent, source.expr), -bits.POOLED)
    if not source and (rest := unsent(hint)):
        yield Proposal(rest)
