"""Find the fields that refer to other entities by a key, and the parents that routes nest entities under."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from math import inf

from envbuild.jsontypes import Json
from envbuild.learn.exchanges import spread
from envbuild.learn.priors import structure as priors
from envbuild.learn.priors.names import PERSON_WORDS, is_blank, is_id_like, is_name_like, is_scalar_key, stem, tail
from envbuild.learn.structure.history import Entity, History, LearnedField, LearnedType
from envbuild.learn.structure.reconcile import empty_out
from envbuild.learn.synthesis.solve import best
from envbuild.learn.synthesis.task import Proposal, Task
from envbuild.names import words
from envbuild.rules.expressions import Path, call
from envbuild.rules.tokens import looks_random
from envbuild.rules.values import UNKNOWN, Ref, as_key, as_list

_Reference = tuple[LearnedType, str]  # a type, and the key by which a field refers to it
# A name may be used again thousands of times. This many of its holders are tried on each side of a moment first, and
# all the others only if none of those is as good a match as there can be.
_NEAREST = 8


def find_links(history: History) -> None:
    by_text: dict[Json, list[_Reference]] = defaultdict(list)
    by_noun: dict[str, list[LearnedType]] = defaultdict(list)
    for type_ in history.types.values():
        for noun in sorted({*type_.nouns, type_.name, type_.name.rpartition("_")[2]}):
            by_noun[noun].append(type_)
        for key in _reference_keys(type_):
            for value in {
                as_key(value) for entity in type_.entities for value in entity.values(key) if type(value) is str
            }:
                by_text[value].append((type_, key))
    found = []
    for type_ in history.types.values():
        for name, field_ in type_.fields.items():
            if not (field_.link or field_.clock) and name not in type_.ids:
                found += [
                    (type_, name, *target) for target in [_target(history, type_, name, by_text, by_noun)] if target
                ]
    for type_, name, target, key in found:
        _convert(history, type_, name, target, key)
    history.changed()
    for type_ in history.types.values():
        _link_parents(history, type_)
    history.changed()


def _reference_keys(type_: LearnedType) -> list[str]:
    # The last part of a key of several is the entity's own name; its namesakes are told apart by their parents.
    single = type_.natural[-1:] if len(type_.natural) == 1 or is_name_like("".join(type_.natural[-1:])) else ()
    addresses = [name for name in type_.addresses if name not in type_.natural]
    return list(
        dict.fromkeys(
            [
                *type_.ids,
                *single,
                *addresses,
                *(name for name in priors.ADDRESS_FIELDS if name in type_.fields),
            ]
        )
    )


def _target(
    history: History,
    type_: LearnedType,
    name: str,
    by_text: dict[Json, list[_Reference]],
    by_noun: dict[str, list[LearnedType]],
) -> _Reference | None:
    held = [
        (entity, item)
        for entity in spread(type_.entities, 200)
        for value in entity.values(name)
        for item in as_list(value)
        if not is_blank(item)
    ]
    if not held or not all(is_scalar_key(item) for _, item in held):
        return None
    values = list(dict.fromkeys(item for _, item in held))
    if not is_id_like(name) and any(_counts_its_writes(entity, name) for entity in dict(held)):
        return None
    named = [*_suggested(history, type_, name, by_noun), *_named_beside(history, name, held)]
    by_value = (target for value in values if not str(value).isdecimal() for target in by_text.get(as_key(value), ()))
    targets = dict.fromkeys([*((each, key) for each in named for key in _reference_keys(each)), *by_value])

    def holds(reference: _Reference | None, value: Json) -> bool | None:
        if reference is None or history.holders(*reference, value):
            return reference is not None or None
        # An id may be of an entity that no answer shows. A name that nothing has is no reference.
        target, key = reference
        alike = type(value) in {type(each) for entity in target.entities[:9] for each in entity.values(key)}
        return None if key in target.ids and (alike or target not in named) else False

    def cost(target: LearnedType, key: str) -> float:
        if target is type_ and (
            name in _reference_keys(type_) or 2 * sum(item in each.values(key) for each, item in held) > len(held)
        ):
            return inf
        if key in target.ids:
            opaque = all(type(value) is str and looks_random(value) for value in values)
            return priors.LINK if target in named or opaque else inf
        lives = (
            target in named
            or any(each.writes for each in target.entities)
            or any(target in each.parents for each in type_.entities)
        )
        possible = (lives or key in priors.ADDRESS_FIELDS) and (name not in type_.keys or len(type_.natural) > 1)
        numbers = any(str(value).isdecimal() for value in values)
        if not possible or numbers or _is_made_by_use(history, held, name, (target, key)):
            return inf
        return priors.LINK + (target not in named)

    # Half of the values must be found, or under an id's name any of them.
    slack = 0 if is_id_like(name) and named else (len(values) - 1) // 2
    proposals: list[Proposal[_Reference | None]] = [
        Proposal(None),
        *(Proposal(each, cost(*each) + slack * (each[1] in each[0].ids)) for each in targets),
    ]
    return best(Task(values, proposals, holds))


def _counts_its_writes(entity: Entity, name: str) -> bool:
    """Whether a write that sent nothing of that name took the number one up, as it does a revision's."""
    times, values = entity.lines.get(name, ((), ())) if entity.writes else ((), ())
    steps = zip(pairwise(times), pairwise(values), strict=True)
    for start, end in (span for span, (old, new) in steps if type(old) is type(new) is int and new == old + 1):
        between = [each for each in entity.writes if start < each.t <= end]
        if between and not any(stem(sent) == stem(name) for each in between for sent in each.sent):
            return True
    return False


