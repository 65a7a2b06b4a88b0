"""The transaction graph, folded by place: which key of which type flows into each input of a route."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations

from envbuild.environments.engine.locating import one_key
from envbuild.graph.coincidence import is_distinctive
from envbuild.jsontypes import Json
from envbuild.learn.exchanges import Binding, Exchange, Route, source_of, spread
from envbuild.learn.priors import structure as priors
from envbuild.learn.priors.names import is_id_like, is_name_like, is_plain_id, is_scalar_key, stem, tail
from envbuild.learn.structure.history import History, LearnedType
from envbuild.learn.synthesis.solve import Candidate, solve
from envbuild.learn.synthesis.task import Proposal, Task
from envbuild.rules.values import as_key, as_list

Key = tuple[LearnedType, str]
_MOST_VALUES = 30


class Flows:
    def __init__(self, history: History) -> None:
        self.produced = cache(_produced)
        self._is_numbered = cache(lambda key: all(str(each).isdecimal() for each in self.produced(*key)))
        self._types = list(history.types.values())
        self._producers: dict[Json, list[LearnedType]] = defaultdict(list)
        # The inputs by which reads name an entity, for the writes that name it alike.
        self.read_by: dict[frozenset[str], list[tuple[LearnedType, dict[str, str]]]] = defaultdict(list)
        for type_ in self._types:
            for value in set().union(*(self.produced(type_, name) for name in _key_fields(type_))):
                if not str(value).isdecimal():
                    self._producers[value].append(type_)

    def sources(self, sent: set[Json], nouns: Sequence[str]) -> list[Candidate[Key, Json]]:
        """The keys that the values may be, likeliest first. Equal integers say little, so they need a name."""
        values = spread(sorted(sent, key=str), _MOST_VALUES)
        named = [type_ for type_ in self._types if any(is_about(type_, noun) for noun in nouns)]
        suspects = dict.fromkeys([*named, *(type_ for value in values for type_ in self._producers.get(value, ()))])

        def holds(key: Key, value: Json) -> bool | None:
            if value in self.produced(*key):
                return True
            return None if key[0] in named and str(value).isdecimal() and self._is_numbered(key) else False

        def cost(type_: LearnedType, name: str, at: int) -> float:
            # A part of a key of several more often names what that part refers to.
            if name in type_.natural[:-1]:
                return priors.REFERENCE
            listed = any(site.route.top is site for site in type_.sites)
            ties = (type_.name in nouns) / 4 + (name in type_.addresses) / 5 + listed / 10 - at / 100
            return (
                priors.REFERENCE
                - priors.NAMED_FOR_TYPE * (type_ in named)
                - priors.IS_A_KEY * (name in type_.keys)
                - ties
            )

        proposals = [
            Proposal((type_, name), cost(type_, name, at))
            for type_ in suspects
            for at, name in enumerate(_key_fields(type_))
        ]
        found = solve(Task(values, proposals, holds, _stake, priors.REFERENCE))
        return [each for each in found if each.cost < sum(map(_stake, values))]

    def namings(self, route: Route) -> Iterator[Proposal[Binding]]:
        """Each way in which the query or the body may name the entity that a call is about."""
        exchanges = spread(route.successes or route.exchanges, 50)
        counts = Counter(name for each in exchanges for name, value in each.sent.items() if _keys_in(value))
        names_the_call = route.variant and exchanges[0].call.encoding != "xml"  # as JSON-RPC's `id` does
        inputs = [name for name in counts if not (name == "body.id" and names_the_call)]
        if not route.variant and any(type(each.call.body) is list and len(each.call.body) > 1 for each in exchanges):
            inputs = [name for name in inputs if not name.startswith("body.0.")]  # the first of several
        nested = priors.ELSEWHERE * any(binding.in_path for binding in route.bindings)
        by_tail = {tail(name): name for name in reversed(inputs)}
        for tails, meanings in self.read_by.items():
            for type_, fields in meanings if tails <= by_tail.keys() else ():
                key = {field: by_tail[name] for name, field in fields.items()}
                if 2 * sum(self._is_known(type_, key, each) for each in exchanges) >= counts[by_tail[min(tails)]]:
                    hints = len(key) + _is_for(route, type_) + any(map(is_id_like, tails))
                    binding = Binding(type_, [{field: source_of(name) for field, name in key.items()}])
                    yield Proposal(binding, priors.NAMED_IN_BODY - priors.NAMING_HINT * hints + nested)
        for name in inputs[:40]:
            sent = {key for each in exchanges for key in _keys_in(each.sent.get(name))}
            about = [stem(name)] if is_id_like(name) and not is_plain_id(tail(name)) else [stem(name), *route.nouns[:1]]
            keys = [
                each.rule
                for each in self.sources(sent, about)[:2]
                if each.explained or each.rule[1] in each.rule[0].keys
            ]
            # What the call then does to them may show whose ids these are.
            holders = [each for each in self._types if each.ids and sent <= self.produced(each, each.ids[0])]
            keys += [(each, each.ids[0]) for each in holders if is_id_like(name) and not route.reads and not keys]
            for at, (type_, field) in enumerate(keys):
                alike = tail(name) == tail(field) or (field in type_.ids and is_id_like(name))
                alike |= field in type_.keys and stem(name) == type_.name
                telling = [each for each in sent & self.produced(type_, field) if not str(each).isdecimal()]
                flows = field in type_.keys and sum(map(_stake, telling)) >= priors.DISTINCTIVE
                hints = alike + flows + _is_for(route, type_) - (field not in type_.keys) - (len(type_.natural) > 1)
                cost = priors.NAMED_IN_BODY - priors.NAMING_HINT * hints + nested
                yield Proposal(Binding(type_, [{field: source_of(name)}]), cost + at / 100)

    def _is_known(self, type_: LearnedType, key: dict[str, str], exchange: Exchange) -> bool:
        return all(
            as_key(one_key(exchange.sent.get(name))) in self.produced(type_, field) for field, name in key.items()
        )


def is_about(type_: LearnedType, noun: str) -> bool:
    return noun == type_.name or noun in type_.nouns or any(stem(name) == noun != "id" for name in type_.ids)


def is_for(type_: LearnedType, noun: str) -> bool:
    """Whether a route's noun is the type's, also among other words, as in `removeBookDialog`."""
    parts = noun.split("_")
    return any(is_about(type_, "_".join(parts[start:end])) for start, end in combinations(range(len(parts) + 1), 2))


def _is_for(route: Route, type_: LearnedType) -> bool:
    return any(is_for(type_, noun) for noun in route.nouns[:2])


def _keys_in(value: Json) -> list[Json]:
    return [as_key(each) for each in as_list(value) if is_scalar_key(each) and each != "0"]


def _stake(value: Json) -> float:
    text = str(value)
    return priors.DISTINCTIVE if is_distinctive(text) else priors.SMALL_NUMBER if text.isdecimal() else priors.WORD


def _produced(type_: LearnedType, name: str) -> set[Json]:
    return {
        as_key(each.data[name]) for site in type_.sites for each in site.sightings if is_scalar_key(each.data.get(name))
    }


def _key_fields(type_: LearnedType) -> list[str]:
    shown = {name for site in type_.sites for name in site.names}
    names = sorted(name for name in shown if is_name_like(name) or tail(name) in ("number", "index"))
    return list(dict.fromkeys([*type_.addresses, *type_.ids, *type_.natural, *names]))
