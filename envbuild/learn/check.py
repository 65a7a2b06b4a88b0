"""Run recorded calls through the engine that will serve them, each on the state at its moment. A miss withholds."""

from collections import defaultdict
from functools import partial
from urllib.parse import urlencode

from envbuild.environments.engine.answering import Engine
from envbuild.environments.engine.messages import Answer
from envbuild.environments.engine.state import State
from envbuild.environments.engine.store import Layer
from envbuild.environments.model import WRITES, Effect, Model, Operation, Rule
from envbuild.environments.verify.agreement import Agreement, Place, pointer
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.exchanges import Exchange, spread
from envbuild.learn.snapshots import Snapshots
from envbuild.learn.structure.history import History
from envbuild.learn.synthesis.values import makes_up
from envbuild.rules.expressions import NOT_KNOWN, Array, Call, Const, Expr, Logic, Object, Path
from envbuild.rules.syntax import to_text

_CALLS_CHECKED = 200
_LISTED_IN_ALL = 3000
# A side effect on more entities than this is carried out only on those that the answer reads: it shows no others.
_SWEPT_IN_FULL = 200
_CONTRADICTED = "a recorded answer contradicts the best rule found"


def check_model(history: History, snapshots: Snapshots, model: Model, behaviours: dict[str, Behaviour]) -> None:
    engine = Engine(model)
    unswept = {each.name: plain for each in model.operations if (plain := _without_sweeps(history, each))}
    rehearsal = Engine(
        model.model_copy(update={"operations": [unswept.get(each.name, each) for each in model.operations]})
    )
    for operation in model.operations:
        behaviour = behaviours.get(operation.name)
        if behaviour is None or operation.withheld or operation.reply is None:
            continue
        most = (
            max(3, min(12, _LISTED_IN_ALL // max(len(behaviour.type.entities), 1)))
            if operation.listing
            else _CALLS_CHECKED
            if operation.kind in WRITES
            else 20
        )
        checked = [each for each in spread(behaviour.exchanges, most) if each not in behaviour.against]
        misses: dict[Place, list[Exchange]] = defaultdict(list)
        for exchange in checked:
            if operation.name in unswept:
                state = snapshots.as_far_as_read(exchange.t, partial(answer_to, rehearsal, exchange))
            else:
                state = snapshots.before(exchange.t)
            answer = answer_to(engine, exchange, state)
            for place in differences(history, exchange, answer) if answer.operation == operation.name else ():
                misses[place].append(exchange)
        _refute(model, operation, misses, len(checked))


def _without_sweeps(history: History, operation: Operation) -> Operation | None:
    """The operation without its side effects on all of a large type, or on all siblings; None if it has none."""
    kept = operation.effects[:1] + [
        each
        for each in operation.effects[1:]
        if not (each.target and each.target.calls("every", "related"))
        or len(history.types[each.type].entities) <= _SWEPT_IN_FULL
    ]
    return operation.model_copy(update={"effects": kept}) if len(kept) < len(operation.effects) else None


def answer_to(engine: Engine, exchange: Exchange, state: State) -> Answer:
    transaction = exchange.transaction
    return engine.answer_call(
        exchange.call, transaction.request_headers, urlencode(transaction.query), state, Layer(state.layer)
    )


def differences(history: History, exchange: Exchange, answer: Answer) -> list[Place]:
    """The places where the answer is wrong, as opposed to withheld. `status` and `location` stand for themselves."""
    transaction = exchange.transaction
    if answer.source == "withheld":
        return []
    if answer.status != transaction.status:
        return [("status",)]
    agreement = Agreement((history.exchanges[0].instant or 0) - 86400 if history.trusts_clock else 0)
    places: list[Place] = []
    if transaction.response_body.kind == "json" and answer.body:
        got = Answer(0, (), answer.body.removeprefix(transaction.response_body.prefix.encode()), "state").json()
        found = agreement.differences(exchange.data, got, creating=exchange.action == "create")
        places = [("body", *place) for place in found if pointer(place) not in answer.withheld]
    return places


def _refute(model: Model, operation: Operation, misses: dict[Place, list[Exchange]], checked: int) -> None:
    assert operation.reply
    failing = {each for place, held in misses.items() if place == ("status",) for each in held}
    for place, exchanges in misses.items():
        if place == ("status",):
            continue
        culprit = _culprit(model, operation.reply.body, operation.type, place[1:])
        cites = [each.cite for each in exchanges][:4]
        if culprit is None:
            failing.update(exchanges)
            continue
        type_name, name = culprit
        field = model.types[type_name].fields.get(name)
        effect = next((each for each in operation.effects[:1] if each.type == type_name and name in each.set), None)
        if field and field.computed and not operation.listing and not field.computed.rule.calls("count", "related"):
            field.computed.against = list(dict.fromkeys([*field.computed.against, *cites]))[:4]
        elif (
            effect
            and field
            and not field.computed
            and not _rests_on_chance(effect, name)
            and len(exchanges) > checked // 10
        ):
            effect.set[name] = _withheld(effect.set[name], cites)
    operation.against = list(
        dict.fromkeys([*operation.against, *(each.cite for each in sorted(failing, key=lambda each: each.t))])
    )[:4]
    if len(failing) > checked / 3:
        operation.withheld = "the rules found answer some of its recorded calls wrongly"


def _rests_on_chance(effect: Effect, name: str) -> bool:
    """Whether the field is made up, or is built on a random value, so that a replay need not give the same."""
    rule = effect.set[name].rule
    parts = (effect.set[path.name].rule for path in rule.paths() if path.root == "this" and path.name in effect.set)
    return makes_up(rule) or any(part.calls("token") for part in parts)


def _withheld(rule: Rule, against: list[str]) -> Rule:
    return (
        rule
        if rule.rule == NOT_KNOWN
        else Rule(
            rule=NOT_KNOWN, withheld=_CONTRADICTED, evidence=rule.evidence, against=against, rivals=[to_text(rule.rule)]
        )
    )


def _culprit(model: Model, template: Expr, type_name: str | None, place: Place) -> tuple[str, str] | None:
    """The field that a place in an answer shows."""
    while True:
        if isinstance(template, Logic) or (isinstance(template, Call) and template.name == "pick"):
            template = template.children()[0]
        elif isinstance(template, Call) and template.name == "view" and type_name:
            source, name = template.arguments
            if isinstance(source, Path) and source.root == "this" and source.parts:
                if not place or (type(place[0]) is int and len(place) == 1):
                    return type_name, source.name
                type_name = model.types[type_name].fields[source.name].link
            place = place[1:] if place and type(place[0]) is int else place
            if not place or not type_name or not isinstance(name, Const):
                return None
            template = model.types[type_name].views[name.value]
        elif isinstance(template, Object) and place and place[0] in dict(template.members):
            template, place = dict(template.members)[str(place[0])], place[1:]
        elif isinstance(template, Array) and place and type(place[0]) is int and place[0] < len(template.items):
            template, place = template.items[place[0]], place[1:]
        else:
            path = next((each for each in template.paths() if each.root == "this" and each.parts), None)
            fields = model.types[type_name].fields if type_name else {}
            return (type_name, path.name if path.name in fields else path.parts[0]) if path and type_name else None
