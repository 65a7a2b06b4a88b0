"""A value that is an earlier or a sent one with something added, replaced or taken out."""

from collections.abc import Iterator
from dataclasses import replace

from envbuild.jsontypes import Json
from envbuild.learn.priors import values as bits
from envbuild.learn.priors.names import is_id_like, related
from envbuild.learn.synthesis import cost
from envbuild.learn.synthesis.proposers.protocol import Proposals, Search
from envbuild.learn.synthesis.task import Proposal
from envbuild.learn.synthesis.values import DEEPEST, ValueTask, makes_up
from envbuild.rules import tokens
from envbuild.rules.expressions import Const, Expr, Logic, Object, Path, call
from envbuild.rules.values import ABSENT, UNKNOWN, as_list


def propose(task: ValueTask, search: Search) -> Proposals:
    if task.mode not in ("create", "update"):
        return
    held = task.held.values() if task.held else []
    blank: Json = next((value for value in (ABSENT, None) if any(each is value for each in held)), [])
    lists = [value for value in held if type(value) is list and len(value) > 1 and type(value[0]) is dict]
    in_order = bool(lists) and all(each == sorted(each, key=lambda item: str(item.get("key"))) for each in lists)
    for rule, size in _changes(task, search):
        if makes_up(rule):  # The judge can follow a list that holds something made up only as it grows.
            yield Proposal(rule, size)
            continue
        variants = [(rule, size), *([(call("sort", rule, "key"), size + bits.STEP * (not in_order))] if lists else [])]
        for variant, total in variants:
            yield Proposal(variant, total)
            if blank != [] and type(task.targets[task.sample]) is not int:
                yield Proposal(Logic("or", (variant, Const(blank))), total + bits.STEP)


def _changes(task: ValueTask, search: Search) -> Iterator[tuple[Expr, float]]:
    old, updating, link = task.old, task.mode == "update", task.field_.link
    before = task.table.column(old)
    row = next(
        (row for row in task.targets if before[row] is not UNKNOWN and before[row] != task.targets[row]), task.sample
    )
    value = task.targets[row]
    if updating and value == before[row]:
        return
    sent = [
        atom
        for atom in task.nearby
        if atom.sent and (task.source or not atom.optional) and task.table.column(atom.expr)[row]
    ]
    for atom in sent:
        size, given = bits.AMENDED + bits.STEP * (not related(atom.name, task.name)), task.table.column(atom.expr)[row]
        if task.source and not link and type(given) is type(value) and (defaults := _defaults(task, atom.expr)):
            yield call("merge", defaults, atom.expr), bits.STEP
        if updating and type(value) is type(before[row]) is type(given) in (int, float):
            yield from (
                (call("plus", old, each), size + bits.STEP) for each in (atom.expr, call("times", atom.expr, -1))
            )
        elif type(value) is int and type(given) is list:
            for items, count in ((atom.expr, len(given)), (call("distinct", atom.expr), len({*map(repr, given)}))):
                added = updating and type(before[row]) is int and value - before[row] == count
                yield from [(call("plus", old, call("length", items)), size)] if added else []
                yield from [(call("length", items), size)] if value == count else []
        elif updating and link and task.field_.many:
            for at, key in enumerate(link.keys):
                found = call("find", link.name, key, atom.expr)
                yield from ((call(change, old, found), size + at) for change in ("append", "without"))
        elif updating and list in (type(value), type(before[row])):
            if all(type(item) is type(as_list(given)[0]) for item in as_list(value)):
                yield from ((call(change, old, atom.expr), size) for change in ("append", "without"))
            if any(type(item) is dict and "key" in item for item in [*as_list(value), *as_list(before[row])]):
                whole = type(as_list(given)[0]) is dict
                yield call("put", old, "key", atom.expr) if whole else call("without", old, atom.expr, "key"), size
    if link and task.field_.many and updating:
        yield from ((call(change, old, Path("caller")), bits.AMENDED) for change in ("append", "without"))
    elif not link and type(value) is list and not task.source and task.type and task.depth == DEEPEST:
        bases = [old] if updating else [atom.expr for atom in cost.inputs_for(task)] or [Const([])]
        for base in bases:
            yield from _entries(task, base, search)


def _defaults(task: ValueTask, source: Expr) -> Json:
    """The members that the application adds to a sent object, or to each of a sent list."""
    column = task.table.column(source)
    pairs = (
        pair for row, got in task.targets.items() for pair in zip(as_list(column[row]), as_list(got), strict=False)
    )
    objects = [(sent, got) for sent, got in pairs if type(sent) is type(got) is dict]
    added = {key: value for sent, got in objects for key, value in got.items() if key not in sent}
    made_up = any(tokens.looks_random(str(each)) or is_id_like(key) for key, each in added.items() if each)
    return {} if made_up else added


def _entries(task: ValueTask, base: Expr, search: Search) -> Iterator[tuple[Expr, float]]:
    """Each write puts one entry into a list: learn that entry member by member."""
    column = task.table.column(base)
    known = (row for row in task.targets if column[row] is not UNKNOWN)
    added = {row: [item for item in as_list(task.targets[row]) if item not in as_list(column[row])] for row in known}
    entries = {row: items[0] for row, items in added.items() if len(items) == 1 and type(items[0]) is dict}
    if not entries or any(len(items) > 1 for items in added.values()):
        return
    members, size = [], float(bits.AMENDED)
    for key in next(iter(entries.values())):
        targets = {row: entry.get(key, ABSENT) for row, entry in entries.items()}
        if (member := search(replace(task.about(key, targets), mode="create", type=None, source=None))) is None:
            return
        members.append((key, member.rule))
        size += member.cost
    if task.mode == "create" and all(isinstance(rule, Const) for _, rule in members):
        return
    entry = Object(tuple(members))
    yield from (
        (call("put", base, key, entry), size) for key, _ in members if key in ("key", "name") and not makes_up(entry)
    )
    yield call("append", base, entry), size + bits.STEP
