"""Find the fields that refer to other entities by a key, and the parents that routes nest entities under."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator

from envbuild.jsontypes import Json
from envbuild.learn.exchanges import spread
from envbuild.learn.priors.names import PERSON_WORDS, is_blank, is_id_like, is_scalar_key, stem, tail
from envbuild.learn.structure.history import Entity, History, LearnedField, LearnedType
from envbuild.learn.structure.reconcile import empty_out
from envbuild.names import words
from envbuild.rules.expressions import Path, call
from envbuild.rules.tokens import looks_random
from envbuild.rules.values import UNKNOWN, Ref, as_key, as_list

_ADDRESS_FIELDS = ("url", "html_url", "web_url", "href", "@id")
# A name may be used again thousands of times. This many of its holders are tried on each side of a moment first, and
# all the others only if none of those is as good a match as there can be.
_NEAREST = 8


def find_links(history: History) -> None:
    by_text: dict[Json, list[tuple[LearnedType, str]]] = defaultdict(list)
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
    single = type_.natural if len(type_.natural) == 1 else ()
    addresses = [name for name in type_.addresses if name not in type_.natural]
    return list(
        dict.fromkeys(
            [
                *type_.ids,
                *single,
                *addresses,
                *(name for name in _ADDRESS_FIELDS if name in type_.fields),
            ]
        )
    )


def _target(
    history: History,
    type_: LearnedType,
    name: str,
    by_text: dict[Json, list[tuple[LearnedType, str]]],
    by_noun: dict[str, list[LearnedType]],
) -> tuple[LearnedType, str] | None:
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
    named = list(_suggested(history, type_, name, by_noun))
    by_value = Counter(
        target for value in values if not str(value).isdecimal() for target in by_text.get(as_key(value), ())
    )
    for target, key in [*((each, key) for each in named for key in _reference_keys(each)), *by_value]:
        if target is type_ and (
            name in _reference_keys(type_) or 2 * sum(item in entity.values(key) for entity, item in held) > len(held)
        ):
            continue
        holders = [history.holders(target, key, value) for value in values]
        share = sum(map(bool, holders)) / len(values)
        if key in target.ids:
            opaque = all(type(value) is str and looks_random(value) for value in values)
            numbered = (
                target in named
                and is_id_like(name)
                and {type(value) for value in values}
                == {type(each) for entity in target.entities[:9] for each in entity.values(key)}
            )
            if (share >= 0.5 and (target in named or opaque)) or (numbered and share > 0):
                return target, key
        elif share == 1 and not any(str(value).isdecimal() for value in values):
            # A name that was sent before its entity existed makes that entity, which a link cannot do.
            made_by_use = any(
                entity.birth
                and all(
                    each.first_seen >= entity.birth.t and each.birth is None and type(entity.values(name)[0]) is list
                    for each in history.holders(target, key, item)
                )
                for entity, item in held
            )
            if (
                (
                    any(each.writes for each in target.entities)
                    or any(target in each.parents for each in type_.entities)
                    or key in _ADDRESS_FIELDS
                )
                and not made_by_use
                and (target in named or len(values) > 1)
                and (name not in type_.keys or len(type_.natural) > 1)
            ):
                return target, key
    return None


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
        yield from (
            each
            for each in history.types.values()
            if not each.nouns.isdisjoint(("user", "account", "person", "member", "me", "author"))
        )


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
        holders = history.holders(target, key, value)
        if len(holders) == 1:
            return holders[0].ref
        if holders:
            if value not in shared:
                shared[value] = _Namesakes(history, holders, key, value)
            return shared[value].meant_by(source, t).ref
        if value not in unseen:
            unseen[value] = history.new_entity(target, int(t))
            unseen[value].fixed[key] = unseen[value].keys[key] = value
        return unseen[value].ref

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
    return any(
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
