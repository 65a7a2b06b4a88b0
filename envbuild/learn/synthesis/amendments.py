"""A value that is an earlier or a sent one with something added, replaced or taken out."""

from collections.abc import Iterator

from envbuild.jsontypes import Json
from envbuild.learn.priors.names import related, stem
from envbuild.learn.synthesis.copies import copies_of
from envbuild.learn.synthesis.values import Rows, ValueTask
from envbuild.rules.expressions import Choice, Const, Expr, Logic, Not, Object, agreed, call, own
from envbuild.rules.values import ABSENT, UNKNOWN, as_list


def amended(task: ValueTask, rows: Rows) -> Expr | None:
    if task.mode not in ("create", "update"):
        return None
    blank: Json = next(
        (value for value in (ABSENT, None) if task.held and any(each is value for each in task.held.targets.values())),
        [],
    )
    for candidate in _candidates(task, rows):
        variants = [candidate]
        if any(type(value) is list and value and type(value[0]) is dict for value in task.values(rows)):
            variants += [call("sort", candidate, "key")]
        for tried in (variants, [Logic("or", (each, Const(blank))) for each in variants]):
            if fitting := [each for each in tried if task.fits(each, rows)]:
                return fitting[0] if len(fitting) == 1 or not _always_sorted(task) else agreed(fitting)
    return None


def _always_sorted(task: ValueTask) -> bool:
    held = (
        [value for value in task.held.targets.values() if type(value) is list and len(value) > 1] if task.held else []
    )
    return bool(held) and all(value == sorted(value, key=lambda item: str(item.get("key"))) for value in held)


def _candidates(task: ValueTask, rows: Rows) -> Iterator[Expr]:
    old, values = own(task.name, "old"), task.values(rows)
    sent = [atom for atom in task.atoms if atom.sent]
    updating = task.mode == "update"
    before = task.table.column(old)
    example = next((row for row in rows if task.targets[row] and before[row] is not UNKNOWN), rows[0])
    value = task.targets[example]
    if updating and type(value) is int and type(before[example]) is int:
        yield from (call("plus", old, atom.expr) for atom in sent)
        if abs(value - before[example]) == 1:
            yield call("plus", old, value - before[example])
    if updating and type(value) is bool and len(set(map(repr, values))) > 1:
        yield Not(old)
    if link := task.field_.link:
        found: list[Expr] = (
            [call("find", link.name, key, atom.expr) for atom in sent for key in link.keys] if updating else []
        )
        found += [atom.expr for atom in task.atoms if atom.name == "caller"]
        yield from (call(change, old, each) for each in found for change in ("append", "without"))
    elif type(value) is dict:
        for atom in (atom for atom in sent if stem(atom.name) == stem(task.name)):
            merged = call("merge", old if updating else Const(_defaults(task, rows, atom.expr)), atom.expr)
            yield Choice(call("has", atom.expr), merged, old) if updating else merged
    elif any(type(each) is list for each in (value, before[example])):
        bases = [old] if updating else [atom.expr for atom in sent if related(atom.name, task.name)] or [Const([])]
        for base in bases:
            yield from _entries(task, rows, base)
        for atom in sent:
            if updating:
                yield from (call("append", old, atom.expr), call("without", old, atom.expr))
                yield from (call("put", old, "key", atom.expr), call("without", old, atom.expr, "key"))
            if stem(atom.name) == stem(task.name):
                yield call("merge", _defaults(task, rows, atom.expr), atom.expr)


def _defaults(task: ValueTask, rows: Rows, source: Expr) -> Json:
    """The members that the application adds to a sent object, or to each of a sent list."""
    column = task.table.column(source)
    pairs = [pair for row in rows for pair in zip(as_list(column[row]), as_list(task.targets[row]), strict=False)]
    return {
        key: value
        for sent, got in pairs
        if type(sent) is type(got) is dict
        for key, value in got.items()
        if key not in sent
    }


def _entries(task: ValueTask, rows: Rows, base: Expr) -> Iterator[Expr]:
    """Each write puts one entry into a list: learn that entry member by member."""
    column = task.table.column(base)
    added = {
        row: [item for item in as_list(task.targets[row]) if item not in as_list(column[row])]
        for row in rows
        if column[row] is not UNKNOWN
    }
    entries = {row: items[0] for row, items in added.items() if len(items) == 1 and type(items[0]) is dict}
    if not entries or any(len(items) > 1 for items in added.values()):
        return
    members = []
    for key in next(iter(entries.values())):
        targets = {row: entry.get(key, ABSENT) for row, entry in entries.items()}
        member = ValueTask(task.history, task.spellings, task.table, targets, task.atoms, key, "reply")
        atoms = sorted(
            (atom for atom in task.atoms if not atom.cost),
            key=lambda atom: (stem(atom.name) != stem(key), atom.sent),
        )
        rule = next(
            filter(None, (copies_of(member, member.rows, atom, spelled=False) for atom in atoms if atom.identifying)),
            None,
        )
        if rule is None and len(set(map(repr, targets.values()))) > 1:
            return
        members.append((key, rule or Const(targets[member.rows[0]])))
    entry = Object(tuple(members))
    yield from (call("put", base, key, entry) for key, _ in members if key in ("key", "name"))
    yield call("append", base, entry)
