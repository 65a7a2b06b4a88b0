"""Counts, sums and namesakes among the many entities that share a value. Each is None where it is left to the scan."""

from functools import partial

from envbuild.environments.engine.indexes.index import Definition, Indexed, index_of
from envbuild.environments.engine.indexes.tiers import ONE_ROW, Amounts, Entry
from envbuild.jsontypes import Json
from envbuild.rules.scope import Scope
from envbuild.rules.values import ABSENT, UNKNOWN, Ref, as_key, as_list

_INEXACT, _FLOATS, _SUM, _SIZE = (object() for _ in range(4))
_PLAIN = (str, int, bool, float, Ref, type(None), type(UNKNOWN))  # equal ones have one hash
# Floats that are whole multiples of a power of two add up alike in any order, while their sum fits the mantissa.
_SCALE, _EXACT = 2**16, 2**53


def count(world: Indexed, type_name: str, link: str, target: Ref, field: str, value: Json, scanned: int) -> Json:
    if type(value) not in _PLAIN:
        return None
    index = index_of(world, Definition(type_name, ("count", link, field), partial(_counted, link, field)), scanned)
    groups = [repr(target)]
    if index is None or index.total(groups, _INEXACT):
        return None
    if not field:
        return index.total(groups)
    return UNKNOWN if index.total(groups, UNKNOWN) else index.total(groups, value)


def _counted(link: str, field: str, scope: Scope) -> Entry | None:
    if not (groups := _targets(scope, link)) or not field:
        return Entry(groups) if groups else None
    value = _own(scope, field)
    if type(value) in (list, dict):
        return None
    return Entry(groups, ((value if type(value) in _PLAIN and value == value else _INEXACT, 1),))


def total(world: Indexed, type_name: str, link: str, target: Ref, field: str, scanned: int) -> Json:
    index = index_of(world, Definition(type_name, ("sum", link, field), partial(_added, link, field)), scanned)
    if index is None:
        return None
    unknown, inexact, floats, scaled, size = (
        index.total([repr(target)], label) for label in (UNKNOWN, _INEXACT, _FLOATS, _SUM, _SIZE)
    )
    if unknown or inexact or (floats and size >= _EXACT):
        return UNKNOWN if unknown else None
    return round(scaled / _SCALE, 9) if floats else scaled // _SCALE


def _added(link: str, field: str, scope: Scope) -> Entry | None:
    if not (groups := _targets(scope, link)):
        return None
    value = _own(scope, field)
    amounts: Amounts = ((UNKNOWN if value is UNKNOWN else _INEXACT, 1),)
    if type(value) in (int, bool) or (type(value) is float and (value * _SCALE).is_integer()):
        scaled = int(value * _SCALE)
        amounts = ((_SUM, scaled), (_SIZE, abs(scaled)), (_FLOATS, type(value) is float))
    return Entry(groups, amounts) if value or value is UNKNOWN else None


def namesakes(
    world: Indexed, type_name: str, field: str, key: str | Ref, computed: bool, also: dict[str, Json], scanned: int
) -> list[Ref] | None:
    """The one entity, or none, that a lookup finds and that has these texts and links too. Several have an order."""
    entry = partial(_named, field, computed, tuple(also))
    index = index_of(world, Definition(type_name, ("namesakes", field, *also), entry), scanned)
    return index.members(repr((key, *also.values())), most=1) if index else None


def _named(field: str, computed: bool, also: tuple[str, ...], scope: Scope) -> Entry | None:
    held = _own(scope, field)
    keys = [as_key(held)] if computed else dict.fromkeys(map(as_key, as_list(ABSENT if held is UNKNOWN else held)))
    others = [_own(scope, name) for name in also]
    if not all(type(each) in (str, Ref) for each in others):
        return None
    return Entry(tuple(repr((key, *others)) for key in keys), ONE_ROW)


def _targets(scope: Scope, link: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(repr(each) for each in as_list(_own(scope, link)) if type(each) is Ref))


def _own(scope: Scope, field: str) -> Json:
    assert scope.this
    return scope.world.get(scope.this, field)
