"""Enough rows of our own, unlike each other, and then each list's filters, orders and pages."""

import re
from collections.abc import Iterator

from envbuild.codecs.bodies import decode_body
from envbuild.environments.engine.calls import decode_call
from envbuild.environments.engine.queries import field_named, is_descending, terms_of
from envbuild.explore.filling import Call
from envbuild.explore.lab import Lab, size_place, widest
from envbuild.explore.repertoire import Example, one_each
from envbuild.explore.slots import Slot, as_sent
from envbuild.explore.things import Thing
from envbuild.explore.trials.held import next_page
from envbuild.explore.trials.inputs import spelled
from envbuild.jsontypes import Json
from envbuild.learn.priors.names import is_name_like, is_scalar_key
from envbuild.rules import clock
from envbuild.rules.values import ABSENT, as_list, as_text

# Bytes, lower case, folded accents and letters alone each put these in another order.
_ROW_TEXTS = ("", "Écluse", "", "de Vries", "Devon", "", "Zinc")
_MOST_ROWS = 32
_MOST_QUERIES = 36  # of one operation
_OPPOSITE = {"asc": "desc", "ASC": "DESC", "ascending": "descending", "Asc": "Desc"}
_OPPOSITE |= {value: key for key, value in _OPPOSITE.items()}


def listing(lab: Lab, type_name: str) -> None:
    lists = lab.repertoire.of(type_name, "list")
    rows = _rows(lab, type_name)
    for change in [each for each in lab.repertoire.changes(type_name) if each.having("prose", "choice")][:1]:
        lab.application.wait_for_the_clock()  # An order by last change then differs from one by creation.
        for row in rows[1:2]:
            lab.change(lab.call(change, row))
    rows = rows or lab.held[type_name][:3]
    for operation in one_each(lists):
        own = [each for each in lists if each.operation is operation.operation]
        families = [list(queries(lab, each, rows)) for each in own]
        turns = [each[at] for at in range(max(map(len, families))) for each in families if at < len(each)]
        for call in list({repr(each.draft.parts): each for each in turns}.values())[:_MOST_QUERIES]:
            lab.shown(call)
        _walk(lab, operation, rows)


def page_size(lab: Lab, example: Example) -> None:
    """More rows than any recorded page had, to see where a page ends when the call does not say."""
    call = lab.call(example)
    if call is None or example.operation.listing is None:
        return
    sizes = [name for name, each in example.operation.listing.parameters.items() if each.role == "size"]
    call = widest(call)
    for name in sizes:
        call = call.set(tuple(name.split(".")), ABSENT)
    count = -1
    while (shown := lab.shown(call)) and count < len(shown.top) < _MOST_ROWS:
        count = len(shown.top)
        for _ in range(6):
            lab.new(example.type, call.context, look=False)
    lab.shown(next_page(call, shown) if shown else None)


def _rows(lab: Lab, type_name: str) -> list[Thing]:
    creates, rows = lab.repertoire.of(type_name, "create"), []
    for at, text in enumerate(_ROW_TEXTS if creates else ()):
        create = creates[at % len(creates)]
        if call := lab.call(create):
            is_titled = any(each.choices for each in create.having("name"))
            rows.append(lab.make(spelled(lab, call, text) if text and is_titled else call, look=at < 3))
        if at == 2:
            lab.application.wait_for_the_clock()
    return [each for each in rows if each]


def _walk(lab: Lab, example: Example, rows: list[Thing]) -> None:
    """Short pages to the end, and one past it."""
    call = lab.call(example, using=(rows[0].context if rows else {}))
    if call is None or (place := size_place(call)) is None:
        return
    call = widest(call).set(place, as_sent(4, call.draft.get(place)))
    for _ in range(4):
        shown = lab.shown(call)
        call = next_page(call, shown) if call and shown else None


