"""A link to the entity, or the entities, that a call names."""

import re
from collections.abc import Iterator
from itertools import product

from envbuild.learn.priors import values as bits
from envbuild.learn.priors.names import is_name_like
from envbuild.learn.structure.history import LearnedType
from envbuild.learn.synthesis import cost
from envbuild.learn.synthesis.proposers.parts import end_of, ends
from envbuild.learn.synthesis.proposers.protocol import Proposals, Search
from envbuild.learn.synthesis.task import Proposal
from envbuild.learn.synthesis.values import ValueTask
from envbuild.rules import tokens
from envbuild.rules.expressions import Array, Expr, call, own
from envbuild.rules.scope import Scope
from envbuild.rules.values import UNKNOWN, Ref, as_list


def propose(task: ValueTask, search: Search) -> Proposals:
    link = task.field_.link
    if not link:
        return
    yield from _by_an_end(task)
    yield from _expanded(task, link)
    for atom in task.nearby:
        if not atom.sent or (atom.optional and not task.source):
            continue
        column = task.table.column(atom.expr)
        row = next((row for row in task.targets if column[row] and task.targets[row]), task.sample)
        key = atom.expr
        if task.field_.many and type(column[row]) is not list:
            key = call("split", key, ",") if type(column[row]) is str else Array((key,))
        elif any(type(each) is str and re.fullmatch("[0-9a-fA-F]{32}", each) for each in column):
            dashed = any(tokens.UUID.fullmatch(str(each)) for one in link.entities[:1] for each in one.keys.values())
            key = call("uuid", key) if dashed else key
        found = call("find", link.name, _naming_field(task, link, key, row), key)
        # One key in a path is added to a list far more often than it replaces the list.
        replaces = 2 * bits.AMENDED * (task.field_.many and task.mode == "update" and not atom.optional)
        for order, size in _orders(task, found) if task.field_.many else [(found, 0)]:
            yield Proposal(order, cost.source(task, atom) + size + replaces)


def _expanded(task: ValueTask, link: LearnedType) -> Proposals:
    """One view shows the entity where the others hold a reference to it."""
    plain = task.type.fields.get(task.field_.variant_of) if task.type and task.mode == "read" else None
    if plain and not plain.link and link.ids:
        reference = own(task.field_.variant_of)
        yield Proposal(call("find", link.name, link.ids[0], reference), bits.NAMED)


def _by_an_end(task: ValueTask) -> Proposals:
    """The key may be one end of a text, as a domain is of an address."""
    target = task.targets[task.sample]
    keys = task.history.entity(target).keys if isinstance(target, Ref) and task.mode != "read" else {}
    for atom, (name, key) in product(task.nearby, keys.items()):
        for end in ends(task.table.column(atom.expr)[task.sample], key) if not atom.cost else ():
            yield Proposal(call("find", target.type, name, end_of(atom.expr, *end)), bits.RELATED + bits.COMPOSED)


def _naming_field(task: ValueTask, link: LearnedType, key: Expr, row: int) -> str:
    """The field in which the linked entity has what was sent."""
    names = [*link.keys, *link.ids, *filter(is_name_like, link.fields), "url", "href"]
    scope, wanted = task.table.rows[row].scope, as_list(task.targets[row])
    found = ((name, as_list(call("find", link.name, name, key).evaluate(scope))) for name in names)
    return next((name for name, refs in found if any(ref in wanted for ref in refs)), next(iter(names), ""))


def _orders(task: ValueTask, found: Expr) -> Iterator[tuple[Expr, float]]:
    """A list may be kept as it was sent, or sorted. The lists that the type holds say which."""
    type_, link = task.type, task.field_.link
    assert type_
    assert link
    keys = ["", *(name for name in bits.SORT_KEYS if name in link.fields)]
    support = {key: count for key in keys if (count := _sorted_lists(task, type_, task.name, key))}
    # The type's other lists of links are likely kept in the same way.
    others = [name for name, _ in type_.links() if type_.fields[name].many]
    everywhere = [key for key in support if all(_sorted_lists(task, type_, name, key) is not None for name in others)]
    yield found, bits.STEP * (max(support.values(), default=0) > 3)
    yield from ((call("sort", found, *filter(None, [key])), 0) for key in everywhere or support)


def _sorted_lists(task: ValueTask, type_: LearnedType, name: str, key: str) -> int | None:
    """How many held lists are sorted by the key; None if one is not."""

    def count() -> int | None:
        lines = (line for entity in type_.without_copies()[:200] if (line := entity.lines.get(name)))
        lists = [(times[-1], held[-1]) for times, held in lines if type(held[-1]) is list and len(held[-1]) > 1]
        results = ((call("sort", each, key).evaluate(Scope(task.history.at(t), None, {})), each) for t, each in lists)
        known = [got == value for got, value in results if got is not UNKNOWN]
        return len(known) if all(known) else None

    return task.once(("sorted", name, key), count)
