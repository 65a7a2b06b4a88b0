"""Captures between which the application was put back or seeded anew. Each such era has entities of its own.

Eras that began alike show the same held entities, so what one read before its first write is lent to the others.
"""

import math
from bisect import bisect_right
from collections.abc import Iterator
from itertools import groupby, permutations, takewhile

from envbuild import pointers
from envbuild.jsontypes import Json
from envbuild.learn.exchanges import Exchange
from envbuild.learn.priors.names import is_id_like, is_name_like, is_scalar_key
from envbuild.learn.structure.history import Entity, Era, History
from envbuild.learn.structure.lifetimes import serial
from envbuild.learn.structure.modes import top_entities
from envbuild.rules import clock
from envbuild.rules.tokens import looks_random
from envbuild.rules.values import UNKNOWN, Ref, as_key, same

_MOST_ERAS = 8  # beyond that they are a test suite's files, each too short to learn from by itself
_Names = dict[tuple[str, ...], set[Json]]  # a row's type and name, and the keys of the parents that it was read under


def find_restores(history: History) -> list[int]:
    """Where a capture shows more of what earlier captures made to be gone than to be there still."""
    restores: list[int] = []
    made: set[Entity] = set()
    listed: dict[str, list[Entity]] = {}
    when: dict[str, int] = {}
    names: _Names = {}
    for _, calls in groupby(history.exchanges, lambda each: each.transaction.capture):
        began, *_ = everything = list(calls)
        run = [each for each in everything if each.ok and not each.route.signs_in]
        opening = list(takewhile(lambda each: each.route.reads, run))
        kept = made & {sighting.entity for each in opening for sighting in each.sightings}
        lost = {entity for each in opening for entity in _missing_from(each, listed.get(_question(each), []))}
        lost |= {entity for each in run if each.transaction.status == 201 for entity in _subjects(each)}
        if opening and (len(made & lost - kept) > 2 * len(kept) or _is_seeded_anew(opening, names)):
            restores.append(began.t)
            made, listed, names = set(), {}, {}
        for each in run if everything[-1] is not history.exchanges[-1] else ():  # The last has none to tell.
            if each.route.reads:
                question, rows = _question(each), top_entities(each)
                # A row that the same question did not show before came with a write in between.
                asked, earlier = when.get(question, each.t), listed.get(question, [])
                made |= {row for row in rows if earlier and row.first_seen > asked}
                listed[question], when[question] = rows, each.t
                for name in _named_rows(each).values():
                    names.setdefault(name, set()).update(_parents(each))
            elif each.route.method == "DELETE" or each.route.deletes:
                made -= set(_subjects(each))
            elif each.transaction.status == 201 or not each.route.bindings:
                made |= {entity for entity in _subjects(each) if entity.first_seen == each.t}
    return restores if len(restores) < _MOST_ERAS else []


def _named_rows(read: Exchange) -> dict[Entity, tuple[str, ...]]:
    rows = (each for each in read.sightings if each.site is read.route.top)
    named = (
        (each.entity, [value for name, value in each.data.items() if is_name_like(name) and type(value) is str])
        for each in rows
    )
    return {entity: (entity.type.name, names[0]) for entity, names in named if entity and names}


def _parents(read: Exchange) -> set[Json]:
    sent = (value for name, value in read.sent.items() if is_id_like(name))
    rows = {as_key(key) for entity in top_entities(read) for key in entity.keys.values()}
    return {as_key(each) for each in (*read.path.values(), *sent) if is_scalar_key(each)} - rows


def _is_seeded_anew(opening: list[Exchange], earlier: _Names) -> bool:
    """Whether most of what a capture first reads has the name of something earlier, and an id that nothing had.

    Each parent may have children of the same names, so a child counts only under its old parent or a reseeded one.
    """
    again: dict[Entity, bool] = {}
    reseeded: set[Json] = set()
    for read in opening if earlier else ():
        parents = _parents(read) - reseeded
        for entity, name in _named_rows(read).items():
            is_again = entity.first_seen >= opening[0].t and name in earlier and parents <= earlier[name]
            again[entity] = again.get(entity) or is_again
            reseeded.update(map(as_key, entity.keys.values()) if is_again else ())
    return sum(again.values()) > max(len(again) / 2, 2)


def _subjects(write: Exchange) -> list[Entity]:
    named = write.addressed[-1:] if write.route.ends_in_parameter or write.route.deletes else []
    return top_entities(write)[:1] or [each for each in named if each]


def _question(exchange: Exchange) -> str:
    return repr((exchange.route.identity, exchange.path, exchange.sent))


def _missing_from(read: Exchange, before: list[Entity]) -> set[Entity]:
    """A list that has not grown has pushed nothing on to its next page."""
    rows = top_entities(read)
    return set(before) - set(rows) if len(rows) <= len(before) else set()


