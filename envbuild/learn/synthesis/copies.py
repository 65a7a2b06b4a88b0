"""A value that is another value: as it is, converted, looked up, or spelled another way."""

import re
from collections.abc import Iterator

from envbuild.jsontypes import Json
from envbuild.learn.priors.names import is_blank, is_name_like, related, tail
from envbuild.learn.structure.history import LearnedType
from envbuild.learn.synthesis.values import Atom, Rows, ValueTask
from envbuild.names import words
from envbuild.rules import clock, slug, text
from envbuild.rules.expressions import Array, Const, Expr, agreed, call, own
from envbuild.rules.scope import Scope
from envbuild.rules.values import UNKNOWN, Marker, Ref, kind_of

_AMOUNT = re.compile(r"-?\d+\.(\d+)")
_SUFFIX = re.compile(r"(.+?)([-_])(\d{1,3})")


def copies_of(task: ValueTask, rows: Rows, atom: Atom, *, spelled: bool = True) -> Expr | None:
    column = task.table.column(atom.expr)
    known = [row for row in rows if column[row] is not UNKNOWN]
    if not known or not task.is_decisive(tuple(known), rows):
        return None
    sample = next((row for row in known if not is_blank(task.targets[row])), known[0])
    source, target = column[sample], task.targets[sample]
    if atom.sent and (amount := _as_an_amount(task, atom, target)) and task.fits(amount, rows):
        return amount
    if source == target and task.fits(atom.expr, rows):
        return _sluglike(task, rows, atom) or _in_their_order(task, rows, atom.expr)
    if not (atom.sent or spelled or isinstance(source, Ref)):
        return None
    for candidate in _conversions(task, atom, source, target):
        if task.fits(candidate, rows):
            return _in_their_order(task, rows, candidate)
        if type(target) is list and (ordered := _in_their_order(task, rows, candidate)):
            return ordered
    return _respelled(task, rows, atom, source, target) if spelled else None


def _as_an_amount(task: ValueTask, atom: Atom, target: Json) -> Expr | None:
    """Prices are padded to their decimal places, whatever was sent. Versions such as `1.2` only look like them."""
    if type(target) is not str or not (found := _AMOUNT.fullmatch(target)):
        return None
    held = [each for each in (task.held or task).targets.values() if each]
    places = {len(each[1]) if (each := _AMOUNT.fullmatch(str(value))) else 0 for value in held}
    padded = len(found[1]) > 1 and any(str(value).endswith("0") for value in held)
    return call("fixed", atom.expr, len(found[1])) if padded and places == {len(found[1])} else None


def _conversions(task: ValueTask, atom: Atom, source: Json, target: Json) -> Iterator[Expr]:
    link = task.field_.link
    if link and atom.sent:
        keys = [atom.expr]
        if task.field_.many and type(source) is not list:
            keys = [call("split", atom.expr, ","), Array((atom.expr,))]
        yield from (call("find", link.name, name, key) for name in _lookup_fields(link) for key in keys)
    elif type(target) is list and isinstance(source, Ref):
        yield Array((atom.expr,))
    elif type(target) is list and atom.sent:
        yield from (atom.expr, call("split", atom.expr, ","), call("split", atom.expr, " "), Array((atom.expr,)))
    elif type(target) is str and type(source) in (int, float) and str(source) == target:
        yield call("text", atom.expr)
    elif (
        type(source) is type(target) in (int, float)
        and source
        and task.mode == "read"
        and related(atom.name, task.name)
    ):
        yield call("times", atom.expr, round(target / source, 3))
    elif type(target) is float and type(source) in (int, float, str):
        yield call("decimal", atom.expr)
    elif type(target) is int and type(source) is str and source.lstrip("-").isdecimal():
        yield call("number", atom.expr)
    elif (
        type(target) is bool
        and type(source) in (str, int)
        and atom.sent
        and (type(source) is str or related(atom.name, task.name))
    ):
        yield call("flag", atom.expr)


