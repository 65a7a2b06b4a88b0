"""Give every sighting and every addressed key an entity, in time order, following renames and reused keys."""

from bisect import bisect_right
from collections import defaultdict
from contextlib import suppress
from functools import cached_property

from envbuild.environments.engine.queries import plain_name
from envbuild.environments.topics import DELETE_WORDS
from envbuild.jsontypes import Json, JsonObject
from envbuild.learn.exchanges import Binding, Exchange, Route, source_of
from envbuild.learn.priors.names import is_name_like, is_scalar_key, names_a_change, stem, tail
from envbuild.learn.structure.addresses import TREE_PATH
from envbuild.learn.structure.answered import answered_keys
from envbuild.learn.structure.history import Entity, Era, History, LearnedType
from envbuild.learn.structure.sites import Sighting, Site, created_at
from envbuild.rules import clock
from envbuild.rules.tokens import looks_random
from envbuild.rules.values import Ref, as_key, as_list

_IndexEntry = tuple[LearnedType, str, Json]  # a type, one of its keys and a value
_Finality = dict[tuple[object, ...], bool]  # for each way of deleting: whether a read then finds nothing
# A name may be used again thousands of times. Its older holders are searched only if none of the latest will do.
_RECENT = 16
_SLACK = 2.0  # seconds


def resolve_identities(history: History) -> None:
    """Begins afresh each time, since what the writes turn out to do bears on who is who."""
    for type_ in history.types.values():
        type_.entities = []
    final: _Finality = {}
    for era in history.eras:
        _resolve(history, era, _Resolver(history, final))


def _resolve(history: History, era: Era, resolver: "_Resolver") -> None:
    exchanges = history.exchanges_in(era)
    for exchange in exchanges:
        resolver.resolve(exchange)
    for exchange in exchanges if resolver.absorbed else ():
        exchange.addressed = [resolver.absorbed.get(each, each) if each else None for each in exchange.addressed]
    for type_ in history.types.values():
        type_.entities = [each for each in type_.entities if each not in resolver.absorbed]
        for position, entity in enumerate(type_.entities):
            entity.ref = Ref(type_.name, position)
            if entity.era == era and (above := str(entity.keys.get(TREE_PATH, "")).rpartition("/")[0]):
                earlier = resolver.index[type_, TREE_PATH, as_key(above)]
                holders = [each for each in earlier if each.first_seen <= entity.first_seen] or earlier[:1]
                entity.parents = {type_: holders[-1:]} if holders else {}


def asks_to_delete(exchange: Exchange) -> bool:
    route = exchange.route
    if not route.bindings or route.reads or route.deletes:
        return route.deletes
    if route.ends_in_parameter and route.has_unbound_parameter:
        return False
    direct = route.ends_in_parameter or not route.bindings[-1].in_path
    others = route.nouns[:1] and route.nouns[0] not in route.bindings[-1].type.nouns
    return (route.method == "DELETE" and route.ends_in_parameter) or (
        not others and (bool(route.verbs & DELETE_WORDS) or (route.method == "DELETE" and direct))
    )


def _may_remove(route: Route) -> bool:
    return not route.reads and (route.method == "DELETE" or bool(route.verbs & DELETE_WORDS))


def _shows_a_stub(exchange: Exchange) -> bool:
    """Whether a read of one entity is answered with an object that lacks the id that all others have."""
    route, top = exchange.route, exchange.route.top
    if (
        not (exchange.ok and route.reads and route.bindings and top and top.ids)
        or top.listed
        or route.ends_in_parameter
    ):
        return False
    return any(each.site is top and each.data.keys().isdisjoint(top.ids) for each in exchange.sightings)


