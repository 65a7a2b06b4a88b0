"""A value that is another value: as it is, converted, looked up, or spelled another way."""

import re
from collections.abc import Iterator

from envbuild.environments.topics import words
from envbuild.jsontypes import Json
from envbuild.learn.entities.history import Kind
from envbuild.learn.fitting.table import Atom, Problem, Rows
from envbuild.learn.naming import is_blank, is_name_like, related, tail
from envbuild.rules import clock, slug, text
from envbuild.rules.expressions import Array, Const, Expr, agreed, call, own
from envbuild.rules.scope import Scope
from envbuild.rules.values import UNKNOWN, Marker, Ref, kind_of

_AMOUNT = re.compile(r"-?\d+\.(\d+)")
_SUFFIX = re.compile(r"(.+?)([-_])(\d{1,3})")


def copies_of(problem: Problem, rows: Rows, atom: Atom, *, spelled: bool = True) -> Expr | None:
    column = problem.table.column(atom.expr)
    known = [row for row in rows if column[row] is not UNKNOWN]
    if not known or not problem.is_decisive(tuple(known), rows):
        return None
    sample = next((row for row in known if not is_blank(problem.targets[row])), known[0])
    source, target = column[sample], problem.targets[sample]
    if atom.sent and (amount := _as_an_amount(problem, atom, target)) and problem.fits(amount, rows):
        return amount
    if source == target and problem.fits(atom.expr, rows):
        return _sluglike(problem, rows, atom) or _in_their_order(problem, rows, atom.expr)
    if not (atom.sent or spelled or isinstance(source, Ref)):
        return None
    for candidate in _conversions(problem, atom, source, target):
        if problem.fits(candidate, rows):
            return _in_their_order(problem, rows, candidate)
        if type(target) is list and (ordered := _in_their_order(problem, rows, candidate)):
            return ordered
    return _respelled(problem, rows, atom, source, target) if spelled else None


def _as_an_amount(problem: Problem, atom: Atom, target: Json) -> Expr | None:
    """Prices are padded to their decimal places, whatever was sent. Versions such as `1.2` only look like them."""
    if type(target) is not str or not (found := _AMOUNT.fullmatch(target)):
        return None
    held = [each for each in (problem.held or problem).targets.values() if each]
    places = {len(each[1]) if (each := _AMOUNT.fullmatch(str(value))) else 0 for value in held}
    padded = len(found[1]) > 1 and any(str(value).endswith("0") for value in held)
    return call("fixed", atom.expr, len(found[1])) if padded and places == {len(found[1])} else None


def _conversions(problem: Problem, atom: Atom, source: Json, target: Json) -> Iterator[Expr]:
    link = problem.trait.link
    if link and atom.sent:
        keys = [atom.expr]
        if problem.trait.many and type(source) is not list:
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
        and problem.mode == "read"
        and related(atom.name, problem.name)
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
        and (type(source) is str or related(atom.name, problem.name))
    ):
        yield call("flag", atom.expr)


def _lookup_fields(kind: Kind) -> list[str]:
    return list(
        dict.fromkeys(
            [
                *kind.keys,
                *kind.ids,
                *filter(is_name_like, kind.traits),
                *(each for each in ("url", "href") if each in kind.traits),
            ]
        )
    )


def _in_their_order(problem: Problem, rows: Rows, expr: Expr) -> Expr | None:
    """A list may be kept as it was sent, or sorted. The lists that the type holds say which."""
    kind, link = problem.kind, problem.trait.link
    as_sent = problem.fits(expr, rows)
    if (
        problem.mode not in ("create", "update")
        or not kind
        or not any(type(value) is list for value in problem.values(rows))
    ):
        return expr if as_sent else None
    if as_sent and not link:
        return expr
    keys = ["", *([name for name in link.traits if name in ("name", "title")] if link else ["key", "name"])]
    support = {key: count for key in keys if (count := _sorted_lists(problem, kind, problem.name, key))}
    if len(support) > 1:  # The type's other lists of links are likely kept in the same way.
        others = [name for name, _ in kind.links() if kind.traits[name].many]
        support = {
            key: count
            for key, count in support.items()
            if all(_sorted_lists(problem, kind, name, key) is not None for name in others)
        } or support
    rivals: list[Expr] = [
        ordered for key in support if problem.fits(ordered := call("sort", expr, *filter(None, [key])), rows)
    ]
    if as_sent and (not rivals or max(support.values()) < 4):
        rivals.insert(0, expr)
    return agreed(rivals) if rivals else None


def _sorted_lists(problem: Problem, kind: Kind, name: str, key: str) -> int | None:
    """How many held lists are sorted by the key; None if one is not."""
    if (name, key) in problem.sorted_lists:
        return problem.sorted_lists[name, key]
    readings = [
        (line[0][-1], value)
        for entity in kind.entities[:200]
        if (line := entity.lines.get(name)) and type(value := line[1][-1]) is list and len(value) > 1
    ]
    results = [
        (call("sort", Const(value), key).evaluate(Scope(problem.history.at(t), None, {})), value)
        for t, value in readings
    ]
    known = [got == value for got, value in results if got is not UNKNOWN]
    return problem.sorted_lists.setdefault((name, key), len(known) if all(known) else None)


def _text_pairs(problem: Problem, rows: Rows, source: Expr) -> list[tuple[Json, Json]]:
    column = problem.table.column(source)
    return [
        (column[row], problem.targets[row])
        for row in rows
        if not isinstance(column[row], Marker) and column[row] is not None
    ]


