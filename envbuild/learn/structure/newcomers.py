"""Find the entity of a write whose answer does not show it."""

import html
from bisect import bisect_right
from collections import Counter, defaultdict

from envbuild.jsontypes import Json
from envbuild.learn.exchanges import Exchange
from envbuild.learn.priors.names import is_id_like, is_name_like, is_scalar_key, names_a_change
from envbuild.learn.structure.history import Entity, History, LearnedType
from envbuild.rules import clock
from envbuild.rules.values import as_key
from envbuild.wire import first

_MOST_CANDIDATES = 20


def created_at(data: dict[str, Json]) -> float | None:
    times = (
        clock.parse(value)
        for name, value in data.items()
        if "creat" in name.lower() and not names_a_change(name) and type(value) in (str, int, float)
    )
    return next((parsed[0] for parsed in times if parsed), None)


def _plain(text: str) -> str:
    return html.unescape(text).strip().lower()


class Newcomers:
    """Finds the entity of a create that does not show it: one first seen later, with what was sent or answered."""

    def __init__(self, history: History) -> None:
        self.claimed: set[Entity] = set()
        self.by_text: dict[str, list[Entity]] = defaultdict(list)
        self.by_key: dict[Json, list[Entity]] = defaultdict(list)
        self.names: dict[Entity, set[str]] = defaultdict(set)
        self.created: dict[Entity, float | None] = {}
        self.missing: dict[str, int] = {}
        for exchange in history.exchanges:
            if exchange.transaction.status == 404:
                self.missing.setdefault(exchange.call.path, exchange.t)
            for each in exchange.sightings:
                if (
                    each.entity
                    and (each.entity not in self.created or each.site is exchange.route.top)
                    and len(self.names[each.entity]) < 3
                ):
                    self._add(each.entity, each.data)
        for type_ in history.types.values():
            for entity in type_.entities:
                for name in type_.keys:
                    self.by_key[type_, as_key(entity.keys.get(name))].append(entity)
        self.by_noun = {
            noun: type_ for type_ in reversed(history.types.values()) for noun in type_.nouns
        } | history.types
        for entities in self.by_text.values():
            entities.sort(key=lambda entity: entity.first_seen)

    def _add(self, entity: Entity, data: dict[str, Json]) -> None:
        self.created[entity] = self.created.get(entity) or created_at(data)
        for name, value in data.items():
            for text in value.values() if type(value) is dict and is_name_like(name) else [value]:
                if type(text) is str and 1 < len(text) < 2000:
                    if entity not in self.by_text[_plain(text)][-_MOST_CANDIDATES:]:
                        self.by_text[_plain(text)].append(entity)
                    if is_name_like(name):
                        self.names[entity].add(_plain(text))

    def made_by(self, exchange: Exchange) -> Entity | None:
        texts = {_plain(value) for value in exchange.sent.values() if type(value) is str and not value.isdecimal()}
        scores: Counter[Entity] = Counter()
        for text in sorted(texts):
            holders = self.by_text.get(text, [])
            later = bisect_right(holders, exchange.t, key=lambda entity: entity.first_seen)
            for entity in holders[later : later + _MOST_CANDIDATES]:
                scores[entity] += 2 if text in self.names[entity] or (not later and not text.isidentifier()) else 0
        named = self.by_noun.get(exchange.route.nouns[0]) if exchange.route.nouns else None
        for key in _answered_keys(exchange):
            for type_ in dict.fromkeys([*([named] if named else []), *(entity.type for entity in scores)]):
                for entity in self.by_key.get((type_, key), ())[-_MOST_CANDIDATES:]:
                    scores[entity] += 3
        fit = [entity for entity, score in scores.items() if score >= 2 and self._may_be_new(entity, exchange)]
        best = max(fit, key=lambda entity: (scores[entity], entity.type is named, -entity.first_seen), default=None)
        if best:
            self.claimed.add(best)
        return best

    def next_to(self, made: dict[Exchange, Entity], creates: list[Exchange]) -> dict[Exchange, Entity]:
        """What was renamed or deleted before any answer showed it has an id next to that of a create that was found."""
        found: dict[Exchange, Entity] = {}
        for step in (1, -1):
            last = None
            for exchange in creates[::step]:
                if exchange not in made and exchange not in found and last and last.type.ids:
                    key = str(last.keys.get(last.type.ids[0]))
                    held = self.by_key.get((last.type, as_key(int(key) + step)), []) if key.isdecimal() else []
                    if held and self._may_be_new(held[-1], exchange):
                        found[exchange] = held[-1]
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
            entity.first_seen > exchange.t
            and entity not in self.claimed
            and timely
            and not elsewhere
            and entity not in exchange.addressed
        )

    def renamed_by(self, exchange: Exchange) -> tuple[str, Entity] | None:
        ids = {
            as_key(value): name for name, value in exchange.sent.items() if is_id_like(name) and is_scalar_key(value)
        }
        texts = [_plain(value) for value in exchange.sent.values() if type(value) is str] if ids else []
        named = (
            entity
            for text in texts
            for entity in self.by_text.get(text, [])[-_MOST_CANDIDATES:]
            if text in self.names[entity]
        )
        keys = ((as_key(entity.keys.get(entity.type.ids[0])), entity) for entity in named if entity.type.ids)
        return next(((ids[key], entity) for key, entity in keys if key in ids), None)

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


def _answered_keys(exchange: Exchange) -> list[Json]:
    """The values of a write's answer that could be the key of what it made."""
    values, pending = [first(exchange.transaction.response_headers, "location")], [exchange.data]
    while pending and len(values) < 50:
        data = pending.pop()
        pending += data.values() if type(data) is dict else []
        values += [data] if is_scalar_key(data) else []
    sent = {as_key(value) for value in [*exchange.path.values(), *exchange.sent.values()] if is_scalar_key(value)}
    keys = [
        part
        for value in values
        if value
        for part in (str(value).rstrip("/").split("/")[-2:] if "/" in str(value) else [str(value)])
    ]
    return [key for key in dict.fromkeys(map(as_key, keys)) if key not in sent]
