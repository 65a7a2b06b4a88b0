"""Each recorded list beside the entities that there were at that moment."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from envbuild.environments.engine.clauses import Test
from envbuild.environments.engine.listing import passes
from envbuild.environments.engine.queries import by_position, terms_of
from envbuild.jsontypes import Json, JsonObject
from envbuild.learn.exchanges import Exchange, Route, spread
from envbuild.learn.structure.history import Entity, History, LearnedType
from envbuild.rules.expressions import Expr
from envbuild.rules.scope import Scope
from envbuild.rules.values import UNKNOWN, Ref, as_list

_MOST_SAMPLES, _MOST_ROWS_IN_ALL = 60, 30_000
Uses = list[tuple["Sample", Json]]  # the samples that send a parameter, each with its value


@dataclass(eq=False)
class Sample:
    exchange: Exchange
    scope: Scope
    terms: JsonObject
    links: dict[str, Ref]
    rows: list[Ref]
    pool: list[Ref]  # every entity in its scope that is known to have existed then
    unsure: set[Ref]  # those of them that may not have, since no recorded call made or removed them
    era: object  # samples of one era chose from the same entities, with no write to them in between
    total: int | None = None
    offset: int | None = 0  # how many rows came before these, if that is known
    open: bool = False  # rows may follow these
    _verdicts: dict[tuple[Expr, str], dict[Ref, Json]] = field(default_factory=dict)

    @cached_property
    def shown(self) -> frozenset[Ref]:
        return frozenset(self.rows)

    @cached_property
    def left_out(self) -> list[Ref]:
        return [ref for ref in self.pool if ref not in self.shown and ref not in self.unsure]

    @cached_property
    def envelope(self) -> JsonObject:
        """The scalars around the rows, and the headers, by their places."""
        headers = {f"header/{name}": value for name, value in self.exchange.transaction.response_headers if value}
        return dict(_scalars("", self.exchange.data)) | headers

    @property
    def room(self) -> int | None:
        """How many more rows passed the filters than are shown; None if any number may have."""
        return self.total - len(self.rows) if self.total is not None else None if self.open else self.offset

    def verdicts(self, test: Test, refs: list[Ref]) -> Iterator[Json]:
        known = self._verdicts.setdefault((test[0], repr(test[1])), {})
        for ref in refs:
            if ref not in known:
                known[ref] = passes(self.scope, ref, [test])
            yield known[ref]

    def admits(self, tests: list[Test]) -> bool:
        """Whether every shown row may pass the tests."""
        return not any(False in self.verdicts(test, self.rows) for test in tests)

    def passing(self, tests: list[Test], surely: bool = True) -> list[Ref]:
        """The rows that were left out though they pass the tests or, unless `surely`, may pass them."""
        refs = self.left_out
        for test in tests:
            verdicts = zip(refs, self.verdicts(test, refs), strict=True)
            refs = [ref for ref, verdict in verdicts if verdict or (verdict is UNKNOWN and not surely)]
        return refs

    def strays(self, tests: list[Test], surely: bool = True) -> int:
        """How many left-out rows neither the tests nor the paging account for."""
        return 0 if self.room is None else max(len(self.passing(tests, surely)) - self.room, 0)

    def values(self, subject: Expr, refs: list[Ref]) -> list[Json]:
        return [value for ref in refs if (value := subject.evaluate(self.scope.about(ref))) is not UNKNOWN]


def list_samples(history: History, type_: LearnedType, exchanges: list[Exchange]) -> list[Sample]:
    """A bounded choice of a route's lists, with every question that there is room for."""
    by_question: dict[str, list[Exchange]] = defaultdict(list)
    for exchange in exchanges:
        by_question[repr((terms_of(exchange.call), exchange.path))].append(exchange)
    room = max(4, min(_MOST_SAMPLES, _MOST_ROWS_IN_ALL // max(len(type_.entities), 1)))
    each_room = max(1, room // len(by_question))
    chosen = spread([exchange for group in by_question.values() for exchange in spread(group, each_room + 2)], room)
    samples = [make_sample(history, type_, exchange) for exchange in sorted(chosen, key=lambda each: each.t)]
    for sample in samples:
        # A row that the same question shows at another time came or went with a write whose effect is not known.
        alike = (each for each in samples if (each.terms, each.links) == (sample.terms, sample.links))
        fuller = (each for each in alike if each.exchange.t > sample.exchange.t or len(each.rows) > len(sample.rows))
        missing = {row for each in fuller for row in each.rows}.intersection(sample.pool) - sample.shown
        sample.unsure |= {ref for ref in missing if _came_or_went(history, history.entity(ref), sample.exchange.t)}
    return samples


def make_sample(history: History, type_: LearnedType, exchange: Exchange) -> Sample:
    route, t = exchange.route, exchange.t
    named = {each.type: each.ref for each in exchange.addressed if each}
    links = {type_.scopes[each]: named[each] for each in parents_of(route, type_) if each in named}
    peers = history.holders(type_, *next(iter(links.items()))) if links else type_.entities
    rows, shown, world = [each.ref for each in exchange.rows], set(exchange.rows), history.at(t)
    present = (
        each
        for each in peers
        if each.alive(t) or (each.doubtful and each.era[0] <= t < (each.born or 0)) or each in shown
    )
    within = [each for each in present if all(ref in as_list(world.get(each.ref, link)) for link, ref in links.items())]
    pool = list(dict.fromkeys([*(each.ref for each in within), *rows]))
    unsure = {each.ref for each in within if each not in shown and _is_unsure(history, each, t)}
    # A part of the path that names no parent of the rows may select them, like any other parameter.
    terms = {f"path.{name}": value for name, value in exchange.path.items()} | by_position(terms_of(exchange.call))
    spent = {*route.selectors, *spent_terms(route, type_)}
    terms = {name: value for name, value in terms.items() if name not in spent}
    era = (*links.values(), frozenset(pool), sum(bisect(each.write_times, t) for each in within))
    return Sample(exchange, history.scope(exchange), terms, links, rows, pool, unsure, era)


def parents_of(route: Route, type_: LearnedType) -> list[LearnedType]:
    """What the route lists the rows under: the last that it names, and any other that is not above that one."""
    if not route.bindings or route.bindings[-1].type not in type_.scopes:
        return []
    *outer, last = [each.type for each in route.bindings]
    above = [last]
    for each in above:
        above += [parent for parent in each.scopes if parent not in above]
    return [last, *(each for each in outer if each in type_.scopes and each not in above)]


def spent_terms(route: Route, type_: LearnedType) -> list[str]:
    """The parameters that name the rows' parents, and the id by which a remote procedure call finds its answer."""
    bindings = route.bindings if route.bindings and route.bindings[-1].type in type_.scopes else []
    names = [f"{source.root}.{source.name}" for each in bindings for key in each.keys for source in key.values()]
    answer = route.successes[0].data if route.successes[0].call.encoding != "xml" else None
    return names + ["body.id"] * bool(route.variant and type(answer) is dict and "id" in answer)


def uses_of(samples: list[Sample]) -> dict[str, Uses]:
    names = dict.fromkeys(name for each in samples for name in each.terms)
    return {name: [(each, each.terms[name]) for each in samples if name in each.terms] for name in names}


def distinct(samples: list[Sample]) -> list[Sample]:
    """A call that is repeated with the same outcome is no further evidence."""
    return list({(repr((each.terms, each.links)), len(each.pool), *each.rows): each for each in samples}.values())


def _is_unsure(history: History, entity: Entity, t: int) -> bool:
    if t < entity.first_seen:
        unexplained = entity.born is None and not entity.dated and history.has_unexplained_write(t, entity.first_seen)
        return unexplained or entity.doubtful or entity.last_seen < 0
    return entity.last_seen < t and history.has_unexplained_write(max(entity.last_seen, entity.first_seen), t)


def _came_or_went(history: History, entity: Entity, t: int) -> bool:
    """Not if a write to it, or to what it links to, may be the cause: that is a rule, and the list depends on it."""
    since, until = (t, entity.first_seen) if t < entity.first_seen and not entity.dated else (entity.last_seen, t)
    linked = (each for name, _ in entity.type.links() for each in entity.values(name)[-1:] if type(each) is Ref)
    writes = (at for each in (entity, *map(history.entity, linked)) for at in each.write_times)
    return history.epoch(since) < history.epoch(until) and not any(since <= at < until for at in writes)


def _scalars(place: str, data: Json) -> Iterator[tuple[str, Json]]:
    if type(data) is dict and place.count("/") < 5:
        for name, value in data.items():
            yield from _scalars(f"{place}/{name}", value)
    elif not isinstance(data, dict | list):
        yield place, data