class _Resolver:
    def __init__(self, history: History, final: _Finality) -> None:
        self.history, self.final = history, final
        self.index: dict[_IndexEntry, list[Entity]] = defaultdict(list)
        self.loose: dict[tuple[_IndexEntry, LearnedType], tuple[int, list[Entity]]] = {}
        self.spellings: dict[_IndexEntry, Json] = {}  # the latest key for each plain form
        self.deleted: dict[Entity, int] = {}
        self.last_write = self.last_removal = -1
        self.removed: dict[Json, int] = {}  # when a text was last sent to a route that is named for deleting
        self.sighted: dict[tuple[Entity, Site], Sighting] = {}  # the first in each place
        items = (each for each in history.routes if each.ends_in_parameter and each.bindings)
        self.collections = {each.template.rstrip("/").rpartition("/")[0]: each.bindings[-1].type for each in items}
        self.absorbed: dict[Entity, Entity] = {}
        self.children: dict[Entity, list[Entity]] = defaultdict(list)
        self.labels: dict[Entity, Json] = {}
        self.stamps = {type_: _birth_stamp(type_) for type_ in history.types.values()}
        self.key_names = {type_: (*type_.keys, stamp) for type_, stamp in self.stamps.items()}
        self.label_names: dict[tuple[object, ...], str | None] = {}  # by a type and the members that are shown
        removals = [each.t for each in history.exchanges if each.ok and _may_remove(each.route)]
        self.scoped = {
            each for each in history.types.values() if each.natural or _ids_repeat_under_parents(each, removals)
        }

    def resolve(self, exchange: Exchange) -> None:
        route, top = exchange.route, exchange.route.top
        if _shows_a_stub(exchange):
            exchange.refused = True
            route.successes.remove(exchange)
        parent: Entity | None = None
        exchange.addressed = []
        for sighting in exchange.sightings:
            sighting.entity = None
        for binding in route.bindings:
            answers_it = (
                binding is route.bindings[-1] and top is not None and top.type is binding.type and not top.listed
            )
            # A key of several fields names its parents itself; what stands between them in the path is none.
            if binding.in_path and len(binding.keys[0]) > 1:
                owners = {source.name for source in binding.keys[0].values()}
                parent = next(
                    (each for each in reversed(exchange.addressed) if each and each.type.name in owners), None
                )
            entity = self._addressed(exchange, binding, parent, answers_it)
            exchange.addressed.append(entity)
            if entity and parent and exchange.ok:
                self._nest(entity, parent)
            parent = entity
        last = exchange.addressed[-1] if exchange.addressed else None
        if not exchange.ok:
            if last and route.reads and (exchange.refused or exchange.transaction.status in (404, 410)):
                last.missed.append(exchange.t)
                self._note_the_outcome(last, is_gone=True)
            return
        if last and route.reads and any(each.site is top for each in exchange.sightings):
            self._note_the_outcome(last, is_gone=False)
        nests = (
            bool(route.bindings)
            and route.bindings[-1].in_path
            and not route.deep
            and not (last and top and last.type is top.type and not top.listed and route.ends_in_parameter)
        )
        for sighting in exchange.sightings:
            if sighting.site.type and sighting.entity is None:
                sighting.entity = self._sighted(sighting, last if nests and sighting.site is top else None)
            if sighting.site is top and sighting.entity and nests and last and last is not sighting.entity:
                self._nest(sighting.entity, last)
        if not route.reads and not any(each.entity for each in exchange.sightings if each.site is top):
            self._free_the_key(exchange, last)
        if last and not route.reads:
            self._follow_write(exchange, last)
        self.last_write = self.last_write if route.reads else exchange.t
        if _may_remove(route):
            self.last_removal = exchange.t
            texts = (each for value in exchange.sent.values() for each in as_list(value) if type(each) is str)
            self.removed |= {each: exchange.t for each in texts if not each.isdecimal()}

    def _free_the_key(self, write: Exchange, parent: Entity | None) -> None:
        """A create that answers only with an id shows that the deleted entity which had that id is no more."""
        type_ = self.collections.get(write.route.template.rstrip("/")) if write.route.method == "POST" else None
        for key in answered_keys(write) if type_ and type_.ids else ():
            assert type_
            holders = self.index[type_, type_.ids[0], key]
            above = ((each, [one for group in each.parents.values() for one in group]) for each in holders[-_RECENT:])
            for entity, parents in list(above):
                if any(each in self.deleted for each in (entity, *parents)):
                    self._forget(entity)

    def _forget(self, entity: Entity) -> None:
        for name, value in entity.keys.items():
            with suppress(ValueError):
                self.index[entity.type, name, as_key(value)].remove(entity)
        for parent in (each for group in entity.parents.values() for each in group):
            self.children[parent] = [each for each in self.children[parent] if each is not entity]
        self.loose.clear()

    def _way_of(self, entity: Entity) -> tuple[object, ...]:
        delete = self.history.exchanges[self.deleted[entity]]
        return delete.route, *sorted(delete.sent)

    def _note_the_outcome(self, entity: Entity, is_gone: bool) -> None:
        if self.deleted.get(entity) == self.last_write:
            self.final[self._way_of(entity)] = is_gone and self.final.get(self._way_of(entity), True)

    def _is_gone_for_good(self, entity: Entity) -> bool:
        """Whether it was deleted in a way that leaves nothing, before some write that may have taken its key."""
        is_deleted = self.deleted.get(entity, self.last_write) < self.last_write
        return is_deleted and self.final.get(self._way_of(entity), False)

    def _addressed(
        self, exchange: Exchange, binding: Binding, parent: Entity | None, answers_it: bool
    ) -> Entity | None:
        keys = binding.asked(exchange)
        known = next((entity for key in keys if (entity := self._holding(binding.type, key, parent))), None)
        if known is None and binding.type.respells and exchange.ok and exchange.transaction.status != 201:
            known = next((entity for key in keys if (entity := self._spelled_like(binding.type, key, parent))), None)
        if not exchange.ok or not keys:
            return known
        sighting = (
            next((each for each in exchange.sightings if each.site is exchange.route.top), None) if answers_it else None
        )
        if sighting and exchange.route.method != "PATCH":
            binding.type.respells |= _is_respelled(keys, sighting.data)
        # A read shows what was asked for, however the application spells its key.
        respelled = exchange.route.reads and known is None and not exchange.route.deep
        if sighting and (
            respelled
            or any(all(as_key(sighting.data.get(name)) == as_key(value) for name, value in key.items()) for key in keys)
        ):
            sighting.entity = self._sighted(sighting, parent)
            return sighting.entity
        is_reused = known is not None and self._is_gone_for_good(known) and binding.type.ids and exchange.route.reads
        if (
            known is None
            or is_reused
            or (binding is exchange.route.bindings[-1] and self._is_put_anew(known, exchange))
        ):
            known = self.history.new_entity(binding.type, exchange.t)
            self._remember(known, min(keys, key=lambda key: self._misfit(binding.type, key)))
        # The application may respell or change the key, unless the call adds a child of the same type.
        adds = exchange.route.method == "POST" and (exchange.route.deep or known.first_seen < exchange.t)
        moved = exchange.route.ends_in_parameter and not (adds and exchange.transaction.status == 201)
        if sighting and moved and not binding.type.ids:
            sighting.entity = self._sighted(sighting, parent, renamed=known)
        return known

    def _spelled_like(self, type_: LearnedType, key: JsonObject, parent: Entity | None) -> Entity | None:
        spelled = {
            name: self.spellings.get((type_, name, plain_name(str(value))), value) for name, value in key.items()
        }
        entity = self._holding(type_, spelled, parent)
        return None if entity in self.deleted else entity

    def _is_put_anew(self, known: Entity, exchange: Exchange) -> bool:
        """Whether a write to the address of something that was deleted makes another of that name."""
        route = exchange.route
        puts = route.method in ("PUT", "POST") and route.ends_in_parameter and not route.reads
        gone = exchange.transaction.status == 201 or (bool(known.missed) and known.missed[-1] > known.last_seen)
        return puts and known in self.deleted and gone

    def _misfit(self, type_: LearnedType, key: JsonObject) -> bool:
        """Whether a key is a word where the field holds numbers, or the other way round."""
        name, value = next(iter(key.items()))
        held = next(
            (each.data[name] for site in type_.sites for each in site.sightings[:1] if name in each.data), value
        )
        return str(held).isdecimal() != str(value).isdecimal()

    def _holding(self, type_: LearnedType, key: JsonObject, parent: Entity | None) -> Entity | None:
        name = next(iter(key)) if len(key) == 1 else max(key, key=lambda each: not str(key[each]).isdecimal())
        entry = (type_, name, as_key(key[name]))
        if not (held := self.index[entry]) and parent is None:
            return None
        whole = len(key) > 1 and key.keys() >= set(type_.natural)
        if parent is not None and not whole and (name not in type_.ids or type_ in self.scoped):
            # A key such as the number 1 may repeat under every parent, and one parent may hold every entity.
            near = min(held, self.children.get(parent, []), key=len)
            keyed = (each for each in near if each.type is type_ and name in each.keys)
            under = [each for each in keyed if parent in each.parents.get(parent.type, ())]
            held = self._latest(under, key) or self._latest(self._not_nested(entry, parent.type), key)
        else:
            held = self._latest(held, key)
        if len(held) < 2:
            return held[0] if held else None
        return max(held, key=lambda each: (each not in self.deleted, each.first_seen))

    def _latest(self, entities: list[Entity], key: JsonObject) -> list[Entity]:
        """Those that have the key now, or enough of them to choose from."""
        if len(entities) <= _RECENT:
            return _with_key(entities, key)
        recent = _with_key(entities[-_RECENT:], key)
        if any(each not in self.deleted for each in recent):
            return recent
        undeleted = _with_key([each for each in entities if each not in self.deleted], key)
        return undeleted or recent or _with_key(entities, key)

    def _not_nested(self, entry: _IndexEntry, outer: LearnedType) -> list[Entity]:
        """The entities of an entry that have no parent of that type. One that has is never looked at again."""
        passed, loose = self.loose.get((entry, outer), (0, []))
        loose = [each for each in (*loose, *self.index[entry][passed:]) if outer not in each.parents]
        self.loose[entry, outer] = len(self.index[entry]), loose
        return loose

    def _sighted(self, sighting: Sighting, parent: Entity | None, renamed: Entity | None = None) -> Entity | None:
        type_, t, data = sighting.site.type, sighting.exchange.t, sighting.data
        assert type_
        ids = {name: data[name] for name in sighting.site.ids if name in type_.ids and name in data}
        keys = {name: data[name] for name in self.key_names[type_] if name in data and is_scalar_key(data[name])}
        keys |= ids
        if len(type_.natural) > 1 and sighting.site.listed:  # One part of a key of several may be empty.
            keys |= {name: "" for name in type_.natural if data.get(name) == ""}
        # The rows of a nested list need not repeat the part of their key that the path gives.
        if (path := sighting.exchange.path) and sighting.site is sighting.exchange.route.top:
            keys |= {name: path[stem(name)] for name in type_.natural[:-1] if name not in keys and stem(name) in path}
        if sighting.site.bare and type_.ids and not ids:
            listed = self._holding(type_, keys, parent) or self.history.new_entity(type_, t)
            self._remember(listed, keys)
            return listed
        if not (ids or (type_.natural and all(map(keys.__contains__, type_.natural)))):
            return None
        entity = renamed or self._known(type_, ids, keys, parent)
        label = self._label(type_, data)
        restored = entity is not None and self._was_restored(entity, sighting.exchange)
        if entity and (restored or self._was_replaced(entity, sighting, keys, label)):
            entity.superseded, entity = t, None
        if not (entity and keys.keys() <= entity.keys.keys()) and (named := self._only_named(type_, keys, parent)):
            if entity and entity is not named:
                self._absorb(entity, named)
            entity = entity or named
        entity = entity or self.history.new_entity(type_, t)
        entity.last_seen = t
        self.sighted.setdefault((entity, sighting.site), sighting)
        if restored and sighting.exchange.route.reads:
            entity.born = self._began[sighting.exchange.transaction.capture] - 0.5
        if label is not None:
            self.labels[entity] = label
        self._remember(entity, keys)
        return entity

    def _label(self, type_: LearnedType, data: JsonObject) -> Json:
        """Its first name that is no key."""
        if (shape := (type_, *data)) not in self.label_names:
            names = (name for name in data if is_name_like(name) and name not in type_.keys)
            self.label_names[shape] = next(names, None)
        return None if (name := self.label_names[shape]) is None else data[name]

    def _known(self, type_: LearnedType, ids: JsonObject, keys: JsonObject, parent: Entity | None) -> Entity | None:
        stamp = self.stamps[type_]
        if stamp in keys and (entity := self._holding(type_, {stamp: keys[stamp]}, parent)):
            return entity
        if type_.natural:
            return self._holding(type_, {name: keys[name] for name in type_.natural}, parent)
        for name, value in ids.items():
            if entity := self._holding(type_, {name: value}, parent):
                return entity
        return None

    def _only_named(self, type_: LearnedType, keys: JsonObject, parent: Entity | None) -> Entity | None:
        """An entity with one of these keys that requests have named but no answer has shown."""
        for name in type_.addresses if type_.ids else ():
            if name in keys and (parent or not str(keys[name]).isdecimal() or name in type_.ids):
                entity = self._holding(type_, {name: keys[name]}, parent)
                if entity and entity.last_seen < 0:
                    return entity
        return None

    def _was_restored(self, entity: Entity, exchange: Exchange) -> bool:
        """Whether one capture saw it deleted and gone, and a later one has it again, as after seeding anew."""
        gone = entity in self.deleted and bool(entity.missed) and entity.missed[-1] > entity.last_seen
        return gone and entity.missed[-1] < self._began[exchange.transaction.capture]

    @cached_property
    def _began(self) -> dict[str, int]:
        return {each.transaction.capture: each.t for each in reversed(self.history.exchanges)}

    def _was_replaced(self, entity: Entity, sighting: Sighting, keys: JsonObject, label: Json) -> bool:
        """Whether a deleted entity's key now belongs to a new one."""
        stamp, exchange = self.stamps[entity.type], sighting.exchange
        if stamp in keys and as_key(entity.keys.get(stamp, keys[stamp])) != as_key(keys[stamp]):
            return True
        is_top = sighting.site is exchange.route.top
        made = exchange.transaction.status == 201 and is_top
        differs = label is not None and self.labels.get(entity, label) != label and is_top
        is_added = is_top and not exchange.route.reads and entity not in exchange.addressed and not sighting.site.listed
        if is_added and self._is_another(entity, sighting, keys, differs):
            return True
        if self.last_removal > entity.last_seen and self._is_younger(sighting, entity):
            return True
        if self.deleted.get(entity, exchange.t) == exchange.t:
            # It may have gone with its parent, or by a route that is not yet known to delete.
            is_missed = bool(entity.missed) and entity.missed[-1] > entity.last_seen
            removals = (self.removed.get(entity.keys.get(name), -1) for name in entity.type.ids)
            return (
                is_added
                and exchange.route.method == "POST"
                and (is_missed or max(removals, default=-1) >= entity.last_seen)
            )
        if is_top and (self._is_gone_for_good(entity) or (is_added and self.final.get(self._way_of(entity), True))):
            return True
        was_gone = bool(entity.missed) and entity.missed[-1] > entity.last_seen and exchange.route.ends_in_parameter
        return made or was_gone or (differs and not str(label).startswith(str(self.labels[entity])))

    def _is_younger(self, sighting: Sighting, entity: Entity) -> bool:
        """Whether it was made after the entity was last seen. Only spans are compared, as a zone may not be stated."""
        first = self.sighted.get((entity, sighting.site))
        if first is None or first.exchange.transaction.capture != sighting.exchange.transaction.capture:
            return False
        if any(looks_random(str(entity.keys.get(name))) for name in entity.type.ids):  # Such an id is not given twice.
            return False
        old, new = created_at(first.data), created_at(sighting.data)
        lived = (self.history.exchanges[entity.last_seen].instant or 0) - (first.exchange.instant or 0)
        return old is not None and new is not None and new - old > max(lived - _SLACK, 0)

    def _is_another(self, entity: Entity, sighting: Sighting, keys: JsonObject, has_other_label: bool) -> bool:
        """Whether a POST that names no entity answers with the id of one that a write made, but with another name."""
        exchange, names = sighting.exchange, (name for name in keys if is_name_like(name) and name in entity.keys)
        is_renamed = has_other_label or any(keys[name] != entity.keys[name] for name in names)
        inputs = (*exchange.path.values(), *exchange.sent.values())
        sent = {as_key(each) for value in inputs for each in as_list(value) if is_scalar_key(each)}
        was_made = not self.history.exchanges[entity.first_seen].route.reads or exchange.transaction.status == 201
        is_named = not sent.isdisjoint(map(as_key, entity.keys.values()))
        return exchange.route.method == "POST" and bool(entity.type.ids) and is_renamed and was_made and not is_named

    def _follow_write(self, exchange: Exchange, entity: Entity) -> None:
        if asks_to_delete(exchange):
            self.deleted[entity] = exchange.t
            return
        self.deleted.pop(entity, None)
        route = exchange.route
        if entity.last_seen < exchange.t and (route.ends_in_parameter or route.verbs & {"rename", "update", "edit"}):
            naming = {source for key in route.bindings[-1].keys for source in key.values()}
            sent = {stem(name): value for name, value in exchange.sent.items() if source_of(name) not in naming}
            mutable = [key for key in entity.type.keys if key not in entity.type.ids]
            self._remember(entity, {key: sent[tail(key)] for key in mutable if is_scalar_key(sent.get(tail(key)))})

    def _nest(self, entity: Entity, parent: Entity) -> None:
        parents = entity.parents.setdefault(parent.type, [])
        if parent not in parents[:8]:
            parents.append(parent)
            self.children[parent].append(entity)

    def _absorb(self, entity: Entity, named: Entity) -> None:
        """What requests named by one key turns out to be what answers showed by another."""
        self.absorbed[named], named.keys = entity, {}
        entity.first_seen = min(entity.first_seen, named.first_seen)
        for child in self.children.pop(named, ()):
            child.parents[named.type].remove(named)
            self._nest(child, entity)

    def _remember(self, entity: Entity, keys: JsonObject) -> None:
        for name, value in keys.items():
            if name not in entity.keys or not _is_same_key(entity.keys[name], value):
                self.index[entity.type, name, as_key(value)].append(entity)
                if name in entity.type.natural:
                    self.spellings[entity.type, name, plain_name(str(value))] = value
            entity.keys[name] = value


