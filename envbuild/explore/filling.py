"""Make a recorded call again: about other entities, and with new texts."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

from envbuild.environments.model import Model
from envbuild.explore.drafts import Draft, Place
from envbuild.explore.inventor import Inventor
from envbuild.explore.repertoire import Example
from envbuild.explore.slots import NAMING, Slot, as_sent
from envbuild.explore.things import Thing
from envbuild.rules.values import ABSENT
from envbuild.wire import first

# Gives the entity for a slot: the nth of its type in the call, beside those that the call already names.
Supplier = Callable[[Slot, int, dict[str, Thing]], Thing | None]


@dataclass(frozen=True)
class Call:
    """A call that is ready to be sent, with the entities that it names."""

    example: Example
    draft: Draft
    this: Thing | None
    context: dict[str, Thing]
    named: tuple[Thing, ...] = ()
    borrowed: tuple[Place, ...] = ()  # the inputs that name what was there before

    def set(self, place: Place, value: object) -> "Call":
        """Slots that repeat the value follow it."""
        draft = self.draft
        for each in [place, *(slot.place for slot in self.example.slots if slot.repeats == place)]:
            draft = draft.set(each, value)
        return replace(self, draft=draft)


def fill(
    model: Model, inventor: Inventor, supply: Supplier, example: Example, this: Thing | None, using: dict[str, Thing]
) -> Call | None:
    """None if an entity that the call needs, or one of its keys, is not to be had."""
    draft, context = example.draft, (this.context if this else {}) | using
    chosen: dict[tuple[str, Place], Thing | None] = {}
    counts: Counter[str] = Counter()
    dropped: list[Place] = []
    borrowed: list[Place] = []
    holders = _holders(model, example)
    for slot in sorted(example.having(*NAMING), key=lambda each: (each.role != "parent", each.type not in holders)):
        if this and (slot.role == "key" or slot is example.subject):
            value = this.value(slot.field)
        elif this and slot.role == "parent":  # Under another parent, its key could name somebody else's.
            value = this.key_above(model, slot.type, slot.field)
        else:
            holder = slot.place[:-1] if slot.place[-1] == slot.field and slot.place[2:] else slot.place
            if (slot.type, holder) not in chosen:
                is_listed = any(step.isdecimal() for step in slot.place[len(example.payload) :])
                nth = counts[slot.type] if is_listed else 0
                counts[slot.type] += is_listed
                given = (
                    (context if slot.type in holders or (this and example.reads) else using).get(slot.type)
                    if not nth
                    else None
                )
                chosen[slot.type, holder] = given or supply(slot, nth, context)
            other = chosen[slot.type, holder]
            value = other.value(slot.field) if other else ABSENT
            if slot.role == "link" and not example.reads and _could_be_moved(example, slot, other):
                dropped.append(slot.place[: len(example.payload) + 1])
                continue
            if other and not other.own and slot.role == "link":
                borrowed += [each for each in example.inputs if slot.place[: len(each)] == each]
            if other:
                context = other.context | context | ({} if slot.type in using else {slot.type: other})
        if value is ABSENT:
            return None
        draft = draft.set(slot.place, as_sent(value, slot.value))
    for slot in example.slots:
        if slot.role in ("name", "prose"):
            draft = draft.set(slot.place, inventor.text_for(slot))
        elif slot.role == "current" and this and slot.field in this.fields:
            draft = draft.set(slot.place, this.fields[slot.field])
        elif slot.role == "stray" and slot.place[0] == "body" and not example.reads and slot.place[-1].isdecimal():
            dropped.append(slot.place[: len(example.payload) + 1])
    for slot in (each for each in example.slots if each.repeats):
        draft = draft.set(slot.place, as_sent(draft.get(slot.repeats or ()), slot.value))
    # Of several keys, one is left: a call is about one entity.
    for place in {each.place[:-1] for each in example.having("key") if each.place[-1].isdecimal()}:
        draft = draft.set(place, draft.get(place)[:1]) if len(example.under(place)) == len(draft.get(place)) else draft
    if any(place not in example.inputs for place in dropped):
        return None
    for place in dropped:
        draft = draft.set(place, ABSENT)
    if this and this.etag and first(draft.headers, "if-match") is not None:
        draft = draft.with_header("x-envbuild-if-match", this.etag)
    return Call(example, draft, this, context, tuple(each for each in chosen.values() if each), tuple(borrowed))


def _holders(model: Model, example: Example) -> set[str]:
    """The types under which others that the call names lie. All that it names must lie under the same ones."""
    named = {each.type for each in example.having(*NAMING)} | {example.type}
    creates = (each for each in model.operations if each.kind == "create" and each.type in named)
    return {locator.type for each in creates for locator in each.find if locator.type != each.type}


def _could_be_moved(example: Example, slot: Slot, other: Thing | None) -> bool:
    """A list of entities may be what the call moves or takes over, so only our own stand in one."""
    is_listed = any(step.isdecimal() for step in slot.place[len(example.payload) :])
    return slot.place[0] == "body" and (other is None or (is_listed and not other.own))
