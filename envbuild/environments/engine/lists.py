"""Answer a list operation, but only from a part of the state in which every entity is known."""

from collections.abc import Callable, Collection, Mapping

from envbuild.environments.engine import listing
from envbuild.environments.engine.clauses import Test
from envbuild.environments.engine.indexes.paging import Found, indexed_page
from envbuild.environments.engine.messages import Refusal
from envbuild.environments.engine.queries import by_position
from envbuild.environments.engine.world import StateWorld
from envbuild.environments.model import Listing, Operation, Parameter, Reply
from envbuild.jsontypes import Json, JsonObject
from envbuild.rules.scope import Scope, World
from envbuild.rules.values import UNKNOWN, Ref

Planner = Callable[[Listing, JsonObject, Collection[str]], listing.Plan]


def answer_list(
    operation: Operation,
    rules: Listing,
    terms: JsonObject,
    world: StateWorld,
    scope: Scope,
    shows_rows: bool,
    planner: Planner = listing.make_plan,
) -> Reply | None:
    """Put the page's facts in the scope. Returns the reply for a page past the end, if that is what was asked for."""
    type_name = operation.type or ""
    terms = by_position(terms, rules.parameters) | {
        f"path.{name}": value for name, value in scope.names["path"].items() if f"path.{name}" in rules.parameters
    }
    plan = planner(rules, terms, world.fields(type_name))
    for name in (each for each in terms if each in rules.parameters and rules.parameters[each].must_exist):
        if names_none(world, type_name, rules.parameters[name], terms[name]):
            raise Refusal(f"the answer when {name} names no entity is not known", "this list for a missing one")
    links = {link: rule.evaluate(scope) for link, rule in rules.within.items()}
    if not all(isinstance(target, Ref) for target in links.values()):
        raise Refusal(f"whose {type_name} list is asked for is not known", "this list")
    if not (world.covers(type_name, {}) or _is_complete(world, type_name, links, plan.filters)):
        raise Refusal(f"not every {type_name} that may be in this list was recorded", "this list to its end")
    found = indexed_page(world, type_name, rules, links, plan, shows_rows)
    total, in_doubt, shown = found or _scanned_page(scope, type_name, rules, links, plan, shows_rows)
    if in_doubt and not shows_rows:
        raise Refusal(f"whether a {type_name} passes the filter is not known", "this list with that filter")
    world.names["page"] = listing.page_facts(scope, rules, plan, UNKNOWN if in_doubt else total, shown)
    return rules.beyond if plan.offset and plan.offset >= total > 0 else None


def _scanned_page(
    scope: Scope, type_name: str, rules: Listing, links: dict[str, Ref], plan: listing.Plan, shows_rows: bool
) -> Found:
    rows, doubtful = listing.matching_rows(scope, type_name, links, plan)
    plan.matching = UNKNOWN if doubtful else rows
    return Found(len(rows), bool(doubtful), listing.page_of(scope, rules, plan, rows, doubtful) if shows_rows else [])


def names_none(world: World, type_name: str, parameter: Parameter, value: Json) -> bool | None:
    """Whether a filter by a link is sent a key that no entity has; None if it is no such filter."""
    rule, fields = parameter.rule, world.fields(type_name)
    path = rule.paths()[0].parts if rule and listing.is_equality(rule) and not parameter.values else ()
    link = fields[path[0]].link if len(path) == 2 and isinstance(fields, Mapping) and path[0] in fields else None
    target = getattr(link, "name", link)
    return not all(world.lookup(target, path[1], key) for key in listing.items_of(value)) if target else None


def unique_term(field: str) -> str:
    """The term of a region that says that no two entities share a value of the field."""
    return f"unique {field}"


def _is_complete(world: StateWorld, type_name: str, links: dict[str, Ref], filters: list[Test]) -> bool:
    targets = {name: field.link for name, field in world.schema.model.types[type_name].fields.items() if field.link}

    def covers(tests: list[Test]) -> bool:
        linked, terms = listing.Plan(tests).region(world, targets)
        return world.covers(type_name, links | linked, terms)

    def knows(field: str, key: Json) -> bool:
        unique = frozenset([unique_term(field)]) in world.state.complete.get(type_name, ())
        return unique and bool(world.lookup(type_name, field, key) or world.rules_out(type_name, field, key, links))

    # A list of several values is known if the list of each is, and that of a key if its entity is.
    return covers(filters) or any(
        all(
            knows(rule.paths()[0].name, item) or covers([*filters[:at], (rule, item), *filters[at + 1 :]])
            for item in listing.items_of(value)
        )
        for at, (rule, value) in enumerate(filters)
        if listing.is_equality(rule) and value != []
    )
