"""Find the entity of a write whose answer does not show it."""

import html
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from operator import attrgetter

from envbuild.jsontypes import Json
from envbuild.learn.exchanges import Exchange, Route
from envbuild.learn.priors.names import is_name_like, is_scalar_key
from envbuild.learn.structure.answered import answered_keys, answered_values
from envbuild.learn.structure.history import Entity, History, LearnedType
from envbuild.learn.structure.identity import asks_to_delete
from envbuild.learn.structure.modes import top_entities
from envbuild.learn.structure.sites import Sighting, created_at
from envbuild.rules.tokens import looks_random
from envbuild.rules.values import as_key

_MOST_CANDIDATES = 20
_FIRST_SEEN, _MOMENT = attrgetter("first_seen"), attrgetter("exchange.t")


def _plain(text: str) -> str:
    return (html.unescape(text) if "&" in text else text).strip().lower()


def last_lacking(history: History, entity: Entity) -> int | None:
    """When the list that first showed the entity was last asked before that, if it was shorter then."""
    shown = history.exchanges[entity.first_seen]
    if not (shown.route.reads and shown.route.top and shown.route.top.listed):
        return None
    calls = shown.route.successes
    at = bisect_left(calls, shown.t, key=attrgetter("t"))
    alike = (each for each in calls[max(at - 20, 0) : at][::-1] if (each.sent, each.path) == (shown.sent, shown.path))
    earlier = next(alike, None)
    grew = earlier and earlier.t >= entity.era[0] and len(top_entities(earlier)) < len(top_entities(shown))
    return earlier.t if earlier and grew else None


