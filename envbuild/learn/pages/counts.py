"""What a number in a page may count."""

from collections.abc import Iterator, Sequence

from envbuild.learn.exchanges import spread
from envbuild.learn.pages.pagers import fact
from envbuild.learn.structure.history import History, LearnedType
from envbuild.learn.synthesis.task import Proposal
from envbuild.rules.expressions import Expr, Path, call
from envbuild.rules.scope import Scope
from envbuild.rules.values import Marker, Ref

# In bits: a count of what the page lists is likelier than any other count that equals it.
_TOTAL, LISTED, ALL, SOME = 0.7, 1.0, 1.5, 2.0
_MOST_STATES = 4


def counts_of(history: History, scope: Scope, lists: Sequence[str]) -> Iterator[Proposal[Expr]]:
    """`scope` is that of one call for the page, and `lists` are those that `page.shown` has."""
    yield Proposal(fact("total"), _TOTAL)
    yield from (Proposal(call("length", fact("shown", name)), LISTED) for name in lists)
    for type_ in history.types.values():
        # Under a parent that the address names, a page counts that parent's.
        found = ((name, type_.scopes.get(history.types[ref.type])) for name, ref in scope.names["found"].items())
        under = [call("related", type_.name, link, Path("found", (name,))) for name, link in found if link]
        yield from _among(type_, under[-1] if under else call("every", type_.name))


def _among(type_: LearnedType, entities: Expr) -> Iterator[Proposal[Expr]]:
    yield Proposal(call("length", entities), ALL)
    for name in (name for name, each in type_.fields.items() if not each.link):
        held = {repr(value): value for entity in spread(type_.entities, 50) for value in entity.values(name)}
        for value in held.values() if 1 < len(held) <= _MOST_STATES < len(type_.entities) else ():
            if not isinstance(value, Marker | Ref):
                yield Proposal(call("length", call("where", entities, name, value)), SOME)
