"""The engine that answers by the best candidates."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial

from envbuild.environments.engine import inputs, listing
from envbuild.environments.engine.answering import Engine
from envbuild.environments.engine.calls import Call
from envbuild.environments.engine.front import Front
from envbuild.environments.engine.guessing.candidates import or_false
from envbuild.environments.engine.guessing.model import changed
from envbuild.environments.engine.guessing.world import Candidates, GuessingWorld
from envbuild.environments.engine.lists import Planner
from envbuild.environments.engine.messages import Answer
from envbuild.environments.engine.ordering import arrangements, parse_order
from envbuild.environments.engine.preparing import Prepared
from envbuild.environments.engine.queries import field_named
from envbuild.environments.engine.recordings import Recording, Recordings
from envbuild.environments.engine.replay.player import Player
from envbuild.environments.engine.state import State
from envbuild.environments.engine.store import Layer
from envbuild.environments.engine.world import StateWorld
from envbuild.environments.model import Listing, Operation, Parameter, Reply, Rule
from envbuild.jsontypes import Json, JsonObject
from envbuild.rules.expressions import Const, Path, call, own
from envbuild.rules.scope import Scope
from envbuild.rules.values import kind_of
from envbuild.wire import Pairs


class GuessingFront(Front):
    def __init__(self, learned: Front, recordings: Sequence[Recording]) -> None:
        engine = _GuessingEngine(Candidates(learned.engine.schema, learned._start), recordings)
        super().__init__(engine, learned._start, learned._tapes, recordings)
        self._learned = learned
        self.settler = learned.settler  # An override quotes the learned rules; candidates have no written form.

    @property
    def player(self) -> Player:
        """The state along a tape holds no guess."""
        return self._learned.player


class _GuessingEngine(Engine):
    def __init__(self, candidates: Candidates, recordings: Sequence[Recording]) -> None:
        self._candidates = candidates
        super().__init__(candidates.model, recordings, is_final=True)
        self._however_stale = Recordings((replace(each, depends=[]) for each in recordings), self.router.canonical)

    def _worlds(self) -> Callable[[State, Layer, dict[str, Json]], StateWorld]:
        return partial(GuessingWorld, self.schema, candidates=self._candidates)

    def _instead_of_refusing(self, call: Call, headers: Pairs, layer: Layer) -> Answer | None:
        return self._however_stale.answer(call, headers, layer)

    def _prepare(self, operation: Operation, reply: Reply) -> Prepared:
        """A value that was never sent is taken like those that were.

        An input that was never sent does nothing, unless `_run` has found a field for it.
        """
        return Prepared(operation, reply, self.schema, lenient=True)

    def _planner(self, operation: Operation, scope: Scope) -> Planner:
        return partial(_plan, scope, operation.type or "")

    def _run(
        self, prepared: Prepared, call: Call, query: str, world: StateWorld, scope: Scope
    ) -> tuple[Answer, Layer | None]:
        operation = prepared.operation
        stores = operation.kind in ("create", "update") and operation.effects
        if stores and (stored := self._stored_as_sent(operation, call)):
            own_effect, *others = operation.effects
            operation = changed(operation, effects=[changed(own_effect, set=own_effect.set | stored), *others])
            prepared = self._prepare(operation, prepared.replier.reply)
        return super()._run(prepared, call, query, world, scope)

    def _stored_as_sent(self, operation: Operation, call: Call) -> dict[str, Rule]:
        """A rule for each plain field that is named like an input which was never sent."""
        effect = operation.effects[0]
        entity_type, rules = self.model.types[effect.type], {}
        for name, value in inputs.sent_inputs(call, operation.inputs).items():
            root, *parts = name.split(".")
            if root != "body" or name in operation.inputs or effect.type != operation.type:
                continue
            for held in (".".join(parts[start:]) for start in range(len(parts))):
                field = entity_type.fields.get(held)
                if field and not (field.link or field.computed or held in entity_type.keys):
                    if field.kind in ("any", "null", kind_of(value)) or value is None:
                        rules[held] = Rule(rule=Const(value))
                    break
        return rules


def _plan(scope: Scope, type_name: str, rules: Listing, terms: JsonObject, fields: Collection[str]) -> listing.Plan:
    """A new parameter filters by the field that it names, or does nothing. A row of which that is open is left out."""
    new = {
        name: Parameter(role="filter", rule=call("matches", own(field), Path("value")))
        if (field := field_named(name.rpartition(".")[2], fields))
        else Parameter(role="ignored")
        for name in terms
        if listing.parameter_for(name, rules.parameters, fields) is None
    }
    plan = listing.make_plan(changed(rules, parameters=rules.parameters | new), terms, fields)
    plan.filters = [(or_false(rule), value) for rule, value in plan.filters]
    rows = scope.world.members(type_name)
    usable = (order for order in plan.orders if arrangements(scope, rows, [order], rules.ties, rules.collations))
    plan.orders = [next(usable, parse_order("#"))]
    return plan
