"""Find the place that a cursor stands for, without making the cursor of every row."""

import re
from base64 import urlsafe_b64decode
from collections.abc import Callable, Iterator
from contextlib import suppress

from envbuild.environments.engine.indexes.index import FEW, Definition, index_of
from envbuild.environments.engine.indexes.tiers import Entry, UnindexableError
from envbuild.environments.engine.queries import VALUE
from envbuild.environments.engine.world import StateWorld
from envbuild.environments.model import Parameter
from envbuild.jsontypes import Json
from envbuild.rules.expressions import Call, Concat, Const, Expr
from envbuild.rules.scope import Scope
from envbuild.rules.values import UNKNOWN, Ref, as_text


def cursor_place(
    world: StateWorld,
    type_name: str,
    cursor: Parameter,
    sent: str,
    size: Json,
    total: int,
    place_of: Callable[[Ref], int | None],
) -> int:
    """How many rows lie before the page; -1 if no row gives that cursor. Raises `UnindexableError`."""
    rule, page = cursor.rule, {"size": size or UNKNOWN}
    if rule is None:
        raise UnindexableError
    roots = {path.root for path in rule.paths()}

    def gives(row: Ref | None, place: int) -> bool:
        return as_text(rule.evaluate(Scope(world, row, {"value": place, "page": page}))) == sent

    if "value" in roots:
        shift = None if "this" in roots or sent == as_text(UNKNOWN) else _shift(rule)
        places = () if shift is None else (number - shift for number in _numbers_in(sent))
        if (place := next((each for each in places if 0 < each <= total and gives(None, each)), None)) is None:
            raise UnindexableError
        return place

    def entry(scope: Scope) -> Entry:
        scope.names["page"] = page
        return Entry((repr(as_text(rule.evaluate(scope))),))

    index = index_of(world, Definition(type_name, ("cursor", repr(rule), "page" in roots and size), entry), total)
    if index is None or (rows := index.members(repr(sent), FEW)) is None:
        raise UnindexableError
    found = [place + (not cursor.ahead) for place in map(place_of, rows) if place is not None]
    found += [total] if cursor.ahead and gives(None, total) else []
    return min(filter(None, found), default=-1)


def _shift(rule: Expr) -> int | None:
    """For a rule that writes the place out once, so that no two have one cursor: what it adds to the place."""
    match rule:
        case Call("plus", (inner, Const(int(amount)))) if inner == VALUE:
            return amount
        case Call("text", (inner,)) | Call("base64", (inner,) | (inner, Const())):
            return _shift(inner)
        case Concat(pieces):
            varying = [each for each in pieces if not isinstance(each, Const) and getattr(each, "root", "") != "page"]
            return _shift(varying[0]) if len(varying) == 1 else None
    return 0 if rule == VALUE else None


def _numbers_in(cursor: str) -> Iterator[int]:
    texts = [cursor]
    with suppress(ValueError):
        texts.append(urlsafe_b64decode(cursor + "===").decode(errors="replace"))
    return map(int, re.findall(r"[0-9]{1,12}", " ".join(texts))[:FEW])
