"""Answer a list operation, but only from a part of the state in which every entity is known."""

from envbuild.environments.engine import listing
from envbuild.environments.engine.messages import Refusal
from envbuild.environments.engine.world import StateWorld
from envbuild.environments.model import Listing, Operation, Reply
from envbuild.jsontypes import JsonObject
from envbuild.rules.scope import Scope
from envbuild.rules.values import Ref


def answer_list(
    operation: Operation, rules: Listing, terms: JsonObject, world: StateWorld, scope: Scope, shows_rows: bool
) -> Reply | None:
    """Put the page's facts in the scope. Returns the reply for a page past the end, if that is what was asked for."""
    type_name = operation.type or ""
    plan = listing.make_plan(rules, terms, world.fields(type_name))
    links = {link: rule.evaluate(scope) for link, rule in rules.within.items()}
    if not all(isinstance(target, Ref) for target in links.values()):
        raise Refusal(f"whose {type_name} list is asked for is not known", "this list")
    targets = {name: field.link for name, field in world.schema.model.types[type_name].fields.items() if field.link}
    linked, filters = plan.region(world, targets)
    if not world.covers(type_name, links | linked, filters):
        raise Refusal(f"not every {type_name} that may be in this list was recorded", "this list to its end")
    rows = listing.matching_rows(scope, type_name, links, plan)
    shown = listing.page_of(scope, rules, plan, rows) if shows_rows else []
    world.names["page"] = listing.page_facts(scope, rules, plan, len(rows), shown)
    return rules.beyond if plan.offset and plan.offset >= len(rows) > 0 else None
