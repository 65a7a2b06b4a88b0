"""Lists, and lists of `{key, value}` read as maps."""

from envbuild import effort
from envbuild.jsontypes import Json
from envbuild.limits import MAX_JSON_VALUES
from envbuild.rules.functions.registry import function
from envbuild.rules.scope import Scope
from envbuild.rules.values import ABSENT, UNKNOWN, Ref, as_list


@function
def length(scope: Scope, value: Json) -> Json:
    """The number of items or characters."""
    return len(value) if value else 0


@function
def split(scope: Scope, value: Json, separator: str) -> Json:
    """The trimmed parts of a text; a list as it is."""
    return value if type(value) is list else [part.strip() for part in value.split(separator) if part.strip()]


@function
def sort(scope: Scope, items: Json, key: str = "") -> Json:
    """The items in ascending order, of `key` if one is given."""

    def order(item: Json) -> Json:
        if type(item) is Ref:
            return scope.world.get(item, key) if key else scope.world.rank(item)
        return item.get(key) if key else item

    return sorted(items, key=order) if items else items


@function
def reverse(scope: Scope, items: Json) -> Json:
    """The items, last first."""
    return as_list(items)[::-1]


@function
def distinct(scope: Scope, items: Json) -> Json:
    """The items, each only once."""
    return list({repr(item): item for item in as_list(items)}.values())


@function
def last(scope: Scope, items: Json) -> Json:
    """A list of the last item alone."""
    return as_list(items)[-1:]


@function
def first(scope: Scope, items: Json) -> Json:
    """The first item of a list."""
    return items[0] if items else UNKNOWN


@function
def only(scope: Scope, items: Json) -> Json:
    """The one item of a list."""
    return items[0] if len(items) == 1 else UNKNOWN


def _is_among(item: Json, items: list[Json]) -> bool:
    effort.step()
    return item in items


@function
def append(scope: Scope, items: Json, more: Json) -> Json:
    """The items, then those of `more` that were not among them."""
    held = as_list(items)
    return held + [item for item in as_list(more) if not _is_among(item, held)]


@function
def without(scope: Scope, items: Json, unwanted: Json, key: str = "") -> Json:
    """The items that are not unwanted, or whose `key` is not."""
    return [item for item in as_list(items) if not _is_among(item.get(key) if key else item, as_list(unwanted))]


@function
def put(scope: Scope, items: Json, key: str, entries: Json) -> Json:
    """The items, with each entry replacing the one of the same `key` or joining the end."""
    return list({item.get(key): item for item in [*as_list(items), *as_list(entries)]}.values())


@function
def entry(scope: Scope, items: Json, name: Json) -> Json:
    """What a map, or a list of `{key, value}`, holds under a name."""
    if type(items) is dict:
        return items.get(name, ABSENT)
    found = (item for item in as_list(items) if item.get("key", item.get("name")) == name)
    return next((item.get("value", item) for item in found), ABSENT)


@function
def transposed(scope: Scope, columns: Json) -> Json:
    """An object of lists of one length as a list of objects."""
    if any(type(each) is not list for each in columns.values()):
        return UNKNOWN
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


@function
def merge(scope: Scope, base: Json, changes: Json) -> Json:
    """An object, or each of a list of them, laid over `base`."""
    if type(changes) is list:
        if changes and len(base) * len(changes) > MAX_JSON_VALUES:
            raise effort.too_large()
        return [{**base, **each} for each in changes]
    return {**(base or {}), **changes}


@function
def patched(scope: Scope, value: Json, patch: Json) -> Json:
    """The value after a merge patch (RFC 7386): objects are merged member by member, and null removes one."""
    if type(patch) is not dict:
        return ABSENT if patch is None else patch
    held = value if type(value) is dict else {}
    merged = held | {name: patched(scope, held.get(name), change) for name, change in patch.items()}
    return {name: member for name, member in merged.items() if member is not ABSENT}


@function
def pick(scope: Scope, shown: Json, names: Json, *always: str) -> Json:
    """An object, or each of a list of them, with only the named and the further members; whole without names."""
    if not names:
        return shown
    if type(shown) is list:
        return [pick(scope, each, names, *always) for each in shown]
    effort.step()
    wanted = names.split(",") if type(names) is str else names
    if any("." in name or "*" in name for name in wanted):
        return UNKNOWN
    return {name: value for name, value in shown.items() if name in wanted or name in always} | {
        name: UNKNOWN for name in wanted if name not in shown
    }
