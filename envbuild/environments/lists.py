"""Answer a list operation, but only from a part of the state in which every entity is known."""

from envbuild.environments import listing
from envbuild.environments.messages import Refusal
from envbuild.environments.model import Listing, Operation, Reply
from envbuild.environments.world import StateWorld
from envbuild.jsontypes import JsonObject
from envbuild.rules.scope import Scope
from envbuild.rules.values import Ref, as_list


def answer_list(
    operation: Operation, rules: Listing, terms: JsonObject, world: StateWorld, scope: Scope, shows_rows: bool
) -> Reply | None:
    """Put the page's facts in the scope. Returns the reply for a page past the end, if that is what was asked for."""
    type_name = operation.type or ""
    plan = listing.make_plan(rules, terms, world.fields(type_name))
    links = {link: rule.evaluate(scope) for link, rule in rules.within.items()}
    if not all(isinstance(target, Ref) for target in links.values()):
        raise Refusal(f"whose {type_name} list is asked for is not known", "this list")
    if not world.covers(type_name, links, plan.terms()) and not _covers_by_filter(world, type_name, plan):
        raise Refusal(f"not every {type_name} that may be in this list was recorded", "this list to its end")
    rows = listing.matching_rows(scope, type_name, links, plan)
    shown = listing.page_of(scope, rules, plan, rows) if shows_rows else []
    world.names["page"] = listing.page_facts(scope, rules, plan, len(rows), shown)
    return rules.beyond if plan.offset and plan.offset >= len(rows) > 0 else None


def _covers_by_filter(world: StateWorld, type_name: str, plan: listing.Plan) -> bool:
    """Whether a filter asks only for the children of entities that the stand-in made."""
    fields = world.schema.model.types[type_name].fields
    for rule, value in plan.filters:
        path = next(iter(rule.paths()), None)
        if path and rule.calls("matches") and len(path.parts) == 2 and (target := fields.get(path.parts[0])):
            found = [world.lookup(target.link or "", path.parts[1], each) for each in as_list(value)]
            if all(refs and all(ref.id >= world.state.made_from for ref in refs) for refs in found):
                return True
    return False
