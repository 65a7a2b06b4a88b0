"""One input at a time: left out, changed alone, repeated, at its bounds, or spelled awkwardly."""

from collections.abc import Iterator

from envbuild.environments.openness import TELLING_TEXTS
from envbuild.explore.drafts import Place
from envbuild.explore.filling import Call
from envbuild.explore.lab import Lab
from envbuild.explore.repertoire import Example
from envbuild.explore.things import Thing
from envbuild.rules.values import ABSENT

_LONG = 300  # characters: past the commonest limit of a column


def left_out(lab: Lab, create: Example) -> None:
    """Each input missing, which shows defaults and refusals; then all that could be missed, together."""
    spared = []
    for place in create.inputs:
        call = lab.call(create)
        if call and call.draft.get(place) is not ABSENT and (thing := lab.make(call.set(place, ABSENT))):
            spared += [place] * (not any(each.role == "name" for each in create.under(place)))
            lab.remove(thing, look=False) if not thing.shared else None
    if len(spared) > 1 and (call := lab.call(create)):
        lab.make(without(call, spared))


def without(call: Call, places: list[Place]) -> Call:
    for place in places:
        call = call.set(place, ABSENT)
    return call


def each_alone(lab: Lab, change: Example) -> None:
    """An update of one input at a time, also of those that only a create was seen to take."""
    if (thing := lab.new(change.type)) is None:
        return
    lab.application.wait_for_the_clock()
    others = [each for each in lab.repertoire.changes(change.type) if each.label == change.label]
    creates = lab.repertoire.of(change.type, "create")
    # Only an update that takes some of a create's inputs is likely to take the rest.
    taken = {place[-1] for each in others for place in each.inputs}
    donors = [*others, *(creates if any(place[-1] in taken for each in creates for place in each.inputs) else ())]
    tried: set[str] = set()
    for donor, place in [(each, place) for each in donors for place in each.inputs]:
        is_known = any(each.role in ("name", "prose", "choice", "link") for each in donor.under(place))
        if place[-1] in tried or not is_known or donor.draft.encoding != change.draft.encoding:
            continue
        tried.add(place[-1])
        given, call = (
            lab.call(donor, thing if donor.is_about_one else None, using=thing.parents()),
            lab.call(change, thing),
        )
        if given and call and change.inputs:
            value = _another_choice(donor, given, place, thing).draft.get(place)
            changed = Call(call.example, call.draft, thing, given.context | call.context, given.named)
            # An update may want all of its inputs each time.
            if not lab.change(without(changed, _optional(change)).set((*change.payload, place[-1]), value)):
                whole = lab.call(change, thing) if len(change.inputs) > 1 and donor is change else None
                lab.change(whole and whole.set(place, value))
    for place in change.inputs:
        call = lab.call(change, thing)
        lab.change(call and call.set(place, ABSENT)) if place not in _optional(change) else None


def _optional(change: Example) -> list[Place]:
    known = change.operation.inputs
    needed = {name for name, each in known.items() if each.required and change.operation.calls > 2}
    sent_back = {each.place for each in change.having("current")}
    return [each for each in change.inputs if ".".join(each) not in needed and each not in sent_back]


def _another_choice(donor: Example, call: Call, place: Place, thing: Thing) -> Call:
    for slot in donor.under(place):
        others = (
            [each for each in slot.choices if each != thing.fields.get(slot.field)] if slot.role == "choice" else []
        )
        call = call.set(slot.place, others[0]) if others else call
    return call


def choices(lab: Lab, create: Example) -> None:
    """Each value that an input is known to take, in turns, so that few creates show them all."""
    slots = [each for each in create.having("choice") if len(each.choices) > 1]
    for slot in slots:
        for value in [each for each in slot.choices if each != slot.value][: 3 if len(slots) < 5 else 1]:
            call = lab.call(create)
            if thing := lab.make(call and call.set(slot.place, value)):
                lab.remove(thing, look=False)


def reordered(lab: Lab, create: Example) -> None:
    """Each list of several items the other way round, which shows whether the application keeps or sorts it."""
    for place in lists_of_several(create):
        for step in (1, -1):
            if (call := lab.call(create)) and type(items := call.draft.get(place)) is list:
                lab.make(call.set(place, items[::step]))


def lists_of_several(write: Example) -> list[Place]:
    return [each for each in write.inputs if type(items := write.draft.get(each)) is list and len(items) > 1]


def duplicates(lab: Lab, create: Example) -> None:
    """A name that another has: three times in a create, as a suffix may count; and in an update."""
    for slot in create.having("name")[:2]:
        call = lab.call(create)
        if call is None or lab.make(call) is None:
            return
        taken = call.draft.get(slot.place)
        for value in (taken, taken, taken.swapcase() if type(taken) is str else taken):
            again = lab.call(create, using=call.context)
            lab.make(again and again.set(slot.place, value))
        renames = ((each, at) for each in lab.repertoire.changes(create.type) for at in each.having("name"))
        for change, at in [pair for pair in renames if pair[1].field == slot.field][:1]:
            thing = lab.new(create.type, using=call.context)
            renaming = lab.call(change, thing) if thing else None
            # Where a name is the address, taking another's might replace that one, which is ours as well.
            lab.change(renaming and renaming.set(at.place, taken))


def bounds(lab: Lab, write: Example) -> None:
    thing = lab.new(write.type) if write.is_about_one else None
    for place, value in _extremes(lab, write):
        if (call := lab.call(write, thing)) and thing:
            lab.change(call.set(place, value))
        elif call and not write.is_about_one and (made := lab.make(call.set(place, value))):
            lab.remove(made, look=False)


def _extremes(lab: Lab, write: Example) -> Iterator[tuple[Place, object]]:
    for slot in (each for each in write.slots if each.place[0] == "body"):
        if slot.role == "name" and type(slot.value) is str:
            yield slot.place, ""
            yield slot.place, str(lab.inventor.text_for(slot)).rjust(_LONG, "a")
        elif slot.role == "prose":
            yield slot.place, ""
        elif slot.role == "choice" and type(slot.value) in (int, float):
            yield from ((slot.place, each) for each in (0, -1))


def spellings(lab: Lab, write: Example, texts: list[str]) -> None:
    """Names and prose that show how the application trims, escapes and makes slugs."""
    thing = lab.new(write.type) if write.is_about_one else None
    refused = 0
    for text in texts:
        if (call := lab.call(write, thing)) is None or refused > 2 or (write.is_about_one and not thing):
            return
        call = spelled(lab, call, TELLING_TEXTS[text])
        if thing:
            refused += not lab.change(call)
        elif made := lab.make(call):
            lab.remove(made, look=False)
        else:
            refused += 1


def spelled(lab: Lab, call: Call, text: str) -> Call:
    """Names that are identifiers stay plain, unless the call has no other text."""
    texts = [each for each in call.example.having("name", "prose") if call.draft.get(each.place) is not ABSENT]
    for slot in [each for each in texts if each.role == "prose" or each.choices] or texts:
        call = call.set(slot.place, lab.inventor.text_for(slot, text))
    return call
