"""What a replay can no longer judge, once the application has made a write that the stand-in has not."""

import re

from envbuild.environments.model import Model, Operation
from envbuild.environments.topics import route_nouns
from envbuild.environments.verify.agreement import Place
from envbuild.jsontypes import Json
from envbuild.rules.expressions import Expr
from envbuild.rules.values import ABSENT

_NUMBERING = re.compile(r"[\W_]*\d+")
_READS_STATE = ("find", "get", "count", "related", "every", "holder", "view", "above", "next", "next_within")


class Divergence:
    """A lost write spoils the types it is about and those linked to them, or all if its route names none."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._spoiled: dict[str, str] = {}  # a type or a route's noun, and the first lost write about it
        self._anything: str | None = None
        self._first: str | None = None

    def lose(self, cite: str, operations: list[Operation], path: str, variant: str) -> None:
        topics = self._topics(operations, path, variant)
        self._first = self._first or cite
        if not topics & self._model.types.keys():
            self._anything = self._anything or cite
        for topic in topics | self._neighbours(topics):
            self._spoiled.setdefault(topic, cite)

    def cause(self, operations: list[Operation], path: str, variant: str) -> str | None:
        """The lost write that a miss of this call may follow from."""
        topics = self._topics(operations, path, variant)
        if not topics & self._model.types.keys():
            return self._first
        return next((cite for topic, cite in self._spoiled.items() if topic in topics), self._anything)

    def holds_anyway(self, operation: Operation, place: Place, theirs: Json, ours: Json) -> bool:
        """Whether a difference between two successful answers is one that no state could explain."""
        entity_type = self._model.types.get(operation.type or "")
        if entity_type is None or place[0] != "body":
            return False
        links = {name for name, field in entity_type.fields.items() if field.link}
        name = place[-1]
        if links & set(place[1:]) or not isinstance(name, str):
            return False
        # An object inside an entity may be a map, whose members come and go.
        if any(field.partition(".")[0] in place[1:-1] for field in entity_type.fields):
            return False
        if ours is ABSENT:
            return all(field.partition(".")[0] != name for field in entity_type.fields)
        if operation.kind != "create" or not operation.effects or name not in entity_type.fields:
            return False
        rules = {each: rule.rule for each, rule in operation.effects[0].set.items()}
        rules |= {each: field.computed.rule for each, field in entity_type.fields.items() if field.computed}
        renumbered = _NUMBERING.sub("", str(theirs)) == _NUMBERING.sub("", str(ours))
        return not renumbered and _follows_from_request(name, rules)

    def _topics(self, operations: list[Operation], path: str, variant: str) -> set[str]:
        types = {each.type for each in operations if each.type}
        types |= {effect.type for each in operations for effect in each.effects}
        nouns = route_nouns(operations[0].path if operations else path, variant)
        parents = [locator.type for each in operations for locator in each.find[-1:]]
        nearest = [*parents, *(noun for noun in nouns if noun in self._model.types)][:1]
        return (types or set(nearest)) | set(nouns[:1])

    def _neighbours(self, topics: set[str]) -> set[str]:
        return {
            end
            for name, entity_type in self._model.types.items()
            for field in entity_type.fields.values()
            if field.link and {name, field.link} & topics
            for end in (name, field.link)
        }


def _follows_from_request(name: str, rules: dict[str, Expr]) -> bool:
    rule, others = rules.get(name), {each: rule for each, rule in rules.items() if each != name}
    return (
        rule is not None
        and not rule.calls(*_READS_STATE)
        and all(
            path.root in ("body", "query") or (path.root == "this" and _follows_from_request(path.name, others))
            for path in rule.paths()
        )
    )
