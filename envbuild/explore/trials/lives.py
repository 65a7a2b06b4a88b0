"""An entity's life: made, shown, changed, moved between states, deleted and missed; alone and with its relatives."""

from itertools import permutations

from envbuild.explore.lab import Lab, widest
from envbuild.explore.repertoire import Example, one_each
from envbuild.explore.slots import Slot
from envbuild.explore.things import Thing
from envbuild.jsontypes import Json

_MOST_STATES = 4
_Move = tuple[Example, Slot | None, Json]


def life(lab: Lab, type_name: str) -> None:
    """Every recorded way of making and changing one, with a read after each."""
    made = []
    for create in lab.repertoire.of(type_name, "create"):
        if thing := lab.make_ordinary(create):
            made.append(thing)
            lab.look_around(thing)
    for thing in made[:1]:
        show_everywhere(lab, thing)
    firsts = one_each(lab.repertoire.changes(type_name))
    for change in lab.repertoire.changes(type_name) if made else ():
        # An entity of another sort may refuse what this one takes.
        alike = sorted(made, key=lambda thing: -_likeness(thing, change))
        is_first = change in firsts
        if is_first:  # Whether an operation moves a time shows only a tick later, and perhaps only in a list.
            lab.application.wait_for_the_clock()
        if lab.change(lab.call(change, alike[0])):
            lab.look_around(alike[0]) if change.having("link") else None
            list_all(lab, alike[0], most=1) if is_first else None
    for thing in made[:1]:
        show_everywhere(lab, thing)


def _likeness(thing: Thing, change: Example) -> int:
    return sum(thing.fields.get(each.field) == each.value for each in change.slots if type(each.value) is str)


def show_everywhere(lab: Lab, thing: Thing) -> None:
    for view in one_each(lab.repertoire.views(thing.type)):
        lab.look(thing, view)
    list_all(lab, thing)


def list_all(lab: Lab, thing: Thing, most: int | None = None) -> None:
    for example in one_each(lab.repertoire.of(thing.type, "list"))[:most]:
        call = lab.call(example, using=thing.context)
        lab.shown(call and widest(call))


def absence(lab: Lab, type_name: str) -> None:
    """Every way of deleting one; then every call that names it, now that it is missing."""
    thing = None
    for removal in one_each(lab.repertoire.removals(type_name)):
        if thing := lab.new(type_name):
            lab.look_around(thing)
            lab.remove(thing, removal)
            lab.look_around(thing)
            list_all(lab, thing)
    naming = [
        each
        for each in lab.repertoire.examples
        if type_name in {slot.type for slot in each.slots} and not each.is_indirect
    ]
    # Whatever these calls need is made now, since a new entity might get the missing one's key.
    thing = lab.new(type_name)
    calls = [
        lab.call(each, thing)
        if each.type == type_name and each.is_about_one
        else lab.call(each, using={type_name: thing})
        for each in one_each(naming)
        if thing and (each.type == type_name or not each.is_about_one)
    ]
    if thing and lab.remove(thing):
        for call in sorted(filter(None, calls), key=lambda each: each.example.kind == "create"):
            if call.example.kind == "create":
                lab.make(call)
            elif call.example.reads or not _may_make(lab, call.example):
                lab.send(call)


def _may_make(lab: Lab, change: Example) -> bool:
    """A write to a missing entity may make it anew, under a key that would then be nobody's."""
    return any(each.label == change.label for each in lab.repertoire.of(change.type, "create"))


def states(lab: Lab, type_name: str) -> None:
    """Every change of state from every state, be the change a value or a route of its own."""
    changes = one_each(lab.repertoire.changes(type_name))
    actions: list[_Move] = [(each, None, None) for each in changes if not each.inputs]
    switches: dict[str, list[_Move]] = {}
    for change in lab.repertoire.changes(type_name):
        for slot in change.having("choice"):
            if type(slot.value) in (str, bool) and len(slot.choices) > 1 and _is_a_state(slot):
                switches.setdefault(slot.field, [(change, slot, each) for each in slot.choices[:_MOST_STATES]])
    for moves in filter(None, [actions[:_MOST_STATES], *switches.values()]):
        if (thing := lab.new(type_name)) is None:
            return
        for at in _every_pair(len(moves)):
            change, switch, value = moves[at]
            if call := lab.call(change, thing):
                lab.change(call.set(switch.place, value) if switch else call)
                lab.look_around(thing) if at == 0 else None
        list_all(lab, thing)


def _is_a_state(slot: Slot) -> bool:
    return all(type(each) is bool or str(each).replace("-", "_").isidentifier() for each in slot.choices)


def _every_pair(count: int) -> list[int]:
    """A walk on which each of so many numbers follows each, itself included."""
    walk, left = [0, 0], {*permutations(range(count), 2), *((each, each) for each in range(1, count))}
    while left:
        step = next((pair for pair in sorted(left) if pair[0] == walk[-1]), None) or (walk[-1], min(left)[0])
        left.discard(step)
        walk.append(step[1])
    return walk


def family(lab: Lab, create: Example, parent_type: str) -> None:
    """A parent gains children, is changed, loses one, and is deleted with the rest."""
    parent = lab.new(parent_type)
    children = []
    for _ in range(2 if parent else 0):
        using = parent.context | {parent_type: parent} if parent else {}
        if child := lab.make(lab.call(create, using=using)):
            children.append(child)
            lab.look(parent)
    if not (parent and children):
        return
    show_everywhere(lab, parent)
    list_all(lab, children[0])
    renaming = (each for each in lab.repertoire.changes(parent_type) if each.having("name", "prose"))
    if (rename := next(renaming, None)) and lab.change(lab.call(rename, parent)):
        lab.look(children[0])
    if len(children) > 1 and lab.remove(children[1]):
        show_everywhere(lab, parent)
    lab.remove(parent)
    lab.look(children[0])
    list_all(lab, children[0])
