"""Remove what explore made, also what came with it unasked, and name what is left."""

from collections.abc import Iterable
from contextlib import suppress

from envbuild.explore.filling import Call
from envbuild.explore.lab import Lab, Spent, widest
from envbuild.explore.repertoire import one_each
from envbuild.explore.things import Thing
from envbuild.learn.priors.names import is_name_like

_MOST_SWEEPS = 4  # of one list, each of which shows a page


def clean_up(lab: Lab, *, shared: bool) -> None:
    """Children go first. What refuses is tried again once the rest has gone."""
    lab.why = "cleaning up"
    with lab.making_nothing(), suppress(Spent):
        doomed = [each for each in reversed(lab.living()) if shared or not each.shared]
        left = [each for each in doomed if not lab.remove(each, look=False)]
        for thing in left if shared else ():
            if not lab.remove(thing, look=False) and lab.is_still_ours(thing):
                thing.gone = any(each.gone for each in thing.parents().values()) and not lab.can_be_read(thing)
                has_a_way = bool(lab.repertoire.removals(thing.type))
                thing.stuck = "it is still there after a delete" if has_a_way else "no delete of it is known"


def sweep(lab: Lab, unanswered: Iterable[Call] = (), types: Iterable[str] | None = None) -> list[str]:
    """A write may make more than its answer shows, such as a tag for a new name. The mark in its name gives it away.

    `unanswered` are creates that may have been carried out. Returns those of the `types` in which it found some.
    """
    with lab.making_nothing(), suppress(Spent):
        for call in list(unanswered):  # First, as what one made may keep its parent from being deleted.
            if not any(each.gone for each in call.context.values()):
                _sweep_type(lab, call.example.type, call.context)
    clean_up(lab, shared=True)
    listed, swept = lab.repertoire.types if types is None else types, []
    with lab.making_nothing(), suppress(Spent):
        swept = [name for name in listed if (lab.own or lab.lost) and _sweep_type(lab, name, {})]
        clean_up(lab, shared=True)
        for thing in (each for each in lab.own if swept and each.stuck and not each.gone and lab.can_be_read(each)):
            thing.gone = lab.look(thing) is None and not thing.unsure
    return swept


def _sweep_type(lab: Lab, type_name: str, under: dict[str, Thing]) -> bool:
    """Whether anything was found."""
    lists = one_each(lab.repertoire.of(type_name, "list"))
    example = next((each for each in lists if all(slot.type in under for slot in each.having("parent"))), None)
    removals, found = lab.repertoire.removals(type_name), False
    for _ in range(_MOST_SWEEPS if example and removals else 0):
        call = lab.call(example, using=under) if example else None
        shown = lab.shown(call and widest(call))
        known = [*lab.held[type_name], *(each for each in lab.own if each.type == type_name and not each.gone)]
        strays = []
        for seen in shown.top if shown else ():
            names = [value for name, value in seen.fields.items() if is_name_like(name) and "." not in name]
            row = Thing(type_name, seen.fields, under, (removals[0], removals[0].draft), lab.inventor.marks_in(names))
            strays += [row] if row.marks and not any(each.is_like(row, lab.model) for each in known) else []
        lab.own += strays
        lab.lost = [each for each in lab.lost if not any(row.marks & each[1] for row in strays)]
        for row in strays:
            lab.remove(row, look=False)
        found |= bool(strays)
        if not any(each.gone for each in strays):
            break
    return found


def left_behind(lab: Lab, unanswered: Iterable[Call]) -> list[str]:
    found = {mark for each in lab.own for mark in each.marks}
    lines = [_described(lab, each) for each in lab.own if not each.gone]
    lines += [f"what {call} made: no answer showed its key" for _, _, call in lab.lost]
    return lines + [
        f"what {each.draft.method} {each.draft.path} may have made: it got a server error, or no answer"
        for each in unanswered
        if found.isdisjoint(lab.inventor.marks_in(each.draft.parts))
        and not any(parent.gone for parent in each.named if parent.own)
    ]


def _described(lab: Lab, thing: Thing) -> str:
    with lab.making_nothing():
        reads = [lab.call(each, thing) for each in lab.repertoire.views(thing.type) if each.shows_it]
    place = next((f" at {each.draft.path}" for each in reads if each and each.draft.method == "GET"), "")
    return f"{thing.name(lab.model)}{place}: {thing.stuck or 'explore stopped before it was removed'}"
