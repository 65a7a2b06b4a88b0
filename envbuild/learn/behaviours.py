"""The ways in which routes behave: one route may create or update, trash or erase, show one view or another."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from envbuild.environments.model import WRITES, Effect, Input, Listing, Locator, Reply, Rule
from envbuild.learn.exchanges import Action, Exchange, Route, spread
from envbuild.learn.structure.history import History, LearnedType
from envbuild.rules.expressions import Expr, Path

MOST_EXAMPLES = 60


@dataclass(eq=False)
class Behaviour:
    route: Route
    action: Action
    type: LearnedType
    exchanges: list[Exchange]
    shape: tuple[tuple[str, str], ...] = ()
    rules: dict[str, Rule] = field(default_factory=dict)  # what it sets on its subject, in order
    side_effects: list[Effect] = field(default_factory=list)
    kin: list[Exchange] = field(default_factory=list)  # the calls of other methods that act in the same way
    assumed: dict[str, Input] = field(default_factory=dict)
    kin_inputs: list[tuple["Behaviour", Path, Path]] = field(
        default_factory=list
    )  # borrowed: from whom, as what, to what
    listing: Listing | None = None
    find: list[Locator] = field(default_factory=list)  # where its route's bindings do not say
    download: Reply | None = None  # its answer, if that is a stored file
    status_by: Expr | None = None  # the status of its answer, where the state decides that
    withheld: str | None = None
    against: list[Exchange] = field(default_factory=list)

    @cached_property
    def examples(self) -> list[Exchange]:
        """A bounded choice of its calls, with every kind of call that there is room for."""
        if len(self.exchanges) <= MOST_EXAMPLES:
            return self.exchanges
        distinct = list({_kind_of(each): each for each in reversed(self.exchanges)}.values())[:MOST_EXAMPLES]
        return sorted({*distinct, *spread(self.exchanges, MOST_EXAMPLES // 2)}, key=lambda each: each.t)

    @property
    def is_form(self) -> bool:
        return self.exchanges[0].call.encoding in ("form", "multipart")


def _kind_of(exchange: Exchange) -> tuple[tuple[str, bool], ...]:
    """Each input, and whether the answer shows another value under its name; then the answer's other flags."""
    shown = next((each.data for each in exchange.sightings if each.entity is exchange.subject), {})
    sent = {name.rpartition(".")[2] for name in exchange.sent}
    inputs = ((name, shown.get(name.rpartition(".")[2], value) != value) for name, value in exchange.sent.items())
    return *inputs, *((name, value) for name, value in shown.items() if type(value) is bool and name not in sent)


def find_behaviours(history: History) -> list[Behaviour]:
    behaviours = []
    for route in history.routes:
        groups: dict[tuple[Action, tuple[tuple[str, str], ...]], list[Exchange]] = defaultdict(list)
        for exchange in route.successes:
            if exchange.action in ("read", "list", *WRITES) and (
                exchange.subject or exchange.rows or exchange.action == "list"
            ):
                groups[exchange.action, exchange.shape].append(exchange)
        for (action, shape), exchanges in groups.items():
            type_ = exchanges[0].subject.type if exchanges[0].subject else route.type
            if type_:
                alike = [each for each in exchanges if not each.subject or each.subject.type is type_]
                behaviours.append(Behaviour(route, action, type_, alike, shape))
    return behaviours
