"""One value written as another."""

import math
import re
from base64 import b64encode
from urllib.parse import parse_qsl, urlencode
from urllib.parse import quote as percent_encode
from uuid import UUID

from envbuild.decimals import LongDecimal, parse_decimal
from envbuild.jsontypes import Json
from envbuild.rules import clock
from envbuild.rules import slug as slugs
from envbuild.rules import text as texts
from envbuild.rules.functions.registry import function
from envbuild.rules.scope import Scope
from envbuild.rules.values import ABSENT, UNKNOWN, as_text, same

_FLAGS = {"true": True, "on": True, "yes": True, "1": True, "false": False, "off": False, "no": False, "0": False}
_MOST_PAGES = 100_000


def _known(result: Json) -> Json:
    return UNKNOWN if result is None else result


@function
def agreed(scope: Scope, rule: Json, *rivals: Json) -> Json:
    """The value on which rival rules agree; unknown where they differ."""
    for rival in rivals:
        if not same(rule, rival):
            return UNKNOWN
    return rule


@function
def slug(scope: Scope, title: Json, style: str = "") -> Json:
    """The title's slug; unknown where the style leaves its spelling open."""
    return title if title is None or title is ABSENT else _known(slugs.apply(title, style))


@function
def text(scope: Scope, value: Json, style: str = "") -> Json:
    """The value as text, put through the style's steps (trim, escape, wrap and so on)."""
    if value is None or value is ABSENT:
        return value
    if isinstance(value, list | dict):
        return UNKNOWN
    return _known(texts.apply(as_text(value), style)) if style else as_text(value)


@function
def after(scope: Scope, value: Json, prefix: str) -> Json:
    """What follows a prefix, such as an operator in `~word`; unknown without it."""
    return value[len(prefix) :] if value.startswith(prefix) else UNKNOWN


@function
def quote(scope: Scope, value: Json, kept: str = "") -> Json:
    """The value percent-encoded for a path segment, but for the `kept` marks."""
    return percent_encode(as_text(value), safe=kept) if type(value) in (str, int) else UNKNOWN


@function
def base64(scope: Scope, value: Json, padded: bool = True) -> Json:
    """The text in base64."""
    return b64encode(as_text(value).encode()).decode().rstrip("" if padded else "=")


@function
def digits(scope: Scope, value: Json) -> Json:
    """The first whole number in a text, as 3 is in the revision `3-9f2c`."""
    return int(found[0]) if (found := re.search("[0-9]{1,18}", value)) else UNKNOWN


@function
def uuid(scope: Scope, value: Json) -> Json:
    """A UUID in its usual form, whether or not it was written with dashes."""
    return value if value is None or value is ABSENT else str(UUID(value))


@function
def padded(scope: Scope, value: Json, width: int) -> Json:
    """The number as text, with zeros in front up to the width."""
    return as_text(value).zfill(min(width, 100))


@function
def with_query(scope: Scope, url: Json, name: str, value: Json, order: str = "kept") -> Json:
    """The address with one query parameter set, or removed for null; the parameters `kept` in order or `sorted`."""
    address, _, query = url.partition("?")
    pairs = [(key, held) for key, held in parse_qsl(query, keep_blank_values=True) if key != name or value is not None]
    if value is not None:
        pairs = [(key, as_text(value) if key == name else held) for key, held in pairs]
        pairs += [] if name in dict(pairs) else [(name, as_text(value))]
    return address + (f"?{urlencode(sorted(pairs) if order == 'sorted' else pairs)}" if pairs else "")


@function
def with_slash(scope: Scope, url: Json, wanted: bool) -> Json:
    """The address with a slash at the end of its path, or without one."""
    address, mark, query = url.partition("?")
    return address.rstrip("/") + "/" * wanted + mark + query


@function
def same_query(scope: Scope, changes: Json, order: str = "kept", blanks: bool = True) -> Json:
    """The call's own query as text, with each parameter of `changes` set, or removed for null; blanks may go."""
    merged = {**scope.names.get("query", {}), **changes}
    if any(type(each) is dict for each in merged.values()):
        return UNKNOWN
    pairs = [(name, each) for name, each in merged.items() if each is not None and (blanks or each != "")]
    return urlencode(sorted(pairs, key=lambda pair: pair[0]) if order == "sorted" else pairs, doseq=True)


@function
def page_numbers(scope: Scope, count: Json, shown: Json) -> Json:
    """A row for each page of a list: its number as `id`, and `which`, which is `this` or `other`."""
    if type(count) is not int or count > _MOST_PAGES:
        return UNKNOWN
    return [{"id": each, "which": "this" if each == shown else "other"} for each in range(1, count + 1)]


@function
def time(scope: Scope, value: Json, style: str) -> Json:
    """A time in another format or zone."""
    return value if value is None or value is ABSENT else _known(clock.apply(value, style))


@function
def ago(scope: Scope, value: Json, example: str) -> Json:
    """How long ago a time was, worded like the example."""
    parsed = clock.parse(value)
    return clock.render_ago(max(scope.world.now - parsed[0], 0), example) if parsed else UNKNOWN


@function
def number(scope: Scope, value: Json) -> Json:
    """The number that a text spells."""
    if type(value) is not str:
        return value
    try:
        return int(value)
    except ValueError:
        return parse_decimal(value) if math.isfinite(float(value)) else UNKNOWN


@function
def decimal(scope: Scope, value: Json) -> Json:
    """The number with a fraction: `2` becomes `2.0`."""
    amount = number(scope, value)
    return amount if amount is None or amount is ABSENT or type(amount) is LongDecimal else float(amount)


@function
def fixed(scope: Scope, value: Json, places: int) -> Json:
    """The number as text with so many decimal places: `4.5` becomes `"4.50"`. Unknown if it has more."""
    if value is None or value is ABSENT:
        return value
    found = re.fullmatch(r"(-?(?:0|[1-9]\d*))(?:\.(\d+))?", as_text(value), re.ASCII)
    fraction = (found[2] or "") if found else ""
    return f"{found[1]}.{fraction.ljust(places, '0')}" if found and len(fraction) <= places <= 30 else UNKNOWN


@function
def flag(scope: Scope, value: Json) -> Json:
    """The boolean that a form's `on`, `1` or `true` stands for."""
    return _FLAGS.get(as_text(value).lower(), UNKNOWN) if value else False


@function
def plus(scope: Scope, value: Json, amount: Json) -> Json:
    """The sum of two numbers."""
    return value + amount if {type(value), type(amount)} <= {int, float} else UNKNOWN


@function
def times(scope: Scope, value: Json, factor: Json) -> Json:
    """The product of two numbers, rounded if the first is whole."""
    if type(value) in (LongDecimal, str, list) or type(factor) in (str, list):  # Python would repeat a text or list.
        return UNKNOWN
    if type(value) is int and not math.isfinite(float(value) * factor):  # Whole numbers would grow without end.
        return UNKNOWN
    return round(value * factor) if type(value) is int else round(value * factor, 9) if value is not None else None
