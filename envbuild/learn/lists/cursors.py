"""What a page's cursor is made of. Clients hand it back unread, so one that cannot be rebuilt is replaced."""

import base64
import binascii

from envbuild.environments.engine.queries import VALUE
from envbuild.environments.model import Listing
from envbuild.learn.lists.samples import Sample
from envbuild.learn.structure.history import LearnedType
from envbuild.rules.expressions import Concat, Const, Expr, call, own
from envbuild.rules.scope import Scope
from envbuild.rules.values import as_text

_OPAQUE = call("base64", Concat((Const("offset:"), VALUE)))


def fit_cursor(listing: Listing, type_: LearnedType, samples: list[Sample]) -> None:
    for name, parameter in listing.parameters.items():
        if parameter.role != "cursor":
            continue
        # A cursor that a first page gave stands for that page's length, or for its last row.
        given = [
            (as_text(later.terms[name]), first)
            for later in samples
            if name in later.terms
            for first in samples
            if name not in first.terms and first.rows and as_text(later.terms[name]) in str(first.exchange.data)
        ]
        candidates = [rule for cursor, first in given[:1] for rule in _candidates(cursor, len(first.rows), type_)]
        # A key turns up in pages that it does not end, so there one page that it ends is enough.
        keys = [call("text", own(key)) for key in type_.keys]
        fitting = (rule for rule in candidates if (any if rule in keys else all)(_gives(rule, *each) for each in given))
        parameter.rule = next(fitting, _OPAQUE)


def _gives(rule: Expr, cursor: str, page: Sample) -> bool:
    return as_text(rule.evaluate(Scope(page.scope.world, page.rows[-1], {"value": len(page.rows)}))) == cursor


def _candidates(cursor: str, count: int, type_: LearnedType) -> list[Expr]:
    plain: list[Expr] = [call("text", VALUE), *(call("text", own(name)) for name in type_.keys)]
    try:
        decoded = base64.b64decode(cursor, validate=True).decode()
    except (binascii.Error, ValueError):
        return plain
    wrapped = [call("base64", each) for each in plain]
    for shift in (0, -1):
        before, found, after = decoded.rpartition(str(count + shift))
        pieces = (Const(before), call("plus", VALUE, shift) if shift else VALUE, Const(after))
        wrapped += (
            [call("base64", Concat(tuple(each for each in pieces if each != Const(""))))]
            if found and (before or after)
            else []
        )
    return [*plain, *wrapped]