def _lookup_fields(type_: LearnedType) -> list[str]:
    return list(
        dict.fromkeys(
            [
                *type_.keys,
                *type_.ids,
                *filter(is_name_like, type_.fields),
                *(each for each in ("url", "href") if each in type_.fields),
            ]
        )
    )


def _in_their_order(task: ValueTask, rows: Rows, expr: Expr) -> Expr | None:
    """A list may be kept as it was sent, or sorted. The lists that the type holds say which."""
    type_, link = task.type, task.field_.link
    as_sent = task.fits(expr, rows)
    if (
        task.mode not in ("create", "update")
        or not type_
        or not any(type(value) is list for value in task.values(rows))
    ):
        return expr if as_sent else None
    if as_sent and not link:
        return expr
    keys = ["", *([name for name in link.fields if name in ("name", "title")] if link else ["key", "name"])]
    support = {key: count for key in keys if (count := _sorted_lists(task, type_, task.name, key))}
    if len(support) > 1:  # The type's other lists of links are likely kept in the same way.
        others = [name for name, _ in type_.links() if type_.fields[name].many]
        support = {
            key: count
            for key, count in support.items()
            if all(_sorted_lists(task, type_, name, key) is not None for name in others)
        } or support
    rivals: list[Expr] = [
        ordered for key in support if task.fits(ordered := call("sort", expr, *filter(None, [key])), rows)
    ]
    if as_sent and (not rivals or max(support.values()) < 4):
        rivals.insert(0, expr)
    return agreed(rivals) if rivals else None


def _sorted_lists(task: ValueTask, type_: LearnedType, name: str, key: str) -> int | None:
    """How many held lists are sorted by the key; None if one is not."""
    if (name, key) in task.sorted_lists:
        return task.sorted_lists[name, key]
    readings = [
        (line[0][-1], value)
        for entity in type_.entities[:200]
        if (line := entity.lines.get(name)) and type(value := line[1][-1]) is list and len(value) > 1
    ]
    results = [
        (call("sort", Const(value), key).evaluate(Scope(task.history.at(t), None, {})), value) for t, value in readings
    ]
    known = [got == value for got, value in results if got is not UNKNOWN]
    return task.sorted_lists.setdefault((name, key), len(known) if all(known) else None)


def _text_pairs(task: ValueTask, rows: Rows, source: Expr) -> list[tuple[Json, Json]]:
    column = task.table.column(source)
    return [
        (column[row], task.targets[row])
        for row in rows
        if not isinstance(column[row], Marker) and column[row] is not None
    ]


def _sluglike(task: ValueTask, rows: Rows, atom: Atom) -> Expr | None:
    """A slug that equals its title so far may still be a slug of it."""
    if (
        tail(task.name) == "slug"
        and tail(atom.name) in ("name", "title")
        and kind_of(task.targets[rows[0]]) == "string"
    ):
        return slug_of(task, rows, atom)
    return None


def _respelled(task: ValueTask, rows: Rows, atom: Atom, source: Json, target: Json) -> Expr | None:
    if type(source) not in (str, int, float) or type(target) not in (str, int, float) or not source or not target:
        return None
    if (task.field_.clock or task.mode == "reply") and (atom.clock or atom.sent) and clock.resembles(source, target):
        style = clock.fit([(a, b) for a, b in _text_pairs(task, rows, atom.expr) if a and b][:40])
        if style is not None and task.fits(converted := call("time", atom.expr, style), rows):
            return converted
    if type(source) is not str or type(target) is not str or atom.clock or task.field_.clock:
        return None
    # Addresses are composed, not spelled; and a value that never varied is no transform of one that did.
    steady = (
        len({*map(repr, task.values(rows))}) == 1 < len({repr(each) for each, _ in _text_pairs(task, rows, atom.expr)})
    )
    if not atom.sent and (steady or source.startswith(("http://", "https://", "/"))):
        return None
    if (spelled := slug_of(task, rows, atom)) and (
        " " in source or tail(task.name) == "slug" or not text.resembles(source, target)
    ):
        return spelled
    pairs = _text_pairs(task, rows, atom.expr)
    if all(type(a) is type(b) is str and (a == b or text.resembles(a, b)) for a, b in pairs):
        held = [(a, b) for a, b in _held_pairs(task, atom) if text.resembles(a, b)]
        for evidence in ([*pairs, *held], pairs) if held else (pairs,):
            style = task.spellings.fit("text", evidence, task.name)
            if style is not None and task.fits(converted := call("text", atom.expr, style), rows):
                return converted
    return spelled


