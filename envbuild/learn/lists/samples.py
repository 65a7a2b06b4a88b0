"""Each recorded list beside the entities that there were at that moment."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from envbuild.environments.engine.queries import terms_of
from envbuild.jsontypes import Json, JsonObject
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.exchanges import Exchange, spread
from envbuild.learn.structure.history import Entity, History
from envbuild.rules.scope import Scope
from envbuild.rules.values import Ref, as_list

_MOST_SAMPLES = 60
_MOST_ROWS_IN_ALL = 30_000
_TOTAL = re.compile(r"total(?!.*page)|(?<!page)(?<!page_)(?<!pages_)count$|^num|found$", re.IGNORECASE)


@dataclass(eq=False)
class Sample:
    exchange: Exchange
    scope: Scope
    terms: JsonObject
    links: dict[str, Ref]
    rows: list[Ref]
    pool: list[Ref]  # every entity in its scope that is known to have existed then
    unsure: set[Ref]  # those of them that may not have, since no recorded call made or removed them
    total: int | None = None
    offset: int = 0
    whole: bool = False  # the rows are all that matched
    counts: JsonObject = field(default_factory=dict)  # the whole numbers of its envelope and headers

    @cached_property
    def shown(self) -> frozenset[Ref]:
        return frozenset(self.rows)


def list_samples(history: History, behaviour: Behaviour) -> list[Sample]:
    route, type_ = behaviour.route, behaviour.type
    by_question: dict[str, list[Exchange]] = {}
    for exchange in behaviour.exchanges:
        by_question.setdefault(repr((sorted(terms_of(exchange.call).items()), exchange.path)), []).append(exchange)
    room = max(4, min(_MOST_SAMPLES, _MOST_ROWS_IN_ALL // max(len(type_.entities), 1)))
    each_room = max(1, room // len(by_question))
    chosen = spread([exchange for group in by_question.values() for exchange in spread(group, each_room + 2)], room)
    samples = [make_sample(history, behaviour, exchange) for exchange in sorted(chosen, key=lambda each: each.t)]
    totals = [name for name in samples[0].counts if route.mode == "count" or _TOTAL.search(name.rpartition("/")[2])]
    for name in sorted(totals, key=lambda each: "total" not in each.lower()):
        if all(each.counts.get(name, 0 if not each.rows else -1) >= len(each.rows) for each in samples):
            for sample in samples:
                sample.total = sample.counts.get(name, 0)
            break
    return samples


def make_sample(history: History, behaviour: Behaviour, exchange: Exchange) -> Sample:
    type_, route, t = behaviour.type, behaviour.route, exchange.t
    parent = exchange.addressed[-1] if exchange.addressed else None
    links = {type_.scopes[parent.type]: parent.ref} if parent and parent.type in type_.scopes else {}
    peers = history.holders(type_, *next(iter(links.items()))) if links else type_.entities
    rows = [each.ref for each in exchange.rows]
    shown = set(exchange.rows)
    within = [
        each
        for each in peers
        if each in shown
        or (
            (each.alive(t) or (each.doubtful and t < (each.born or 0)))
            and all(ref in as_list(history.at(t).get(each.ref, link)) for link, ref in links.items())
        )
    ]
    pool = list(dict.fromkeys([*(each.ref for each in within), *rows]))
    unsure = {each.ref for each in within if each not in shown and _is_unsure(history, each, t)}
    hidden = {*route.selectors, *(name for name, _ in behaviour.shape)}
    terms = {name: value for name, value in terms_of(exchange.call).items() if name not in hidden}
    counts = dict(_whole_numbers("", exchange.data, 0))
    counts |= {
        f"header/{name}": int(value)
        for name, value in exchange.transaction.response_headers
        if value.isdecimal() and len(value) < 12 and "limit" not in name
    }
    return Sample(exchange, history.scope(exchange), terms, links, rows, pool, unsure, counts=counts)


def _is_unsure(history: History, entity: Entity, t: int) -> bool:
    if entity.doubtful and t < entity.first_seen:
        return True
    if t < entity.first_seen:
        return entity.born is None and history.has_unexplained_write(t, entity.first_seen) and not entity.dated
    return entity.last_seen < t and history.has_unexplained_write(max(entity.last_seen, entity.first_seen), t)


def _whole_numbers(place: str, data: Json, depth: int) -> Iterator[tuple[str, int]]:
    if type(data) is int:
        yield place, data
    elif type(data) is dict and depth < 4:
        for name, value in data.items():
            yield from _whole_numbers(f"{place}/{name}", value, depth + 1)