def _is_respelled(keys: list[JsonObject], data: JsonObject) -> bool:
    shown = {(name, as_key(data[name])) for key in keys for name in key if name in data}
    asked = {(name, as_key(value)) for key in keys for name, value in key.items()}
    if shown == asked:
        return False
    plain = [{(name, plain_name(str(value))) for name, value in each} for each in (shown - asked, asked - shown)]
    return bool(plain[0] & plain[1])


def _with_key(entities: list[Entity], key: JsonObject) -> list[Entity]:
    for name, value in key.items():
        entities = [each for each in entities if _is_same_key(each.keys.get(name), value)]
    return entities


def _is_same_key(ours: Json, theirs: Json) -> bool:
    return (type(ours) is type(theirs) and ours == theirs) or as_key(ours) == as_key(theirs)


def _birth_stamp(type_: LearnedType) -> str:
    """For a type without ids: a time of creation fine enough to recognise an entity by after a rename."""
    for site in type_.sites if type_.natural else ():
        for name, value in site.sightings[0].data.items():
            parsed = (
                clock.parse(value)
                if "creat" in name.lower() and not names_a_change(name) and is_scalar_key(value)
                else None
            )
            if (
                parsed
                and clock.resolution(parsed[1]) < 1
                and all(each.tells_apart(name) for each in type_.sites if name in each.names)
            ):
                return name
    return ""


def _ids_repeat_under_parents(type_: LearnedType, removals: list[int]) -> bool:
    """Whether each parent numbers its children from 1, so that an id alone names no entity."""
    seen: dict[Json, tuple[list[str], JsonObject]] = {}
    balance = 0
    for site in type_.sites:
        for each in site.sample if site.route.top is site and site.ids else ():
            parents = list(each.exchange.path.values())[: -1 if site.route.ends_in_parameter else None]
            # After a removal, another parent's child may have been given a freed id.
            place = (len(parents), site.listed, each.data.get(site.ids[0]), bisect_right(removals, each.exchange.t))
            (others, data), seen[place] = seen.get(place, (parents, each.data)), (parents, each.data)
            texts = [name for name, value in data.items() if type(value) is str and value and name in each.data]
            if others != parents and texts:
                balance += (
                    1 if any(data[name] != each.data[name] for name in texts if not clock.parse(data[name])) else -1
                )
    return balance > 0
