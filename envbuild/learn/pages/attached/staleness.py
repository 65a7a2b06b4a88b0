"""An API can change what no recorded page varied in. The template has that as fixed text, so the page is withheld."""

import html
import re
from collections.abc import Iterator

from envbuild.environments.model import Guard
from envbuild.jsontypes import JsonObject
from envbuild.learn.exchanges import Exchange
from envbuild.learn.pages.attached.matching import Match
from envbuild.learn.priors.names import is_name_like
from envbuild.learn.structure.history import Entity, History, LearnedType
from envbuild.rules.expressions import Compare, Const, Expr, any_of, call, follow
from envbuild.rules.scope import Scope
from envbuild.rules.values import ABSENT, UNKNOWN, Ref, holds_unknown

_SHORTEST_TEXT = 3


def usual_values(found: Match) -> JsonObject:
    """What all the entities that were shown had in common. Nothing tells how a page looks with another value."""
    usual: JsonObject = {}
    for name, field_ in found.type.fields.items():
        known = [each for each in found.entities if not holds_unknown(found.value(each, name))]
        held = [found.value(each, name) for each in known]
        if len({found.entities[each] for each in known}) < 2 or field_.volatile or field_.hidden or field_.part:
            continue
        if held[0] is ABSENT or any(each != held[0] for each in held):
            continue
        if not (field_.link and held[0]):
            usual |= {} if field_.clock and held[0] else {name: held[0]}
        elif isinstance(held[0], Ref) and field_.link.ids:
            key, world = field_.link.ids[0], found.history.at(next(iter(found.entities)).exchange.t)
            usual |= {f"{name}.{key}": value} if (value := follow(world, held[0], (key,))) is not UNKNOWN else {}
    return usual


def others_guard(found: Match, peers: Expr, scopes: list[Scope]) -> Iterator[Guard]:
    """A list may tell of the entities that it leaves out, as `2 closed` does. `peers` are all that it chooses from."""
    if usual := usual_values(found):
        others = call("length", call("unlike", peers, usual))
        if len(counts := {others.evaluate(each) for each in scopes}) == 1 and UNKNOWN not in counts:
            reason = f"no page was recorded with a change to a {found.type.name} that is unlike those that it lists"
            yield Guard(name=f"other_{found.type.name}", when=Compare("!=", others, Const(*counts)), withheld=reason)


def fixed_text_guards(history: History, template: str, exchanges: list[Exchange]) -> Iterator[Guard]:
    """The entities that the template names must stay as they were, and two of a type are a list that must too."""
    texts = {html.unescape(each).strip() for each in re.findall(r'(?<=>)[^<>]+(?=<)|(?<==")[^"]+(?=")', template)}
    texts = {each for each in texts if len(each) >= _SHORTEST_TEXT and any(map(str.isalpha, each))}
    for type_ in (each for each in history.types.values() if each.ids):
        named = {each: values for each in type_.entities if (values := _shown(history, each, exchanges, texts))}
        tests = [_has_changed(type_, values) for values in named.values()]
        counts = {len(history.at(each.t).members(type_.name)) for each in exchanges}
        if len(named) > 1 and len(counts) == 1:
            tests.append(Compare("!=", call("length", call("every", type_.name)), Const(*counts)))
        if tests:
            reason = f"the page names a {type_.name} in its fixed text, and that may have changed"
            yield Guard(name=f"fixed_{type_.name}", when=any_of(tests), withheld=reason, suspected=True)


def _shown(history: History, entity: Entity, exchanges: list[Exchange], texts: set[str]) -> JsonObject:
    """Its id and its values in the text, if a name is among them and it was the same for every page."""
    names = [name for name in entity.lines if any(type(each) is str and each in texts for each in entity.values(name))]
    if not any(map(is_name_like, names)) or not all(entity.alive(each.t) for each in exchanges):
        return {}
    shown: JsonObject = {}
    for name in (entity.type.ids[0], *names):
        first, *later = (history.value(entity, name, each.t) for each in exchanges)
        if all(each == first for each in later) and type(first) in (str, int) and (not shown or first in texts):
            shown[name] = first
    return shown if entity.type.ids[0] in shown and any(map(is_name_like, shown)) else {}


def _has_changed(type_: LearnedType, values: JsonObject) -> Expr:
    """`find` refuses the call if the entity is gone."""
    return call("unlike", call("find", type_.name, type_.ids[0], values[type_.ids[0]]), values)
