"""The lists that a seed makes longer than the stand-in answers."""

from collections import Counter
from collections.abc import Collection

from envbuild.environments.model import Model
from envbuild.jsontypes import JsonObject


def outgrown_lists(model: Model, state: JsonObject, types: Collection[str]) -> list[str]:
    """The routes of those whose page size is not known. A filter may still bring one within bounds."""
    routes = []
    for operation in model.operations:
        listing = operation.listing
        if listing and listing.size is None and listing.longest is not None and operation.type in types:
            rows = (each["fields"] for each in state["entities"].get(operation.type, ()))
            lengths = Counter(repr([row.get(link) for link in listing.within]) for row in rows)
            if max(lengths.values(), default=0) > listing.longest:
                routes.append(operation.route)
    return list(dict.fromkeys(routes))