def _sluglike(problem: Problem, rows: Rows, atom: Atom) -> Expr | None:
    """A slug that equals its title so far may still be a slug of it."""
    if (
        tail(problem.name) == "slug"
        and tail(atom.name) in ("name", "title")
        and kind_of(problem.targets[rows[0]]) == "string"
    ):
        return slug_of(problem, rows, atom)
    return None


def _respelled(problem: Problem, rows: Rows, atom: Atom, source: Json, target: Json) -> Expr | None:
    if type(source) not in (str, int, float) or type(target) not in (str, int, float) or not source or not target:
        return None
    if (
        (problem.trait.clock or problem.mode == "reply")
        and (atom.clock or atom.sent)
        and clock.resembles(source, target)
    ):
        style = clock.fit([(a, b) for a, b in _text_pairs(problem, rows, atom.expr) if a and b][:40])
        if style is not None and problem.fits(converted := call("time", atom.expr, style), rows):
            return converted
    if type(source) is not str or type(target) is not str or atom.clock or problem.trait.clock:
        return None
    # Addresses are composed, not spelled; and a value that never varied is no transform of one that did.
    steady = (
        len({*map(repr, problem.values(rows))})
        == 1
        < len({repr(each) for each, _ in _text_pairs(problem, rows, atom.expr)})
    )
    if not atom.sent and (steady or source.startswith(("http://", "https://", "/"))):
        return None
    if (spelled := slug_of(problem, rows, atom)) and (
        " " in source or tail(problem.name) == "slug" or not text.resembles(source, target)
    ):
        return spelled
    pairs = _text_pairs(problem, rows, atom.expr)
    if all(type(a) is type(b) is str and (a == b or text.resembles(a, b)) for a, b in pairs):
        held = [(a, b) for a, b in _held_pairs(problem, atom) if text.resembles(a, b)]
        for evidence in ([*pairs, *held], pairs) if held else (pairs,):
            style = problem.spellings.fit("text", evidence, problem.name)
            if style is not None and problem.fits(converted := call("text", atom.expr, style), rows):
                return converted
    return spelled


def _outlived(problem: Problem, row: int, atom: Atom) -> bool:
    """A slug that stayed as it was while its title grew was kept, not cut to length."""
    if problem.mode != "update" or problem.table.column(own(problem.name, "old"))[row] != problem.targets[row]:
        return False
    return len(words(problem.table.column(atom.expr)[row].lower())) > len(words(problem.targets[row]))


def slug_of(problem: Problem, rows: Rows, atom: Atom) -> Expr | None:
    column, unique_in = problem.table.column(atom.expr), _slug_field(problem)
    pairs, suffixes = [], set()
    for row in rows:
        source, target = column[row], problem.targets[row]
        if isinstance(source, Marker) or source is None:
            continue
        if type(source) is not str or type(target) is not str:
            return None
        if _outlived(problem, row, atom):
            return None
        found = _SUFFIX.fullmatch(target)
        if found and not source.rstrip().endswith(found[3]) and slug.resembles(source, found[1]):
            target = found[1]
            suffixes.add((found[2], int(found[3])))
        if slug.resembles(source, target):
            pairs.append((source, target))
        elif not _gave_way(problem, row, source, unique_in):
            return None
    # A held entity may have been renamed since; one that still looks like its slug shows how the application spells.
    held = [
        (a, b)
        for a, b in _held_pairs(problem, atom, also_sent=True)
        if slug.resembles(a, b) and not (_SUFFIX.fullmatch(b) and not a[-1].isdigit())
    ]
    style = problem.spellings.fit("slug", [*pairs, *held], problem.name) if pairs else None
    if style is None:
        return None
    spelled = call("slug", atom.expr, style)
    if suffixes:
        return (
            call("unique", spelled, unique_in, *min(suffixes))
            if problem.mode != "read" or unique_in != problem.name
            else None
        )
    chosen = atom.sent and tail(atom.name) == tail(problem.name)
    return (
        spelled
        if problem.mode not in ("create", "update") or chosen or _repeats(problem)
        else call("unique", spelled, unique_in)
    )


def _slug_field(problem: Problem) -> str:
    """The stored field in which a slug has to be free."""
    return "slug" if problem.mode == "read" and problem.kind and "slug" in problem.kind.traits else problem.name


def _gave_way(problem: Problem, row: int, source: str, field: str) -> bool:
    """Whether the value begins with the title's slug, which another entity already had."""
    target, scope = problem.targets[row], problem.table.rows[row].scope
    starts = (target[: found.start()] for found in re.finditer(r"[-_]", target))
    taken = (start for start in starts if slug.resembles(source, start))
    return problem.kind is not None and any(scope.world.lookup(problem.kind.name, field, start) for start in taken)


def _repeats(problem: Problem) -> bool:
    """Whether two entities were ever seen with one value of the field at one time."""
    kind = problem.kind
    for entity in kind.entities[:300] if kind else ():
        for value in entity.values(problem.name)[-1:]:
            holders = problem.history.holders(entity.kind, problem.name, value) if value else []
            if sum(each.died is None and each.values(problem.name)[-1:] == [value] for each in holders[:20]) > 1:
                return True
    return False


def _held_pairs(problem: Problem, atom: Atom, also_sent: bool = False) -> list[tuple[str, str]]:
    """With `also_sent`, a sent text is judged by the field that stores it."""
    held, stored = problem.held, tail(atom.name)
    if held is None or (atom.sent and not (also_sent and stored != tail(problem.name))):
        return []
    pairs = _text_pairs(held, held.rows, own(stored) if atom.sent else atom.expr)
    return [(a, b) for a, b in pairs if type(a) is type(b) is str and a and b]
