"""When entities began and ended where no recorded write says so, and the order in which they were made."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from itertools import pairwise

from envbuild.jsontypes import Json
from envbuild.learn.priors.names import is_name_like, names_a_change, stem
from envbuild.learn.structure.history import START, Entity, History, LearnedField, LearnedType
from envbuild.learn.structure.newcomers import last_lacking
from envbuild.rules import clock, tokens
from envbuild.rules.values import Ref

_SLACK = 1.0
_RETIRED = "is_deleted"


def find_lifetimes(history: History) -> None:
    calls = {era: [each for each in history.exchanges_in(era) if each.instant is not None] for era in history.eras}
    times = {era: [each.instant or 0 for each in timed] for era, timed in calls.items()}
    named = _names_sent(history)
    for type_ in history.types.values():
        clocks = _birth_clocks(type_)
        for entity in type_.entities:
            timed, instants = calls[entity.era], times[entity.era]
            made_at = _made_at(entity, clocks)
            entity.dated = made_at is not None and bool(timed) and made_at < instants[0] + _SLACK
            if (
                entity.born is None
                and made_at is not None
                and timed
                and instants[0] + _SLACK < made_at < instants[-1] + _SLACK
            ):
                entity.born = min(timed[max(bisect_left(instants, made_at) - 1, 0)].t, entity.first_seen)
            elif entity.born is None and not entity.dated and (naming := _first_named(history, entity, named)):
                entity.born = naming
            if entity.died is None and entity.missed and entity.missed[-1] > entity.last_seen:
                entity.died = min(t for t in entity.missed if t > entity.last_seen) - 0.5
        for entity in (each for each in _numbered_after_a_create(type_) if each.born is None):
            entity.born, entity.doubtful = entity.first_seen - 0.5, True
        _rank(history, type_, clocks)
        _mark_retired(type_)
    undated = {each for type_ in history.types.values() for each in type_.entities if each.born is None}
    for _ in range(3):  # through three generations
        for type_ in history.types.values():
            _follow_parents(history, type_, undated)
    # A write whose effect no rule has may have removed what was then missed.
    for entity in (each for type_ in history.types.values() for each in type_.entities if history.unexplained):
        unwritten = entity.died is None and max(entity.write_times, default=-1) <= entity.last_seen
        missed = _left_its_list(history, entity, entity.last_seen) if unwritten else None
        if missed and history.has_unexplained_write(entity.last_seen, missed):
            entity.died = history.unexplained[bisect_right(history.unexplained, missed) - 1]
    for entity in (each for type_ in history.types.values() for each in type_.entities):
        if entity.died is None and entity.superseded is not None:
            entity.died = entity.superseded - 0.5


def _names_sent(history: History) -> dict[str, list[int]]:
    """When each name was sent to a create."""
    named = defaultdict(list)
    for exchange in (each for each in history.exchanges if each.action == "create"):
        for name, value in exchange.sent.items():
            if type(value) is str and is_name_like(name):
                named[value].append(exchange.t)
    return named


def _first_named(history: History, entity: Entity, named: dict[str, list[int]]) -> int | None:
    """The create that first sent its name, if a list grew by the entity across that call."""
    moments = [t for key in entity.keys.values() if type(key) is str for t in named.get(key, ())]
    if not moments or (since := last_lacking(history, entity)) is None:
        return None
    return min((t for t in moments if since < t < entity.first_seen), default=None)


def _mark_retired(type_: LearnedType) -> None:
    """A delete that leaves its entity readable, and as it was, sets a flag that only the lists can tell."""
    retired = {
        entity: each.t
        for entity in type_.entities
        for each in entity.writes
        if each.action == "update" and each.route.method == "DELETE" and each.route.ends_in_parameter
        if not each.route.has_unbound_parameter
    }
    lines = (line for entity in retired for name, line in entity.lines.items() if not type_.fields[name].clock)
    if retired and not any(_changes_at(line, set(retired.values())) for line in lines):
        type_.fields[_RETIRED] = LearnedField(hidden=True)
        for entity in type_.entities:
            moments = [entity.first_seen, *entity.write_times, entity.last_seen]
            for t in sorted(moments):
                entity.observe(_RETIRED, t, t >= retired.get(entity, math.inf))


def _changes_at(line: tuple[list[float], list[Json]], moments: set[int]) -> bool:
    steps = zip(pairwise(line[0]), pairwise(line[1]), strict=True)
    return any(old != new and any(start < t <= end for t in moments) for (start, end), (old, new) in steps)


def serial(entity: Entity) -> int | None:
    value = entity.fixed.get(entity.type.ids[0]) if entity.type.ids else None
    plain = type(value) is not str or value.isdecimal() or tokens.decoded(value)
    return tokens.serial_in(value) if plain else None


def _numbered_after_a_create(type_: LearnedType) -> set[Entity]:
    """Ids count up for the whole type, or else within each parent."""
    series: dict[str, list[Entity]] = {}
    links = () if _is_counted(type_.entities) else type_.scopes.values()
    for entity in type_.entities:
        series.setdefault(repr([entity.era, *(entity.values(link)[:1] for link in links)]), []).append(entity)
    later: set[Entity] = set()
    for peers in filter(_is_counted, series.values()):
        young = [each for each in peers if each.birth] or [each for each in peers if each.born is not None]
        made = (number for each in young if (number := serial(each)) is not None)
        first = min(made, default=math.inf)
        later.update(each for each in peers if (serial(each) or 0) > first)
    return later


def _is_counted(entities: list[Entity]) -> bool:
    """Whether each new id is above the one before it, or else above those of all that are still there."""
    made = sorted((each for each in entities if each.birth), key=lambda each: each.born or 0)
    numbered = [(each, number) for each in made if (number := serial(each)) is not None]
    numbers = [(each.era, number) for each, number in numbered]
    if numbers == sorted(numbers):
        return len(numbers) > 1 or all(number < 10**5 for _, number in numbers)
    highest: list[tuple[Entity, int]] = []
    for entity, number in numbered:
        while highest and (highest[-1][0].last_seen < (entity.born or 0) and highest[-1][1] >= number):
            highest.pop()
        if highest and highest[-1][1] >= number:
            return False
        highest.append((entity, number))
    held = {(each.era, serial(each)) for each in entities if each.born is None and each.died is None}
    return len(set(numbers)) < len(numbers) and held.isdisjoint(numbers)


def _birth_clocks(type_: LearnedType) -> dict[str, float]:
    """The fields that hold the time of creation, each with how far its zone is ahead."""
    clocks = {}
    made = [entity for entity in type_.entities if entity.birth and entity.birth.instant is not None][:50]
    for name, field_ in type_.fields.items():
        if not field_.clock or names_a_change(name) or ("." in name and "creat" not in name.lower()):
            continue
        gaps = [
            parsed[0] - (entity.birth.instant or 0)
            for entity in made
            if entity.birth and (parsed := _first_time(entity, name))
        ]
        shift = round(gaps[0] / 900) * 900 if gaps else 0
        if (gaps and abs(shift) < 86400 and all(abs(gap - shift) < 30 for gap in gaps)) or (
            not gaps and "creat" in name.lower()
        ):
            clocks[name] = float(shift)
    return clocks


def _first_time(entity: Entity, name: str) -> tuple[float, str] | None:
    values = entity.values(name)
    return clock.parse(values[0]) if values and type(values[0]) in (str, int, float) else None


def _made_at(entity: Entity, clocks: dict[str, float]) -> float | None:
    # A time that only an update's answer shows is that update's.
    clocks = {
        name: shift
        for name, shift in clocks.items()
        if "creat" in name.lower()
        or entity.birth
        or not set(entity.lines.get(name, ((),))[0]) <= set(entity.write_times)
    }
    return min(
        (parsed[0] - shift for name, shift in clocks.items() if (parsed := _first_time(entity, name))), default=None
    )


def _rank(history: History, type_: LearnedType, clocks: dict[str, float]) -> None:
    calls = (each for route in history.routes[::-1] if route.type is type_ for each in route.successes)
    lists = {history.era_of(each.t): each.rows for each in calls if len(each.rows) > 1 and not each.sent}.values()
    newest_first = any(rows[0].born is not None and rows[-1].born is None for rows in lists)
    position = {entity: -at if newest_first else at for rows in lists for at, entity in enumerate(rows)}
    numbered = _is_counted(type_.entities)

    def age(entity: Entity) -> tuple[float, ...]:
        number = serial(entity) if numbered else None
        born = -1 if entity.born is None else entity.born
        if number is not None:
            return (0 if entity.born is None else 1, number, born)
        return (0 if entity.born is None else 2, born, _made_at(entity, clocks) or 0, position.get(entity, 0))

    for rank, entity in enumerate(sorted(type_.entities, key=age)):
        entity.rank = rank


def _follow_parents(history: History, type_: LearnedType, undated: set[Entity]) -> None:
    """A child is no older than its parents, and goes with each unless it is seen afterwards."""
    lists = (route for route in history.routes if route.type is type_ and route.mode == "list")
    listed_from = min((each.t for route in lists for each in route.successes[:1]), default=math.inf)
    for name, target in type_.links():
        field_ = type_.fields[name]
        owned = target is not type_ and target.name != "user" and stem(name) == target.name and not field_.many
        if owned and field_.on_delete == "unknown" and not _ever_outlives(history, type_, name):
            field_.on_delete = "cascade"
        lasting = not field_.many and all(len({*map(repr, each.values(name))}) < 2 for each in type_.entities[:500])
        outliving: list[tuple[Entity, Entity]] = []
        for entity in type_.entities if not field_.many else ():
            refs = entity.values(name)
            if not refs or not isinstance(refs[-1], Ref):
                continue
            parent = history.entity(refs[-1])
            if parent.died is not None and entity.last_seen > parent.died:
                outliving.append((entity, parent))
                field_.on_delete = "unknown"
            elif parent.died is not None and (entity.died is None or entity.died > parent.died):
                gone = field_.on_delete == "cascade" or any(t > parent.died for t in entity.missed)
                if gone or (entity.died is None and _left_its_list(history, entity, parent.died)):
                    entity.died, field_.on_delete = parent.died, "cascade"
            owner = history.entity(refs[0]) if isinstance(refs[0], Ref) else parent
            untouched = not entity.writes or entity.write_times[0] > entity.first_seen
            # A link that is there from the first sight on, to something new, was not set by an update in between.
            unlisted = lasting and listed_from < (owner.born or 0)
            fresh = name in entity.fixed or (untouched and field_.link is not type_ and (owned or unlisted))
            if (
                entity in undated
                and owner.born is not None
                and (START if entity.born is None else entity.born) < owner.born <= entity.first_seen
                and fresh
                and not entity.dated
            ):
                entity.born = owner.born
        if outliving and _were_made_up(history, type_, name, outliving):
            field_.on_delete = "cascade"
        for entity in type_.entities if field_.on_delete == "unknown" else ():
            refs = entity.values(name)
            if (
                refs
                and refs[-1] is None
                and any(isinstance(ref, Ref) and history.entity(ref).died is not None for ref in refs)
            ):
                field_.on_delete = "unlink"


def _were_made_up(history: History, type_: LearnedType, link: str, outliving: list[tuple[Entity, Entity]]) -> bool:
    """Whether only lists under the deleted parent showed them, while a sibling was seen to have gone with it."""
    for entity, parent in outliving:
        shown = history.exchanges[int(entity.last_seen)]
        if shown.action != "list" or not any(each.type is parent.type for each in shown.route.bindings):
            return False
    died = {parent.ref: parent.died for _, parent in outliving}
    last = ((each, ref) for each in type_.entities for ref in each.values(link)[-1:] if isinstance(ref, Ref))
    return any(ref in died and each.died == died[ref] and each.missed for each, ref in last)


def _ever_outlives(history: History, type_: LearnedType, link: str) -> bool:
    """Whether some entity was seen without the link, or after what it links to was deleted."""
    held = ((entity, ref) for entity in type_.entities for ref in entity.values(link)[-1:])
    return any(
        not isinstance(ref, Ref) or entity.last_seen > (history.entity(ref).died or entity.last_seen)
        for entity, ref in held
    )


def _left_its_list(history: History, entity: Entity, moment: float) -> int | None:
    """When the list that last showed the entity was asked again after that moment, and had lost it."""
    shown = history.exchanges[int(entity.last_seen)] if entity.last_seen >= 0 else None
    if shown is None or shown.action != "list" or entity not in shown.rows:
        return None
    calls = shown.route.successes
    at = bisect_right(calls, moment, key=lambda each: each.t)
    again = next((each for each in calls[at : at + 20] if (each.sent, each.path) == (shown.sent, shown.path)), None)
    # It was not merely pushed on to the next page.
    after = shown.rows[shown.rows.index(entity) + 1 :][:5]
    return (
        again.t if again and (len(again.rows) < len(shown.rows) or any(each in again.rows for each in after)) else None
    )