def join_eras(history: History) -> None:
    for one, other in permutations(history.eras, 2):
        ours, theirs = _held(history, one), _held(history, other)
        twins = {ours[key]: theirs[key] for key in ours if key in theirs and _are_alike(ours[key], theirs[key])}
        if 2 * len(twins) > min(len(ours), len(theirs)):
            history.twins[one, other] = twins
    for (one, other), twins in history.twins.items():
        _lend(history, one, other, twins)
    history.changed()


def opening_of(history: History, era: Era) -> float:
    """When the era's first write came."""
    at = bisect_right(history.write_times, era[0])
    return min(history.write_times[at], era[1]) if at < len(history.write_times) else era[1]


def _held(history: History, era: Era) -> dict[tuple[Json, ...], Entity]:
    """By their keys. One that repeats, as a number under each parent may, names none."""
    found: dict[tuple[Json, ...], list[Entity]] = {}
    for entity in (each for type_ in history.types.values() for each in type_.entities):
        if entity.era == era and entity.born is None and entity.keys:
            found.setdefault(_name(entity), []).append(entity)
    return {name: entities[0] for name, entities in found.items() if len(entities) == 1}


def _name(entity: Entity) -> tuple[Json, ...]:
    if label := lasting_label(entity):
        return entity.type.name, *label
    return entity.type.name, *(str(entity.keys.get(key)) for key in entity.type.ids[:1] or entity.type.natural)


def lasting_label(entity: Entity) -> tuple[str, str] | None:
    """A field and the value that it first had, which seeding anew gives again where it draws another id."""
    if not any(looks_random(str(entity.keys.get(key))) for key in entity.type.ids[:1]):
        return None
    labels = ((name, entity.values(name)[0]) for name in sorted(entity.lines) if is_name_like(name) and "." not in name)
    return next(((name, value) for name, value in labels if value and type(value) is str), None)


def _are_alike(one: Entity, other: Entity) -> bool:
    names = (
        name for name in one.lines if is_name_like(name) and name in other.lines and not one.type.fields[name].link
    )
    return bool(one.writes or other.writes) or all(one.values(name)[0] == other.values(name)[0] for name in names)


def _lend(history: History, lender: Era, borrower: Era, twins: dict[Entity, Entity]) -> None:
    opening = opening_of(history, lender)
    seen = (each for each in _held(history, lender).values() if each.last_seen >= 0)
    early = [each for each in seen if each.first_seen < opening or (each.dated and _owners(history, each, twins))]
    # Seeded anew, the same data has other times and other random values.
    is_reseeded = any(
        type(value) is not Ref and _is_made_up(each, name, value) and not same(value, twins[each].values(name)[0])
        for each in early
        if each in twins and not twins[each].writes
        for name, value in _first_values(each, opening)
        if twins[each].values(name)
    )
    known = _held(history, borrower)
    for entity in (each for each in early if each not in twins and _name(each) not in known):
        is_numbered = serial(entity) is not None  # A number may hide in an id that looks random.
        if is_numbered or not (is_reseeded and any(_is_made_up(entity, *each) for each in entity.keys.items())):
            last = int(min(borrower[1], len(history.exchanges)) - 0.5)
            twins[entity] = twin = history.new_entity(entity.type, last)
            twin.keys, twin.rank, twin.dated = dict(entity.keys), entity.rank, entity.dated
            twin.fixed = {
                name: entity.fixed[name]
                for name in entity.type.keys
                if name in entity.fixed and type(entity.fixed[name]) is not Ref
            }
    for entity in (each for each in early if each in twins):
        for name, value in (*_first_values(entity, opening), *_owners(history, entity, twins)):
            lent = _translated(history, value, twins)
            if lent is not UNKNOWN and not (is_reseeded and _is_made_up(entity, name, value)):
                twins[entity].inferred.setdefault((name, 0), lent)


def _first_values(entity: Entity, before: float) -> Iterator[tuple[str, Json]]:
    yield from entity.fixed.items()
    yield from ((name, values[0]) for name, (times, values) in entity.lines.items() if times[0] < before)


def _owners(history: History, entity: Entity, twins: dict[Entity, Entity]) -> list[tuple[str, Json]]:
    """Its links to what both eras hold. A child that one era read late still counts for its parent in the other."""
    written = entity.write_times[0] if entity.write_times else math.inf
    links = ((name, value) for name, value in _first_values(entity, written) if type(value) is Ref)
    owners = ((name, ref) for name, ref in links if entity.type.fields[name].on_delete == "cascade")
    return [(name, ref) for name, ref in owners if history.entity(ref) in twins]


def _is_made_up(entity: Entity, name: str, value: Json) -> bool:
    field = entity.type.fields.get(name)
    texts = (each for _, each in pointers.leaves(value) if type(each) is str)
    return bool(value and field and field.clock) or any(looks_random(each) or clock.parse(each) for each in texts)


def _translated(history: History, value: Json, twins: dict[Entity, Entity]) -> Json:
    if type(value) is Ref:
        twin = twins.get(history.entity(value))
        return twin.ref if twin else UNKNOWN
    if type(value) is list and any(type(each) is Ref for each in value):
        items = [_translated(history, each, twins) for each in value]
        return UNKNOWN if UNKNOWN in items else items
    return value