def _is_made_by_use(history: History, held: list[tuple[Entity, Json]], name: str, reference: _Reference) -> bool:
    """A name that was sent before its entity existed makes that entity, which a link cannot do."""
    return any(
        all(each.first_seen >= entity.birth.t and each.birth is None for each in history.holders(*reference, item))
        for entity, item in held
        if entity.birth and type(entity.values(name)[0]) is list
    )


def _named_beside(history: History, name: str, held: list[tuple[Entity, Json]]) -> Iterator[LearnedType]:
    """The types whose entities have that id and a text that stands beside it, as `shelf_name` does beside `shelf`."""
    examples = list({item: entity for entity, item in held}.items())[:5]
    beside = [each for each in held[0][0].type.fields if each != name and each.startswith(name.removesuffix("_id"))]

    def is_shown(target: LearnedType, entity: Entity, item: Json) -> bool:
        texts = {value for each in beside for value in entity.values(each) if type(value) is str and value}
        others = history.holders(target, target.ids[0], item)[:1] if texts else []
        return any(
            type(value) is str and value in texts
            for each in others
            for _, values in each.lines.values()
            for value in values
        )

    for target in history.types.values() if beside else ():
        if target.ids and all(is_shown(target, entity, item) for item, entity in examples):
            yield target


def _suggested(
    history: History, type_: LearnedType, name: str, by_noun: dict[str, list[LearnedType]]
) -> Iterator[LearnedType]:
    about = stem(type_.fields[name].variant_of or name)
    parts = about.split("_")
    if parts[-1] in ("name", "slug", "key", "url") and len(parts) > 1:
        parts.pop()
    if parts[-1] == "parent":
        yield type_
    for noun in ("_".join(parts[start:]) for start in range(len(parts))):
        # `comments: 3` counts things; `comments: [3]` and `comment_id: 3` refer to one.
        counts = not is_id_like(name) and tail(name) != name.rpartition(".")[2].lower() and name.endswith("s")
        if not counts or any(type(value) is list for entity in type_.entities[:50] for value in entity.values(name)):
            yield from sorted(by_noun.get(noun, ()), key=lambda each: each.name != noun)
    if words(name)[-1:] and (parts[-1] in PERSON_WORDS or words(name.removesuffix("_id"))[-1] == "by"):
        yield from (each for each in history.types.values() if not each.nouns.isdisjoint(priors.PEOPLE))


def _convert(history: History, type_: LearnedType, name: str, target: LearnedType, key: str) -> None:
    field_ = type_.fields[name]
    field_.link, field_.many = (
        target,
        any(type(value) is list for entity in type_.entities for value in entity.values(name)),
    )
    example = next(
        item
        for entity in type_.entities
        for value in entity.values(name)
        for item in as_list(value)
        if not is_blank(item)
    )
    theirs = next((value for entity in target.entities for value in entity.values(key)), example)
    shown: Json = Path("this", (*name.split("."), *key.split(".")))
    if type(example) is not type(theirs) and not field_.many:
        shown = call("text" if type(example) is str else "number", shown)
    unseen: dict[Json, Entity] = {}
    shared: dict[Json, _Namesakes] = {}

    def resolved(value: Json, t: float, source: Entity) -> Json:
        if type(value) is list:
            refs = [resolved(item, t, source) for item in value]
            return UNKNOWN if UNKNOWN in refs else refs
        if is_blank(value) or not is_scalar_key(value):
            return [] if field_.many else None
        holders, named = history.holders(target, key, value), (source.era, value)
        holders = holders if len(history.eras) == 1 else [each for each in holders if each.era == source.era]
        if len(holders) == 1:
            return holders[0].ref
        if holders:
            if named not in shared:
                shared[named] = _Namesakes(history, holders, key, value)
            return shared[named].meant_by(source, t).ref
        if named not in unseen:
            unseen[named] = history.new_entity(target, int(t))
            unseen[named].fixed[key] = unseen[named].keys[key] = value
        return unseen[named].ref

    for entity in list(type_.entities):
        entity.fixed.pop(name, None)
        if name in entity.lines:
            times, values = entity.lines[name]
            values[:] = [resolved(value, t, entity) for t, value in zip(times, values, strict=True)]
    for view in type_.views.values():
        if name in view.places:
            view.shown[name] = shown
            empty_out(view, name, field_)


