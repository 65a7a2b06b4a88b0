"""Objects whose members are entities."""

from envbuild.jsontypes import Json
from envbuild.rules.functions.registry import function
from envbuild.rules.scope import Scope
from envbuild.rules.values import as_text


@function
def keyed(scope: Scope, items: Json, keys: Json) -> Json:
    """An object that has each of the items under the key at its position."""
    return dict(zip(map(as_text, keys), items, strict=True))