class Newcomers:
    """Finds the entity of a create that does not show it: one first seen later, with what was sent or answered."""

    def __init__(self, history: History) -> None:
        self.history, self.claimed = history, set[Entity]()
        self.by_text: dict[str, list[Entity]] = defaultdict(list)
        self.by_key: dict[Json, list[Entity]] = defaultdict(list)
        self.names: dict[Entity, set[str]] = defaultdict(set)
        self.created: dict[Entity, float | None] = {}
        self.missing: dict[str, int] = {}
        lists = {each.template for each in history.routes if each.collection and each.top and each.top.listed}
        self.adding = {each for each in history.routes if each.method == "POST" and each.template in lists}
        self.finding: set[Route] = set()  # the routes that answered a 404
        self.sightings: dict[Entity, list[Sighting]] = defaultdict(list)
        self.listed: dict[tuple[LearnedType, tuple[Entity | None, ...]], int] = {}  # when all were first asked for
        for exchange in history.exchanges:
            if exchange.transaction.status == 404:
                self.missing.setdefault(exchange.call.path, exchange.t)
                self.finding.add(exchange.route)
            top = exchange.route.top
            if exchange.ok and exchange.route.reads and top and top.type and top.listed and not exchange.sent:
                self.listed.setdefault((top.type, tuple(exchange.addressed)), exchange.t)
            for each in exchange.sightings:
                if each.entity and (each.entity not in self.created or each.site is top):
                    self.sightings[each.entity].append(each)
                    if len(self.names[each.entity]) < 3:
                        self._add(each.entity, each.data)
        for type_ in history.types.values():
            names = type_.keys
            for entity in type_.entities:
                shown = [entity.keys, *(each.data for each in self.sightings.get(entity, ())[:3])]
                for key in {as_key(data[name]) for data in shown for name in names if is_scalar_key(data.get(name))}:
                    self.by_key[type_, key].append(entity)
        self.by_noun = {
            noun: type_ for type_ in reversed(history.types.values()) for noun in type_.nouns
        } | history.types
        for entities in self.by_text.values():
            entities.sort(key=_FIRST_SEEN)

    def _add(self, entity: Entity, data: dict[str, Json]) -> None:
        self.created[entity] = self.created.get(entity) or created_at(data)
        for name, value in data.items():
            if type(value) is str:
                self._add_text(entity, name, value)
            elif type(value) is dict and is_name_like(name):
                for text in (each for each in value.values() if type(each) is str):
                    self._add_text(entity, name, text)

    def _add_text(self, entity: Entity, name: str, text: str) -> None:
        if 1 < len(text) < 2000:
            holders = self.by_text[plain := _plain(text)]
            if not holders or (holders[-1] is not entity and entity not in holders[-_MOST_CANDIDATES:]):
                holders.append(entity)
            if is_name_like(name):
                self.names[entity].add(plain)

    def around(self, entity: Entity, t: int) -> tuple[Sighting | None, Sighting | None]:
        """The entity's last sighting before the moment, and its first from then on."""
        seen = self.sightings.get(entity, [])
        at = bisect_left(seen, t, key=_MOMENT)
        return seen[at - 1] if at else None, seen[at] if at < len(seen) else None

    def is_other(self, entity: Entity, t: int, later: Sighting) -> bool:
        """Whether a later sighting is of something made since, or goes by another name."""
        before = self.around(entity, t)[0]
        names = [name for name in later.data if is_name_like(name) and before and name in before.data]
        return before is not None and bool(names) and all(before.data[name] != later.data[name] for name in names)

    def holder(self, type_: LearnedType, key: dict[str, Json], t: int) -> Entity | None:
        """The entity that had the key at that time."""

        def had(entity: Entity) -> bool:
            shown = [entity.keys, *(each.data for each in self.around(entity, t) if each)]
            return any(all(as_key(data.get(name)) == as_key(value) for name, value in key.items()) for data in shown)

        value = max(key.values(), key=lambda each: len(str(each)))
        held = self.by_key.get((type_, as_key(value))) or self.by_text.get(_plain(str(value)), [])
        at = bisect_right(held, t, key=_FIRST_SEEN)
        near = [*held[max(at - _MOST_CANDIDATES, 0) : at][::-1], *held[at : at + _MOST_CANDIDATES]]
        return next(
            (each for each in near if each.type is type_ and each.era[0] <= t < each.era[1] and had(each)), None
        )

    def is_bulk(self, exchange: Exchange) -> bool:
        """Whether the call sends several objects and is answered with as many keys."""
        sizes = {
            len(value) for value in exchange.sent.values() if type(value) is list and value and type(value[0]) is dict
        }
        return any(
            1 < size == len(value) for size in sizes for value in answered_values(exchange.data) if type(value) is list
        )

    def made_by_each(self, route: Route) -> dict[Exchange, Entity]:
        """The entity that each call made, if the route creates."""
        claimed = set(self.claimed) if not route.top else None
        made = {each: entity for each in route.successes if (entity := self._made_by(each))}
        if not route.top:
            made |= self._next_to(made, [each for each in route.successes if not self.is_bulk(each)])
        self.claimed = self.claimed if claimed is None else claimed  # They are only taken once the route is judged.
        return made

    def _made_by(self, exchange: Exchange) -> Entity | None:
        route = exchange.route
        if asks_to_delete(exchange) or route.method == "DELETE" or (route.bindings and route.has_unbound_parameter):
            return None
        addressed = exchange.addressed[-1] if exchange.addressed else None
        shown = next(iter(top_entities(exchange)), None) if route.top and not route.top.listed else None
        is_item = route.ends_in_parameter and route not in self.adding
        if addressed and (shown is addressed or ((is_item or route.creates) and not shown)):
            return (
                addressed if addressed.first_seen == exchange.t and self._was_not_there(addressed, exchange) else None
            )
        if shown:
            return shown if shown.first_seen == exchange.t else None
        return self._shown_later(exchange) if route.method != "PATCH" and not self.is_bulk(exchange) else None

    def is_beyond(self, entity: Entity) -> bool:
        """Whether its id is above those of all that came before it, of which there were several."""
        earlier = entity.type.entities[max(entity.ref.id - 200, 0) : entity.ref.id] if entity.type.ids else []
        ids = [
            str(each.keys.get(name)) for each in (*earlier, entity) for name in entity.type.ids[:1] if name in each.keys
        ]
        return (
            len(ids) > 3
            and all(map(str.isdecimal, ids))
            and int(ids[-1][:30]) > max(int(each[:30]) for each in ids[:-1])
        )

    def _was_not_there(self, entity: Entity, exchange: Exchange) -> bool:
        """An entity that a call names before any answer has shown it may as well be an old one."""
        born, t = self.created.get(entity), exchange.t
        young = born is not None and exchange.instant is not None and abs(born - exchange.instant) < 3
        chosen = not all(str(value).isdecimal() for value in entity.keys.values())
        unlisted = any(self.listed.get((entity.type, scope), t) < t for scope in ((), tuple(exchange.addressed[:-1])))
        missed = self.missing.get(exchange.call.path, t) < t and exchange.route.ends_in_parameter
        made = exchange.route.creates or exchange.transaction.status == 201 or young or missed or (chosen and unlisted)
        # A PUT that never met a 404 puts in place what the caller named, unless that shows itself to be older.
        worded = chosen and not any(looks_random(str(value)) for value in entity.keys.values())
        puts = (
            exchange.route.method == "PUT" and exchange.route.ends_in_parameter and exchange.route not in self.finding
        )
        made = made or (worded and puts and born is None)
        return made and exchange.route.method != "PATCH"

    def _shown_later(self, exchange: Exchange) -> Entity | None:
        texts = {
            _plain(value): value
            for value in exchange.sent.values()
            if type(value) is str and not value.lstrip("-").isdecimal()
        }
        scores: Counter[Entity] = Counter()
        for text in sorted(texts):
            holders = self.by_text.get(text, [])
            later = bisect_right(holders, exchange.t, key=_FIRST_SEEN)
            near = holders[max(later - _MOST_CANDIDATES, 0) : later + _MOST_CANDIDATES]
            exact = [each for each in near if any(texts[text] in one.data.values() for one in self.sightings[each][:3])]
            for entity in holders[later : later + _MOST_CANDIDATES]:
                if entity not in exact and not self.claimed.isdisjoint(exact):
                    continue  # The text was kept as it was sent before, so a repeated call made no other spelling.
                scores[entity] += 2 if text in self.names[entity] or (not later and not text.isidentifier()) else 0
        named = self.by_noun.get(exchange.route.nouns[0]) if exchange.route.nouns else None
        for key in answered_keys(exchange):
            for type_ in dict.fromkeys([*([named] if named else []), *(entity.type for entity in scores)]):
                # A key may be used again, and then it is the next to have it.
                holders = self.by_key.get((type_, key), [])
                later = bisect_right(holders, exchange.t, key=_FIRST_SEEN)
                for entity in holders[later : later + (1 if type_.ids and not type_.scopes else _MOST_CANDIDATES)]:
                    scores[entity] += 3
        fit = [entity for entity, score in scores.items() if score >= 2 and self._may_be_new(entity, exchange)]
        best = max(fit, key=lambda entity: (scores[entity], entity.type is named, -entity.first_seen), default=None)
        if best:
            self.claimed.add(best)
        return best

    def _next_to(self, made: dict[Exchange, Entity], creates: list[Exchange]) -> dict[Exchange, Entity]:
        """What was renamed or deleted before any answer showed it has an id next to that of a create that was found."""
        found: dict[Exchange, Entity] = {}
        for step in (1, -1):
            last = None
            for exchange in creates[::step]:
                if exchange not in made and exchange not in found and last and last.type.ids:
                    key = str(last.keys.get(last.type.ids[0]))
                    held = self.by_key.get((last.type, as_key(int(key) + step)), []) if key.isdecimal() else []
                    at = bisect_right(held, exchange.t, key=_FIRST_SEEN)  # the next to have the id
                    if at < len(held) and self._may_be_new(held[at], exchange):
                        found[exchange] = held[at]
                last = made.get(exchange) or found.get(exchange)
        self.claimed.update(found.values())
        return found

    def _may_be_new(self, entity: Entity, exchange: Exchange) -> bool:
        born = self.created.get(entity)
        # A time without a zone may be off by whole quarters of an hour.
        gap = (
            (born - exchange.instant + 60) % 900
            if born and exchange.instant and abs(born - exchange.instant) < 86400
            else None
        )
        timely = born is None or exchange.instant is None or (gap is not None and gap < 120)
        elsewhere = any(each and entity.parents.get(each.type, [each])[0] is not each for each in exchange.addressed)
        return (
            entity.first_seen > exchange.t >= entity.era[0]
            and entity not in self.claimed
            and timely
            and not elsewhere
            and entity not in exchange.addressed
            and (last_lacking(self.history, entity) or -1) < exchange.t
        )

    def existing(self, exchange: Exchange, type_: LearnedType) -> Entity | None:
        """The entity that a create route changed instead, because it already had the name that was sent."""
        texts = [_plain(value) for name, value in exchange.sent.items() if type(value) is str and is_name_like(name)]
        held = (
            entity for text in texts for entity in reversed(self.by_text.get(text, [])) if text in self.names[entity]
        )
        return next(
            (entity for entity in held if entity.type is type_ and entity.first_seen < exchange.t <= entity.last_seen),
            None,
        )
