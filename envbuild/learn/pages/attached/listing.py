"""A page's list, fitted by the pass that fits the API's lists."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from envbuild.environments.model import Listing
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.exchanges import Binding, Exchange, Route
from envbuild.learn.lists.learning import learn_lists
from envbuild.learn.lists.orders import WRITTEN
from envbuild.learn.pages.attached.matching import Match, Showing
from envbuild.learn.structure.history import Entity, LearnedType


def listing_of(found: Match, pages: dict[Exchange, list[Showing]], parents: dict[Exchange, Entity]) -> Listing | None:
    """`pages` are the calls, each with its rows. Those with a row that the API never showed are no evidence."""
    first = next(iter(pages)).route
    bindings = [Binding(each.type, []) for each in list(parents.values())[:1]]
    route = Route(first.method, first.template, first.variant, reads=True, bindings=bindings, mode="list")
    route.type = found.type
    for exchange, rows in pages.items():
        if all(each in found.entities for each in rows):
            addressed: list[Entity | None] = [parents[exchange]] if parents else []
            entities = [found.entities[each] for each in rows]
            route.exchanges.append(replace(exchange, route=route, action="list", addressed=addressed, rows=entities))
    if 2 * len(route.exchanges) < len(pages):
        return None
    behaviour = Behaviour(route, "list", found.type, route.exchanges)
    with _left_as_it_is(found.type):
        learn_lists(found.history, [behaviour])
    listing = behaviour.listing
    if listing is None or behaviour.withheld or behaviour.against:
        return None
    return None if WRITTEN not in found.type.fields and WRITTEN in repr(listing) else listing


@contextmanager
def _left_as_it_is(type_: LearnedType) -> Iterator[None]:
    """The pass concludes when entities came and went, and may add a field."""
    fields = dict(type_.fields)
    kept = [(each.born, each.died, each.doubtful, dict(each.lines)) for each in type_.entities]
    try:
        yield
    finally:
        type_.fields = fields
        for each, earlier in zip(type_.entities, kept, strict=True):
            each.born, each.died, each.doubtful, each.lines = earlier
