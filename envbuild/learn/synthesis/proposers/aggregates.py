"""A value that follows from the entities that link to this one: their number, a sum, or a list of them."""

import re
from collections.abc import Iterator
from weakref import WeakKeyDictionary

from envbuild.jsontypes import Json
from envbuild.learn.exchanges import spread
from envbuild.learn.priors import values as bits
from envbuild.learn.priors.names import LIFECYCLE_WORDS, is_id_like, is_word, related, tail
from envbuild.learn.structure.history import LearnedType
from envbuild.learn.synthesis.proposers.protocol import Proposals, Search
from envbuild.learn.synthesis.task import Proposal
from envbuild.learn.synthesis.values import ValueTask
from envbuild.rules.expressions import Choice, Const, Expr, call, own
from envbuild.rules.values import Ref, as_list

_MOST_STATES = 40
_known_states: WeakKeyDictionary[LearnedType, list[tuple[str, Json]]] = WeakKeyDictionary()


def propose(task: ValueTask, search: Search) -> Proposals:
    type_, values = task.type, [value for value in task.values() if value is not None]
    if type_ is None or task.linking is None:
        return
    if task.field_.link:
        yield from _children(task, type_)
    elif values and all(type(value) in (int, float) for value in values):
        yield from _sums(task, float in map(type, values))
        for other, link in task.linking:
            for count, word in counts_of(other, link):
                yield Proposal(count, count_cost(task, other, count, word))


def count_cost(task: ValueTask, other: LearnedType, count: Expr, word: str) -> float:
    """A count of some states only is one of many, unless the field's name says which."""
    named, worded = related(task.name, other.name), related(task.name, word)
    narrowing = 0 if not word or (worded and not task.steady) else bits.STEP + bits.COMMON * (not named)
    return (bits.STEP if named or worded else bits.COUNTED) + narrowing - bits.STEP * (named and worded == bool(word))


def _sums(task: ValueTask, decimal: bool) -> Proposals:
    for atom in task.alike:
        if not atom.cost and any(type(each) is list for each in task.table.column(atom.expr)):
            yield Proposal(call("length", atom.expr), bits.RELATED)
    for other, link in task.linking or ():
        for name, field_ in other.fields.items():
            # The target is hidden: a sum of the field itself would rest on itself.
            own_kind = other is task.type and (name == task.name or field_.computed)
            if related(name, task.name) and not (own_kind or field_.link or field_.clock or is_id_like(name)):
                summed = call("total", other.name, link, name)
                yield Proposal(
                    call("decimal", summed) if decimal else summed, bits.RELATED + bits.STEP * (name != task.name)
                )


def counts_of(other: LearnedType, link: str) -> Iterator[tuple[Expr, str]]:
    yield call("count", other.name, link), ""
    for name, value in _states(other):
        yield call("count", other.name, link, name, value), value if type(value) is str else name


def _states(type_: LearnedType) -> list[tuple[str, Json]]:
    """The values of the fields that hold one of a few flags or words."""
    if type_ not in _known_states:
        found = _known_states[type_] = []
        for name, field_ in type_.fields.items():
            values = {repr(value): value for each in spread(type_.entities, 100) for value in each.values(name)}
            coded = tail(name) in LIFECYCLE_WORDS
            plain = all(
                type(each) is bool or is_word(each) or (coded and type(each) is int) for each in values.values()
            )
            if plain and 1 < len(values) <= 6 and not (field_.link or field_.variant_of or name in type_.keys):
                found += [(name, value) for value in values.values()]
    return _known_states[type_][:_MOST_STATES]


def _children(task: ValueTask, type_: LearnedType) -> Proposals:
    field_ = task.field_
    for other, link in task.linking or () if field_.many and any(task.values()) else ():
        # Of the two ends of a many-to-many link, the one that its own writes change is the stored one.
        if other is field_.link and not (other.fields[link].many and _is_written(task, type_)):
            children = call("related", other.name, link)
            orders = [call("sort", children, name) for name in bits.SORT_KEYS if name in other.fields]
            yield Proposal(children)
            for order in (call("reverse", children), *orders):
                yield Proposal(order, bits.STEP)
            yield Proposal(call("last", children), 2 * bits.STEP)
    for other, link in task.linking or () if not field_.many and not field_.scoping else ():
        if other is field_.link and other.fields[link].scoping:  # the newest or the oldest of its children
            children = call("related", other.name, link)
            newest, oldest = call("first", call("last", children)), call("first", children)
            rules = [Choice(children, each, Const(None)) for each in (newest, oldest)]
            # A parent whose children were never listed seems to have none, and then keeps its recorded value.
            fitting: list[Expr] = [each for each in rules if task.fits(each, task.rows)]
            yield from (Proposal(each, 2 * bits.STEP) for each in fitting or [newest])
    for name, target in type_.links():
        theirs = type_.fields[name]
        if target is not field_.link or not theirs.many or name == task.name or not any(task.values()):
            continue
        if not field_.many and not theirs.computed and related(name, task.name):
            several = any(type(each) is list and len(each) > 1 for each in task.table.column(own(name)))
            yield Proposal(Choice(own(name), call("first" if several else "only", own(name)), Const(None)))
        elif field_.many and (theirs.variant_of or name) == (field_.variant_of or task.name):
            for state in _states(target):
                yield Proposal(call("where", own(name), *state), bits.STEP)


def _is_written(task: ValueTask, type_: LearnedType) -> bool:
    """Whether a write to an entity left it with a link that it lacked, and that the call named."""
    history = task.history
    for entity, write in ((each, write) for each in type_.entities[:200] for write in each.writes[:10]):
        before, after = (as_list(history.value(entity, task.name, write.t + step)) for step in (-0.5, 0))
        added = (history.entity(each) for each in after if isinstance(each, Ref) and each not in before)
        sent = set(re.findall(r"[^\s,:'\"\[\]{}]+", repr([write.path, write.call.query, write.call.body])))
        if any(write is entity.birth or not sent.isdisjoint(map(str, each.keys.values())) for each in added):
            return True
    return False
