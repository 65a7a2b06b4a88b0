"""Attribute each change between two readings of an entity to the calls between them that were not about it."""

from collections import defaultdict
from dataclasses import dataclass

from envbuild.jsontypes import Json
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.exchanges import Exchange, spread
from envbuild.learn.fields.disturbances import Change
from envbuild.learn.structure.history import Entity, History
from envbuild.rules import clock
from envbuild.rules.expressions import THIS, Expr, Path, call, own
from envbuild.rules.values import as_list, as_text

_MOST_SUSPECTS, _MOST_KNOWN_SUSPECTS = 30, 600  # writes before a reading: of any kind, and of a proven cause's
Group = tuple[Behaviour, ...]  # calls that act alike
Cause = tuple[Group, Expr]  # and how they reach the entity
_Suspect = tuple[Exchange, Expr]


@dataclass(frozen=True, eq=False)
class Case:
    """An entity within a call's reach, and what its field was next read as."""

    exchange: Exchange
    entity: Entity
    before: Json
    after: Json
    changed: bool
    certain: bool  # no other call came into question


def blame(history: History, of: dict[Exchange, Group], changes: list[Change]) -> dict[Cause, dict[str, list[Case]]]:
    """A cause that alone can have made one change of a field accounts for its others too, and clears the bystanders."""
    # Links that differ from read to read, as a page of children does, still follow the writes.
    kinds = ((each, each.entity.type.fields[each.name]) for each in changes)
    changes = spread([each for each, field_ in kinds if field_.link or not field_.volatile], 2000)
    suspects = [_suspects(history, of, each) for each in changes]
    proven: dict[tuple[str, str], set[Cause]] = defaultdict(set)
    for change, tied in zip(changes, suspects, strict=True):
        if len(causes := {(of[each], target) for each, target in tied}) == 1 and isinstance(tied[0][1], Path):
            proven[change.entity.type.name, change.name] |= causes
    blamed: dict[Cause, dict[str, list[Case]]] = defaultdict(lambda: defaultdict(list))
    for change, tied in zip(changes, suspects, strict=True):
        before = history.value(change.entity, change.name, change.since)
        timely = [pair for pair in tied if happened_then(pair[0], change.value) or _unlinked(pair[0], before, change)]
        near = [pair for pair in tied if isinstance(pair[1], Path)]
        known = _of_causes(history, of, change, proven[change.entity.type.name, change.name])
        # A call that names the entity stays a suspect: to miss its effect would give wrong answers.
        likely = near if known else tied
        for exchange, target in timely[-1:] or likely[-3:]:
            is_certain = len(tied) == 1 and all(each is exchange for each, _ in known)
            case = Case(exchange, change.entity, before, change.value, True, is_certain)
            blamed[of[exchange], target][change.name].append(case)
    return blamed


def _writes_during(history: History, change: Change, most: int) -> list[Exchange]:
    first, last = history.epoch(change.since), history.epoch(change.until)
    return [history.exchanges[t] for t in history.write_times[max(first, last - most) : last]]


def _suspects(history: History, of: dict[Exchange, Group], change: Change) -> list[_Suspect]:
    entity, writes = change.entity, _writes_during(history, change, _MOST_SUSPECTS)
    tied = [(each, target) for each in writes if each in of and (target := _relation(history, each, entity))]
    # A write that reaches the entity, or one to its type that no rule explains, is a likelier cause than a sweep.
    unexplained = any(each.action == "other" and each.route.type is entity.type for each in writes)
    if unexplained or any(entity in each.addressed for each, _ in tied):
        return [pair for pair in tied if isinstance(pair[1], Path)]
    return tied


def _of_causes(history: History, of: dict[Exchange, Group], change: Change, causes: set[Cause]) -> list[_Suspect]:
    groups = {group for group, _ in causes}
    writes = (
        each for each in _writes_during(history, change, _MOST_KNOWN_SUSPECTS * bool(causes)) if of.get(each) in groups
    )
    reaching = ((each, _relation(history, each, change.entity)) for each in writes)
    return [(each, target) for each, target in reaching if target and (of[each], target) in causes]


def _relation(history: History, exchange: Exchange, entity: Entity) -> Expr | None:
    """How the changed entity is reached from the one that the call was about."""
    subject, deleting = exchange.subject, exchange.action == "delete"
    if subject is None:
        return None
    for name, target in subject.type.links():
        for moment in (exchange.t, exchange.t - 0.5) if target is entity.type else ():
            if entity.ref in as_list(history.value(subject, name, moment)):
                return own(name, "old" if moment < exchange.t or deleting else "this")
    if entity in exchange.addressed and entity.type is not subject.type:
        return Path("found", (entity.type.name,))
    for name, target in entity.type.links():
        parent = history.value(entity, name, exchange.t - 0.5)
        if target is subject.type and subject.ref in as_list(parent):
            return call("related", entity.type.name, name)
        scoping = entity.type is subject.type and entity.type.fields[name].scoping
        if scoping and parent == history.value(subject, name, exchange.t):
            siblings = call("related", entity.type.name, name, own(name, "old" if deleting else "this"))
            return call("without", siblings, THIS)
    if entity.type is subject.type:
        return call("without", call("every", entity.type.name), THIS) if not entity.type.scopes else None
    sent = {as_text(leaf) for value in exchange.sent.values() for item in as_list(value) for leaf in as_list(item)}
    return call("every", entity.type.name) if deleting or sent & {*map(as_text, entity.keys.values())} else None


def happened_then(exchange: Exchange, value: Json) -> bool:
    parsed = clock.parse(value) if type(value) in (str, int, float) else None
    return bool(parsed and exchange.instant and -1.5 - clock.resolution(parsed[1]) < parsed[0] - exchange.instant < 1.5)


def _unlinked(exchange: Exchange, before: Json, change: Change) -> bool:
    """Whether the call deleted the very entity that a link lost."""
    gone = exchange.subject.ref if exchange.action == "delete" and exchange.subject else None
    held = as_list(before)
    return gone is not None and gone in held and [each for each in held if each != gone] == as_list(change.value or [])
