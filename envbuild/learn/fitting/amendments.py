"""A value that is an earlier or a sent one with something added, replaced or taken out."""

from collections.abc import Iterator

from envbuild.jsontypes import Json
from envbuild.learn.fitting.copies import copies_of
from envbuild.learn.fitting.table import Problem, Rows
from envbuild.learn.naming import related, stem
from envbuild.rules.expressions import Choice, Const, Expr, Logic, Not, Object, agreed, call, own
from envbuild.rules.values import ABSENT, UNKNOWN, as_list


def amended(problem: Problem, rows: Rows) -> Expr | None:
    if problem.mode not in ("create", "update"):
        return None
    blank: Json = next(
        (
            value
            for value in (ABSENT, None)
            if problem.held and any(each is value for each in problem.held.targets.values())
        ),
        [],
    )
    for candidate in _candidates(problem, rows):
        variants = [candidate]
        if any(type(value) is list and value and type(value[0]) is dict for value in problem.values(rows)):
            variants += [call("sort", candidate, "key")]
        for tried in (variants, [Logic("or", (each, Const(blank))) for each in variants]):
            if fitting := [each for each in tried if problem.fits(each, rows)]:
                return fitting[0] if len(fitting) == 1 or not _always_sorted(problem) else agreed(fitting)
    return None


def _always_sorted(problem: Problem) -> bool:
    held = (
        [value for value in problem.held.targets.values() if type(value) is list and len(value) > 1]
        if problem.held
        else []
    )
    return bool(held) and all(value == sorted(value, key=lambda item: str(item.get("key"))) for value in held)


def _candidates(problem: Problem, rows: Rows) -> Iterator[Expr]:
    old, values = own(problem.name, "old"), problem.values(rows)
    sent = [atom for atom in problem.atoms if atom.sent]
    updating = problem.mode == "update"
    before = problem.table.column(old)
    example = next((row for row in rows if problem.targets[row] and before[row] is not UNKNOWN), rows[0])
    value = problem.targets[example]
    if updating and type(value) is int and type(before[example]) is int:
        yield from (call("plus", old, atom.expr) for atom in sent)
        if abs(value - before[example]) == 1:
            yield call("plus", old, value - before[example])
    if updating and type(value) is bool and len(set(map(repr, values))) > 1:
        yield Not(old)
    if link := problem.trait.link:
        found: list[Expr] = (
            [call("find", link.name, key, atom.expr) for atom in sent for key in link.keys] if updating else []
        )
        found += [atom.expr for atom in problem.atoms if atom.name == "caller"]
        yield from (call(change, old, each) for each in found for change in ("append", "without"))
    elif type(value) is dict:
        for atom in (atom for atom in sent if stem(atom.name) == stem(problem.name)):
            merged = call("merge", old if updating else Const(_defaults(problem, rows, atom.expr)), atom.expr)
            yield Choice(call("has", atom.expr), merged, old) if updating else merged
    elif any(type(each) is list for each in (value, before[example])):
        bases = [old] if updating else [atom.expr for atom in sent if related(atom.name, problem.name)] or [Const([])]
        for base in bases:
            yield from _entries(problem, rows, base)
        for atom in sent:
            if updating:
                yield from (call("append", old, atom.expr), call("without", old, atom.expr))
                yield from (call("put", old, "key", atom.expr), call("without", old, atom.expr, "key"))
            if stem(atom.name) == stem(problem.name):
                yield call("merge", _defaults(problem, rows, atom.expr), atom.expr)


def _defaults(problem: Problem, rows: Rows, source: Expr) -> Json:
    """The members that the application adds to a sent object, or to each of a sent list."""
    column = problem.table.column(source)
    pairs = [pair for row in rows for pair in zip(as_list(column[row]), as_list(problem.targets[row]), strict=False)]
    return {
        key: value
        for sent, got in pairs
        if type(sent) is type(got) is dict
        for key, value in got.items()
        if key not in sent
    }


def _entries(problem: Problem, rows: Rows, base: Expr) -> Iterator[Expr]:
    """Each write puts one entry into a list: learn that entry member by member."""
    column = problem.table.column(base)
    added = {
        row: [item for item in as_list(problem.targets[row]) if item not in as_list(column[row])]
        for row in rows
        if column[row] is not UNKNOWN
    }
    entries = {row: items[0] for row, items in added.items() if len(items) == 1 and type(items[0]) is dict}
    if not entries or any(len(items) > 1 for items in added.values()):
        return
    members = []
    for key in next(iter(entries.values())):
        targets = {row: entry.get(key, ABSENT) for row, entry in entries.items()}
        member = Problem(problem.history, problem.spellings, problem.table, targets, problem.atoms, key, "reply")
        atoms = sorted(
            (atom for atom in problem.atoms if not atom.cost),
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
