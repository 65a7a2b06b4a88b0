"""The reward that a state earns: the share of what was asked that is done. Each unasked change is a miss too."""

import copy
from collections.abc import Callable, Iterator

from envbuild.environments.tasks.goals import Goal
from envbuild.environments.tasks.matching import Moment, alike, assigned, is_blank, name_fields
from envbuild.environments.tasks.side_effects import Consequences, SideEffects, linked
from envbuild.jsontypes import JsonObject
from envbuild.rules.values import UNKNOWN, Ref, as_list

MOST_LISTED = 100
_DOING = {"created": "create", "changed": "update", "deleted": "delete"}


def reward_of(goals: list[Goal], side_effects: SideEffects, start: Moment, end: Moment) -> JsonObject:
    return copy.deepcopy(_Judgement(goals, side_effects, start, end).to_json())  # Records are shared.


class _Judgement:
    def __init__(self, goals: list[Goal], side_effects: SideEffects, start: Moment, end: Moment) -> None:
        self.goals, self.side_effects, self.start, self.end = goals, side_effects, start, end
        touched = sorted(ref for held in end.layer.records.values() for ref in held)
        self.created = [ref for ref in touched if end.exists(ref) and start.layer.record(ref) is None]
        self.deleted = [ref for ref in touched if start.exists(ref) and not end.exists(ref)]
        self.kept = [ref for ref in touched if end.exists(ref) and start.layer.record(ref) is not None]
        self.met = self._met()
        # What a goal names is its own, even while only a part of it is done.
        named = {at: goal.candidates[0] for at, goal in enumerate(goals) if len(goal.candidates) == 1}
        self.subjects = named | self.met

    def _met(self) -> dict[int, Ref]:
        """No entity meets two goals, unless both name it alone."""
        options = [list(filter(self._does(goal), goal.candidates or self.created)) for goal in self.goals]
        named = {
            at for at, goal in enumerate(self.goals) if goal.expected.change == "changed" and len(goal.candidates) == 1
        }
        taken = {self.goals[at].candidates[0] for at in named}
        met = assigned(
            [[] if at in named else [ref for ref in refs if ref not in taken] for at, refs in enumerate(options)]
        )
        met |= {at: options[at][0] for at in named if options[at]}
        spare = [ref for ref in self.created if ref not in met.values()]
        return {at: ref for at, ref in met.items() if not any(self._replaces(each, ref) for each in spare)}

    def _does(self, goal: Goal) -> Callable[[Ref], bool]:
        expected = goal.expected
        if expected.change == "deleted":
            return lambda ref: not self.end.exists(ref)
        return lambda ref: ref.type == expected.type and self.end.exists(ref) and self.end.has_all(ref, goal.values)

    def _replaces(self, new: Ref, old: Ref) -> bool:
        """What is deleted and then made again, under the same name and parents, is not gone."""
        entity_type = self.end.types[new.type]
        if new.type != old.type or self.end.exists(old) or not (names := name_fields(entity_type)[:1]):
            return False
        names += [name for name, field in entity_type.fields.items() if field.on_delete == "cascade"]
        return all(alike(self.start.get(old, name), self.end.get(new, name)) for name in names)

    def _asked_fields(self, at: int) -> list[str]:
        expected, ref = self.goals[at].expected, self.subjects[at]
        return [name for name, value in expected.fields.items() if not self.start.has(ref, name, value)]

    def _share(self, at: int) -> float:
        expected, ref = self.goals[at].expected, self.subjects.get(at)
        if at in self.met or ref is None or expected.change != "changed" or not self.end.exists(ref):
            return float(at in self.met)
        asked = self._asked_fields(at)
        return sum(self.end.has(ref, name, expected.fields[name]) for name in asked) / len(asked)

    def to_json(self) -> JsonObject:
        done, unasked = sum(map(self._share, range(len(self.goals)))), list(self._unasked())
        missing = [self._missing(at) for at in range(len(self.goals)) if at not in self.met]
        return {
            "reward": done / (len(self.goals) + len(unasked)),
            "success": not missing and not unasked,
            "counts": {"asked": len(self.goals), "done": done, "unasked": len(unasked)},
            "missing": missing,
            "unasked": unasked[:MOST_LISTED],
        }

    def _missing(self, at: int) -> JsonObject:
        expected, ref = self.goals[at].expected, self.subjects.get(at)
        entry: JsonObject = {"change": expected.change, "type": expected.type, "fields": expected.fields}
        if expected.change == "created":
            spare = (each for each in self.created if each.type == expected.type and each not in self.met.values())
            ref = min(spare, key=lambda each: len(self._lacking(each, expected.fields)), default=None)
        if ref and expected.change != "deleted" and self.end.exists(ref):
            entry["found"] = self._values(self.end, ref, self._lacking(ref, self.goals[at].values))
        return entry | ({"where": expected.where} if expected.where else {})

    def _lacking(self, ref: Ref, fields: JsonObject) -> list[str]:
        return [name for name, value in fields.items() if not self.end.has(ref, name, value)]

    def _unasked(self) -> Iterator[JsonObject]:
        allowed = self._consequences()
        for ref in self.created:
            if ref not in self.met.values() and not self._comes_along(ref, allowed):
                yield self._entry("created", ref, self.end)
        for ref in self.kept:
            if names := [name for name in self._differing(ref) if (ref, name) not in allowed.fields]:
                sides = {"before": self._values(self.start, ref, names), "after": self._values(self.end, ref, names)}
                yield self._entry("changed", ref, self.end) | sides
        gone = self._with_cascades(allowed.deleted)
        yield from (self._entry("deleted", ref, self.start) for ref in self.deleted if ref not in gone)

    def _consequences(self) -> Consequences:
        allowed = Consequences()
        for at, ref in self.subjects.items():
            expected = self.goals[at].expected
            if expected.change == "changed":
                asked = self.side_effects.stored_under(ref.type, self._asked_fields(at))
                allowed.fields.update((ref, name) for name in asked)
                if not self.end.exists(ref) or asked.isdisjoint(self._differing(ref, bookkeeping=True)):
                    continue
            elif expected.change == "deleted" and self.end.exists(ref):
                continue
            else:
                asked = set(expected.fields)
                allowed.deleted.update([ref] if expected.change == "deleted" else [])
            self.side_effects.add(allowed, _DOING[expected.change], ref, asked, self.start, self.end)
        return allowed

    def _comes_along(self, ref: Ref, allowed: Consequences) -> bool:
        """Whether an asked change made the entity. It then uses up that change's allowance."""
        if not self.side_effects.is_made_on_purpose(ref.type):
            return True
        types = self.end.types
        for (maker, type_name), left in allowed.created.items():
            if type_name == ref.type and left > 0:
                ends = ((ref.type, maker.type), (maker.type, ref.type))
                can_link = any(field.link == other for one, other in ends for field in types[one].fields.values())
                if not can_link or maker in linked(self.end, ref) or ref in linked(self.end, maker):
                    allowed.created[maker, type_name] -= 1
                    return True
        return False

    def _with_cascades(self, roots: set[Ref]) -> set[Ref]:
        gone, waiting = set(roots), list(roots)
        while waiting:
            parent = waiting.pop()
            for type_name, link in self.start.world.schema.referrers[parent.type]:
                if self.start.types[type_name].fields[link].on_delete == "cascade":
                    children = set(self.start.layer.lookup(type_name, link, parent)) - gone
                    gone |= children
                    waiting += children
        return gone

    def _differing(self, ref: Ref, *, bookkeeping: bool = False) -> Iterator[str]:
        """The stored fields that are known to differ, other than by losing a link to what was deleted."""
        old, new = self.start.layer.record(ref) or {}, self.end.layer.record(ref) or {}
        for name, now in new.items():
            field, was = self.end.types[ref.type].fields.get(name), old.get(name, UNKNOWN)
            if field is None or field.computed or (was is UNKNOWN and is_blank(now)) or alike(was, now):
                continue
            if field.link and was is not UNKNOWN and alike(list(filter(self.end.exists, as_list(was))), as_list(now)):
                continue
            if bookkeeping or (ref.type, name) not in self.side_effects.bookkeeping:
                yield name

    def _entry(self, change: str, ref: Ref, moment: Moment) -> JsonObject:
        names = self._values(moment, ref, name_fields(moment.types[ref.type])[:1])
        return {"change": change, "type": ref.type, "key": moment.key(ref) | names}

    @staticmethod
    def _values(moment: Moment, ref: Ref, names: list[str]) -> JsonObject:
        return {name: moment.shown(moment.get(ref, name)) for name in names}