def queries(lab: Lab, example: Example, rows: list[Thing]) -> Iterator[Call]:
    """The recorded call about our own rows, and then with each of its values changed, or left out."""
    if (call := lab.call(example, using=(rows[0].context if rows else {}))) is None:
        return
    parameters = example.operation.listing.parameters if example.operation.listing else {}
    for name in (name for name, each in parameters.items() if each.role == "cursor"):
        call = call.set(tuple(name.split(".")), ABSENT)  # It was given for other rows.
    yield call
    terms = terms_of(decode_call("GET", "/", call.draft.query, (), decode_body(*call.draft.content())))
    # In a filter written as an object, only the value is ours to change.
    asked = {repr(each) for value in terms.values() for each in as_list(value)}
    free = [
        each
        for each in example.having("choice", "link")
        if each.place[0] != "path" and repr(call.draft.get(each.place)) in asked
    ]
    for slot in free:
        known = parameters.get(".".join(slot.place))
        role = known.role if known else "sort" if re.search("sort|order", ".".join(slot.place), re.I) else "filter"
        for value in _other_values(lab, example, slot, role, rows):
            yield call.set(slot.place, value)
    for slot in free if len(free) > 1 else ():
        known = parameters.get(".".join(slot.place))
        if known and known.role in ("filter", "query", "direction", "ignored"):
            yield call.set(slot.place, ABSENT)


def _other_values(lab: Lab, example: Example, slot: Slot, role: str, rows: list[Thing]) -> list[Json]:
    if slot.role == "link":
        others = [*lab.living(slot.type)[:2], *lab.held[slot.type][:1]]
        return [as_sent(value, slot.value) for each in others if (value := each.value(slot.field)) is not ABSENT]
    if role in ("sort", "direction"):
        return _orders(slot, rows)
    if role in ("size", "page", "offset"):
        return [as_sent(each, slot.value) for each in ((3, 1000) if role == "size" else (2, 900))]
    if role in ("filter", "query"):
        return [*_searches(lab, example, slot, rows), *(each for each in slot.choices if each != slot.value)]
    return []


def _orders(slot: Slot, rows: list[Thing]) -> list[Json]:
    """Both ways, and by the other fields that lists are commonly sorted by."""
    text, fields = slot.value, rows[0].fields if rows else {}
    if type(text) is not str or text in ("true", "false"):
        return [each for each in slot.choices if each != text]
    words = re.findall(r"\w+", text)
    word = next((each for each in words if field_named(each, fields)), None)
    direction = next((each for each in words if each in _OPPOSITE), None)
    found = [text.replace(direction, _OPPOSITE[direction])] if direction else []
    if word and direction is None and is_descending(text) is None and text.startswith("-"):
        found.append(text[1:])
    elif word and direction is None and any(str(each).startswith("-") for each in slot.choices):
        found.append(f"-{text}")
    names = [name for name, value in fields.items() if "." not in name and name != word and is_scalar_key(value)]
    usual = [
        *[name for name in names if is_name_like(name)][:1],
        *[name for name in names if clock.parse(fields[name])][:1],
    ]
    return [*found, *(text.replace(word, name, 1) for name in usual if word)]


def _searches(lab: Lab, example: Example, slot: Slot, rows: list[Thing]) -> Iterator[Json]:
    """Where a recorded value, or a word in it, came from some row's field, take it from one of ours."""
    if type(slot.value) is not str or not rows:
        return
    values = lab.repertoire.values
    for word in sorted(re.findall(r"[^\W_][\w -]*[^\W_]", slot.value), key=len, reverse=True)[:3]:
        if field_named(word, rows[0].fields) and word != slot.value:
            continue
        for type_name, name in values.keys.get(word, ()):
            holders = (each.value(name) for each in (rows if type_name == example.type else lab.living(type_name))[:2])
            yield from (slot.value.replace(word, as_text(each)) for each in holders if each is not ABSENT)
        texts = [name for name, value in rows[0].fields.items() if type(value) is str and "." not in name]
        for name in texts:
            held = values.of(example.type, name)
            if word in held and len(set(held)) * 2 <= len(held):
                yield from (
                    slot.value.replace(word, each)
                    for each in dict.fromkeys(held)
                    if type(each) is str and each != word and each
                )
        is_part = any(
            word.lower() in str(each).lower() != word.lower()
            for name in texts
            for each in values.of(example.type, name)
        )
        for mark in _marks_by_field(lab, rows) if is_part and word not in values.keys else ():
            yield slot.value.replace(word, mark)


def _marks_by_field(lab: Lab, rows: list[Thing]) -> list[str]:
    """A whole word of each field that was given a text; then a part of one, and one in capitals."""
    found: dict[str, str] = {}
    for row in rows:
        for slot in row.made[0].having("name", "prose") if row.made else ():
            words = re.findall(rf"\w*{lab.inventor.mark}\w*", as_text(row.value(slot.field) or ""), re.IGNORECASE)
            found |= {slot.field: words[0]} if words and slot.field not in found else {}
    whole = list(found.values())[:3]
    return [*whole, *(each[2:-1] for each in whole[:1]), *(each.upper() for each in whole[:1])]