class _Namesakes:
    """The entities that had one key, at different times or under different parents."""

    def __init__(self, history: History, holders: list[Entity], key: str, value: Json) -> None:
        self.history, self.holders, self.key, self.wanted = history, holders, key, as_key(value)
        self.kin: dict[Entity, list[Entity]] = defaultdict(list)
        for holder in holders:
            for each in (holder, *(parent for parents in holder.parents.values() for parent in parents)):
                self.kin[each].append(holder)

    def meant_by(self, source: Entity, t: float) -> Entity:
        def merit(each: Entity) -> tuple[bool, bool, bool]:
            return each.alive(t), as_key(self.history.value(each, self.key, t)) == self.wanted, _are_kin(source, each)

        if len(self.holders) > 2 * _NEAREST:
            kin = [self.kin[parents[0]] for parents in source.parents.values() if parents[0] in self.kin]
            best = max((each for group in kin or [self.holders] for each in _nearest(group, t)), key=merit)
            if merit(best) == (True, True, bool(kin)):
                return best
        return max([each for each in self.holders if each.alive(t)] or self.holders, key=merit)


def _nearest(entities: list[Entity], t: float) -> list[Entity]:
    at = bisect_right(entities, t, key=lambda each: each.first_seen)
    return entities[max(at - _NEAREST, 0) : at + _NEAREST]


def _are_kin(one: Entity, other: Entity) -> bool:
    shared = [name for name in other.type.natural[:-1] if name in one.keys and name in other.keys]
    return any(one.keys[name] == other.keys[name] for name in shared) or any(
        parents[0] in other.parents.get(type_, ()) or parents[0] is other for type_, parents in one.parents.items()
    )


def _link_parents(history: History, type_: LearnedType) -> None:
    """Give the type a link to each type that routes nest it under: a field that it shows, or else a hidden one."""
    for parent in dict.fromkeys(each for entity in type_.entities for each in entity.parents):
        nested = [entity for entity in type_.entities if parent in entity.parents]
        name = next(
            (name for name, target in type_.links() if target is parent and _agrees(nested, name, parent)), None
        )
        if name is None:
            if 5 * sum(len(entity.parents[parent]) > 1 for entity in nested) > len(nested) or _is_only_a_member(
                history, type_, parent
            ):
                continue
            name = parent.name if parent.name not in type_.fields else f"parent_{parent.name}"
            type_.fields[name] = LearnedField(link=parent, hidden=True)
        type_.scopes[parent] = name
        field_ = type_.fields[name]
        field_.scoping, field_.on_delete = True, "unlink" if field_.many else "cascade"
        for entity in nested if not field_.many else ():
            if len({*map(repr, entity.values(name)), repr(entity.parents[parent][0].ref)}) == 1:
                entity.fixed[name] = entity.parents[parent][0].ref
    for name, _ in type_.links():
        field_ = type_.fields[name]
        field_.on_delete = "cascade" if name in type_.natural else "unlink" if field_.many else field_.on_delete


def _agrees(nested: list[Entity], name: str, parent: LearnedType) -> bool:
    shown = [
        (entity, {ref for value in entity.values(name) for ref in as_list(value) if isinstance(ref, Ref)})
        for entity in nested
        if name in entity.lines
    ]
    return bool(shown) and all(entity.parents[parent][0].ref in refs for entity, refs in shown)


def _is_only_a_member(history: History, type_: LearnedType, parent: LearnedType) -> bool:
    routes = [route for route in history.routes if route.type is type_]
    creates = [route for route in routes if any(each.action == "create" for each in route.successes)]
    # What is made with no parent, and listed under none, does not belong to one that a path puts before it.
    if (
        creates
        and not any(route.bindings for route in creates)
        and not any(route.mode == "list" and any(each.type is parent for each in route.bindings) for route in routes)
    ):
        return True
    return not any(
        (binding.type is parent and binding is not route.bindings[-1])
        or (
            binding.type is parent
            and (
                parent is not type_ or route.mode == "list" or any(each.action == "create" for each in route.successes)
            )
        )
        for route in routes
        for binding in route.bindings
    )
