"""What a write may have done, and how the entities seen before and after it bear on that."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple

from envbuild.environments.topics import DELETE_WORDS, READ_WORDS
from envbuild.jsontypes import Json
from envbuild.learn.exchanges import Binding, Exchange, Route, spread
from envbuild.learn.priors import structure as priors
from envbuild.learn.priors.names import is_scalar_key, tail
from envbuild.learn.structure.flows import Flows, is_about, is_for
from envbuild.learn.structure.history import Entity, History, LearnedType
from envbuild.learn.structure.identity import asks_to_delete
from envbuild.learn.structure.modes import top_entities
from envbuild.learn.structure.newcomers import Newcomers
from envbuild.learn.synthesis.solve import solve
from envbuild.learn.synthesis.task import Proposal, Task
from envbuild.names import singular
from envbuild.rules.values import as_list, as_text

_JUDGED = 40


class Meaning(NamedTuple):
    action: Literal["create", "update", "delete", "read"]
    type: LearnedType
    naming: Binding | None = None  # the inputs that name its subjects; without them, the route or the answer does

    def __str__(self) -> str:
        sources = [source.name for key in (self.naming.keys if self.naming else ()) for source in key.values()]
        return " ".join([self.action, self.type.name, *sources])


class Meanings:
    """The meaning of each call of one route."""

    def __init__(self, history: History, flows: Flows, newcomers: Newcomers, route: Route, creating: bool) -> None:
        self.history, self.flows, self.newcomers, self.route = history, flows, newcomers, route
        self.made = newcomers.made_by_each(route) if creating else {}
        self.ways: dict[tuple[str, ...], list[Exchange]] = defaultdict(list)  # calls that send the same inputs
        for exchange in route.successes:
            self.ways[tuple(sorted(exchange.sent))].append(exchange)
        self._twin = next(
            (each for each in history.routes if each.collection and each.template == route.template), None
        )
        self.verdict, self._outlived = cache(self._verdict), cache(self._is_outlived)

    def chosen(self) -> dict[Exchange, Meaning]:
        """Each call takes the cheapest meaning that it does not contradict. A call that nothing bears on is no vote."""
        proposals, sample = list(self._proposals()), spread(self.route.successes, _JUDGED)
        borne_out = {each.rule for each in proposals if any(self.verdict(each.rule, one) for one in sample)}
        chosen: dict[Exchange, Meaning] = {}
        for left in self.ways.values():
            priced: list[Proposal[Meaning | None]] = [
                Proposal(
                    each.rule, each.cost + self._prior(each.rule, left) - priors.BORNE_OUT * (each.rule in borne_out)
                )
                for each in proposals
            ]
            while left:
                usable = [
                    each
                    for each in priced
                    if any(self.verdict(each.rule, one) is not False for one in spread(left, _JUDGED))
                ]
                task: Task[Meaning | None, Exchange] = Task(
                    spread(left, _JUDGED),
                    [Proposal(None), *usable],
                    self.verdict,
                    lambda _: priors.CALL,
                    0,
                )
                meaning = self.history.choices.take(self.route, solve(task))
                if meaning is None:
                    break
                chosen |= {each: meaning for each in left if self.verdict(meaning, each) is not False}
                left = [each for each in left if each not in chosen]
        return chosen

    def _proposals(self) -> Iterator[Proposal[Meaning]]:
        route = self.route
        made = dict.fromkeys(entity.type for entity in self.made.values())
        shown = [route.top.type] if route.top and route.top.type else []
        addressed = [binding.type for binding in route.bindings[-1:]]
        yield from (Proposal(Meaning("create", type_)) for type_ in made)
        for type_ in dict.fromkeys([*addressed, *made, *shown]):
            # Where nothing in the call names the subject, the next call's subject is hard to find.
            cost = 0 if type_ in addressed or type_ in made else priors.ELSEWHERE
            yield Proposal(Meaning("update", type_), cost)
            yield from [Proposal(Meaning("delete", type_))] if type_ in addressed else []
            yield from [Proposal(Meaning("read", type_))] if route.method == "POST" and type_ in shown else []
        named = route.ends_in_parameter or (route.bindings and not route.bindings[-1].in_path)
        # A PUT to a parent's list says which entities it holds; it does not change those.
        replaces = route.method == "PUT" and route.bindings and self._twin
        for naming in self.flows.namings(route) if not (named or replaces) else ():
            yield from (
                Proposal(Meaning(action, naming.rule.type, naming.rule), naming.cost)
                for action in ("update", "delete", "read")
            )

    def _prior(self, meaning: Meaning, way: list[Exchange]) -> float:
        route, action, said = self.route, meaning.action, self._said(way)
        cost = priors.MEANINGS[action]
        if action == "delete":
            # `DELETE /books/7/cover` deletes no book.
            asked = asks_to_delete(way[0]) or (
                said == "delete" and not route.ends_in_parameter and not self._is_foreign(meaning)
            )
            return cost - priors.ASKS_TO_DELETE if asked else cost + priors.ELSEWHERE * route.ends_in_parameter
        if action == "read":
            # A write need not show in the entity that it answers with, and where a GET reads, a POST has another use.
            cost += priors.CALL * len(way) * (said not in ("", "read"))
            cost += 2 * priors.ELSEWHERE * (self._twin is not None)
        elif action == "create":
            beside = route.ends_in_parameter and any(each.type is not meaning.type for each in route.bindings[-1:])
            cost += priors.ELSEWHERE * beside
        elif any(each.type is meaning.type for each in self.made.values()):
            said = "" if said == "create" else said  # A create may find its entity there already.
        elif not meaning.naming and route.bindings:
            # Adding or removing a part of an entity is an update of it, unless that part is of a type of its own.
            said = "" if said in ("create", "delete") else said
            cost += priors.ELSEWHERE * (bool(self.made) and route in self.newcomers.adding)
            cost += priors.ELSEWHERE * (
                self._is_foreign(meaning)
                and any(noun in self.history.types for noun in route.nouns[:1])
                and route.method == "POST"
            )
        return cost + priors.SAYS_SO * (0 if not said else -1 if said == action else 1)

    def _is_foreign(self, meaning: Meaning) -> bool:
        """Whether the route goes on from the subject to something else, as `/books/7/cover` and `delete-tag` do."""
        nouns = self.route.nouns[:1] if not self.route.ends_in_parameter else []
        # An operation's name may hold any other words.
        return any(not (is_for if self.route.variant else is_about)(meaning.type, noun) for noun in nouns)

    def _said(self, way: list[Exchange]) -> str:
        """What the status, the inputs, the verb or the method say that the calls do."""
        if all(each.transaction.status == 201 for each in way):
            return "create"
        if any(
            value and (tail(name) in DELETE_WORDS or str(value) in DELETE_WORDS) for name, value in way[0].sent.items()
        ):
            return "delete"
        verbs = [
            *self.route.verbs,
            *(verb for verb in DELETE_WORDS for word in self.route.verbs if word.endswith(verb)),
        ]
        verbs += [word for word in map(singular, self.route.verbs) if word in READ_WORDS and self.route.top is None]
        adds = (
            self.route.method == "POST"
            and self._twin is not None
            and self._twin.top is not None
            and self._twin.top.listed
        )
        return priors.intent_of(" ".join(verbs)) or ("create" if adds else priors.METHODS.get(self.route.method, ""))

    def subjects(self, meaning: Meaning, exchange: Exchange) -> list[Entity | None]:
        """The entities that the call is about under the meaning; None for one that no answer shows."""
        if meaning.naming:
            (key,) = meaning.naming.keys
            sent = {name: as_list(exchange.value(source)) for name, source in key.items()}
            keys = [dict(zip(sent, values, strict=True)) for values in zip(*sent.values(), strict=False)]
            usable = keys and all(is_scalar_key(value) and value != "0" for key in keys for value in key.values())
            return [self.newcomers.holder(meaning.type, key, exchange.t) for key in keys] if usable else []
        addressed = exchange.addressed[-1] if exchange.addressed else None
        if addressed and addressed.type is meaning.type:
            return [addressed]
        shown = [each for each in top_entities(exchange)[:1] if each.type is meaning.type]
        earlier = [each for each in shown if each.first_seen < exchange.t or meaning.action == "read"]
        return [*(earlier if shown else filter(None, [self.newcomers.existing(exchange, meaning.type)]))]

    def _verdict(self, meaning: Meaning | None, exchange: Exchange) -> bool | None:
        if meaning is None:
            return None
        if meaning.action == "create":
            if exchange in self.made:
                return self.made[exchange].type is meaning.type
            # Its entity may have been renamed or deleted before any answer showed it.
            unseen = not self.subjects(Meaning("update", meaning.type), exchange) or self.route.deep
            return None if unseen and not self.newcomers.is_bulk(exchange) else False
        subjects = self.subjects(meaning, exchange)
        known = [each for each in subjects if each]
        made = self.made.get(exchange)
        by_id = meaning.naming and meaning.naming.keys[0].keys() <= set(meaning.type.ids)
        if not subjects or (
            made and made in known and not by_id and (not meaning.naming or self.newcomers.is_beyond(made))
        ):
            return False
        if meaning.action == "delete":
            if self._outlived(meaning, tuple(sorted(exchange.sent))):
                return False
            return any(0 < t - exchange.t <= 3 for each in known for t in each.missed) or None
        changes = [self._changed(each, exchange, meaning) for each in known[:5] if each is not self.made.get(exchange)]
        if meaning.action == "read":
            shows = top_entities(exchange) or any(
                str(key) in str(exchange.data) for each in known[:1] for key in each.keys.values()
            )
            possible = shows and self.route.method == "POST" and exchange not in self.made
            return (False in changes or None) if possible and True not in changes else False
        return True in changes or None

    def _is_outlived(self, meaning: Meaning, way: tuple[str, ...]) -> bool:
        """A delete is an update if its entity is seen again, and so are the deletes that were asked in the same way."""
        calls = spread(self.ways[way], _JUDGED)
        subjects = [(subject, each) for each in calls for subject in self.subjects(meaning, each) if subject]
        again = sum(self._is_seen_again(*each) for each in subjects)
        # Among many deletes, one entity may have been taken for the next that had its key.
        return again > sum(any(0 < t - each.t <= 3 for t in subject.missed) for subject, each in subjects) / 3

    def _is_seen_again(self, entity: Entity, exchange: Exchange) -> bool:
        later = self.newcomers.around(entity, exchange.t + 1)[1]
        # Until the route is known to delete, an entity that took over the key passes for this one.
        return later is not None and (
            asks_to_delete(exchange) or not self.newcomers.is_other(entity, exchange.t, later)
        )

    def _changed(self, entity: Entity, exchange: Exchange, meaning: Meaning) -> bool | None:
        """Whether the entity then has what was sent, or changed with no other write; False if it is as it was."""
        before, after = self.newcomers.around(entity, exchange.t)
        keys = meaning.naming.asked(exchange) if meaning.naming else []
        # A name that nothing had before may as well be that of a new entity.
        if after is None or (before is None and any(name not in entity.type.ids for key in keys for name in key)):
            return None
        sent = {as_text(value) for value in exchange.sent.values() if type(value) in (str, int, float) and value}
        sent -= {as_text(value) for key in keys for value in key.values()}
        moved = {
            name: value for name, value in after.data.items() if not before or before.data.get(name, value) != value
        }
        if any(as_text(value) in sent and (before or len(as_text(value)) > 2) for value in _values(moved)):
            return True
        between = (
            self.history.exchanges[before.exchange.t + 1 : min(after.exchange.t, before.exchange.t + 21)]
            if before
            else []
        )
        alone = len(between) < 20 and all(each.route.reads or each is exchange or not each.ok for each in between)
        return None if before is None or (moved and not (alone or after.exchange is exchange)) else bool(moved)


def _values(data: Json) -> Iterator[Json]:
    for value in data.values():
        yield from value.values() if type(value) is dict else [value]
