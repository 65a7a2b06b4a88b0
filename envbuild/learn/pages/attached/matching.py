"""Which of the API's entities a page or its rows show: the one with that key, and with a text that stands there."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache

from envbuild.jsontypes import Json, JsonObject
from envbuild.learn.exchanges import Exchange
from envbuild.learn.structure.history import Entity, History, LearnedType
from envbuild.learn.synthesis.solve import close, solve
from envbuild.learn.synthesis.task import Proposal, Task
from envbuild.rules.values import Ref, as_text

_MARGIN = 1.0  # one showing
_SHORTEST_TEXT = 3


@dataclass(eq=False)
class Showing:
    """An entity in one page."""

    exchange: Exchange
    values: JsonObject  # the key first

    @property
    def key(self) -> Json:
        return next(iter(self.values.values()))


@dataclass
class Match:
    history: History
    type: LearnedType
    key: str
    entities: dict[Showing, Entity]  # without those that the API never showed

    def value(self, showing: Showing, field: str) -> Json:
        return self.history.value(self.entities[showing], field, showing.exchange.t)

    def owners(self, parent: LearnedType) -> dict[Exchange, set[Json]]:
        """By page: what its entities belong to."""
        found: dict[Exchange, set[Json]] = {}
        for showing in self.entities:
            found.setdefault(showing.exchange, set()).add(self.value(showing, self.type.scopes[parent]))
        return found

    def named_parent(self, words: Collection[str]) -> tuple[Entity, str, str] | None:
        """The nearest entity that all belong to and that the address names, with the field and the word."""
        found = []
        for parent in self.type.scopes:
            owner, *others = {repr(ref): ref for refs in self.owners(parent).values() for ref in refs}.values()
            if isinstance(owner, Ref) and not others:
                entity = self.history.entity(owner)
                held = ((name, as_text(each)) for name in parent.keys for each in entity.values(name))
                found += [(entity, name, word) for name, word in held if word in words]
        return max(found, key=lambda each: len(each[0].type.scopes), default=None)


def match(history: History, showings: list[Showing]) -> Match | None:
    """None unless most of them are entities of one type. One entity does not tell its values from the template."""

    @cache
    def entity(type_: LearnedType, key: str, showing: Showing) -> Entity | None:
        t, texts = showing.exchange.t, set(filter(_is_telling, showing.values.values()))
        holders = [each for each in history.holders(type_, key, showing.key) if each.alive(t)]
        held = ((each, history.value(each, name, t)) for each in holders for name in type_.fields)
        showing_text = {each for each, value in held if _is_telling(value) and value in texts}
        return showing_text.pop() if len(showing_text) == 1 else None

    proposals = [
        Proposal((type_, key), _MARGIN / 2 * (key not in type_.addresses))
        for type_ in history.types.values()
        for key in dict.fromkeys([*type_.keys, *type_.ids])
        if key in type_.fields and not type_.fields[key].link
    ]
    task = Task(showings, proposals, lambda rule, each: bool(entity(*rule, each)) or None, lambda each: 1.0)
    rivals = close(solve(task), _MARGIN)
    if len({each.rule[0] for each in rivals}) != 1 or 2 * len(rivals[0].explained) <= len(showings):
        return None
    entities = {each: found for each in showings if (found := entity(*rivals[0].rule, each))}
    return Match(history, *rivals[0].rule, entities) if len(set(entities.values())) > 1 else None


def _is_telling(value: Json) -> bool:
    return type(value) is str and len(value) >= _SHORTEST_TEXT and any(map(str.isalpha, value))
