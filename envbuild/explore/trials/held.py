"""Read what was there before: it is the stand-in's starting state, and it must be the same afterwards."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain, zip_longest

from envbuild.environments.model import Model
from envbuild.explore.filling import Call
from envbuild.explore.lab import Lab, size_place, widest
from envbuild.explore.reading import Shown
from envbuild.explore.repertoire import Example, one_each
from envbuild.explore.slots import NAMING, as_sent
from envbuild.explore.things import Thing
from envbuild.jsontypes import JsonObject
from envbuild.rules import clock
from envbuild.rules.values import ABSENT, same

_MOST_PAGES = 4
_MOST_AS_RECORDED = 3  # calls of one list


@dataclass
class Baseline:
    """Reads of what was there before, each with the entities that it showed."""

    reads: list[tuple[Call, list[Thing]]] = field(default_factory=list)

    def fewest_covering(self, model: Model, most: int) -> "Baseline":
        """Those that show most fields of most entities."""
        covered: set[tuple[str, ...]] = set()
        kept: list[tuple[Call, list[Thing]]] = []
        for call, rows in sorted(self.reads, key=lambda each: -len(each[1])):
            shown = {(*row.identity(model), name) for row in rows for name in row.fields}
            if shown - covered and len(kept) < most:
                kept.append((call, rows))
                covered |= shown
        return Baseline(kept)


@dataclass
class Comparison:
    compared: int = 0  # entities
    changed: list[str] = field(default_factory=list)
    touched: list[str] = field(default_factory=list)  # only a time in them moved


def read_held(lab: Lab, most: int, after_the_lists: Callable[[], None] = lambda: None) -> Baseline:
    """The lists first, then those under each entity, then each entity: all in turns, for as long as `most` allows."""
    baseline, floor = Baseline(), lab.application.calls_left - most
    lists = [each for each in lab.repertoire.examples if each.kind == "list" and each.reads]
    plain = [each for each in lists if not each.having(*NAMING)]
    nested = one_each(sorted((each for each in lists if each.having(*NAMING)), key=lambda each: len(each.slots)))
    asked: set[str] = set()

    def ask(call: Call | None) -> None:
        for _ in range(_MOST_PAGES):
            if call is None or lab.application.calls_left <= floor or repr(call.draft) in asked:
                return
            asked.add(repr(call.draft))
            if (shown := lab.shown(call)) is None:
                return
            rows = [Thing(each.type, dict(each.fields), call.context) for each in shown.top]
            baseline.reads.append((call, rows))
            is_new = [_hold(lab, Thing(each.type, each.fields, call.context)) for each in shown.top]
            for each in shown.inner:
                _hold(lab, Thing(each.type, each.fields))
            call = next_page(call, shown) if any(is_new) and call.example.kind == "list" else None

    def under_each(example: Example) -> Iterator[Call | None]:
        slot = (example.having("parent") or example.having("link"))[-1]
        for parent in list(lab.held[slot.type]):
            call = lab.call(example, using=parent.context | {slot.type: parent})
            yield call and (widest(call) if slot.role == "parent" else call)

    def each_one(example: Example) -> Iterator[Call | None]:
        return (lab.call(example, each) for each in list(lab.held[example.type]))

    for example in one_each(sorted(plain, key=lambda each: len(each.slots))):
        call = lab.call(example)
        ask(call and widest(call))
        # A parameter may also widen a list that hides some rows by itself.
        fullest = max((each for each in plain if each.operation is example.operation), key=lambda each: each.rows_shown)
        if fullest.rows_shown > len(lab.held[example.type]):
            ask(lab.call(fullest))
    after_the_lists()
    by_operation: dict[str, list[Call | None]] = {}
    for example in plain:
        by_operation.setdefault(example.operation.name, []).append(lab.call(example))
    for call in _in_turns([iter(each[:_MOST_AS_RECORDED]) for each in by_operation.values()]):
        ask(call)
    _place_held(lab)
    for example in sorted(nested, key=lambda each: len(each.having("parent"))):
        ask(next(under_each(example), None))
    views = one_each(
        each for name in lab.repertoire.types for each in lab.repertoire.views(name) if each.kind == "read"
    )
    for call in _in_turns([*map(under_each, nested), *map(each_one, views)]):
        ask(call)
    return baseline


def _in_turns(queues: list[Iterator[Call | None]]) -> Iterator[Call | None]:
    return chain.from_iterable(zip_longest(*queues))


def _hold(lab: Lab, thing: Thing) -> bool:
    """Whether it was not known yet."""
    known = next((each for each in lab.held[thing.type] if each.is_like(thing, lab.model)), None)
    if known:
        known.fields, known.context = thing.fields | known.fields, thing.context | known.context
    elif thing.identity(lab.model):
        lab.held[thing.type].append(thing)
    return known is None


def _place_held(lab: Lab) -> None:
    """A flat list does not say what its rows lie under, but their links do."""
    for name, things in list(lab.held.items()):
        above = (slot for each in lab.repertoire.examples if each.type == name for slot in each.having("parent"))
        for type_name, key in dict.fromkeys((each.type, each.field) for each in above if each.type != name):
            holders = lab.held[type_name]
            for thing in (each for each in things if type_name not in each.context):
                value = thing.key_above(lab.model, type_name, key)
                named = [each for each in holders if value is not ABSENT and same(each.value(key), value)]
                thing.context = thing.context | ({type_name: named[0]} if len(named) == 1 else {})


def next_page(call: Call, shown: Shown) -> Call | None:
    listing = call.example.operation.listing
    parameters = listing.parameters.items() if listing else ()
    places = {each.role: tuple(name.split(".")) for name, each in parameters if "[" not in name and "*" not in name}
    size = str(call.draft.get(place)) if (place := size_place(call)) else ""
    longest = int(size) if size.isdecimal() else listing.size if listing else None
    if listing is None or not shown.top or len(shown.top) < min(longest or 1, listing.largest or longest or 1):
        return None
    if "cursor" in places:
        return call.set(places["cursor"], shown.cursor) if shown.cursor else None
    for role, start, step in (("page", listing.first_page, 1), ("offset", 0, len(shown.top))):
        if role in places:
            now = call.draft.get(places[role])
            number = (int(now) if str(now).isdecimal() else start) + step
            return call.set(places[role], number if now is ABSENT else as_sent(number, now))
    return None


def compare_held(lab: Lab, baseline: Baseline) -> Comparison:
    found, compared = Comparison(), set()
    for call, rows in baseline.reads:
        answer = lab.send(call)
        top = lab.repertoire.reader.read(call.example.operation, answer).top if answer else []
        now = [Thing(each.type, each.fields) for each in top]
        for row in rows if answer and answer.status < 500 else ():
            name = row.name(lab.model)
            later = next((each for each in now if each.is_like(Thing(row.type, row.fields), lab.model)), None)
            moved = _moved(row.fields, later.fields) if later else []
            compared.add(row.identity(lab.model))
            # What could not be removed may have pushed it on to the next page.
            if later is None and len(now) < len(rows):
                found.changed.append(f"{name} is gone")
            elif later and any(not clock.parse(later.value(each) or "") for each in moved):
                found.changed.append(f"{name}: {', '.join(moved)}")
            elif moved:
                found.touched.append(f"{name}: {', '.join(moved)}")
    return Comparison(len(compared), list(dict.fromkeys(found.changed)), list(dict.fromkeys(found.touched)))


def _moved(before: JsonObject, after: JsonObject) -> list[str]:
    differing = (name for name in before | after if not same(before.get(name), after.get(name)))
    return [name for name in differing if not (type(after.get(name)) is str and clock.parse_ago(after[name]))]
