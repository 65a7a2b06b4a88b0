"""Answer a list: filter, then order, then page."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

from envbuild.environments.engine.clauses import Test, clauses, comparison, operator_named, prefixed_clauses
from envbuild.environments.engine.messages import Refusal
from envbuild.environments.engine.ordering import Order, SortKey, arrangements, parse_order
from envbuild.environments.engine.queries import field_named, is_descending, sort_words, value_named
from envbuild.environments.model import Listing, Parameter
from envbuild.jsontypes import Json, JsonObject
from envbuild.rules import patterns
from envbuild.rules.expressions import Call, Expr, Path, own
from envbuild.rules.functions.entities import strays
from envbuild.rules.scope import Scope, World
from envbuild.rules.syntax import to_text
from envbuild.rules.values import UNKNOWN, Ref, as_list, as_text

ANY_FIELD = Path("this", ("*",))
_LONGEST_NAME = 1000  # A field before an operator takes quadratic time to match.
OUTGROWN = "the list is longer than any recorded, and may be cut into pages"


@dataclass(slots=True)
class Plan:
    """What a call asks of a list."""

    filters: list[Test] = field(default_factory=list)
    orders: list[Order] = field(default_factory=list)
    size: int | None = None
    number: int | None = None
    offset: int = 0
    cursor: Json = None
    matching: Json = UNKNOWN  # the rows of all its pages
    following: Ref | None = None  # the row after the page, once the page is cut

    def region(self, world: World, links: dict[str, str]) -> tuple[dict[str, Ref], list[str]]:
        """The filters as a region of completeness. One that asks for one linked entity is that link."""
        linked, terms = {}, []
        for rule, value in self.filters:
            path = rule.paths()[0]
            link, keys = path.parts[0] if path.parts else "", as_list(value)
            if link in links and len(keys) == 1 and is_equality(rule):
                fields = [".".join(path.parts[1:])] if path.parts[1:] else world.keys(links[link])
                if len(found := [ref for name in fields for ref in world.lookup(links[link], name, keys[0])]) == 1:
                    linked[link] = found[0]
                    continue
            terms.append(filter_term(rule, value))
        return linked, terms


def is_equality(rule: Expr) -> bool:
    return all(
        isinstance(node, Path) or (isinstance(node, Call) and node.name in ("matches", "matches_all", "agreed"))
        for node in rule.walk()
    )


def items_of(value: Json) -> list[Json]:
    return [*value.split(",")] if type(value) is str else as_list(value)


def filter_term(rule: Expr, value: Json) -> str:
    return f"{_rule_text(rule)}={','.join(map(as_text, as_list(value)))}"


_rule_text = lru_cache(maxsize=1024)(to_text)


def parameter_for(name: str, parameters: Mapping[str, Parameter], fields: Collection[str]) -> Parameter | None:
    """The parameter of that name, or else what the first fitting pattern makes of it."""
    if name in parameters:
        return parameters[name]
    for pattern, parameter in parameters.items():
        found = _name_pattern(pattern).fullmatch(name) if "*" in pattern and len(name) <= _LONGEST_NAME else None
        if not found or not (named := field_named(found["field"], fields)):
            continue
        if "?" not in pattern:
            rule = parameter.rule and parameter.rule.replaced(ANY_FIELD, own(named))
            return parameter.model_copy(update={"rule": rule})
        if operator := operator_named(found["operator"]):
            return parameter.model_copy(update={"rule": comparison(own(named), operator)})
    return None


@lru_cache(maxsize=1024)
def _name_pattern(pattern: str) -> re.Pattern[str]:
    escaped = re.escape(pattern).replace(r"\*", r"(?P<field>\w+)", 1)
    return re.compile(escaped.replace(r"\?", "(?P<operator>[A-Za-z]+)", 1))


def _asked(
    parameters: Mapping[str, Parameter], terms: JsonObject, fields: Collection[str]
) -> list[tuple[str, Parameter, Json]]:
    """Each parameter that is in force, with its sent or its default value."""
    defaults = {name: each.default for name, each in parameters.items() if each.default is not None}
    asked = []
    for name, value in (defaults | terms).items():
        parameter = parameter_for(name, parameters, fields)
        if parameter is None:
            raise Refusal(f"the effect of {name} is not known", f"this list with {name}, and without it")
        if name in terms and not _answers(parameter, value):
            raise Refusal(f"the effect of this value of {name} is not known", "this list with that value")
        asked.append((name, parameter, value))
    return asked


def _answers(parameter: Parameter, value: Json) -> bool:
    text = as_text(value)
    if parameter.only is not None and text not in map(as_text, parameter.only):
        return False
    items = as_list(value) if parameter.form and text not in parameter.values else ()
    fitting = all(patterns.fullmatch(parameter.form or "", as_text(item), re.DOTALL) for item in items)
    return fitting and text not in map(as_text, parameter.never)


def plan_filters(parameters: Mapping[str, Parameter], terms: JsonObject, fields: Collection[str]) -> list[Test]:
    tests: list[Test] = []
    overridable: list[Test] = []
    spoken_of: list[Expr] = []
    for name, parameter, value in _asked(parameters, terms, fields):
        if parameter.role == "filter" and parameter.rule and name not in terms:
            (overridable if parameter.overridable else tests).append((parameter.rule, value))
        elif parameter.role == "filter" and parameter.rule:
            meant = parameter.values.get(as_text(value), value)
            tests += [] if meant is None else [(parameter.rule, meant)]
            spoken_of.append(parameter.rule)
        elif parameter.role == "query":
            subject, dialect = parameter.rule, parameter.values
            written = prefixed_clauses(subject, value, dialect) if subject else clauses(value, fields, dialect)
            if written is None:
                raise Refusal(f"{name} uses a field or an operator that is not known", "this list with that query")
            tests += written
            spoken_of += [rule for rule, _ in written]
    return [test for test in overridable if not any(_tested(test[0]) & _tested(each) for each in spoken_of)] + tests


def _tested(rule: Expr) -> set[str]:
    return {path.parts[0] for path in rule.paths() if path.root == "this" and path.parts}


def make_plan(listing: Listing, terms: JsonObject, fields: Collection[str]) -> Plan:
    plan = Plan(plan_filters(listing.parameters, terms, fields), size=listing.size)
    if lacking := [name for name, each in listing.parameters.items() if each.required and name not in terms]:
        raise Refusal(f"every recorded call sent {lacking[0]}", f"this list without {lacking[0]}")
    asked: dict[str, tuple[str, Json]] = {}
    order = listing.order
    for name, parameter, value in _asked(listing.parameters, terms, fields):
        if parameter.role == "sort" and "sort" in asked:
            raise Refusal("the call asks for two orders", "this list in that order")
        asked[parameter.role] = (name, value)
        order = order if parameter.order is None or name not in terms else parameter.order
    plan.orders = [parse_order(text) for text in order]
    _plan_order(plan, listing, asked, terms, fields)
    plan_page(plan, listing, asked)
    return plan


def _plan_order(
    plan: Plan, listing: Listing, asked: dict[str, tuple[str, Json]], terms: JsonObject, fields: Collection[str]
) -> None:
    way_name, way = asked.get("direction", ("", "asc"))
    descending = is_descending(listing.parameters[way_name].values.get(as_text(way), way) if way_name else way)
    if descending is None:
        raise Refusal(f"this value of {way_name} is not known", "this list with that value")
    if "sort" not in asked:
        if way_name in terms:
            plan.orders = [
                tuple(key.turned(order[0].descending != descending) for key in order) for order in plan.orders
            ]
        return
    name, value = asked["sort"]
    meanings = listing.parameters[name].values if name in listing.parameters else {}
    plan.orders = [()]
    for word, stated in sort_words(value, name):
        rivals = [parse_order(text) for text in meanings.get(word.lower(), ())]
        if not rivals and value_named(word, fields):
            rivals = [(SortKey(word),), (SortKey(word, blanks_high=True),)]
        if not rivals:
            raise Refusal(f"the order that {name} asks for is not known", "this list in that order")
        turn = descending if stated is None else stated
        plan.orders = [(*order, *(key.turned(turn) for key in more)) for order in plan.orders for more in rivals][:8]


def plan_page(plan: Plan, listing: Listing, asked: dict[str, tuple[str, Json]]) -> None:
    def whole(role: str, least: int) -> int:
        name, value = asked[role]
        if not re.fullmatch(r"[0-9]{1,9}", as_text(value)) or int(value) < least:
            raise Refusal(f"the effect of this value of {name} is not known", "this list with that value")
        return int(value)

    if "size" in asked:
        name, value = asked["size"]
        words = listing.parameters[name].values
        plan.size = words[as_text(value)] if as_text(value) in words else whole("size", 1)
        plan.size = min(plan.size, listing.largest) if plan.size and listing.largest else plan.size
    if "offset" in asked:
        plan.offset = whole("offset", 0)
    if "page" in asked:
        plan.number = whole("page", listing.first_page)
        # If the size is not known, a list that surely fits on the first page still leaves the later ones empty.
        step = plan.size or (listing.longest if listing.beyond else None)
        if plan.size is None and step is None and plan.number > listing.first_page:
            raise Refusal("the size of a page is not known", "this list when it is longer than one page")
        plan.offset += (plan.number - listing.first_page) * (step or 0)
    plan.cursor = asked.get("cursor", ("", None))[1]


def passes(scope: Scope, row: Ref, filters: Sequence[Test]) -> Json:
    """True, False or unknown."""
    verdict: Json = True
    about = scope.about(row)
    for rule, value in filters:
        scope.names["value"] = value
        result = rule.evaluate(about)
        if result is UNKNOWN:
            verdict = UNKNOWN
        elif not result:
            return False
    return verdict


def matching_rows(scope: Scope, type_name: str, links: dict[str, Ref], plan: Plan) -> tuple[list[Ref], set[Ref]]:
    """The rows that may pass the filters, and those among them of which that is not known."""
    world = scope.world
    rows = world.lookup(type_name, *next(iter(links.items()))) if links else world.members(type_name)
    for link, target in list(links.items())[1:]:
        rows = [row for row in rows if target in as_list(world.get(row, link))]
    astray = [row for link in links for row in strays(world, type_name, link)]
    if not (plan.filters or astray):
        return list(rows), set()
    verdicts = {row: passes(scope, row, plan.filters) for row in (*rows, *astray)}
    verdicts |= {row: UNKNOWN for row in astray if verdicts[row] is not False}
    possible = [row for row, verdict in verdicts.items() if verdict is not False]
    return possible, {row for row in possible if verdicts[row] is UNKNOWN}


class Window(NamedTuple):
    """What one of the rival orders makes of a page."""

    rows: list[Ref]  # with the row after the page, if there is one
    doubt: int | None  # the place in the whole list of the first row that may not belong in it


def page_of(scope: Scope, listing: Listing, plan: Plan, rows: list[Ref], doubtful: Collection[Ref] = ()) -> list[Ref]:
    """The rows of the page that was asked for. A cursor becomes `plan.offset`."""
    require_not_outgrown(listing, plan, len(rows))
    rivals = arrangements(scope, rows, plan.orders, listing.ties, listing.collations) if len(rows) > 1 else [rows]
    if not rivals:
        raise unordered()
    if plan.cursor is not None:
        sides = enumerate(zip_longest(rivals[0], rivals[0][1:]), 1)
        cursors = (cursor_after(scope, listing, plan, at, *pair) for at, pair in sides)
        plan.offset = next((at for at, cursor in enumerate(cursors, 1) if as_text(cursor) == as_text(plan.cursor)), -1)
        if plan.offset < 0:
            raise strange_cursor()
    stop = None if plan.size is None else plan.offset + plan.size + 1
    windows = []
    for rival in rivals:
        doubt = next((at for at, row in enumerate(rival) if row in doubtful), None) if doubtful else None
        windows.append(Window(rival[plan.offset : stop], doubt))
    return agreed_page(plan, rows[0].type if rows else "", windows)


def require_not_outgrown(listing: Listing, plan: Plan, total: int) -> None:
    skipped = plan.offset if plan.number is None else 0
    if plan.size is None and listing.longest is not None and total - skipped > listing.longest:
        raise Refusal(OUTGROWN, "a longer list")


def unordered() -> Refusal:
    return Refusal("the order of the list is not known", "this list after a create and after an update")


def strange_cursor() -> Refusal:
    return Refusal("the cursor is not one that this list gave", "")


def agreed_page(plan: Plan, type_name: str, windows: list[Window]) -> list[Ref]:
    first, size = windows[0].rows, plan.size
    shown = first[:size]
    if any(each.rows[:size] != shown for each in windows[1:]):
        raise Refusal("the orders that fit the recordings differ here", "this list after a create and after an update")
    doubts = [each.doubt - plan.offset for each in windows if each.doubt is not None]
    if doubts and (size is None or min(doubts) < size):
        raise Refusal(f"whether a {type_name} passes the filter is not known", "this list with that filter")
    settled = len(first) > len(shown) and size not in doubts and all(each.rows[-1] == first[-1] for each in windows)
    plan.following = first[-1] if settled else None
    return shown


def cursor_parameter(listing: Listing) -> Parameter | None:
    return next((each for each in listing.parameters.values() if each.role == "cursor"), None)


def cursor_after(scope: Scope, listing: Listing, plan: Plan, position: int, last: Ref, following: Ref | None) -> Json:
    cursor = cursor_parameter(listing)
    if cursor is None or cursor.rule is None:
        return UNKNOWN
    names = {"value": position, "page": {"size": plan.size or UNKNOWN}}
    return cursor.rule.evaluate(Scope(scope.world, following if cursor.ahead else last, names))


def page_facts(scope: Scope, listing: Listing, plan: Plan, total: Json, rows: list[Ref]) -> JsonObject:
    """What `page` holds for a list's reply."""
    size, end = plan.size, plan.offset + len(rows)
    number = listing.first_page + (plan.offset // size if size else 0)
    more = end < total if total is not UNKNOWN else True if plan.following else UNKNOWN
    pages = UNKNOWN if total is UNKNOWN else -(-total // size) if size else min(total, 1)
    sides = zip(rows, [*rows[1:], plan.following], strict=False)
    paged = any(each.role == "cursor" for each in listing.parameters.values())
    cursors = [cursor_after(scope, listing, plan, at, *pair) for at, pair in enumerate(sides, plan.offset + 1) if paged]
    return {
        "rows": rows,
        "matching": plan.matching,
        "total": total,
        "size": UNKNOWN if size is None else size,
        "number": number,
        "count": pages,
        "offset": plan.offset,
        "end": end,
        "more": more,
        "next": number + 1,
        "previous": number - 1,
        "previous_offset": max(plan.offset - (size or plan.offset), 0),
        "cursor": cursors[-1] if cursors else UNKNOWN if rows else None,
        "cursors": cursors if cursors or not rows else UNKNOWN,
    }
