"""Which entities of the starting state an expectation is about."""

from dataclasses import dataclass

from envbuild.environments.model import Model
from envbuild.environments.tasks.matching import Moment, name_fields
from envbuild.environments.tasks.task import Expectation, Task, mistake
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import JsonObject
from envbuild.rules.values import Ref, as_text
from envbuild.wording import near_match


@dataclass(frozen=True, slots=True)
class Goal:
    """Any one of `candidates` will do. A goal that creates has none."""

    expected: Expectation
    candidates: list[Ref]
    values: JsonObject  # those to reach. A key that only names the entity may change with them, as a slug does.


def goals_of(task: Task, start: Moment, model: Model) -> list[Goal]:
    """Raises `EnvbuildError` for an expectation that names nothing, or that holds already."""
    goals: list[Goal] = []
    for each in task.expect:
        if each.change == "created":
            goals.append(Goal(each, [], each.fields))
        elif each.change == "deleted":
            goals.append(Goal(each, _having(each.fields, start.members(each.type), each, start), {}))
        else:
            if not (open_ones := [ref for ref in _named(each, start, model) if not start.has_all(ref, each.fields)]):
                advice = "give a new value, or change the setup; to change a key, name the entity in `where`"
                raise mistake(each.place, f"the {each.type} has these values before anything is done", advice)
            keys = (name for name in model.types[each.type].keys if name in each.fields)
            naming = {name for name in keys if all(start.has(ref, name, each.fields[name]) for ref in open_ones)}
            goals.append(Goal(each, open_ones, {name: each.fields[name] for name in each.fields if name not in naming}))
    return goals


def _named(expected: Expectation, start: Moment, model: Model) -> list[Ref]:
    """The first key names it. Where several have that, so do the other keys and the links that no call changes."""
    entity_type, fields, found = model.types[expected.type], expected.fields, start.members(expected.type)
    keys = [name for name in entity_type.keys if name in fields]
    if expected.where or keys or not found:
        found = _having(expected.where or {name: fields[name] for name in keys[:1]}, found, expected, start)
    updates = (effect for each in model.operations for effect in each.effects if effect.do == "update")
    changeable = {name for effect in updates if effect.type == expected.type for name in effect.set}
    parents = [name for name in fields if entity_type.fields[name].link and name not in changeable]
    for name in () if expected.where else (*keys, *parents, *([] if keys else name_fields(entity_type))):
        if name in fields:
            found = [ref for ref in found if start.has(ref, name, fields[name])] or found
    return found


def _having(fields: JsonObject, among: list[Ref], expected: Expectation, start: Moment) -> list[Ref]:
    if not among:
        raise mistake(expected.place, f"there is no {expected.type} after the setup", "create one in `setup`")
    for name, wanted in fields.items():
        if not (left := [ref for ref in among if start.has(ref, name, wanted)]):
            raise _nobody(name, as_text(wanted), among, expected, start)
        among = left
    return among


def _nobody(name: str, wanted: str, among: list[Ref], expected: Expectation, start: Moment) -> EnvbuildError:
    advice = near_match(wanted, dict.fromkeys(as_text(start.shown(start.get(ref, name))) for ref in among))
    return mistake(expected.place, f"after the setup, no such {expected.type} has the {name} `{wanted}`", advice)
