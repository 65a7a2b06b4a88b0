"""A value that is another value: as it is, or as another kind of JSON."""

import re
from collections.abc import Iterator

from envbuild.jsontypes import Json
from envbuild.learn.priors import values as bits
from envbuild.learn.priors.names import is_blank
from envbuild.learn.synthesis import cost
from envbuild.learn.synthesis.proposers.protocol import Proposals, Search
from envbuild.learn.synthesis.task import Proposal
from envbuild.learn.synthesis.values import Atom, ValueTask
from envbuild.rules.expressions import Array, Expr, call
from envbuild.rules.values import ABSENT, UNKNOWN

_AMOUNT = re.compile(r"-?\d+\.(\d+)")


def propose(task: ValueTask, search: Search) -> Proposals:
    sample = task.sample
    for atom in task.alike:
        if atom.optional and not task.source:
            continue  # proposed with its default
        column = task.table.column(atom.expr)
        row = next((row for row in task.targets if column[row] and task.targets[row]), sample)
        source, target = column[row], task.targets[row]
        rules: list[tuple[Expr, float]] = [(each, bits.STEP) for each in _conversions(task, atom, source, target)]
        places = _decimal_places(task, target) if atom.sent else 0
        rules += [(call("fixed", atom.expr, places), 0)] if places else []
        rules += [(atom.expr, bits.STEP * bool(places))] if source == target or source is UNKNOWN else []
        if atom.sent and task.mode == "update" and (type(target) is dict or ABSENT in task.values()):
            rules.append((call("patched", task.old, atom.expr), bits.STEP * _merges(task)))
        stamped = 2 * bits.STEP * (atom.clock and task.mode in ("create", "update"))  # more likely the clock again
        for rule, size in rules:
            yield Proposal(rule, size + stamped + cost.source(task, atom))


def _merges(task: ValueTask) -> int:
    """A sent object usually replaces the stored one, unless the call says that it is a merge patch."""
    media_type = task.table.rows[task.sample].exchange.transaction.request_body.media_type
    return -1 if "merge-patch" in media_type else 1


def _decimal_places(task: ValueTask, target: Json) -> int:
    """Prices are padded to their decimal places, whatever was sent. Versions such as `1.2` only look like them."""
    if type(target) is not str or not (found := _AMOUNT.fullmatch(target)):
        return 0
    held = [str(each) for each in (task.held or task).values() if each]
    places = {len(each[1]) if (each := _AMOUNT.fullmatch(value)) else 0 for value in held}
    return len(found[1]) if places == {len(found[1])} != {1} and any(each.endswith("0") for each in held) else 0


def _conversions(task: ValueTask, atom: Atom, source: Json, target: Json) -> Iterator[Expr]:
    if is_blank(source) and not task.source:
        return
    if type(target) is list and type(source) is not list and (atom.sent or [source] == target):
        yield from (call("split", atom.expr, mark) for mark in ", " if type(source) is str and mark in source)
        commas = type(source) is str and atom.sent and not re.search("[, ]", source)
        yield call("split", atom.expr, ",") if commas else Array((atom.expr,))
    elif type(target) is list and atom.sent and source != target and task.mode != "reply":
        yield from (call("sort", atom.expr, *key) for key in ([], *([each] for each in bits.SORT_KEYS)))
    elif type(source) is type(target) in (int, float):
        if source and source != target and task.mode == "read" and not task.steady:
            yield call("times", atom.expr, round(target / source, 3))
        elif type(target) is float and atom.sent and not task.fits(atom.expr, task.rows):
            yield call("decimal", atom.expr)
    elif (
        type(source) in (str, int, float)
        and type(source) is not type(target)
        and (atom.sent or str(source).removesuffix(".0") == str(target).removesuffix(".0"))
    ):
        name = {str: "text", float: "decimal", int: "number", bool: "flag"}.get(type(target))
        yield from [call(name, atom.expr)] if name and (atom.sent or name != "flag") else []
