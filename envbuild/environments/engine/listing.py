"""Answer a list: filter, then order, then page."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from envbuild.environments.engine.messages import Refusal
from envbuild.environments.engine.ordering import Order, SortKey, arrangements, parse_order
from envbuild.environments.engine.queries import clauses, field_named, is_descending, sort_words, value_named
from envbuild.environments.model import Listing, Parameter
from envbuild.jsontypes import Json, JsonObject
from envbuild.rules.expressions import Call, Expr, Path, own
from envbuild.rules.scope import Scope, World
from envbuild.rules.syntax import to_text
from envbuild.rules.values import UNKNOWN, Ref, as_list, as_text

ANY_FIELD = Path("this", ("*",))


@dataclass(slots=True)
class Plan:
    """What a call asks of a list."""

    filters: list[tuple[Expr, Json]] = field(default_factory=list)
    orders: list[Order] = field(default_factory=list)
    size: int | None = None
    number: int | None = None
    offset: int = 0
    cursor: Json = None

    def region(self, world: World, links: dict[str, str]) -> tuple[dict[str, Ref], list[str]]:
        """The filters as a region of completeness. One that asks for one linked entity is that link."""
        linked, terms = {}, []
        for rule, value in self.filters:
            path = rule.paths()[0]
            link, keys = path.parts[0] if path.parts else "", as_list(value)
            if link in links and len(keys) == 1 and _is_equality(rule):
                fields = [".".join(path.parts[1:])] if path.parts[1:] else world.keys(links[link])
                if len(found := [ref for name in fields for ref in world.lookup(links[link], name, keys[0])]) == 1:
                    linked[link] = found[0]
                    continue
            terms.append(filter_term(rule, value))
        return linked, terms


def _is_equality(rule: Expr) -> bool:
    return all(
        isinstance(node, Path) or (isinstance(node, Call) and node.name in ("matches", "matches_all", "agreed"))
        for node in rule.walk()
    )


def filter_term(rule: Expr, value: Json) -> str:
    return f"{_rule_text(rule)}={','.join(map(as_text, as_list(value)))}"


_rule_text = lru_cache(maxsize=1024)(to_text)


def parameter_for(name: str, listing: Listing, fields: Collection[str]) -> Parameter | None:
    if name in listing.parameters:
        return listing.parameters[name]
    for pattern, parameter in listing.parameters.items():
        found = re.fullmatch(re.escape(pattern).replace(r"\*", r"(\w+)", 1), name) if "*" in pattern else None
        if found and (named := field_named(found[1], fields)):
            return parameter.model_copy(
                update={"rule": parameter.rule and parameter.rule.replaced(ANY_FIELD, own(named))}
            )
    return None


def make_plan(listing: Listing, terms: JsonObject, fields: Collection[str]) -> Plan:
    plan = Plan(size=listing.size)
    asked: dict[str, tuple[str, Json]] = {}
    defaults = {name: each.default for name, each in listing.parameters.items() if each.default is not None}
    for name, value in (defaults | terms).items():
        parameter = parameter_for(name, listing, fields)
        if parameter is None:
            raise Refusal(f"the effect of {name} is not known", f"this list with {name}, and without it")
        if name in terms and parameter.only is not None and as_text(value) not in map(as_text, parameter.only):
            raise Refusal(f"the effect of this value of {name} is not known", "this list with that value")
        if parameter.role == "filter" and parameter.rule:
            meant = parameter.values.get(as_text(value), value) if name in terms else value
            plan.filters += [] if meant is None else [(parameter.rule, meant)]
        elif parameter.role == "query":
            if (tests := clauses(value, fields)) is None:
                raise Refusal(f"{name} uses a field or an operator that is not known", "this list with that query")
            plan.filters += tests
        elif parameter.role == "sort" and "sort" in asked:
            raise Refusal("the call asks for two orders", "this list in that order")
        else:
            asked[parameter.role] = (name, value)
    _plan_order(plan, listing, asked, terms, fields)
    _plan_page(plan, listing, asked)
    return plan


def _plan_order(
    plan: Plan, listing: Listing, asked: dict[str, tuple[str, Json]], terms: JsonObject, fields: Collection[str]
) -> None:
    way_name, way = asked.get("direction", ("", "asc"))
    descending = is_descending(listing.parameters[way_name].values.get(as_text(way), way) if way_name else way)
    if descending is None:
        raise Refusal(f"this value of {way_name} is not known", "this list with that value")
    if "sort" not in asked:
        plan.orders = [parse_order(text) for text in listing.order]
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


def _plan_page(plan: Plan, listing: Listing, asked: dict[str, tuple[str, Json]]) -> None:
    def whole(role: str, least: int) -> int:
        name, value = asked[role]
        if not re.fullmatch(r"[0-9]{1,9}", as_text(value)) or int(value) < least:
            raise Refusal(f"the effect of this value of {name} is not known", "this list with that value")
        return int(value)

    if "size" in asked:
        plan.size = (
            None if as_text(asked["size"][1]) in listing.parameters[asked["size"][0]].values else whole("size", 1)
        )
    if "offset" in asked:
        plan.offset = whole("offset", 0)
    if "page" in asked:
        plan.number = whole("page", listing.first_page)
        if plan.size is None and plan.number > listing.first_page:
            raise Refusal("the size of a page is not known", "this list when it is longer than one page")
        plan.offset += (plan.number - listing.first_page) * (plan.size or 0)
    plan.cursor = asked.get("cursor", ("", None))[1]


def passes(scope: Scope, row: Ref, filters: Sequence[tuple[Expr, Json]]) -> Json:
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


def matching_rows(scope: Scope, type_name: str, links: dict[str, Ref], plan: Plan) -> list[Ref]:
    world = scope.world
    rows = world.lookup(type_name, *next(iter(links.items()))) if links else world.members(type_name)
    for link, target in list(links.items())[1:]:
        rows = [row for row in rows if target in as_list(world.get(row, link))]
    if not plan.filters:
        return list(rows)
    verdicts = [passes(scope, row, plan.filters) for row in rows]
    if UNKNOWN in verdicts:
        raise Refusal(f"whether a {type_name} passes the filter is not known", "this list with that filter")
    return [row for row, verdict in zip(rows, verdicts, strict=True) if verdict]


def page_of(scope: Scope, listing: Listing, plan: Plan, rows: list[Ref]) -> list[Ref]:
    """The rows of the page that was asked for. A cursor becomes `plan.offset`."""
    if plan.size is None and listing.longest is not None and len(rows) - plan.offset > listing.longest:
        raise Refusal("the list is longer than any recorded, and may be cut into pages", "a longer list")
    rivals = arrangements(scope, rows, plan.orders, listing.ties, listing.collations) if len(rows) > 1 else [rows]
    if not rivals:
        raise Refusal("the order of the list is not known", "this list after a create and after an update")
    if plan.cursor is not None:
        cursors = (cursor_after(scope, listing, rivals[0][at - 1], at) for at in range(1, len(rows) + 1))
        plan.offset = next((at for at, cursor in enumerate(cursors, 1) if as_text(cursor) == as_text(plan.cursor)), -1)
        if plan.offset < 0:
            raise Refusal("the cursor is not one that this list gave", "")
    window = slice(plan.offset, None if plan.size is None else plan.offset + plan.size)
    if any(rival[window] != rivals[0][window] for rival in rivals[1:]):
        raise Refusal("the orders that fit the recordings differ here", "this list after a create and after an update")
    return rivals[0][window]


def cursor_after(scope: Scope, listing: Listing, row: Ref, position: int) -> Json:
    rule = next((each.rule for each in listing.parameters.values() if each.role == "cursor"), None)
    return rule.evaluate(Scope(scope.world, row, {"value": position})) if rule else UNKNOWN


def page_facts(scope: Scope, listing: Listing, plan: Plan, total: Json, rows: list[Ref]) -> JsonObject:
    """What `page` holds for a list's reply."""
    size, end = plan.size, plan.offset + len(rows)
    number = listing.first_page + (plan.offset // size if size else 0)
    more = UNKNOWN if total is UNKNOWN else end < total
    pages = UNKNOWN if total is UNKNOWN else -(-total // size) if size else min(total, 1)
    return {
        "rows": rows,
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
        "cursor": cursor_after(scope, listing, rows[-1], end) if rows else None,
    }