def _outlived(task: ValueTask, row: int, atom: Atom) -> bool:
    """A slug that stayed as it was while its title grew was kept, not cut to length."""
    if task.mode != "update" or task.table.column(own(task.name, "old"))[row] != task.targets[row]:
        return False
    return len(words(task.table.column(atom.expr)[row].lower())) > len(words(task.targets[row]))


def slug_of(task: ValueTask, rows: Rows, atom: Atom) -> Expr | None:
    column, unique_in = task.table.column(atom.expr), _slug_field(task)
    pairs, suffixes = [], set()
    for row in rows:
        source, target = column[row], task.targets[row]
        if isinstance(source, Marker) or source is None:
            continue
        if type(source) is not str or type(target) is not str:
            return None
        if _outlived(task, row, atom):
            return None
        found = _SUFFIX.fullmatch(target)
        if found and not source.rstrip().endswith(found[3]) and slug.resembles(source, found[1]):
            target = found[1]
            suffixes.add((found[2], int(found[3])))
        if slug.resembles(source, target):
            pairs.append((source, target))
        elif not _gave_way(task, row, source, unique_in):
            return None
    # A held entity may have been renamed since; one that still looks like its slug shows how the application spells.
    held = [
        (a, b)
        for a, b in _held_pairs(task, atom, also_sent=True)
        if slug.resembles(a, b) and not (_SUFFIX.fullmatch(b) and not a[-1].isdigit())
    ]
    style = task.spellings.fit("slug", [*pairs, *held], task.name) if pairs else None
    if style is None:
        return None
    spelled = call("slug", atom.expr, style)
    if suffixes:
        return (
            call("unique", spelled, unique_in, *min(suffixes))
            if task.mode != "read" or unique_in != task.name
            else None
        )
    chosen = atom.sent and tail(atom.name) == tail(task.name)
    return (
        spelled
        if task.mode not in ("create", "update") or chosen or _repeats(task)
        else call("unique", spelled, unique_in)
    )


def _slug_field(task: ValueTask) -> str:
    """The stored field in which a slug has to be free."""
    return "slug" if task.mode == "read" and task.type and "slug" in task.type.fields else task.name


def _gave_way(task: ValueTask, row: int, source: str, field: str) -> bool:
    """Whether the value begins with the title's slug, which another entity already had."""
    target, scope = task.targets[row], task.table.rows[row].scope
    starts = (target[: found.start()] for found in re.finditer(r"[-_]", target))
    taken = (start for start in starts if slug.resembles(source, start))
    return task.type is not None and any(scope.world.lookup(task.type.name, field, start) for start in taken)


def _repeats(task: ValueTask) -> bool:
    """Whether two entities were ever seen with one value of the field at one time."""
    type_ = task.type
    for entity in type_.entities[:300] if type_ else ():
        for value in entity.values(task.name)[-1:]:
            holders = task.history.holders(entity.type, task.name, value) if value else []
            if sum(each.died is None and each.values(task.name)[-1:] == [value] for each in holders[:20]) > 1:
                return True
    return False


def _held_pairs(task: ValueTask, atom: Atom, also_sent: bool = False) -> list[tuple[str, str]]:
    """With `also_sent`, a sent text is judged by the field that stores it."""
    held, stored = task.held, tail(atom.name)
    if held is None or (atom.sent and not (also_sent and stored != tail(task.name))):
        return []
    pairs = _text_pairs(held, held.rows, own(stored) if atom.sent else atom.expr)
    return [(a, b) for a, b in pairs if type(a) is type(b) is str and a and b]
