"""Random sessions. In a teaching one each step is, of several like it, one that the stand-in cannot answer."""

from collections.abc import Callable
from functools import partial

from envbuild.environments.openness import TELLING_TEXTS
from envbuild.explore.filling import Call
from envbuild.explore.lab import Lab
from envbuild.explore.repertoire import Example
from envbuild.explore.things import Thing
from envbuild.explore.trials.inputs import spelled
from envbuild.explore.trials.lists import queries
from envbuild.rules.values import ABSENT

_STEPS = 8
_RIVALS = 5  # calls among which a teaching step chooses


def session(lab: Lab, type_name: str, is_known: Callable[[Call], bool] | None = None) -> None:
    """`is_known` says whether the stand-in would answer a call. Without it, every call is as likely."""
    chance, repertoire = lab.inventor.random, lab.repertoire
    creates, changes = repertoire.of(type_name, "create"), repertoire.changes(type_name)
    lists, views = repertoire.of(type_name, "list"), repertoire.views(type_name)
    rows: list[Thing] = []

    def choose(draw: Callable[[], Call | None]) -> Call | None:
        call = draw()
        for _ in range(_RIVALS - 1):
            call = draw() if call is None or (is_known and is_known(call)) else call
        return call

    def a_write(examples: list[Example], this: Thing | None) -> Call | None:
        call = lab.call(chance.choice(examples), this)
        return call and _varied(lab, call)

    def a_query() -> Call | None:
        calls = list(queries(lab, chance.choice(lists), rows or lab.held[type_name][:3]))
        return chance.choice([calls[0], chance.choice(calls)]) if calls else None

    for step in range(_STEPS):
        rows = [each for each in rows if not each.gone]
        possible = {
            "create": 2 * bool(creates) + 100 * bool(creates and not rows),
            "change": 3 * bool(changes and rows),
            "list": 3 * bool(lists),
            "view": 1 * bool(views and (rows or lab.held[type_name])),
            "remove": 1 * bool(rows and step > 3),
        }
        match chance.choices(list(possible), list(possible.values()))[0] if any(possible.values()) else "":
            case "create":
                rows += filter(None, [lab.make(choose(partial(a_write, creates, None)))])
                lab.look_around(rows[-1]) if rows and chance.random() < 0.5 else None
            case "change":
                lab.change(choose(partial(a_write, changes, chance.choice(rows))))
            case "list":
                lab.shown(choose(a_query))
            case "view":
                lab.look(chance.choice([*rows, *lab.held[type_name][:3]]), chance.choice(views))
            case "remove":
                lab.remove(chance.choice(rows))


def _varied(lab: Lab, call: Call) -> Call:
    chance, example = lab.inventor.random, call.example
    if any(each.role == "prose" or each.choices for each in example.having("name", "prose")) and chance.random() < 0.4:
        call = spelled(lab, call, chance.choice(list(TELLING_TEXTS.values())))
    for slot in example.having("choice"):
        call = call.set(slot.place, chance.choice(slot.choices)) if chance.random() < 0.3 else call
    for place in example.inputs if len(example.inputs) > 1 else ():
        is_needed = any(each.role in ("name", "current") for each in example.under(place))
        call = call.set(place, ABSENT) if chance.random() < 0.12 and not is_needed else call
    return call
