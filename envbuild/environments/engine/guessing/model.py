"""A copy of a model with its open questions settled in the likeliest way."""

from typing import TypeVar

from pydantic import BaseModel

from envbuild.environments.engine.guessing.candidates import best_of, best_of_rule, if_there, or_false
from envbuild.environments.model import Effect, Guard, Listing, Locator, Model, Operation, Page, Reply
from envbuild.rules.expressions import Call, Const, Expr, own

Part = TypeVar("Part", bound=BaseModel)


def changed(part: Part, **members: object) -> Part:
    return part.model_copy(update=members)


def settled(model: Model) -> Model:
    """Computed fields keep their rules, since their recorded values come before any guess."""
    types = {name: changed(each, views=_best_of_each(each.views)) for name, each in model.types.items()}
    return changed(model, types=types, operations=[_operation(each, model) for each in model.operations])


def _operation(operation: Operation, model: Model) -> Operation:
    has_no_subject = operation.kind in ("read", "update", "delete") and not operation.find
    if operation.reply is None or (operation.withheld and (has_no_subject or operation.corrected)):
        return operation
    return changed(
        operation,
        withheld=None,
        find=[_locator(each, model) for each in operation.find],
        when=operation.when and or_false(best_of(operation.when)),
        guards=[guard for each in operation.guards if (guard := _guard(each, operation, model))],
        effects=[_effect(each) for each in operation.effects],
        listing=operation.listing and _listing(operation.listing),
        reply=_reply(operation.reply),
    )


def _locator(locator: Locator, model: Model) -> Locator:
    """Without a recorded answer for a missing entity, another route's is taken: one for this type if there is any."""
    others = [each for operation in model.operations for each in operation.find if each.missing]
    nearest = min(others, key=lambda each: each.type != locator.type, default=locator)
    by = [*locator.by, *locator.rivals]
    return changed(locator, by=by, rivals=[], loose=False, missing=locator.missing or nearest.missing)


def _guard(guard: Guard, operation: Operation, model: Model) -> Guard | None:
    """A guard without a reply takes that of its namesake. Failing that, a mere suspicion is dropped."""
    peers = sorted(
        (each for each in model.operations if each.type == operation.type), key=lambda at: at is not operation
    )
    namesakes = (each.reply for peer in peers for each in peer.guards if each.name == guard.name)
    reply = guard.reply or (None if guard.corrected else next(filter(None, namesakes), None))
    keys = model.types[operation.type].keys if operation.type in model.types else []
    if guard.suspected and reply is None and not _keeps_apart(guard.when, keys):
        return None
    return changed(guard, when=or_false(best_of(guard.when)), reply=reply and _reply(reply))


def _keeps_apart(condition: Expr, keys: list[str]) -> bool:
    """Two entities with one key could not be addressed."""
    holders = (node for node in condition.walk() if isinstance(node, Call) and node.name == "holder")
    return any(node.arguments[1] in [Const(key) for key in keys] for node in holders)


def _effect(effect: Effect) -> Effect:
    def last_resorts(name: str) -> list[Expr]:
        return [if_there(own(name, "body")), *([own(name)] if effect.do == "update" else [])]

    return changed(
        effect,
        target=effect.target and best_of(effect.target),
        when=or_false(best_of(effect.when)) if effect.when and effect.first else effect.when,
        set={name: best_of_rule(rule, *last_resorts(name)) for name, rule in effect.set.items()},
    )


def _listing(listing: Listing) -> Listing:
    free = {"only": None, "form": None, "must_exist": False, "required": False}
    return changed(
        listing,
        parameters={
            name: changed(each, rule=each.rule and best_of(each.rule), **free)
            for name, each in listing.parameters.items()
        },
        ties=listing.ties[:1] or ["#"],
        collations=listing.collations[:1] or ["lower"],
        longest=listing.longest if listing.beyond else None,
    )


def _reply(reply: Reply) -> Reply:
    return changed(
        reply,
        status_by=reply.status_by and best_of(reply.status_by),
        headers=_best_of_each(reply.headers),
        # Text is escaped by the shape of its expression, so that must stay.
        body=reply.body if reply.text else best_of(reply.body),
        page=reply.page and _page(reply.page),
    )


def _page(page: Page) -> Page:
    return changed(page, slots={name: best_of_rule(rule) for name, rule in page.slots.items()})


def _best_of_each(rules: dict[str, Expr]) -> dict[str, Expr]:
    return {name: best_of(rule) for name, rule in rules.items()}
